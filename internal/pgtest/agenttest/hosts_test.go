package agenttest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

type toolCall struct{ tool, args string }

// host is how a model's calls and a person's clicks reach the cluster.
type host interface {
	call(context.Context, toolCall) (outcome, error)
	click(_ context.Context, _ toolCall, card string, approve bool) (outcome, error)
}

func onEachHost(t *testing.T, test func(*testing.T, *cluster, host)) {
	t.Run("Approve", func(t *testing.T) {
		t.Parallel()
		c := newCluster(t)
		test(t, c, chat{c.url})
	})
	t.Run("MCP", func(t *testing.T) {
		t.Parallel()
		c := newCluster(t)
		test(t, c, connectMCP(t, c.url))
	})
}

type chat struct{ url string }

func (h chat) call(ctx context.Context, c toolCall) (outcome, error) {
	return h.post(ctx, "/call/"+c.tool, c.args)
}

func (h chat) click(ctx context.Context, _ toolCall, card string, approve bool) (outcome, error) {
	if approve {
		return h.post(ctx, "/approve/"+card, "")
	}
	return h.post(ctx, "/decline/"+card, "")
}

func (h chat) post(ctx context.Context, path, body string) (out outcome, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.url+path, strings.NewReader(body))
	if err != nil {
		return out, err
	}
	resp, err := direct.Do(req)
	if err != nil {
		return out, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(resp.Body)
		return out, fmt.Errorf("%s: %s", resp.Status, text)
	}
	err = json.NewDecoder(resp.Body).Decode(&out)
	return out, err
}

type mcpHost struct{ session *mcp.ClientSession }

func connectMCP(t *testing.T, url string) mcpHost {
	const protocol = "2026-07-28"
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
		Capabilities:   &mcp.ClientCapabilities{Elicitation: &mcp.ElicitationCapabilities{}},
	}).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: direct}, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	require.Equal(t, protocol, session.InitializeResult().ProtocolVersion)
	return mcpHost{session}
}

func (h mcpHost) call(ctx context.Context, c toolCall) (outcome, error) {
	return h.send(ctx, c, "", nil)
}

func (h mcpHost) click(ctx context.Context, c toolCall, card string, approve bool) (outcome, error) {
	answer := &mcp.ElicitResult{Action: "decline"}
	if approve {
		answer = &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}
	}
	return h.send(ctx, c, card, mcp.InputResponseMap{"approval": answer})
}

func (h mcpHost) send(ctx context.Context, c toolCall, state string, answers mcp.InputResponseMap) (outcome, error) {
	res, err := h.session.CallTool(
		ctx,
		&mcp.CallToolParams{Name: c.tool, Arguments: json.RawMessage(c.args), RequestState: state, InputResponses: answers},
	)
	switch {
	case err != nil:
		return outcome{}, err
	case res.NeedsInput():
		return outcome{Card: res.RequestState}, nil
	}
	return outcome{Text: res.Content[0].(*mcp.TextContent).Text, IsError: res.IsError}, nil
}
