package casamcp_test

import (
	"context"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

const newest = "2026-07-28"

var (
	protocols = []string{newest, "2025-11-25", "2025-06-18"}

	yes = &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}
	no  = &mcp.ElicitResult{Action: "decline"}
)

func onEachProtocol(t *testing.T, test func(t *testing.T, protocol string)) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, protocol) }) })
	}
}

func sandbox(t *testing.T) *casatest.Server {
	home := casatest.NewServer(casatest.WithInMemory())
	t.Cleanup(home.Close)
	home.AddZone("", "Lawn")
	return home
}

func toolset(t *testing.T, client *casa.Client, opts ...agent.Option) *agent.Toolset {
	tools, err := agent.NewToolset(client, opts...)
	require.NoError(t, err)
	return tools
}

// asking returns a server that asks the host's user.
func asking(t *testing.T, client *casa.Client) *mcp.Server {
	return casamcp.NewServer(toolset(t, client, agent.WithDeferredApproval()))
}

func connect(t *testing.T, server *mcp.Server, protocol string, host *mcp.ClientOptions) *mcp.ClientSession {
	near, far := mcp.NewInMemoryTransports()
	_, err := server.Connect(t.Context(), far, nil)
	require.NoError(t, err)
	return connectTo(t, near, protocol, host)
}

func connectTo(t *testing.T, transport mcp.Transport, protocol string, host *mcp.ClientOptions) *mcp.ClientSession {
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, host)
	session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, session.Close()) })
	require.Equal(t, protocol, session.InitializeResult().ProtocolVersion)
	return session
}

// hostWith is a host whose user fills in each form with fill.
func hostWith(fill func(context.Context, *mcp.ElicitParams) *mcp.ElicitResult) *mcp.ClientOptions {
	return &mcp.ClientOptions{
		ElicitationHandler: func(ctx context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return fill(ctx, req.Params), nil
		},
	}
}

func hostThatAnswers(answer *mcp.ElicitResult) *mcp.ClientOptions {
	return hostWith(func(context.Context, *mcp.ElicitParams) *mcp.ElicitResult {
		return &mcp.ElicitResult{Action: answer.Action, Content: maps.Clone(answer.Content)}
	})
}

func hostThatApprovesAfter(delay time.Duration) *mcp.ClientOptions {
	return hostWith(func(context.Context, *mcp.ElicitParams) *mcp.ElicitResult {
		time.Sleep(delay)
		return yes
	})
}

// manualHost returns forms to the test, which sends the answers with [answering].
func manualHost() *mcp.ClientOptions {
	return &mcp.ClientOptions{
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
		Capabilities:   &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{}},
	}
}

func answering(params *mcp.CallToolParams, state string, answer *mcp.ElicitResult) *mcp.CallToolParams {
	params.RequestState = state
	if answer != nil {
		params.InputResponses = mcp.InputResponseMap{"approval": answer}
	}
	return params
}

func water(minutes int) *mcp.CallToolParams {
	return &mcp.CallToolParams{Name: "run_irrigation_zone", Arguments: map[string]any{"zone": "Lawn", "minutes": minutes}}
}

func task(title string) *mcp.CallToolParams {
	return &mcp.CallToolParams{Name: "create_task", Arguments: map[string]string{"title": title}}
}

func expense() *mcp.CallToolParams {
	return &mcp.CallToolParams{Name: "create_expense", Arguments: map[string]any{"amount": 240, "category": "repairs"}}
}

func call(t *testing.T, session *mcp.ClientSession, params *mcp.CallToolParams) *mcp.CallToolResult {
	t.Helper()
	res, err := session.CallTool(t.Context(), params)
	require.NoError(t, err)
	return res
}

func text(res *mcp.CallToolResult) string { return res.Content[0].(*mcp.TextContent).Text }

func assertFails(t *testing.T, res *mcp.CallToolResult, want string) {
	t.Helper()
	assert.True(t, res.IsError, want)
	assert.Contains(t, text(res), want)
}

func assertDone(t *testing.T, res *mcp.CallToolResult) {
	t.Helper()
	require.False(t, res.NeedsInput())
	assert.False(t, res.IsError, text(res))
}
