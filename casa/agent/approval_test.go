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

const boiler = `{"amount":"240.50","category":"Repairs","payee":"Água & Gás <1>","files":["2026/boiler.pdf"]}`

func TestOnlyAnApprovalSendsAndConfirms(t *testing.T) {
	srv, owner := sandbox(t), &person{}
	srv.AddZone("", "Lawn")
	ts := toolset(t, srv.Client(casa.WithHome(casatest.DefaultHome)), owner.option())
	const water = `{"zone":"lawn","minutes":"10"}`

	require.ErrorIs(t, call(t, ts, "run_irrigation_zone", water).Err, agent.ErrDeclined)
	assert.Empty(t, srv.Calls())

	owner.approves = true
	require.NoError(t, call(t, ts, "run_irrigation_zone", water).Err)
	assert.Equal(t, []string{"Lawn"}, srv.Watering())
	assert.Equal(t,
		"Turn on the water in a zone (real water)\n  Home: \"Maple House\"\n  Zone: \"lawn\"\n  Minutes: 10",
		owner.asked[1].Summary)
	assert.Equal(t, casatest.DefaultHome, owner.asked[1].Home)
	assert.Equal(t, owner.asked[1].Args, srv.Calls()[0].Args)

	require.NoError(t, call(t, ts, "create_task", `{"title":"a"}`).Err)
	require.NoError(t, call(t, toolset(t, srv.Client(), agent.WithoutApproval()), "run_irrigation_zone", water).Err)
	assert.Len(t, owner.asked, 2)
	for i, entry := range srv.Activity() {
		assert.Equal(t, i == 0, entry.OwnerConfirmed)
	}
}

func TestApproverCannotChangeTheCallAndItsFailureIsTheHosts(t *testing.T) {
	srv := sandbox(t)
	var failure error
	tamper := func(_ context.Context, req agent.Request) (bool, error) {
		clear(req.Args)
		clear(req.Files)
		clear(req.Fields)
		return true, failure
	}
	ts := toolset(t, srv.Client(), agent.WithFiles(receipts()), agent.WithApprover(tamper))
	require.NoError(t, call(t, ts, "create_expense", boiler).Err)

	failure = errors.New("the chat is down")
	out, err := ts.Call(t.Context(), "create_expense", []byte(boiler))
	require.ErrorIs(t, err, failure)
	assert.True(t, out.IsError)
	assert.Len(t, srv.Calls(), 1)
}

func TestApprovalListsAddToTheDefault(t *testing.T) {
	srv, owner := sandbox(t), &person{}
	srv.AddZone("", "Lawn")
	const water = `{"zone":"lawn","minutes":5}`
	for _, opt := range []agent.Option{
		agent.WithApprovalFor(),
		agent.WithApprovalFor("read_document"),
		agent.WithoutApprovalFor(),
		agent.WithoutApprovalFor("create_expense"),
	} {
		ts := toolset(t, srv.Client(), owner.option(), opt)
		require.ErrorIs(t, call(t, ts, "run_irrigation_zone", water).Err, agent.ErrDeclined)
	}
	assert.Empty(t, srv.Watering())

	alone := toolset(t, srv.Client(), agent.WithoutApprovalFor("create_expense"))
	require.NoError(t, call(t, alone, "create_expense", expense).Err)
	assert.False(t, srv.Activity()[0].OwnerConfirmed)
	require.ErrorIs(t, call(t, alone, "run_irrigation_zone", water).Err, agent.ErrNotOffered)
}

func TestALateApprovalSendsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		srv.AddZone("", "Lawn")
		ts := toolset(t, srv.Client(), agent.WithApprover(func(context.Context, agent.Request) (bool, error) {
			time.Sleep(16 * time.Minute)
			return true, nil
		}))
		require.ErrorIs(t, call(t, ts, "run_irrigation_zone", `{"zone":"lawn","minutes":5}`).Err, agent.ErrExpired)
		assert.Empty(t, srv.Calls())
	})
}

func TestTheFileThatWasShownIsSent(t *testing.T) {
	srv, folder := sandbox(t), receipts()
	changeFile := func(context.Context, agent.Request) (bool, error) {
		folder["2026/boiler.pdf"].Data[12]++ // with the same size and time
		return true, nil
	}
	ts := toolset(t, srv.Client(), agent.WithFiles(folder), agent.WithApprover(changeFile))
	require.NoError(t, call(t, ts, "create_expense", boiler).Err)
	assert.Equal(t, "%PDF-1.7 boiler", string(srv.Files()[0].Data))
	assert.Equal(t, "boiler.pdf", srv.Files()[0].Name)
}

func TestMaxWaitCountsNeitherThePersonNorTheAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		approveSlowly := func(context.Context, agent.Request) (bool, error) {
			time.Sleep(5 * time.Minute)
			return true, nil
		}
		ts := toolset(t, srv.Client(casa.WithRateLimit(1, time.Hour)), agent.WithApprover(approveSlowly))
		ctx := agent.ContextWithMaxWait(t.Context(), 40*time.Second)
		srv.Inject(casatest.Fault{Delay: 90 * time.Second})
		assert.Equal(t, agent.StatusDone, must(ts.Call(ctx, "create_expense", []byte(expense))).Status)

		out := must(ts.Call(ctx, "create_expense", []byte(expense)))
		assert.Equal(t, agent.StatusNotSent, out.Status)
		assert.Contains(t, out.Text, "try again in 55m")
	})
}
