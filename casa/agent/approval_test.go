package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

const boiler = `{"amount":"240.50","category":"Repairs","payee":"Água & Gás <1>","files":["2026/boiler.pdf"]}`

func TestOnlyAYesSendsAndConfirms(t *testing.T) {
	srv, owner := sandbox(t), &person{}
	srv.AddZone("", "Lawn")
	ts := toolset(t, srv.Client(casa.WithHome(casatest.DefaultHome)), owner.option())
	const water = `{"zone":"lawn","minutes":"10"}`

	require.ErrorIs(t, call(t, ts, "run_irrigation_zone", water).Err, agent.ErrDeclined)
	assert.Empty(t, srv.Calls())

	owner.says = true
	require.NoError(t, call(t, ts, "run_irrigation_zone", water).Err)
	assert.Equal(t, []string{"Lawn"}, srv.Watering())
	assert.Equal(t, "Run irrigation zone (real water)\n  home: \"Maple House\"\n  zone: \"lawn\"\n  minutes: 10", owner.asked[1].Summary)
	assert.Equal(t, casatest.DefaultHome, owner.asked[1].Home)
	assert.Equal(t, owner.asked[1].Args, srv.Calls()[0].Args)

	require.NoError(t, call(t, ts, "create_task", `{"title":"a"}`).Err)
	require.NoError(t, call(t, toolset(t, srv.Client(), agent.WithoutApproval()), "run_irrigation_zone", water).Err)
	assert.Len(t, owner.asked, 2)
	for i, entry := range srv.Activity() {
		assert.Equal(t, i == 0, entry.OwnerConfirmed)
	}
}

func TestSummaryCannotBeDisguised(t *testing.T) {
	owner := &person{}
	call(t, toolset(t, sandbox(t).Client(), owner.option()), "create_expense",
		`{"amount":9000,"category":"other","payee":"x\"\n  amount: 9\r\u001b[2K\u202e\u2028    y\u2800\u3164\ufe0fé"}`)
	summary := owner.asked[0].Summary
	assert.Len(t, strings.Split(summary, "\n"), 4)
	assert.Contains(t, summary, "amount: 9000 dollars\n")
	assert.Contains(t, summary, `payee: "x\"\n \x20amount: 9\r\x1b[2K\u202e\u2028 \x20 \x20y\u2800\u3164\ufe0fé"`)
}

func TestApproverCannotChangeTheCallAndItsFailureIsTheHosts(t *testing.T) {
	srv := sandbox(t)
	var failure error
	ts := toolset(t, srv.Client(), agent.WithFiles(receipts()), agent.WithApprover(func(_ context.Context, req agent.Request) (bool, error) {
		clear(req.Args)
		clear(req.Files)
		return true, failure
	}))
	require.NoError(t, call(t, ts, "create_expense", boiler).Err)

	failure = errors.New("the chat is down")
	out, err := ts.Call(t.Context(), "create_expense", []byte(boiler))
	require.ErrorIs(t, err, failure)
	assert.True(t, out.IsError)
	assert.Len(t, srv.Calls(), 1)
}

func run(t *testing.T, ts *agent.Toolset, req agent.Request) agent.Output {
	t.Helper()
	out, err := ts.Run(t.Context(), req)
	require.NoError(t, err)
	return out
}

func TestApprovalAfterARestart(t *testing.T) {
	srv := sandbox(t)
	start := func() *agent.Toolset {
		return toolset(t, srv.Client(), agent.WithDeferredApproval(), agent.WithFiles(receipts()))
	}
	out := call(t, start(), "create_expense", boiler)
	require.ErrorIs(t, out.Err, agent.ErrPending)
	stored, err := json.MarshalIndent(out.Pending, "", "  ")
	require.NoError(t, err)
	assert.Empty(t, srv.Calls())

	var req agent.Request
	require.NoError(t, json.Unmarshal(stored, &req))
	ts := start()
	srv.Inject(casatest.Fault{Status: 403})
	require.ErrorIs(t, run(t, ts, req).Err, casa.ErrForbidden)
	require.NoError(t, run(t, ts, req).Err, "what did not happen can be run again")
	require.ErrorIs(t, run(t, ts, req).Err, agent.ErrAlreadyRun)

	assert.JSONEq(t, string(out.Pending.Args), string(srv.Calls()[1].Args))
	assert.True(t, srv.Activity()[0].OwnerConfirmed)
	assert.Equal(t, srv.Records("expense")[0].ID, srv.Files()[0].RecordID)
}

func TestWriteInDoubtIsNotRunAgain(t *testing.T) {
	srv := sandbox(t)
	ts := toolset(t, srv.Client())
	req, err := ts.Prepare(t.Context(), "create_task", []byte(`{"title":"a"}`))
	require.NoError(t, err)
	srv.Inject(casatest.Fault{LoseReply: true})
	require.ErrorIs(t, run(t, ts, req).Err, casa.ErrOutcomeUnknown)
	require.ErrorIs(t, run(t, ts, req).Err, agent.ErrAlreadyRun)
	assert.False(t, srv.Activity()[0].OwnerConfirmed)
}

// The file is what version 1 wrote. It must never be edited.
func TestStoredRequestOfVersion1Runs(t *testing.T) {
	stored, err := os.ReadFile("testdata/request-v1.json")
	require.NoError(t, err)
	var req agent.Request
	require.NoError(t, json.Unmarshal(stored, &req))
	srv := sandbox(t)
	require.NoError(t, run(t, toolset(t, srv.Client(), agent.WithDeferredApproval(), agent.WithFiles(receipts())), req).Err)
	assert.Equal(t, "Água & Gás <1>", srv.Records("expense")[0].Fields["payee"])
	assert.Len(t, srv.Files(), 1)
}

func TestRunSendsOnlyWhatWasShown(t *testing.T) {
	srv, folder := sandbox(t), receipts()
	deferred, files := agent.WithDeferredApproval(), agent.WithFiles(folder)
	ts := toolset(t, srv.Client(), deferred, files)
	req, err := ts.Prepare(t.Context(), "create_expense", []byte(boiler))
	require.NoError(t, err)
	unasked, err := toolset(t, srv.Client(), agent.WithoutApproval(), files).Prepare(t.Context(), "create_expense", []byte(boiler))
	require.NoError(t, err)

	altered, newer := req, req
	altered.Args, newer.Version = []byte(`{"amount":9000,"category":"repairs"}`), 2
	assert.Contains(t, run(t, ts, altered).Text, "altered")
	assert.Contains(t, run(t, ts, newer).Text, "version 2")
	assert.Contains(t, run(t, ts, unasked).Text, "needs approval")
	assert.Contains(t, run(t, toolset(t, srv.Client(), agent.WithReadOnly()), req).Text, "not on offer")
	assert.Contains(t, run(t, toolset(t, srv.Client(), deferred), req).Text, "offers none")
	assert.Contains(t, run(t, toolset(t, srv.Client(casa.WithHome("Lake")), deferred, files), req).Text, "would add one")
	folder["2026/boiler.pdf"].Data[12]++ // with the same size and time
	assert.Contains(t, run(t, ts, req).Text, "has changed")
	assert.Empty(t, srv.Calls())
}
