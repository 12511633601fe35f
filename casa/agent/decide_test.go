package agent_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func TestADenialHoldsForARequestThatWasNeverStored(t *testing.T) {
	srv := sandbox(t)
	srv.AddZone("", "Lawn")
	before := toolset(t, srv.Client(), agent.WithDeferredApproval())
	restarted := toolset(t, srv.Client(), agent.WithDeferredApproval(), agent.WithFiles(receipts()))
	for _, req := range []agent.Request{
		frozenRequest(t, "request-v1.json"), ask(t, before, "run_irrigation_zone", water),
		must(restarted.Prepare(t.Context(), "create_task", []byte(task))),
	} {
		require.ErrorIs(t, decline(t, restarted, strings.ToUpper(req.ID)).Err, agent.ErrDeclined)
		require.ErrorIs(t, run(t, restarted, req).Err, agent.ErrDeclined)
	}
	assert.Empty(t, srv.Calls())
}

func TestAnApprovalAfterItsWriteWasSettledAsNotDoneIsSent(t *testing.T) {
	srv := sandbox(t)
	client := srv.Client()
	ts := toolset(t, client, agent.WithDeferredApproval(), agent.WithAttachments(photo("a.jpg", "x")))
	id := ask(t, ts, "upload_to_files", `{"files":["a.jpg"]}`).ID
	srv.Inject(casatest.Fault{LoseRequest: true})
	require.Equal(t, agent.StatusUnknown, approve(t, ts, id).Status)
	doubt := must(client.WritesInDoubt(t.Context()))[0]
	assert.Contains(t, doubt.Summary, `File: "a.jpg"`)

	require.NoError(t, client.SettleAsNotDone(t.Context(), doubt))
	assert.Equal(t, agent.StatusDone, approve(t, toolset(t, client, agent.WithDeferredApproval()), id).Status)
	assert.Len(t, srv.Files(), 1)
}

func TestDuplicateRequestsMakeOneRecordUnderAnyExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		replica := replicas(t, srv, casa.NewMemoryStore())
		first := ask(t, replica(), "create_expense", expense)
		second := ask(t, replica(agent.WithExpiry(7*24*time.Hour)), "create_expense", expense)
		approve(t, replica(), first.ID)
		time.Sleep(6 * 24 * time.Hour)
		call(t, replica(), "list_tasks", "")
		synctest.Wait() // for the sweep
		assert.True(t, approve(t, replica(), second.ID).Repeat)
		assert.Len(t, srv.Records("expense"), 1)
	})
}

func TestAnApprovedWriteFinishesAfterItsContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		replica := replicas(t, srv, casa.NewMemoryStore())
		id := ask(t, replica(), "create_expense", expense).ID
		srv.Inject(casatest.Fault{Delay: time.Minute})
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		out, _ := replica().Approve(ctx, id)
		assert.Equal(t, agent.StatusUnknown, out.Status)
		assert.Equal(t, agent.StatusDone, approve(t, replica(), id).Status)
		assert.Len(t, srv.Calls(), 1)
	})
}

func TestADenialCarriesItsReasonToTheModel(t *testing.T) {
	srv := sandbox(t)
	ts := replicas(t, srv, casa.NewMemoryStore())()
	id := ask(t, ts, "create_expense", expense).ID
	asking := toolset(t, srv.Client(), agent.WithApprover(func(context.Context, agent.Request) (bool, error) {
		return false, fmt.Errorf("%w: it was 204", agent.ErrDeclined)
	}))
	for _, out := range []agent.Output{
		must(ts.DeclineWithReason(t.Context(), id, "it was 204")),
		approve(t, ts, id),
		call(t, asking, "create_expense", expense),
	} {
		require.ErrorIs(t, out.Err, agent.ErrDeclined)
		assert.Contains(t, out.Text, `Their reason: "it was 204"`)
	}
	assert.Empty(t, srv.Calls())
}

func TestEveryWriteCanNeedApproval(t *testing.T) {
	client := sandbox(t).Client()
	strict := toolset(t, client,
		agent.WithDeferredApproval(), agent.WithApprovalForAllWrites(), agent.WithoutApprovalFor("create_note"))
	for _, tool := range strict.Tools() {
		assert.Equal(t, !tool.ReadOnly && tool.Name != "create_note", tool.Confirm, tool.Name)
	}
	for _, other := range []agent.Option{agent.WithoutApproval(), agent.WithReadOnly()} {
		_, err := agent.NewToolset(client, agent.WithApprovalForAllWrites(), other)
		require.ErrorIs(t, err, casa.ErrInvalid)
	}
}

func TestOneSweepServesAllAccountsOfAStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, store := sandbox(t), newWatchedStore()
		for minute := range 2 {
			for account := range 20 {
				call(t, toolset(t, srv.Client(casa.WithStore(store, fmt.Sprint(account)))), "list_tasks", "")
			}
			time.Sleep(time.Minute)
			assert.EqualValues(t, minute+1, store.sweeps.Load())
		}
	})
}

func TestAReasonDoesNotCarryTheKey(t *testing.T) {
	srv, store := sandbox(t), newWatchedStore()
	ts := replicas(t, srv, store)()
	out := must(ts.DeclineWithReason(t.Context(), ask(t, ts, "create_expense", expense).ID, "use "+srv.Key))
	assert.Contains(t, out.Text, "use [redacted]")
	assert.False(t, store.holds(t, srv.Key))
}
