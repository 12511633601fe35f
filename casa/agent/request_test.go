package agent_test

import (
	"encoding/json"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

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
	again := run(t, ts, req)
	assert.True(t, again.Repeat)
	assert.Equal(t, srv.Records("expense")[0].ID, again.Result.Created.ID)
	assert.Len(t, srv.Calls(), 2)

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
	require.ErrorIs(t, run(t, ts, req).Err, casa.ErrOutcomeUnknown)
	assert.Len(t, srv.Calls(), 1)
	assert.False(t, srv.Activity()[0].OwnerConfirmed)
}

// The file is what version 1 wrote. It must never be edited.
func TestStoredRequestOfVersion1Runs(t *testing.T) {
	srv, req := sandbox(t), frozenRequest(t, "request-v1.json")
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
	neverAsks := toolset(t, srv.Client(), agent.WithoutApproval(), files)
	unasked, err := neverAsks.Prepare(t.Context(), "create_expense", []byte(boiler))
	require.NoError(t, err)

	altered, newer := req, req
	altered.Args, newer.Version = []byte(`{"amount":9000,"category":"repairs"}`), 3
	assert.Contains(t, run(t, ts, altered).Text, "altered")
	later := req
	later.ExpiresAt = req.ExpiresAt.Add(time.Hour)
	assert.Contains(t, run(t, ts, later).Text, "altered")
	assert.Contains(t, run(t, ts, newer).Text, "version 3")
	assert.Contains(t, run(t, ts, unasked).Text, "needs approval")
	assert.Contains(t, run(t, toolset(t, srv.Client(), agent.WithReadOnly()), req).Text, "not on offer")
	assert.Contains(t, run(t, toolset(t, srv.Client(), deferred), req).Text, "offers none")
	assert.Contains(t, run(t, toolset(t, srv.Client(casa.WithHome("Lake")), deferred, files), req).Text, "would add one")
	folder["2026/boiler.pdf"].Data[12]++ // with the same size and time
	assert.Contains(t, run(t, ts, req).Text, "has changed")
	assert.Empty(t, srv.Calls())
}

func TestRunReportsAnEarlierWriteEvenIfThisToolsetCouldNotSendIt(t *testing.T) {
	srv := sandbox(t)
	replica := replicas(t, srv, casa.NewMemoryStore())
	req := must(replica().Prepare(t.Context(), "create_expense", []byte(expense)))
	require.Equal(t, agent.StatusNotSent, run(t, replica(agent.WithReadOnly()), req).Status)
	require.Equal(t, agent.StatusDone, run(t, replica(), req).Status)

	out := run(t, replica(agent.WithReadOnly()), req)
	assert.Equal(t, agent.StatusDone, out.Status, out.Text)
	assert.True(t, out.Repeat)
	assert.Len(t, srv.Records("expense"), 1)
}

func TestVersion1RunsOnceForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, req := sandbox(t), frozenRequest(t, "request-v1.json")
		replica := replicas(t, srv, casa.NewMemoryStore())
		assert.False(t, run(t, replica(agent.WithFiles(receipts())), req).Repeat)
		time.Sleep(400 * 24 * time.Hour)
		call(t, replica(), "list_tasks", "") // drops what has expired
		assert.True(t, run(t, replica(), req).Repeat)
		assert.Len(t, srv.Records("expense"), 1)
	})
}

func frozenRequest(t *testing.T, name string) (req agent.Request) {
	stored, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(stored, &req))
	return req
}

func TestARequestRunsOnlyOnItsOwnAccount(t *testing.T) {
	a, b, store := sandbox(t), sandbox(t), casa.NewMemoryStore()
	for name, clients := range map[string][2]*casa.Client{
		"no store":   {a.Client(), b.Client()},
		"one store":  {a.Client(casa.WithStore(store, "a")), b.Client(casa.WithStore(store, "b"))},
		"two stores": {a.Client(casa.WithStore(store, "a")), b.Client(casa.WithStore(casa.NewMemoryStore(), "b"))},
		"one has":    {a.Client(casa.WithStore(store, "a")), b.Client()},
	} {
		req := ask(t, toolset(t, clients[0], agent.WithDeferredApproval()), "create_expense", expense)
		other := toolset(t, clients[1], agent.WithDeferredApproval())
		require.ErrorIs(t, run(t, other, req).Err, agent.ErrOtherAccount, name)
		assert.Equal(t, agent.StatusUnknown, approve(t, other, req.ID).Status, name)
		assert.NotContains(t, string(must(json.Marshal(req))), a.Key)
	}
	assert.Empty(t, b.Calls())

	req := ask(t, toolset(t, a.Client(casa.WithStore(store, "a")), agent.WithDeferredApproval()), "create_expense", expense)
	newKey := a.ClientWithKey(a.NewKey(casa.ScopeRecordWrite), casa.WithStore(store, "a"))
	require.NoError(t, run(t, toolset(t, newKey, agent.WithDeferredApproval()), req).Err)
}

func TestAPreparedReadRunsEachTime(t *testing.T) {
	srv := sandbox(t)
	ts := toolset(t, srv.Client())
	req := must(ts.Prepare(t.Context(), "list_tasks", nil))
	require.NoError(t, run(t, ts, req).Err)
	require.NoError(t, run(t, ts, req).Err)
	assert.Len(t, srv.Calls(), 2)

	_, err := ts.Prepare(t.Context(), "create_task", nil)
	require.ErrorIs(t, err, casa.ErrInvalid)
}
