package agent_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

const water = `{"zone":"Lawn","minutes":10}`

func TestAPendingCallIsNoErrorForTheModel(t *testing.T) {
	srv := sandbox(t)
	client := srv.Client()
	out := call(t, toolset(t, client, agent.WithDeferredApproval()), "create_expense", expense)
	assert.Equal(t, agent.StatusPending, out.Status)
	assert.False(t, out.IsError)
	assert.Empty(t, srv.Calls())

	nextTurn := toolset(t, client, agent.WithDeferredApproval())
	assert.Equal(t, *out.Pending, must(nextTurn.Request(t.Context(), out.Pending.ID)))
	assert.Equal(t, agent.StatusDone, approve(t, nextTurn, out.Pending.ID).Status)
	assert.True(t, srv.Activity()[0].OwnerConfirmed)
	require.ErrorIs(t, approve(t, nextTurn, "\x00").Err, casa.ErrInvalid)
}

func TestEveryDecisionGetsTheFirstOnesOutcome(t *testing.T) {
	for status, tc := range map[agent.Status]struct {
		args  string
		fault casatest.Fault
	}{
		agent.StatusDone:    {water, casatest.Fault{Delay: time.Minute}},
		agent.StatusRefused: {`{"zone":"Moon","minutes":10}`, casatest.Fault{Delay: time.Minute}},
		agent.StatusUnknown: {water, casatest.Fault{Delay: time.Minute, LoseReply: true}},
	} {
		synctest.Test(t, func(t *testing.T) {
			srv := sandbox(t)
			srv.AddZone("", "Lawn")
			replica := replicas(t, srv, casa.NewMemoryStore())
			req := ask(t, replica(), "run_irrigation_zone", tc.args)
			srv.Inject(tc.fault)
			for _, out := range together(12, func(i int) agent.Output {
				time.Sleep(time.Duration(i/3) * 25 * time.Second)
				switch {
				case i%3 == 0:
					return run(t, replica(), req)
				case i%3 == 1 && i > 3:
					return decline(t, replica(), req.ID)
				}
				return approve(t, replica(), req.ID)
			}) {
				assert.Equal(t, status, out.Status, out.Text)
			}
			time.Sleep(2 * time.Hour)
			assert.Equal(t, status, approve(t, replica(), req.ID).Status)
			assert.Len(t, srv.Calls(), 1)
		})
	}
}

func TestDecisionsInAnyOrderAgreeWithWhatHappened(t *testing.T) {
	for seed := range uint64(200) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			srv := sandbox(t)
			replica := replicas(t, srv, casa.NewMemoryStore())
			id := ask(t, replica(agent.WithAttachments(photo("a.jpg", "x"))), "upload_to_files", `{"files":["a.jpg"]}`).ID
			for range random.IntN(3) {
				srv.Inject(casatest.Fault{Delay: time.Second, Status: 408})
			}
			plan := random.Perm(12)
			outs := together(6, func(i int) agent.Output {
				time.Sleep(time.Duration(plan[i]/4) * time.Second)
				if plan[i]%3 == 0 {
					return decline(t, replica(), id)
				}
				return approve(t, replica(), id)
			})
			stored := len(srv.Files())
			require.LessOrEqual(t, stored, 1, seed)
			for _, out := range outs {
				if out.Status == agent.StatusDone {
					assert.Equal(t, 1, stored, seed)
				} else if errors.Is(out.Err, agent.ErrDeclined) {
					assert.Zero(t, stored, seed)
				}
				assert.NotEqual(t, agent.StatusUnknown, out.Status, seed)
			}
		})
	}
}

func TestADenialIsFinal(t *testing.T) {
	srv := sandbox(t)
	replica := replicas(t, srv, casa.NewMemoryStore())
	req := ask(t, replica(), "create_expense", expense)
	first, second := decline(t, replica(), req.ID), approve(t, replica(), req.ID)
	require.ErrorIs(t, first.Err, agent.ErrDeclined)
	require.ErrorIs(t, second.Err, agent.ErrDeclined)
	assert.Contains(t, first.Text, "the call create_expense "+expense)
	assert.False(t, first.Repeat)
	assert.True(t, second.Repeat)
	require.ErrorIs(t, run(t, replica(), req).Err, agent.ErrDeclined)
	assert.Empty(t, srv.Calls())
}

