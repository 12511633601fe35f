package nosso_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/nosso"
	"github.com/casa-sdk/casa-go/nosso/nossotest"
)

// Virtual time starts at midnight UTC, when it is 22:00 in São Paulo.
const untilMidnight = 2 * time.Hour

var lostRequests = nossotest.Fault{Tool: "tell", LoseRequest: true, Times: nossotest.Always}

func TestEveryMessageOfAConversationArrives(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		p := new(person)
		ts := toolset(t, srv.Client(), p.option())
		conversation := []string{"quem busca hoje?", "eu busco", "sim", "sim", "quem busca hoje?", "sim"}
		for i, text := range conversation {
			out := call(t, ts, fmt.Sprint(i), "tell", `{"text":"`+text+`"}`)
			assert.False(t, out.Repeat)
			assert.Contains(t, out.Text, fmt.Sprint("turn-", i+1))
		}
		assert.Len(t, srv.Messages(), len(conversation))
		assert.Equal(t, conversation, p.shown)
	})
}

func TestTheSameCallIDGetsTheStoredAnswer(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		p, client := new(person), srv.Client()
		say := func(id, args string) nosso.Output { return call(t, toolset(t, client, p.option()), id, "tell", args) }
		first := say("1", soap)
		say("2", soap)
		srv.Inject(lostRequests) // A retry needs no request.

		time.Sleep(23 * time.Hour)
		retry := say("1", `{"text":"acabou  o sabão\n"}`)
		assert.True(t, retry.Repeat)
		assert.Equal(t, nosso.StatusDone, retry.Status)
		assert.Contains(t, retry.Text, "not told a second time")
		assert.Contains(t, retry.Text, first.Text)
		assert.Len(t, p.shown, 2)

		// Once the client has forgotten the call, it asks again, and the server recognizes the ID.
		srv.ClearFaults()
		time.Sleep(25 * time.Hour)
		assert.Equal(t, first.Text, say("1", soap).Text)
		assert.Len(t, p.shown, 3)
		assert.Len(t, srv.Messages(), 2)
	})
}

func TestTheSameTextRetriesAMessageWhoseOutcomeIsUnknown(t *testing.T) {
	for name, fault := range map[string]nossotest.Fault{"it arrived": lostReplies, "it did not": lostRequests} {
		t.Run(name, func(t *testing.T) {
			onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
				time.Sleep(untilMidnight)
				p := new(person)
				ts, began := toolset(t, srv.Client(), p.option()), time.Now()
				srv.Inject(fault)
				out := call(t, ts, "1", "tell", soap)
				require.ErrorIs(t, out.Err, nosso.ErrOutcomeUnknown)
				assert.Contains(t, out.Text, "may have been told")
				assert.NotContains(t, out.Text, as[*nosso.CallError](t, out.Err).Repeat.ClientMessageID)
				srv.ClearFaults()

				srv.Inject(nossotest.Fault{Tool: "tell", Status: http.StatusForbidden, Times: nossotest.Always})
				out = call(t, ts, "2", "tell", soap)
				assert.Equal(t, nosso.StatusUnknown, out.Status)
				require.ErrorIs(t, out.Err, nosso.ErrOutcomeUnknown)
				srv.ClearFaults()

				time.Sleep(23 * time.Hour) // The date has changed in UTC, but not in São Paulo.
				out = call(t, ts, "3", "tell", soap)
				assert.Equal(t, nosso.StatusDone, out.Status)
				assert.True(t, out.Repeat)
				assert.True(t, call(t, ts, "3", "tell", soap).Repeat, "the host's retry of the model's retry")
				require.Len(t, srv.Messages(), 1)
				assert.WithinDuration(t, began, srv.Messages()[0].At, 0)
				assert.Len(t, p.shown, 1)

				assert.False(t, call(t, ts, "4", "tell", soap).Repeat, "the model now has the outcome")
				assert.Len(t, srv.Messages(), 2)
			})
		})
	}
}

func TestTheSameTextAboutSomeoneElseIsANewMessage(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		ts := toolset(t, srv.Client(), nosso.WithoutApproval())
		srv.Inject(lostReplies)
		call(t, ts, "1", "tell", `{"text":"cancela"}`)
		srv.ClearFaults()
		assert.False(t, call(t, ts, "2", "tell", `{"text":"cancela","context":{"personId":"person-child"}}`).Repeat)
		assert.Len(t, srv.Messages(), 2)
	})
}

