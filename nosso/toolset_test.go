package nosso_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/nosso"
	"github.com/casa-sdk/casa-go/nosso/nossotest"
)

func toolset(t *testing.T, client *nosso.Client, opts ...nosso.ToolsetOption) *nosso.Toolset {
	t.Helper()
	ts, err := nosso.NewToolset(t.Context(), client, opts...)
	require.NoError(t, err)
	return ts
}

// call makes a call that gives the host no error.
func call(t *testing.T, ts *nosso.Toolset, id, name, args string) nosso.Output {
	t.Helper()
	out, err := ts.Call(t.Context(), id, name, json.RawMessage(args))
	require.NoError(t, err)
	assert.Equal(t, out.Status != nosso.StatusDone, out.IsError)
	return out
}

func names(ts *nosso.Toolset) (all []string) {
	for _, tool := range ts.Tools() {
		all = append(all, tool.Name)
	}
	return all
}

// listing returns a client whose tools/list gets the results that page gives, counted from 1.
func listing(t *testing.T, srv *nossotest.Server, page func(n int) string) *nosso.Client {
	n := 0
	return behind(t, srv, func(w http.ResponseWriter, _ *http.Request, req rpc) bool {
		if req.Method != "tools/list" {
			return false
		}
		n++
		return respond(w, req, `"result":`+page(n))
	})
}

func TestTellIsOfferedOnlyAfterAChoiceAboutApproval(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		reads := toolset(t, srv.Client(), nosso.WithApprover(nil))
		assert.Equal(t, []string{"week", "questions", "list"}, names(reads))
		assert.False(t, reads.Offers("tell"))
		assert.NotContains(t, reads.Instructions(), "tell")
		require.ErrorIs(t, call(t, reads, "1", "tell", soap).Err, nosso.ErrNotOffered)
		assert.Empty(t, srv.Messages())

		unasked := toolset(t, srv.Client(), nosso.WithoutApproval())
		assert.Equal(t, []string{"week", "questions", "list", "tell"}, names(unasked))
		assert.NotContains(t, unasked.Instructions(), "is shown")
		assert.Contains(t, toolset(t, srv.Client(), new(person).option()).Instructions(), "is shown")
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		for _, err := range []error{
			errOf(nosso.NewToolset(t.Context(), nil)),
			errOf(nosso.NewToolset(t.Context(), srv.Client(), nosso.WithoutApproval(), new(person).option())),
			errOf(nosso.NewToolset(t.Context(), srv.Client(), nosso.WithMaxOutput(2047))),
		} {
			assert.ErrorIs(t, err, nosso.ErrInvalid)
		}
	})
}

func TestTheDefinitionsAreTheServersWithoutWhatTheToolsetFillsIn(t *testing.T) {
	const week = `{"type":"object",
		"properties":{"week":{"type":"string","pattern":"^\\d{4}-W"},"days":{"type":"integer"}}}`
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		pages := []string{
			`{"nextCursor":"2","tools":[{"name":"erase","inputSchema":{"type":"object"}},{"name":"tell",
				"description":"Tell the house. Use a new clientMessageId each time.\n- ` +
				"`at`" + `: now\nWrite at most 3.5 lines.",
				"inputSchema":{"type":"object","required":["clientMessageId","at","text"],
				"properties":{"clientMessageId":{},"at":{},"urgent":{},
				"text":{"description":"Em português"},"context":{"type":"object"}}}}]}`,
			`{"tools":[{"name":"week","title":"Semana","description":"The week of ` + srv.Token + `",
				"inputSchema":` + week + `}]}`,
		}
		ts := toolset(t, listing(t, srv, func(n int) string { return pages[n-1] }), nosso.WithoutApproval())
		require.Equal(t, []string{"week", "tell"}, names(ts))
		tools := ts.Tools()
		assert.Equal(t, "Semana", tools[0].Title)
		assert.Equal(t, "The week of [redacted]", tools[0].Description)
		assert.True(t, tools[0].ReadOnly)
		assert.JSONEq(t, week, string(tools[0].InputSchema))
		assert.Equal(t, "Tell the house. Write at most 3.5 lines.", tools[1].Description)
		assert.False(t, tools[1].ReadOnly)
		assert.JSONEq(t, `{"type":"object","required":["text"],
			"properties":{"text":{"description":"Em português"},"context":{"type":"object"}}}`,
			string(tools[1].InputSchema))

		clear(tools[0].InputSchema)
		assert.Equal(t, "object", ts.Tools()[0].SchemaMap()["type"])
		require.ErrorIs(t, call(t, ts, "1", "erase", `{}`).Err, nosso.ErrNotOffered)
		assert.Contains(t, call(t, ts, "1", "week", `{"days":3}`).Text, "O nosso app refused",
			"an argument that the server lists reaches it")
	})
}

