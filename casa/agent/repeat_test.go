package agent_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func TestIdenticalCallsAtOnceMakeOneRecord(t *testing.T) {
	for _, shared := range []string{"client", "store"} {
		synctest.Test(t, func(t *testing.T) {
			srv := sandbox(t)
			client, replica := srv.Client(), replicas(t, srv, casa.NewMemoryStore())
			srv.Inject(casatest.Fault{Delay: time.Minute})
			repeats := 0
			for _, out := range together(9, func(int) agent.Output {
				if shared == "client" {
					return call(t, toolset(t, client), "create_task", task)
				}
				return call(t, replica(), "create_task", task)
			}) {
				assert.Equal(t, agent.StatusDone, out.Status)
				assert.Contains(t, out.Text, srv.Records("task")[0].ID)
				if out.Repeat {
					repeats++
					assert.Contains(t, out.Text, "copy set to 2")
				}
			}
			assert.Equal(t, 8, repeats)
			assert.Len(t, srv.Calls(), 1)
		})
	}
}

func TestWhatCountsAsARepeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		client := srv.Client()
		repeats := func(args, content string) bool {
			out := call(t, toolset(t, client, agent.WithAttachments(photo("a.jpg", content))), "create_task", args)
			require.NoError(t, out.Err)
			return out.Repeat
		}
		assert.False(t, repeats(`{"title":"a","priority":"high"}`, "x"))
		assert.True(t, repeats(`{"priority":"HIGH", "due_at":"","copy":1,"title":"a"}`, "x"))
		assert.False(t, repeats(`{"title":"a","priority":"high","copy":2}`, "x"))
		assert.True(t, repeats(`{"title":"a","priority":"high","copy":"2"}`, "x"), "a host's retry of the copy")
		assert.False(t, repeats(`{"title":"a","files":["a.jpg"]}`, "x"))
		assert.True(t, repeats(`{"title":"a","files":["a.jpg"]}`, "x"))
		assert.False(t, repeats(`{"title":"a","files":["a.jpg"]}`, "y"))

		time.Sleep(9 * time.Minute)
		assert.True(t, repeats(`{"title":"a","priority":"high"}`, "x"))
		time.Sleep(time.Minute)
		assert.False(t, repeats(`{"title":"a","priority":"high"}`, "x"))
		assert.True(t, repeats(`{"title":"a","priority":"high"}`, "x"))
		assert.Len(t, srv.Records("task"), 5)
		assert.NotContains(t, lastArgs(srv), "copy")
	})
}

func TestACallInDoubtIsHeldBackUntilItIsSettled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		client := srv.Client()
		ts := toolset(t, client)
		srv.Inject(casatest.Fault{LoseRequest: true})
		assert.False(t, call(t, ts, "create_task", task).Repeat)
		time.Sleep(48 * time.Hour)
		out := call(t, ts, "create_task", task)
		assert.Equal(t, agent.StatusUnknown, out.Status)
		assert.True(t, out.Repeat)
		assert.Empty(t, srv.Records("task"))

		doubts := must(client.WritesInDoubt(t.Context()))
		require.Len(t, doubts, 1)
		require.NoError(t, client.SettleAsNotDone(t.Context(), doubts[0]))
		assert.Equal(t, agent.StatusDone, call(t, ts, "create_task", task).Status)
	})
}

func TestOnlyWhatAddsARecordIsHeldBack(t *testing.T) {
	srv := sandbox(t)
	srv.AddZone("", "Lawn")
	ts := toolset(t, srv.Client(), agent.WithoutApproval())
	id := call(t, ts, "create_task", task).Result.Created.ID
	calls := [][2]string{
		{"list_tasks", ""}, {"update_task", `{"task_id":"` + id + `","status":"done"}`},
		{"run_irrigation_zone", `{"zone":"Lawn","minutes":5}`}, {"stop_irrigation_zone", `{"zone":"Lawn"}`},
		{"create_task", `{"title":"refused","home":"Nowhere"}`},
	}
	for _, c := range append(calls, calls...) {
		assert.False(t, call(t, ts, c[0], c[1]).Repeat, c[0])
	}
	assert.Len(t, srv.Calls(), 11)
}

func TestARepeatHasANoticeAndIsSentIfApproved(t *testing.T) {
	srv, owner := sandbox(t), &person{approves: true}
	ts := toolset(t, srv.Client(), owner.option())
	call(t, ts, "create_expense", expense)
	srv.Inject(casatest.Fault{LoseReply: true})
	call(t, ts, "create_expense", expense)
	owner.approves = false
	call(t, ts, "create_expense", `{"amount":240,"category":"repairs","copy":2}`)
	owner.approves = true
	assert.False(t, call(t, ts, "create_expense", expense).Repeat)

	assert.Empty(t, owner.asked[0].Notice)
	assert.Contains(t, owner.asked[1].Summary, "repeats an earlier call that was done")
	assert.Contains(t, owner.asked[2].Summary, "repeats an earlier call that may have been done")
	assert.Contains(t, owner.asked[3].Summary, "may have been done")
	assert.Len(t, srv.Records("expense"), 3)
}

func TestTwoCardsThatDoNotMentionEachOtherMakeOneRecord(t *testing.T) {
	srv := sandbox(t)
	replica := replicas(t, srv, casa.NewMemoryStore())
	first, second := ask(t, replica(), "create_expense", expense), ask(t, replica(), "create_expense", expense)
	assert.False(t, approve(t, replica(), first.ID).Repeat)
	out := approve(t, replica(), second.ID)
	assert.True(t, out.Repeat)
	assert.Contains(t, out.Text, "call again, and a person will be asked")
	assert.Len(t, srv.Records("expense"), 1)
}

func TestAPreparedRepeatIsHeldBack(t *testing.T) {
	srv := sandbox(t)
	ts := toolset(t, srv.Client())
	call(t, ts, "create_task", task)
	assert.True(t, run(t, ts, must(ts.Prepare(t.Context(), "create_task", []byte(task)))).Repeat)
	assert.Len(t, srv.Calls(), 1)
}

func TestDenyingARequestLeavesItsDuplicatesOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		ts := replicas(t, srv, casa.NewMemoryStore())(agent.WithLocation(time.UTC))
		first := ask(t, ts, "create_expense", expense).ID
		srv.Inject(casatest.Fault{Status: 408})
		require.Equal(t, agent.StatusNotSent, approve(t, ts, first).Status)
		second := ask(t, ts, "create_expense", expense).ID
		require.ErrorIs(t, decline(t, ts, first).Err, agent.ErrDeclined)
		third := ask(t, ts, "create_expense", expense).ID

		for i, id := range []string{second, second, third} {
			out := approve(t, ts, id)
			assert.Equal(t, agent.StatusDone, out.Status, out.Text)
			assert.Equal(t, i > 0, out.Repeat)
		}
		require.ErrorIs(t, approve(t, ts, first).Err, agent.ErrDeclined)
		assert.Len(t, srv.Records("expense"), 1)
	})
}
