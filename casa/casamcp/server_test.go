package casamcp_test

import (
	"context"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
)

func TestPanicIsAToolError(t *testing.T) {
	broken := func(context.Context, agent.Request) (bool, error) { panic("a bug in the approver") }
	tools := toolset(t, sandbox(t).Client(), agent.WithApprover(broken))
	session := connect(t, casamcp.NewServer(tools), newest, nil)
	assertFails(t, call(t, session, water(5)), "The server failed")
	assertDone(t, call(t, session, &mcp.CallToolParams{Name: "list_tasks"}))
}

func TestTitlesAndAnnotations(t *testing.T) {
	tools := toolset(t, sandbox(t).Client(), agent.WithoutApproval())
	listed, err := connect(t, casamcp.NewServer(tools), newest, nil).ListTools(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, "private", listed.CacheScope)

	type hints struct{ readOnly, idempotent, destructive, openWorld bool }
	got := map[string]hints{}
	for _, tool := range listed.Tools {
		a := tool.Annotations
		got[tool.Name] = hints{a.ReadOnlyHint, a.IdempotentHint, *a.DestructiveHint, *a.OpenWorldHint}
		assert.NotEmpty(t, tool.Title, tool.Name)
		assert.Equal(t, tool.Title, a.Title)
	}
	assert.Len(t, got, len(tools.Tools())+1)
	assert.Equal(t, hints{readOnly: true, idempotent: true}, got[casamcp.InstructionsTool])
	assert.Equal(t, hints{readOnly: true, idempotent: true}, got["list_tasks"])
	assert.Equal(t, hints{}, got["create_task"])
	assert.Equal(t, hints{destructive: true}, got["create_expense"])
	assert.Equal(t, hints{destructive: true}, got["update_note"])
	assert.Equal(t, hints{destructive: true, openWorld: true}, got["run_irrigation_zone"])
	for _, tool := range tools.Tools() {
		if tool.CasaAsks {
			assert.True(t, got[tool.Name].destructive, "a host that approves must prompt for %s", tool.Name)
		}
	}
}
