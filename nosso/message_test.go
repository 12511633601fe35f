package nosso_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/nosso"
	"github.com/casa-sdk/casa-go/nosso/nossotest"
)

const soap = `{"text":"acabou o sabão"}`

var lostReplies = nossotest.Fault{Tool: "tell", LoseReply: true, Times: nossotest.Always}

// person is an approver who approves every message, unless denies or err is set.
type person struct {
	takes  time.Duration
	denies bool
	err    error

	mu    sync.Mutex
	shown []string
}

func (p *person) option() nosso.ToolsetOption {
	return nosso.WithApprover(func(_ context.Context, message string) (bool, error) {
		time.Sleep(p.takes)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.shown = append(p.shown, message)
		return !p.denies, p.err
	})
}

func TestThePersonIsShownWhatIsSent(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		p := &person{takes: time.Hour}
		ts, began := toolset(t, srv.Client(), p.option()), time.Now()
		const text = " Comprar \"pão\" & <leite> ❤\ufe0f\n\namanhã,  às 15h 👨\u200d👧 "
		args, err := json.Marshal(map[string]any{
			"text": text, "context": nil, "clientMessageId": "3f2b8c1e-7a4d-4e3b-9c1a-5d6e7f8a9b0c", "at": "yesterday",
		})
		require.NoError(t, err)
		assert.Contains(t, call(t, ts, "1", "tell", string(args)).Text, "Anotado")
		call(t, ts, "2", "tell", `{"text":"cancela","context":{"occurrenceId":"occurrence-swimming","personId":null}}`)
		call(t, ts, "3", "tell", `{"text":"cancela","context":{"personId":"`+nossotest.PersonID+`"}}`)

		assert.Equal(t, []string{
			text,
			"cancela\n[About the occurrence \"occurrence-swimming\"]",
			"cancela\n[About the person \"person-child\"]",
		}, p.shown)
		told := srv.Messages()
		require.Len(t, told, 3)
		assert.Equal(t, text, told[0].Text)
		assert.NotContains(t, string(args), told[0].ClientMessageID)
		assert.WithinDuration(t, began, told[0].At, 0, "the wait for approval must not move the day")
		assert.Equal(t, "cancela", told[2].Text)
		assert.Equal(t, nosso.TellContext{PersonID: nossotest.PersonID}, told[2].Context)
	})
}

func TestNobodyIsAskedAboutAFaultyMessage(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		p := new(person)
		ts := toolset(t, srv.Client(), p.option())
		for args, want := range map[string]string{
			`{"text":" "}`:                           "text is required",
			`{"text":204}`:                           "must be a string",
			`{"text":"oi","Text":"adeus"}`:           `no argument "Text"`,
			`{"text":"oi \ud83d"}`:                   "surrogate pair",
			`{"text":"oi \ufffd"}`:                   "broken character",
			`{"text":"oi","text":"adeus"}`:           "given twice",
			`{"text":"oi","context":{"personId":7}}`: "occurrenceId or personId",
			`{"text":"oi","context":"a child"}`:      "occurrenceId or personId",
			`{"text":"vende\r\u001b[Koi"}`:           `vende\r\x1b[Koi`,
			`{"text":"oi\udb40\udc61"}`:              `oi\U000e0061`,

			`{"text":"oi","context":{"placeId":"1"}}`:                     "occurrenceId or personId",
			`{"text":"oi","context":{"personId":"1","occurrenceId":"2"}}`: "not both",
		} {
			out := call(t, ts, "1", "tell", args)
			require.ErrorIs(t, out.Err, nosso.ErrInvalid, args)
			assert.Contains(t, out.Text, want)
		}
		for _, blankID := range []string{"", " "} {
			require.ErrorIs(t, errOf(ts.Call(t.Context(), blankID, "tell", json.RawMessage(soap))), nosso.ErrInvalid)
		}
		assert.Empty(t, p.shown)
		assert.Empty(t, srv.Messages())
	})
}