func TestAMessageIsNotResentAfterMidnight(t *testing.T) {
	const pickUp = `{"text":"hoje eu busco"}`
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		p := new(person)
		ts := toolset(t, srv.Client(), p.option())
		time.Sleep(untilMidnight - time.Minute)
		srv.Inject(lostRequests)
		assert.Equal(t, nosso.StatusUnknown, call(t, ts, "1", "tell", pickUp).Status)
		srv.ClearFaults()

		time.Sleep(time.Minute)
		today := time.Now()
		assert.False(t, call(t, ts, "2", "tell", pickUp).Repeat)
		retry := call(t, ts, "1", "tell", pickUp)
		assert.Equal(t, nosso.StatusUnknown, retry.Status)
		require.ErrorIs(t, retry.Err, nosso.ErrOutcomeUnknown)
		assert.Contains(t, retry.Text, "message of 1999-12-31")
		assert.Contains(t, retry.Text, "look in the app")
		messages := srv.Messages()
		require.Len(t, messages, 1)
		assert.WithinDuration(t, today, messages[0].At, 0)
		assert.Len(t, p.shown, 2)
	})
}

func TestAMessageThatWasNotSentStartsAfresh(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		p := new(person)
		ts := toolset(t, srv.Client(), p.option())
		srv.Inject(nossotest.Fault{Status: http.StatusForbidden, Times: nossotest.Always})
		assert.Equal(t, nosso.StatusNotSent, call(t, ts, "1", "tell", soap).Status)
		srv.ClearFaults()

		time.Sleep(time.Hour)
		assert.False(t, call(t, ts, "1", "tell", soap).Repeat)
		assert.WithinDuration(t, time.Now(), srv.Messages()[0].At, 0)
		assert.Len(t, p.shown, 2)
	})
}

func TestACanceledRetryDoesNotSayNotSent(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		ts := toolset(t, srv.Client(), nosso.WithoutApproval())
		srv.Inject(lostReplies)
		call(t, ts, "1", "tell", soap)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		out, err := ts.Call(ctx, "1", "tell", json.RawMessage(soap))
		require.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, nosso.StatusUnknown, out.Status)
	})
}

func TestIdenticalCallsAtOnceShareOneAnswer(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		client := srv.Client()
		for wantMessages, p := range []*person{{takes: time.Hour, denies: true}, {takes: time.Hour}} {
			ts := toolset(t, client, p.option())
			var calls sync.WaitGroup
			for i := range 8 {
				calls.Go(func() {
					out, _ := ts.Call(t.Context(), fmt.Sprint(wantMessages, i/2), "tell", json.RawMessage(soap))
					assert.Equal(t, p.denies, errors.Is(out.Err, nosso.ErrDeclined))
					assert.Equal(t, !p.denies, strings.Contains(out.Text, "turn-1"))
				})
			}
			calls.Wait()
			assert.Len(t, p.shown, 1)
			assert.Len(t, srv.Messages(), wantMessages)
		}
	})
}

func TestACallThatStopsWaitingForAnIdenticalOneCanBeRetried(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		client := srv.Client()
		slow := toolset(t, client, (&person{takes: time.Hour}).option())
		quick := toolset(t, client, nosso.WithoutApproval())
		var first sync.WaitGroup
		first.Go(func() { _, _ = slow.Call(t.Context(), "1", "tell", json.RawMessage(soap)) })
		synctest.Wait()

		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.NoError(t, errOf(quick.Call(ctx, "2", "tell", json.RawMessage(`{"text":"oi"}`))),
			"another message does not wait")
		out, err := quick.Call(ctx, "3", "tell", json.RawMessage(soap))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, nosso.StatusUnknown, out.Status)
		first.Wait()

		assert.True(t, call(t, quick, "4", "tell", soap).Repeat)
		assert.True(t, call(t, quick, "3", "tell", soap).Repeat)
		assert.Len(t, srv.Messages(), 2)
	})
}

func TestARefusedRetryIsNotStoredAsTheAnswer(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		var busy atomic.Bool
		client := behind(t, srv, func(w http.ResponseWriter, _ *http.Request, req rpc) bool {
			const refusal = `"result":{"isError":true,"content":[{"type":"text","text":"busy"}]}`
			return busy.Load() && req.Method == "tools/call" && respond(w, req, refusal)
		})
		ts := toolset(t, client, nosso.WithoutApproval())
		srv.Inject(lostReplies)
		call(t, ts, "1", "tell", soap)
		srv.ClearFaults()

		busy.Store(true)
		assert.Equal(t, nosso.StatusUnknown, call(t, ts, "2", "tell", soap).Status)
		busy.Store(false)
		assert.Equal(t, nosso.StatusDone, call(t, ts, "3", "tell", soap).Status)
		assert.Len(t, srv.Messages(), 1)
	})
}
