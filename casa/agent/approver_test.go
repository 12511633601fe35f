package agent_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func TestAnApproversAnswerIsTheRequestsDecision(t *testing.T) {
	for tool, args := range map[string]string{"create_expense": expense, "run_irrigation_zone": water} {
		for answer, want := range map[bool]agent.Status{true: agent.StatusDone, false: agent.StatusNotSent} {
			srv, owner := sandbox(t), &person{approves: answer}
			srv.AddZone("", "Lawn")
			ts := toolset(t, srv.Client(), owner.option())
			require.Equal(t, want, call(t, ts, tool, args).Status, tool)
			sent := len(srv.Activity())

			req := owner.asked[0]
			for _, later := range []agent.Output{run(t, ts, req), approve(t, ts, req.ID), decline(t, ts, req.ID)} {
				assert.Equal(t, want, later.Status, tool)
				assert.True(t, later.Repeat, tool)
			}
			assert.Len(t, srv.Activity(), sent, tool)
		}
	}
}

func TestADecisionWhileTheApproverIsOpenStands(t *testing.T) {
	for approverSays, want := range map[bool]agent.Status{true: agent.StatusNotSent, false: agent.StatusDone} {
		srv := sandbox(t)
		var ts *agent.Toolset
		ts = toolset(t, srv.Client(), agent.WithApprover(func(_ context.Context, req agent.Request) (bool, error) {
			decideTheOpposite := approve
			if approverSays {
				decideTheOpposite = decline
			}
			assert.Equal(t, want, decideTheOpposite(t, ts, req.ID).Status)
			return approverSays, nil
		}))
		assert.Equal(t, want, call(t, ts, "create_expense", expense).Status)
		assert.Equal(t, want == agent.StatusDone, len(srv.Activity()) == 1)
	}
}

func TestARequestWhoseApproverFailedIsWithdrawn(t *testing.T) {
	srv := sandbox(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var asked agent.Request
	ts := toolset(t, srv.Client(), agent.WithApprover(func(_ context.Context, req agent.Request) (bool, error) {
		asked = req
		cancel()
		return true, errors.New("the terminal was closed")
	}))
	out, err := ts.Call(ctx, "create_expense", []byte(expense))
	require.ErrorContains(t, err, "the terminal was closed")
	assert.Equal(t, agent.StatusNotSent, out.Status)
	require.ErrorIs(t, run(t, ts, asked).Err, agent.ErrWithdrawn)
	assert.Empty(t, srv.Calls())
}

func TestARequestThatTheStoreHasDroppedIsUnknown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		ts := replicas(t, srv, casa.NewMemoryStore())()
		req := ask(t, ts, "create_expense", expense)
		require.Equal(t, agent.StatusDone, approve(t, ts, req.ID).Status)
		time.Sleep(3 * 24 * time.Hour)
		call(t, ts, "list_tasks", "")
		synctest.Wait() // for the sweep

		// The second round meets the denial that the first has stored.
		for range 2 {
			for _, out := range []agent.Output{approve(t, ts, req.ID), run(t, ts, req), decline(t, ts, req.ID)} {
				assert.Equal(t, agent.StatusUnknown, out.Status)
				require.ErrorIs(t, out.Err, agent.ErrExpired)
			}
		}
		assert.Len(t, srv.Activity(), 1)
	})
}

func TestAStopIsSentAtEveryApproval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		srv.AddZone("", "Lawn")
		ts := replicas(t, srv, casa.NewMemoryStore())()
		id := ask(t, ts, "stop_irrigation_zone", stop).ID
		for range 2 {
			approve(t, ts, ask(t, ts, "run_irrigation_zone", water).ID)
			out := approve(t, ts, id)
			assert.Equal(t, agent.StatusDone, out.Status)
			assert.False(t, out.Repeat)
			assert.Empty(t, srv.Watering())
			time.Sleep(2 * agent.DefaultWaterExpiry)
		}
	})
}

