package peers

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
)

func toolset(b *testing.B, url, folder string, approval agent.Option) *agent.Toolset {
	client, err := casa.NewClient(key, casa.WithBaseURL(url), casa.WithoutRateLimit())
	require.NoError(b, err)
	tools, err := agent.NewToolset(client, approval, agent.WithFiles(os.DirFS(folder)))
	require.NoError(b, err)
	return tools
}

func viaMCP(b *testing.B, server *mcp.Server, args json.RawMessage) func() error {
	near, far := mcp.NewInMemoryTransports()
	_, err := server.Connect(b.Context(), far, nil)
	require.NoError(b, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "peer"}, nil).Connect(b.Context(), near, nil)
	require.NoError(b, err)
	b.Cleanup(func() { _ = session.Close() })
	return func() error {
		res, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: "create_expense", Arguments: args})
		if err == nil {
			require.False(b, res.IsError)
		}
		return err
	}
}

func BenchmarkAgent(b *testing.B) {
	for _, size := range []struct {
		name         string
		files, calls int
	}{{"nofile", 0, 300}, {"2.3MB", 1, 10}} {
		b.Run(size.name, func(b *testing.B) {
			j := serve(b, false, discard)
			j.paths = pdfs(b, size.files, 2_300_000)
			folder, call := b.TempDir(), struct {
				casa.CreateExpenseArgs
				Files []string `json:"files,omitzero"`
			}{CreateExpenseArgs: expense}
			for _, path := range j.paths {
				folder, call.Files = filepath.Dir(path), []string{filepath.Base(path)}
			}
			args, err := json.Marshal(call)
			require.NoError(b, err)
			via := func(tools *agent.Toolset) func() error {
				return func() error {
					out, err := tools.Call(b.Context(), "create_expense", args)
					return cmp.Or(err, out.Err)
				}
			}

			typed := viaCasa(b, j, casa.WithoutRateLimit())
			// What go-sdk costs by itself: a tool that ignores its arguments and makes the typed call.
			bare := mcp.NewServer(&mcp.Implementation{Name: "bare"}, nil)
			bare.AddTool(&mcp.Tool{Name: "create_expense", InputSchema: json.RawMessage(`{"type":"object"}`)},
				func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
					return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, typed()
				})
			unasked := toolset(b, j.url, folder, agent.WithoutApproval())
			yes := agent.WithApprover(func(context.Context, agent.Request) (bool, error) { return true, nil })
			race(b, size.calls, 1, []entrant{
				{"typed", typed}, {"toolset", via(unasked)}, {"approved", via(toolset(b, j.url, folder, yes))},
				{"casamcp", viaMCP(b, casamcp.NewServer(unasked), args)}, {"baremcp", viaMCP(b, bare, args)},
			})
		})
	}
}

func BenchmarkNewToolset(b *testing.B) {
	url, folder := serve(b, false, discard).url, b.TempDir()
	for b.Loop() {
		toolset(b, url, folder, agent.WithDeferredApproval())
	}
}