func TestOnlyAnApprovalSendsAMessage(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		p := &person{denies: true}
		ts := toolset(t, srv.Client(), p.option())
		require.ErrorIs(t, call(t, ts, "1", "tell", soap).Err, nosso.ErrDeclined)

		p.err = fmt.Errorf("%w: it was the shampoo", nosso.ErrDeclined)
		out := call(t, ts, "2", "tell", soap)
		require.ErrorIs(t, out.Err, nosso.ErrDeclined)
		assert.Contains(t, out.Text, `Their reason: "it was the shampoo"`)

		p.denies, p.err = false, errors.New("no route to db.internal")
		out, err := ts.Call(t.Context(), "3", "tell", json.RawMessage(soap))
		require.ErrorIs(t, err, p.err)
		assert.Equal(t, "Not sent: nobody could be asked.", out.Text)
		assert.Empty(t, srv.Messages())

		p.err = nil
		assert.False(t, call(t, ts, "4", "tell", soap).Repeat)
		assert.Len(t, srv.Messages(), 1)
	})
}

func TestTheServerDropsARetryAfterARestart(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		restarted := func() *nosso.Toolset { return toolset(t, srv.Client(), nosso.WithoutApproval()) }
		srv.Inject(lostReplies)
		assert.Equal(t, nosso.StatusUnknown, call(t, restarted(), "chat-1/call_0", "tell", soap).Status)
		srv.ClearFaults()
		time.Sleep(72 * time.Hour)
		const respelled = `{ "context": {}, "text": "acabou o sab\u00e3o" }`
		assert.Contains(t, call(t, restarted(), "chat-1/call_0", "tell", respelled).Text, "turn-1")
		require.Len(t, srv.Messages(), 1)
		assert.Equal(t, "d4c4b1c7-6952-4eba-b127-b1fd67c6603e", srv.Messages()[0].ClientMessageID,
			"every release must give this call this id")

		assert.Contains(t, call(t, restarted(), "chat-1/call_0", "tell", `{"text":"acabou o café"}`).Text, "turn-2")
		const aboutAChild = `{"text":"acabou o sabão","context":{"personId":"person-child"}}`
		assert.Contains(t, call(t, restarted(), "chat-1/call_0", "tell", aboutAChild).Text, "turn-3")
		assert.Contains(t, call(t, restarted(), "chat-2/call_0", "tell", soap).Text, "turn-4")
	})
}

func TestARefusedMessageCanBeSentAgain(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		p := new(person)
		ts := toolset(t, srv.Client(), p.option())
		for _, id := range []string{"1", "2"} {
			out := call(t, ts, id, "tell", `{"text":"oi","context":{"personId":"nobody"}}`)
			assert.Equal(t, nosso.StatusRefused, out.Status)
			assert.False(t, out.Repeat)
		}
		assert.Len(t, p.shown, 2)
	})
}

func TestAMessageCanComeAsJSONInAString(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		ts := toolset(t, srv.Client(), nosso.WithoutApproval())
		require.NoError(t, call(t, ts, "1", "tell", `"{\"text\":\"oi\",\"context\":\"null\"}"`).Err)
		require.NoError(t, call(t, ts, "2", "tell", `{"text":"oi","context":"{\"personId\":\"person-child\"}"}`).Err)
		messages := srv.Messages()
		require.Len(t, messages, 2)
		assert.Equal(t, "oi", messages[0].Text)
		assert.Zero(t, messages[0].Context)
		assert.Equal(t, nossotest.PersonID, messages[1].Context.PersonID)
	})
}

func TestNobodyIsAskedAfterTheContextHasEnded(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		p := new(person)
		ts := toolset(t, srv.Client(), p.option())
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		require.ErrorIs(t, errOf(ts.Call(ctx, "1", "tell", json.RawMessage(soap))), context.Canceled)
		assert.Empty(t, p.shown)
	})
}

func TestControlCharactersAreSentIfNobodyIsAsked(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		ts := toolset(t, srv.Client(), nosso.WithoutApproval())
		require.NoError(t, call(t, ts, "1", "tell", `{"text":"arroz\t2 kg"}`).Err)
		assert.Equal(t, "arroz\t2 kg", srv.Messages()[0].Text)
	})
}
