package agent_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

const task = `{"title":"Reseal the deck"}`

func TestOutputSaysWhatToDoNext(t *testing.T) {
	srv := sandbox(t)
	ts := toolset(t, srv.Client())
	out := call(t, ts, "create_task", task)
	assert.False(t, out.IsError)
	assert.Contains(t, out.Text, "has the id "+srv.Records("task")[0].ID)

	for _, tc := range []struct {
		tool, args string
		fault      casatest.Fault
		want       string
	}{
		{"create_task", task, casatest.Fault{LoseReply: true}, "may have happened. Do not repeat it until"},
		{"list_tasks", "", casatest.Fault{LoseReply: true}, "safe to try again"},
		{"create_task", task, casatest.Fault{Status: 429, RetryAfter: time.Hour}, "try again in 1h0m0s"},
		{"create_task", task, casatest.Fault{Status: 400}, "Mend the call"},
		{"create_task", task, casatest.Fault{Status: 404}, "Do not retry"},
		{"create_task", `{"title":"a","home":"Nowhere"}`, casatest.Fault{}, "Do not retry the same call"},
	} {
		srv.Inject(tc.fault)
		out := call(t, ts, tc.tool, tc.args)
		assert.True(t, out.IsError)
		assert.Contains(t, out.Text, tc.want)
		require.Error(t, out.Err)
	}
	reader := toolset(t, srv.ClientWithKey(srv.NewKey(casa.ScopeRecordRead)))
	assert.Contains(t, call(t, reader, "create_task", task).Text, `lacks the scope "record:write"`)
}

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
	srv := sandbox(t)
	id := srv.AddMindPage("Garden", "Water before six.")
	ts := toolset(t, srv.Client())
	assert.Contains(t, call(t, ts, "read_mind_index", "").Text, id)
	assert.Contains(t, call(t, ts, "read_memory", `{"node_id":"`+id+`"}`).Text, "Water before six.")
	assert.Contains(t, call(t, ts, "suggest_memory", `{"suggestion":"Bins on Monday.","source":"test"}`).Text, "has recorded")
	again := call(t, ts, "suggest_memory", `{"suggestion":"Bins on Monday."}`)
	assert.False(t, again.IsError)
	assert.Contains(t, again.Text, "not to keep")
	assert.Equal(t, "test", srv.Records("memory")[1].Fields["source"])
}