func TestAListOfToolsThatCannotBeUsedIsAnError(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		for want, page := range map[string]func(int) string{
			"check the endpoint":  func(int) string { return `{"tools":[]}` },
			"is not an object":    func(int) string { return `{"tools":[{"name":"week","inputSchema":true}]}` },
			"more than 100 pages": func(n int) string { return fmt.Sprintf(`{"tools":[],"nextCursor":"%d"}`, n) },
		} {
			require.ErrorContains(t, errOf(nosso.NewToolset(t.Context(), listing(t, srv, page))), want)
		}
		client := srv.Client()
		require.NoError(t, read(t.Context(), client))
		srv.ExpireSessions()
		assert.Len(t, toolset(t, client).Tools(), 3)
		stranger, err := nosso.NewClient(srv.URL, "another-token", nosso.WithHTTPClient(srv.HTTPClient()))
		require.NoError(t, err)
		require.ErrorIs(t, errOf(nosso.NewToolset(t.Context(), stranger)), nosso.ErrUnauthorized)
		require.NoError(t, stranger.Close())
	})
}

func TestAModelReads(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		ts := toolset(t, srv.Client())
		for _, args := range []string{``, `""`, `null`, `{}`, `"{}"`, `{"week":null}`, `{"week":""}`, `{"week":"null"}`} {
			out := call(t, ts, "", "week", args)
			assert.Contains(t, out.Text, "Natação", args)
			assert.JSONEq(t, string(out.Result.Raw), out.Text)
		}
		assert.Contains(t, call(t, ts, "", "week", `{"week":" 2026-w43"}`).Text, `"2026-W43"`)
		assert.Contains(t, call(t, ts, "", "questions", `{}`).Text, "Quem leva")
		assert.Contains(t, call(t, ts, "", "list", `{"place":"`+nossotest.PlaceID+`"}`).Text, "Mercearia")

		refused := call(t, ts, "", "list", `{"place":"moon"}`)
		assert.Equal(t, nosso.StatusRefused, refused.Status)
		assert.Contains(t, refused.Text, "call list without one")
		for args, want := range map[string]string{
			`{"week":"2026-W54"}`: "does not exist", `{"semana":"2026-W43"}`: `it takes ["week"]`,
			`[]`: "one JSON object", `{"week":`: "one JSON object", `{}{}`: "one JSON object",
			`{"week":"` + strings.Repeat(" ", 256<<10) + `"}`: "limit of 256 KiB",
		} {
			out := call(t, ts, "", "week", args)
			require.ErrorIs(t, out.Err, nosso.ErrInvalid)
			assert.Contains(t, out.Text, want)
		}
	})
}

