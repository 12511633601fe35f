package casatest_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func TestPlainHTTP(t *testing.T) {
	srv := casatest.NewServer()
	defer srv.Close()
	reader, writer := srv.NewKey(casa.ScopeRecordRead), srv.NewKey(casa.ScopeRecordWrite)
	file := func(data string) string { return `{"filename":"a","mimeType":"text/plain","data":"` + data + `"}` }
	upload := func(files string) string {
		return `{"tool":"create_task","args":{"title":"a"},"attachments":[` + files + `]}`
	}
	for _, tc := range []struct {
		key, path, body string
		status          int
		want            string
	}{
		{reader, "tools", "", 200, `"allowed":false`},
		{srv.Key, "tools", `{"tool":"list_tasks"}`, 200, `"ok":true`},
		{srv.Key, "tools", `{"tool":"create_task","args":{"title":"a","due_at":"2026-10-01"},"correlationId":"run-42"}`,
			200, `"correlationId":"run-42"`},
		{srv.Key, "mind/suggest", `{"suggestion":"a","source":"b"}`, 200, `"recorded":true`},
		{srv.Key, "mind", "", 200, "node_id"},
		{"wrong", "tools", `not JSON`, 401, "key"},
		{srv.Key, "tools", `not JSON`, 400, "malformed"},
		{srv.Key, "tools", `{}`, 400, "tool is required"},
		{reader, "tools", `{"tool":"delete_task"}`, 404, "no tool"},
		{srv.Key, "elsewhere", "", 404, "endpoint"},
		{reader, "tools", `{"tool":"create_task","args":{"title":5}}`, 403, `"requiredScope":"record:write"`},
		{reader, "mind", "", 403, `"requiredScope":"mind:read"`},
		{reader, "mind/suggest", `{}`, 403, `"requiredScope":"mind:suggest"`},
		{writer, "tools", upload(file("YQ==")), 403, `"requiredScope":"files:write"`},
		{srv.Key, "tools", `{"tool":"create_task","args":{"title":5}}`, 400, "title must be a string"},
		{srv.Key, "tools", `{"tool":"create_task","args":[]}`, 400, "object"},
		{
			srv.Key, "tools", `{"tool":"list_tasks","correlationId":"` + strings.Repeat("a", 201) + `"}`,
			400, "correlationId",
		},
		{srv.Key, "mind/suggest", `{"suggestion":"` + strings.Repeat("a", 2001) + `"}`, 400, "2000"},
		{srv.Key, "tools", upload(file("!")), 400, "base64"},
		{srv.Key, "tools", upload(strings.Repeat(file("YQ==")+",", 5) + file("YQ==")), 400, "at most 5"},
		{srv.Key, "tools", upload(file(base64.StdEncoding.EncodeToString(make([]byte, casa.MaxAttachmentBytes+1)))),
			400, "over 10 MB"},
	} {
		status, body := send(t, srv, tc.key, tc.path, tc.body)
		assert.Equal(t, tc.status, status, tc.want)
		assert.Contains(t, body, tc.want)
	}
	assert.Len(t, srv.Records("task"), 1)

	srv.SetAssistant(false)
	_, err := srv.Client().Catalog(t.Context())
	require.ErrorIs(t, err, casa.ErrForbidden)
}

func TestRateLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := open(t, casatest.WithRateLimit())
		eager := func(key string) *casa.Client {
			return a.ClientWithKey(key, casa.WithoutRateLimit(), casa.WithMaxRetries(0))
		}
		passed := func(times int, call func() error) (n int) {
			for range times {
				if err := call(); err == nil {
					n++
				} else {
					require.ErrorIs(t, err, casa.ErrRateLimited)
				}
			}
			return n
		}
		catalog := func() error {
			_, err := eager(a.Key).Catalog(t.Context())
			return err
		}
		suggest := func() error {
			client := eager(a.NewKey(casa.ScopeMindSuggest))
			_, err := client.SuggestMemory(t.Context(), casa.SuggestMemoryArgs{Suggestion: "a"})
			return err
		}
		assert.Equal(t, 60, passed(70, catalog))
		assert.Equal(t, 10, passed(12, suggest), "for the account, whatever the key")
		time.Sleep(time.Minute)
		assert.Equal(t, 1, passed(1, catalog))

		a.Inject(casatest.Fault{Tool: "suggest_memory", Delay: time.Second})
		slow := make(chan error)
		go func() { slow <- suggest() }()
		synctest.Wait()
		require.ErrorIs(t, suggest(), casa.ErrRateLimited, "one at a time")
		require.NoError(t, <-slow)
	})
}

func TestFaultsStrikeWhatTheyName(t *testing.T) {
	a := open(t)
	a.Inject(casatest.Fault{Tool: "create_task", Status: 503, Times: 2})
	a.Inject(casatest.Fault{CorrelationID: "lost", LoseReply: true})
	a.Inject(casatest.Fault{Tool: "create_note", Status: 500, Times: casatest.Always})
	assert.Panics(t, func() { a.Inject(casatest.Fault{Tool: "create_tasks"}) })
	a.do("list_tasks", `{}`)
	for _, id := range []string{"a", "b", "c", "lost"} {
		_, _ = a.client.CreateTask(t.Context(), casa.CreateTaskArgs{Title: id}, casa.WithCorrelationID(id))
	}
	a.ClearFaults()
	a.do("create_note", `{"body":"a"}`)

	var statuses []int
	for _, call := range a.Calls() {
		statuses = append(statuses, call.Status)
	}
	assert.Equal(t, []int{200, 503, 503, 200, 0, 200}, statuses)
	assert.Len(t, a.Records("task"), 2)
}

func TestAnObserverSeesEachCallThatIsNotRecorded(t *testing.T) {
	seen := make(chan casatest.Call, 1)
	a := open(t, casatest.WithKey("my-sandbox"), casatest.WithoutRecording(),
		casatest.WithCallObserver(func(c casatest.Call) { seen <- c }))
	last := func() []any {
		c := <-seen
		return []any{c.Tool, c.Status, c.Refused}
	}
	a.call("create_task", `{"title":"a"}`, a.file("a.txt", "content"))
	assert.Equal(t, []any{"create_task", 200, false}, last())
	send(t, a.Server, "my-sandbox", "tools", `{"tool":"list_tasks","args":{"home":"Elm"}}`)
	assert.Equal(t, []any{"list_tasks", 200, true}, last())
	send(t, a.Server, "my-sandbox", "elsewhere", "")
	assert.Equal(t, []any{"", 404, false}, last())
	a.Inject(casatest.Fault{LoseReply: true})
	_, err := a.client.CreateNote(t.Context(), casa.CreateNoteArgs{Body: "a"})
	require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
	assert.Equal(t, []any{"create_note", 0, false}, last())

	assert.Empty(t, a.Calls())
	assert.Empty(t, a.Files()[0].Data)
	assert.Contains(t, a.do("find_files", `{}`), "a.txt")
}