func TestARespelledCallIsTheSameWrite(t *testing.T) {
	for name, calls := range map[string][2]string{
		"another zone": {
			`{"title":"Deck","due_at":"2027-03-01T09:00:00-07:00"}`,
			`{"title":"Deck","due_at":"2027-03-01T16:00:00Z"}`,
		},
		"other order":      {`{"title":"Deck","files":["a.jpg","b.jpg"]}`, `{"title":"Deck","files":["b.jpg","a.jpg"]}`},
		"a trailing space": {`{"title":"Deck"}`, `{"title":"Deck "}`},
	} {
		srv := sandbox(t)
		ts := toolset(t, srv.Client(), agent.WithoutApproval(),
			agent.WithAttachments(photo("a.jpg", "a"), photo("b.jpg", "b")))
		srv.Inject(casatest.Fault{LoseReply: true})
		require.Equal(t, agent.StatusUnknown, call(t, ts, "create_task", calls[0]).Status, name)
		assert.True(t, call(t, ts, "create_task", calls[1]).Repeat, name)
		assert.Len(t, srv.Records("task"), 1, name)
	}
}

func TestTheSameReceiptFromAnotherTimeZoneGetsTheNotice(t *testing.T) {
	for _, firstIsApproved := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			replica := replicas(t, sandbox(t), casa.NewMemoryStore())
			east := replica(agent.WithLocation(time.FixedZone("east", 9*3600)))
			west := replica(agent.WithLocation(time.FixedZone("west", -8*3600)))
			first := ask(t, east, "create_expense", expense)
			assert.Empty(t, first.Notice)
			if firstIsApproved {
				approve(t, east, first.ID)
			} else {
				time.Sleep(time.Hour)
			}
			second := ask(t, west, "create_expense", expense)
			require.NotEqual(t, string(first.Args), string(second.Args))
			assert.Contains(t, second.Notice, "second record")

			decline(t, west, second.ID)
			time.Sleep(11 * time.Minute)
			assert.Empty(t, ask(t, east, "create_expense", expense).Notice)
		})
	}
}

func TestAnObserverSeesTheEndOfAnActionThatPanics(t *testing.T) {
	var ended []agent.Status
	ts := toolset(t, sandbox(t).Client(),
		agent.WithApprover(func(context.Context, agent.Request) (bool, error) { panic("in the approver") }),
		agent.WithObserver(agent.Observer{End: func(_ context.Context, e agent.Event) { ended = append(ended, e.Status) }}))
	assert.Panics(t, func() { call(t, ts, "create_expense", expense) })
	assert.Equal(t, []agent.Status{agent.StatusUnknown}, ended)
}

func TestTodaysDateIsTheSameWriteAsNoDate(t *testing.T) {
	dated := `{"amount":240,"category":"repairs","spent_at":"2000-01-01"}` // the day on which virtual time starts
	for _, calls := range [][2]string{{expense, dated}, {dated, expense}} {
		synctest.Test(t, func(t *testing.T) {
			srv := sandbox(t)
			ts := toolset(t, srv.Client(), agent.WithoutApproval(), agent.WithLocation(time.UTC))
			srv.Inject(casatest.Fault{LoseReply: true})
			require.Equal(t, agent.StatusUnknown, call(t, ts, "create_expense", calls[0]).Status)
			assert.True(t, call(t, ts, "create_expense", calls[1]).Repeat)
			assert.Len(t, srv.Records("expense"), 1)
		})
	}
}

func TestArgumentsWithTheAPIKeyAreNeitherStoredNorShown(t *testing.T) {
	srv, store := sandbox(t), newWatchedStore()
	var observed string
	observer := agent.Observer{Contents: true, End: func(_ context.Context, e agent.Event) { observed = string(e.Args) }}
	ts := replicas(t, srv, store)(agent.WithObserver(observer))
	out := call(t, ts, "create_expense", `{"amount":240,"category":"repairs","payee":"`+srv.Key+`"}`)
	require.ErrorIs(t, out.Err, casa.ErrInvalid)
	assert.NotContains(t, out.Text, srv.Key)
	assert.Contains(t, observed, "[redacted]")
	assert.False(t, store.holds(t, "agent/"))
}