func TestAFailureGoesToWhoeverCanActOnIt(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		for want, fault := range map[string]nossotest.Fault{
			"safe to try again. If": {Status: http.StatusInternalServerError},
			"try again in 30s":      {Status: http.StatusTooManyRequests, RetryAfter: 30 * time.Second},
			"Correct the call":      {Status: http.StatusBadRequest},
			"Do not retry":          {Status: http.StatusForbidden},
		} {
			ts := toolset(t, srv.Client(nosso.WithMaxRetries(0)))
			fault.Times = nossotest.Always
			srv.Inject(fault)
			assert.Contains(t, call(t, ts, "", "list", `{}`).Text, want)
			srv.ClearFaults()
		}

		client := srv.Client()
		ts := toolset(t, client, nosso.WithoutApproval())
		hostSees := func(ctx context.Context, want error) {
			for name, args := range map[string]string{"list": `{}`, "tell": soap} {
				out, err := ts.Call(ctx, "1", name, json.RawMessage(args))
				require.ErrorIs(t, err, want)
				assert.Equal(t, nosso.StatusNotSent, out.Status)
			}
		}
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		hostSees(ended, context.Canceled)
		srv.Inject(nossotest.Fault{Status: http.StatusUnauthorized, Times: nossotest.Always})
		hostSees(t.Context(), nosso.ErrUnauthorized)
		require.NoError(t, client.Close())
		hostSees(t.Context(), nosso.ErrClosed)
		assert.Empty(t, srv.Messages())
	})
}

func TestALongAnswerIsCutAndSaysSo(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		long, err := json.Marshal(`{"open":[` + strings.Repeat(`"pão de queijo",`, 5000) + `"fim"]}`)
		require.NoError(t, err)
		client := answering(t, srv, `"result":{"content":[{"type":"text","text":`+string(long)+`}]}`)
		byLimit := map[int]*nosso.Toolset{
			32 << 10: toolset(t, client),
			2048:     toolset(t, client, nosso.WithMaxOutput(2048)),
		}
		for limit, ts := range byLimit {
			out := call(t, ts, "", "list", `{}`)
			assert.LessOrEqual(t, len(out.Text), limit)
			assert.Greater(t, len(out.Text), limit/2)
			assert.True(t, utf8.ValidString(out.Text))
			assert.Contains(t, out.Text, "queijo\"\n[The answer was cut")
			assert.Contains(t, out.Text, "Narrow the call with: place")
			assert.Contains(t, string(out.Result.Raw), "fim")
		}
	})
}

// A denial's reason is quoted with escapes, so it can grow past the limit although it is not a server's answer.
func TestEveryOutputIsCapped(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		p := &person{err: fmt.Errorf("%w: %s", nosso.ErrDeclined, strings.Repeat("\x01", 1000))}
		out := call(t, toolset(t, srv.Client(), p.option(), nosso.WithMaxOutput(2048)), "1", "tell", soap)
		assert.Len(t, out.Text, 2048)
		assert.True(t, strings.HasSuffix(out.Text, "[The rest was cut.]"), out.Text)
	})
}

func TestALongRefusalIsCutAndSaysSo(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		advice := strings.Repeat("try later ", 5000)
		client := answering(t, srv, `"result":{"isError":true,"content":[{"type":"text","text":"`+advice+`"}]}`)
		out := call(t, toolset(t, client), "", "list", `{}`)
		assert.LessOrEqual(t, len(out.Text), nosso.DefaultMaxOutput)
		assert.Contains(t, out.Text, "of its 50000 bytes")
	})
}

func TestTheModelIsNeverShownTheToken(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		p := &person{err: fmt.Errorf("%w: use %s", nosso.ErrDeclined, srv.Token)}
		assert.Contains(t, call(t, toolset(t, srv.Client(), p.option()), "1", "tell", soap).Text, "use [redacted]")
	})
}

func TestTheInstructionsGiveTodayInSaoPaulo(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		ts := toolset(t, srv.Client(), nosso.WithoutApproval())
		assert.Contains(t, ts.Instructions(), "São Paulo")
		assert.Contains(t, ts.Instructions(), "today is Friday, 1999-12-31, in week 1999-W52")
		time.Sleep(untilMidnight)
		assert.Contains(t, ts.Instructions(), "today is Saturday, 2000-01-01")
	})
}
