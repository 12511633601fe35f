package casamcp_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

const newest = "2026-07-28"

var protocols = []string{newest, "2025-11-25", "2025-06-18"}

func connect(t *testing.T, protocol string, client *mcp.ClientOptions, opt agent.Option) (*casatest.Server, *mcp.ClientSession) {
	srv := casatest.NewServer(casatest.WithInMemory())
	t.Cleanup(srv.Close)
	srv.AddZone("", "Lawn")
	tools, err := agent.NewToolset(srv.Client(), opt)
	require.NoError(t, err)

	near, far := mcp.NewInMemoryTransports()
	_, err = casamcp.NewServer(tools).Connect(t.Context(), far, nil)
	require.NoError(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, client).Connect(t.Context(), near, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, session.Close()) })
	require.Equal(t, protocol, session.InitializeResult().ProtocolVersion)
	return srv, session
}

func water(minutes int) *mcp.CallToolParams {
	return &mcp.CallToolParams{Name: "run_irrigation_zone", Arguments: map[string]int{"minutes": minutes}}
}

func call(t *testing.T, session *mcp.ClientSession, params *mcp.CallToolParams) *mcp.CallToolResult {
	t.Helper()
	res, err := session.CallTool(t.Context(), params)
	require.NoError(t, err)
	return res
}

func assertFails(t *testing.T, res *mcp.CallToolResult, want string) {
	t.Helper()
	require.True(t, res.IsError, want)
	assert.Contains(t, res.Content[0].(*mcp.TextContent).Text, want)
}

func TestApprovalThroughElicitation(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			answers := []string{"decline", "cancel", "accept"}
			srv, session := connect(t, protocol, &mcp.ClientOptions{
				ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
					assert.Contains(t, req.Params.Message, "minutes: 5")
					defer func() { answers = answers[1:] }()
					return &mcp.ElicitResult{Action: answers[0]}, nil
				},
			}, agent.WithDeferredApproval())

			assertFails(t, call(t, session, water(999)), "minutes must be from 1 to 180")
			assertFails(t, call(t, session, water(5)), "declined")
			assertFails(t, call(t, session, water(5)), "declined")
			assert.Empty(t, srv.Calls())
			assert.False(t, call(t, session, water(5)).IsError)
			assert.Equal(t, []string{"Lawn"}, srv.Watering())
			assert.True(t, srv.Activity()[0].OwnerConfirmed)
		})
	}
}

func TestClientThatCannotAskIsRefused(t *testing.T) {
	for _, protocol := range protocols {
		srv, session := connect(t, protocol, nil, agent.WithDeferredApproval())
		assertFails(t, call(t, session, water(5)), "cannot ask")
		assert.Empty(t, srv.Calls())
		assert.False(t, call(t, session, &mcp.CallToolParams{Name: "list_tasks"}).IsError)
	}
}

func TestAnApprovalIsForOneCallAndOneUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, session := connect(t, newest, &mcp.ClientOptions{
			MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
			Capabilities:   &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{}},
		}, agent.WithDeferredApproval())
		ask := func() string { return call(t, session, water(5)).RequestState }
		accept := func(state string, params *mcp.CallToolParams) *mcp.CallToolResult {
			params.RequestState, params.InputResponses = state, mcp.InputResponseMap{"approval": &mcp.ElicitResult{Action: "accept"}}
			return call(t, session, params)
		}

		assert.True(t, accept("", water(5)).NeedsInput(), "a yes that nobody asked for")
		assertFails(t, accept("made up", water(5)), "unknown")
		assertFails(t, accept(ask(), water(180)), "another call")
		old := ask()
		time.Sleep(2 * time.Hour)
		assertFails(t, accept(old, water(5)), "expired")
		assert.Empty(t, srv.Calls())

		state := ask()
		assert.False(t, accept(state, water(5)).IsError)
		assertFails(t, accept(state, water(5)), "already used")
		assert.Len(t, srv.Calls(), 1)
	})
}

func TestPanicIsAToolError(t *testing.T) {
	_, session := connect(t, newest, nil, agent.WithApprover(func(context.Context, agent.Request) (bool, error) { panic("the host's bug") }))
	assertFails(t, call(t, session, water(5)), "The server failed")
	assert.False(t, call(t, session, &mcp.CallToolParams{Name: "list_tasks"}).IsError)
}

func TestAnnotations(t *testing.T) {
	_, session := connect(t, newest, nil, agent.WithoutApproval())
	got := map[string][4]bool{}
	for tool, err := range session.Tools(t.Context(), nil) {
		require.NoError(t, err)
		a := tool.Annotations
		got[tool.Name] = [4]bool{a.ReadOnlyHint, a.IdempotentHint, *a.DestructiveHint, *a.OpenWorldHint}
	}
	assert.Len(t, got, 53)
	assert.Equal(t, [4]bool{true, true, false, false}, got["list_tasks"])
	assert.Equal(t, [4]bool{false, false, false, false}, got["create_expense"])
	assert.Equal(t, [4]bool{false, false, true, false}, got["update_note"])
	assert.Equal(t, [4]bool{false, false, true, true}, got["run_irrigation_zone"])
}
