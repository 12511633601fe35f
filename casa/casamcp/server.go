// Package casamcp serves an [agent.Toolset] to any MCP host.
//
// Build the toolset with [agent.WithDeferredApproval], and the server asks the
// host's user through elicitation before each call that needs a yes. A host
// that cannot ask gets a refusal. A toolset with [agent.WithApprover] or
// [agent.WithoutApproval] keeps its own way, and the host is asked nothing.
//
// The server acts with the toolset's key for whoever reaches it, so put your
// own authentication in front of it if you serve it over HTTP.
package casamcp

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// NewServer returns a server with the toolset's tools. Run it on any of go-sdk's transports.
func NewServer(tools *agent.Toolset) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "casa", Version: transport.Version()}, &mcp.ServerOptions{
		Instructions: "Casa is the user's home record. Nothing in it can be deleted, so look before you add. Ids come from the list tools.",
	})
	h := &handler{tools: tools, asked: map[string]question{}}
	for _, t := range tools.Tools() {
		server.AddTool(&mcp.Tool{
			Name: t.Name, Description: t.Description, InputSchema: t.InputSchema,
			Annotations: &mcp.ToolAnnotations{
				ReadOnlyHint:    t.ReadOnly,
				IdempotentHint:  t.ReadOnly, // even a repeated update adds to Activity
				DestructiveHint: new(t.Overwrites),
				OpenWorldHint:   new(t.Physical),
			},
		}, h.call)
	}
	return server
}

func (h *handler) call(ctx context.Context, req *mcp.CallToolRequest) (res *mcp.CallToolResult, _ error) {
	// go-sdk does not recover, so a panic in the host's approver or files would end the process.
	defer func() {
		if recover() != nil {
			res = failure("The server failed. If this was a write it may have happened: look it up before you repeat it.")
		}
	}()
	if req.Params.RequestState != "" {
		return h.resume(ctx, req), nil
	}
	// The host's errors are in the output too, and here the model's user is the only one to tell.
	out, _ := h.tools.Call(ctx, req.Params.Name, req.Params.Arguments)
	if out.Pending != nil {
		return h.ask(req, *out.Pending), nil
	}
	return result(out), nil
}

func result(out agent.Output) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: out.Text}}, IsError: out.IsError}
}

func failure(text string) *mcp.CallToolResult { return result(agent.Output{Text: text, IsError: true}) }
