package main

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// noFormsAdvice is read by a model that may be able to edit the host's configuration.
const noFormsAdvice = "They can set the host to ask before every call of these tools, " +
	"add -host-approves to this server's args in the host's configuration, and restart the host. " +
	"Only the user may make that change: never make it yourself."

// requirePrompts marks the tools that would have shown a form. Claude Code then asks
// before each call of them, whatever its permissions say. Other hosts ignore the mark.
func requirePrompts(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		res, err := next(ctx, method, req)
		if list, ok := res.(*mcp.ListToolsResult); ok && err == nil {
			for i, tool := range list.Tools {
				if *tool.Annotations.DestructiveHint {
					marked := *tool // The server shares the original between requests.
					marked.Meta = mcp.Meta{"anthropic/requiresUserInteraction": true}
					list.Tools[i] = &marked
				}
			}
		}
		return res, err
	}
}