func TestAnApprovalThatSentNothingCanBeRetriedOrDenied(t *testing.T) {
	srv := sandbox(t)
	srv.AddZone("", "Lawn")
	replica := replicas(t, srv, casa.NewMemoryStore())
	failedYes := func() string {
		id := ask(t, replica(), "run_irrigation_zone", water).ID
		srv.Inject(casatest.Fault{Status: 408})
		require.Equal(t, agent.StatusNotSent, approve(t, replica(), id).Status)
		return id
	}
	id := failedYes()
	require.ErrorIs(t, decline(t, replica(), id).Err, agent.ErrDeclined)
	require.ErrorIs(t, approve(t, replica(), id).Err, agent.ErrDeclined)
	assert.Empty(t, srv.Watering())

	assert.Equal(t, agent.StatusDone, approve(t, replica(), failedYes()).Status)
}

func TestAnApprovalThatWaitsForTheRateLimitStillStands(t *testing.T) {
	for wait, want := range map[time.Duration]agent.Status{
		time.Minute:     agent.StatusDone,
		4 * time.Minute: agent.StatusNotSent,
	} {
		synctest.Test(t, func(t *testing.T) {
			srv := sandbox(t)
			replica := replicas(t, srv, casa.NewMemoryStore())
			id := ask(t, replica(), "create_expense", expense).ID
			srv.Inject(casatest.Fault{Status: 429, RetryAfter: wait})
			for _, out := range together(2, func(i int) agent.Output {
				if i == 0 {
					return approve(t, replica(), id)
				}
				time.Sleep(time.Second)
				return decline(t, replica(), id)
			}) {
				assert.Equal(t, want, out.Status, "after two minutes the no takes it back")
			}
			assert.Equal(t, want == agent.StatusDone, len(srv.Records("expense")) == 1)
		})
	}
}

func TestADecisionThatGivesUpLeavesTheOthersAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		ts := replicas(t, srv, casa.NewMemoryStore())()
		id := ask(t, ts, "create_expense", expense).ID
		srv.Inject(casatest.Fault{Status: 429, RetryAfter: time.Minute})
		srv.Inject(casatest.Fault{Status: 408})
		outs := together(2, func(i int) agent.Output {
			time.Sleep(time.Duration(i) * time.Second)
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour-time.Duration(i)*(time.Hour-time.Second))
			defer cancel()
			out, _ := ts.Approve(ctx, id)
			return out
		})
		assert.Equal(t, agent.StatusNotSent, outs[0].Status)
		assert.Equal(t, agent.StatusUnknown, outs[1].Status)
		assert.Equal(t, agent.StatusDone, approve(t, ts, id).Status)
	})
}

func TestRequestsExpire(t *testing.T) {
	for _, tc := range []struct {
		tool, args string
		opts       []agent.Option
		life       time.Duration
	}{
		{"run_irrigation_zone", water, nil, 15 * time.Minute},
		{"create_expense", expense, nil, 24 * time.Hour},
		{
			"run_irrigation_zone",
			water,
			[]agent.Option{agent.WithWaterExpiry(time.Minute), agent.WithExpiry(time.Hour)},
			time.Minute,
		},
		{"create_expense", expense, []agent.Option{agent.WithExpiry(240 * time.Hour)}, 240 * time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			srv := sandbox(t)
			srv.AddZone("", "Lawn")
			replica := replicas(t, srv, casa.NewMemoryStore())
			early, late := ask(t, replica(tc.opts...), tc.tool, tc.args), ask(t, replica(tc.opts...), tc.tool, tc.args)
			time.Sleep(tc.life - time.Second)
			assert.Equal(t, agent.StatusDone, approve(t, replica(), early.ID).Status)
			for _, wait := range []time.Duration{time.Second, 30 * 24 * time.Hour} {
				time.Sleep(wait)
				require.ErrorIs(t, approve(t, replica(), late.ID).Err, agent.ErrExpired)
				require.ErrorIs(t, run(t, replica(), late).Err, agent.ErrExpired)
			}
			synctest.Wait() // for the sweep
			assert.Contains(t, run(t, replica(), early).Text, "If it was approved in time, it ran then")
			assert.Len(t, srv.Calls(), 1)
		})
	}
}

func TestTodayIsTheDayOfTheRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // whose clock starts at midnight UTC on 2000-01-01
		srv := sandbox(t)
		replica := replicas(t, srv, casa.NewMemoryStore())
		assert.Contains(t, ask(t, replica(), "create_expense", expense).Summary, "Date: the day of approval")

		zone := agent.WithLocation(time.FixedZone("", -3600))
		eve := ask(t, replica(zone), "create_expense", expense)
		assert.Contains(t, eve.Summary, "Date: 1999-12-31")
		time.Sleep(2 * time.Hour)
		morning := ask(t, replica(zone), "create_expense", expense)
		approve(t, replica(), eve.ID)
		assert.Contains(t, lastArgs(srv), `"spent_at":"1999-12-31"`)
		approve(t, replica(), morning.ID)
		assert.Contains(t, lastArgs(srv), `"spent_at":"2000-01-01"`)
	})
}

func TestAnApprovedReadRunsOnce(t *testing.T) {
	srv := sandbox(t)
	ts := replicas(t, srv, casa.NewMemoryStore())(agent.WithApprovalFor("list_tasks", "read_mind_index"))
	id := ask(t, ts, "list_tasks", "").ID
	first, second := approve(t, ts, id), approve(t, ts, id)
	assert.Equal(t, first.Result.Text, second.Result.Text)
	assert.Len(t, srv.Calls(), 1)

	id = ask(t, ts, "read_mind_index", "").ID
	approve(t, ts, id)
	assert.Equal(t, agent.StatusDone, approve(t, ts, id).Status, "the index is not stored, so it is read again")
}

func TestAWithdrawalIsNotADenial(t *testing.T) {
	srv := sandbox(t)
	ts := replicas(t, srv, casa.NewMemoryStore())()
	id := ask(t, ts, "create_expense", expense).ID
	require.ErrorIs(t, must(ts.Withdraw(t.Context(), id)).Err, agent.ErrWithdrawn)
	out := approve(t, ts, id)
	require.ErrorIs(t, out.Err, agent.ErrWithdrawn)
	assert.NotContains(t, out.Text, "declined")
	assert.Empty(t, srv.Calls())
}

func TestLaterDecisionsWaitForTheFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		replica := replicas(t, srv, casa.NewMemoryStore())
		id := ask(t, replica(), "create_expense", expense).ID
		srv.Inject(casatest.Fault{Status: 429, RetryAfter: time.Minute})
		for _, out := range together(3, func(i int) agent.Output {
			time.Sleep(time.Duration(i) * time.Second)
			if i == 2 {
				return approve(t, replica(agent.WithReadOnly()), id)
			}
			return approve(t, replica(), id)
		}) {
			assert.Equal(t, agent.StatusDone, out.Status, out.Text)
		}
		assert.Len(t, srv.Calls(), 2)
	})
}

func TestADenialHoldsForAPreparedRequest(t *testing.T) {
	srv := sandbox(t)
	replica := replicas(t, srv, casa.NewMemoryStore())
	req := must(replica().Prepare(t.Context(), "create_expense", []byte(expense)))
	require.ErrorIs(t, decline(t, replica(), req.ID).Err, agent.ErrDeclined)
	require.ErrorIs(t, run(t, replica(), req).Err, agent.ErrDeclined)
	assert.Empty(t, srv.Calls())
}
