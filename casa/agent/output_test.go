package agent_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

const task = `{"title":"Reseal the deck"}`

func TestErrorsForTheHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		ts := toolset(t, srv.Client())
		srv.Inject(casatest.Fault{Delay: time.Minute})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		out, err := ts.Call(ctx, "create_task", []byte(task))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
		assert.Contains(t, out.Text, "may have happened")

		srv.RevokeKey(srv.Key)
		_, err = ts.Call(t.Context(), "list_tasks", nil)
		require.ErrorIs(t, err, casa.ErrUnauthorized)
	})
}

func TestTheMind(t *testing.T) {
	srv := casatest.NewServer(
		casatest.WithInMemory(),
		casatest.WithMemoryJudge(func(text string) bool { return text != "Dull." }),
	)
	defer srv.Close()
	id := srv.AddMindPage("Garden", "Water before six.")
	ts := toolset(t, srv.Client())
	assert.Contains(t, call(t, ts, "read_mind_index", "").Text, id)
	assert.Contains(t, call(t, ts, "read_memory", `{"node_id":"`+id+`"}`).Text, "Water before six.")
	assert.Contains(t, call(t, ts, "suggest_memory", `{"suggestion":"Bins on Monday.","source":"test"}`).Text,
		"has recorded")
	repeat := call(t, ts, "suggest_memory", `{"suggestion":"Bins on Monday.","source":"test"}`)
	assert.True(t, repeat.Repeat)
	assert.Contains(t, repeat.Text, "has recorded")
	again := call(t, ts, "suggest_memory", `{"suggestion":"Dull."}`)
	assert.False(t, again.IsError)
	assert.Contains(t, again.Text, "not to keep")
	assert.Equal(t, "test", srv.Records("memory")[1].Fields["source"])
}

func TestAdviceFitsTheCause(t *testing.T) {
	lost := casatest.Fault{LoseReply: true, Times: -1}
	for _, tc := range []struct {
		tool, args string
		fault      casatest.Fault
		status     agent.Status
		want       string
	}{
		{"create_task", task, casatest.Fault{}, agent.StatusDone, "The new task has the id"},
		{
			"create_task",
			task,
			lost,
			agent.StatusUnknown,
			"If list_tasks shows it, it happened. Finding nothing is no proof",
		},
		{"update_task", `{"task_id":"t","status":"done"}`, lost, agent.StatusUnknown, "makes no second record"},
		{"run_irrigation_zone", `{"zone":"a","minutes":1}`, lost, agent.StatusUnknown, "Do not start it again"},
		{"stop_irrigation_zone", `{"zone":"a"}`, lost, agent.StatusUnknown, "safe to send the stop again"},
		{"list_tasks", "", lost, agent.StatusNotSent, "safe to try again"},
		{"create_task", task, casatest.Fault{Status: 408}, agent.StatusNotSent, "safe to try again"},
		{
			"create_task",
			task,
			casatest.Fault{Status: 429, RetryAfter: time.Hour},
			agent.StatusNotSent,
			"try again in 1h0m0s",
		},
		{"create_task", task, casatest.Fault{Status: 400}, agent.StatusNotSent, "Correct the call"},
		{"create_task", task, casatest.Fault{Status: 413}, agent.StatusNotSent, "smaller files"},
		{"create_task", task, casatest.Fault{Status: 404}, agent.StatusNotSent, "Do not retry"},
		{
			"create_task",
			`{"title":"a","home":"Nowhere"}`,
			casatest.Fault{},
			agent.StatusRefused,
			"Do not retry the same call",
		},
	} {
		srv := sandbox(t)
		srv.Inject(tc.fault)
		out := call(t, toolset(t, srv.Client(), agent.WithoutApproval()), tc.tool, tc.args)
		assert.Equal(t, tc.status, out.Status, out.Text)
		assert.Equal(t, tc.status != agent.StatusDone, out.IsError)
		assert.Equal(t, out.IsError, out.Err != nil)
		assert.Contains(t, out.Text, tc.want)
		assert.NotContains(t, out.Text, "correlation")
	}
	srv := sandbox(t)
	reader := toolset(t, srv.ClientWithKey(srv.NewKey(casa.ScopeRecordRead)))
	assert.Contains(t, call(t, reader, "create_task", task).Text, `lacks the scope "record:write"`)
}

func TestAdviceNamesNoToolThatTheModelLacks(t *testing.T) {
	ts := toolset(t, fixedAnswer("not JSON").client(), agent.WithTools("create_task"))
	out := call(t, ts, "create_task", task)
	assert.Equal(t, agent.StatusUnknown, out.Status)
	assert.NotContains(t, out.Text, "list_tasks")
}

// fixedAnswer is a Casa that answers everything with one body.
type fixedAnswer string

func (a fixedAnswer) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		_, _ = io.Copy(io.Discard, req.Body)
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(a)))}, nil
}

func (a fixedAnswer) client() *casa.Client {
	httpClient := &http.Client{Transport: a}
	return must(casa.NewClient("test-key", casa.WithBaseURL("http://127.0.0.1"), casa.WithHTTPClient(httpClient)))
}

func TestALongAnswerIsCutForTheModelAndWholeForTheHost(t *testing.T) {
	long := strings.Repeat("é", 5<<19)
	for _, tc := range [][4]string{
		{"list_tasks", "", `{"ok":true,"result":"` + long + `"}`, "Narrow the call with: status."},
		{"list_services", "", `{"ok":true,"result":"` + long + `"}`, "cannot be narrowed"},
		{"read_mind_index", "", long, "read_memory"},
		{
			"create_task",
			task,
			`{"ok":true,"result":"` + long + `","created":{"entityType":"task","id":"t-1"}}`,
			"has the id t-1.",
		},
		{"create_task", task, `{"ok":false,"result":"` + long + `"}`, "Do not retry the same call."},
	} {
		out := call(t, toolset(t, fixedAnswer(tc[2]).client()), tc[0], tc[1])
		assert.LessOrEqual(t, len(out.Text), agent.DefaultMaxOutput)
		assert.True(t, utf8.ValidString(out.Text))
		assert.Contains(t, out.Text, "The answer was cut")
		assert.Contains(t, out.Text, tc[3])
		assert.Len(t, out.Result.Text, len(long))
	}

	tooLarge := toolset(t, fixedAnswer(strings.Repeat(" ", 17<<20)).client())
	assert.Contains(t, call(t, tooLarge, "list_tasks", "").Text, "Do not retry the same call. Narrow")

	folder := receipts()
	for i := range 40 {
		folder[strings.Repeat("x", 200+i)] = folder["2026/boiler.pdf"]
	}
	small := toolset(t, sandbox(t).Client(), agent.WithFiles(folder), agent.WithMaxOutput(2048))
	assert.Len(t, call(t, small, "create_task", `{"title":"a","files":["b"]}`).Text, 2048)
}

func TestARefusalOfTheMindIsARefusal(t *testing.T) {
	ts := toolset(t, fixedAnswer(`{"ok":false,"result":"Not for you."}`).client())
	for tool, args := range map[string]string{"read_mind_index": "", "suggest_memory": `{"suggestion":"a"}`} {
		out := call(t, ts, tool, args)
		assert.Equal(t, agent.StatusRefused, out.Status, tool)
		assert.Contains(t, out.Text, "Not for you.")
	}
}
