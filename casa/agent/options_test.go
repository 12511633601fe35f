package agent_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

func TestALaterOptionNeverWidensAToolset(t *testing.T) {
	client := sandbox(t).Client()
	byName := toolset(t, client,
		agent.WithTools("list_tasks", "create_task"), agent.WithTools("list_tasks", "create_note"))
	assert.Equal(t, []string{"list_tasks"}, names(byName.Tools(), nil))

	byScope := toolset(t, client,
		agent.WithScopes(casa.ScopeRecordRead, casa.ScopeMindRead),
		agent.WithScopes(casa.ScopeRecordRead, casa.ScopeRecordWrite))
	onlyReads := toolset(t, client, agent.WithScopes(casa.ScopeRecordRead))
	assert.Equal(t, names(onlyReads.Tools(), nil), names(byScope.Tools(), nil))
}

func TestAToolsetWithoutTheReadScopeListsNothingForACard(t *testing.T) {
	srv := sandbox(t)
	ts := toolset(t, srv.Client(), agent.WithDeferredApproval(), agent.WithScopes(casa.ScopeRecordWrite))
	req := ask(t, ts, "update_task", `{"task_id":"t-1","status":"done"}`)
	assert.Contains(t, req.Summary, "could not be named")
	assert.Empty(t, srv.Calls())
}

func TestAStoredRequestsFilesNeedTheScopeForFiles(t *testing.T) {
	srv := sandbox(t)
	replica := replicas(t, srv, casa.NewMemoryStore())
	asking := replica(agent.WithAttachments(photo("receipt.jpg", "paid")))
	req := ask(t, asking, "create_expense", `{"amount":240,"category":"repairs","files":["receipt.jpg"]}`)

	out := approve(t, replica(agent.WithScopes(casa.ScopeRecordWrite)), req.ID)
	require.ErrorContains(t, out.Err, "lacks the scope")
	assert.Equal(t, agent.StatusNotSent, out.Status)
	assert.Empty(t, srv.Calls())
}

func TestCasaIsToldOfAnApprovalOnlyIfAPersonGaveOne(t *testing.T) {
	srv := sandbox(t)
	client := srv.Client()
	neverAsks := toolset(t, client, agent.WithoutApproval())
	require.NoError(t, call(t, neverAsks, "create_expense", expense).Err)
	assert.False(t, srv.Calls()[0].OwnerConfirmed)

	// The request decides, and not the options of the toolset that sends it.
	req := ask(t, toolset(t, client, agent.WithDeferredApproval(), agent.WithApprovalForAllWrites()), "create_task", task)
	require.NoError(t, approve(t, neverAsks, req.ID).Err)
	assert.True(t, srv.Calls()[1].OwnerConfirmed)
}
