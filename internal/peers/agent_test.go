package peers

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite" // the driver

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
	"github.com/casa-sdk/casa-go/casa/casasql"
)

// agentBench records expenses over TLS. Each is different, because a toolset would not send a duplicate request.
type agentBench struct {
	b          *testing.B
	client     *casa.Client
	folder     string
	files      []string // in folder
	made, sent atomic.Int64
}

func newAgentBench(b *testing.B, store casa.Store, files int) *agentBench {
	a := &agentBench{b: b, folder: b.TempDir()}
	for _, path := range pdfs(b, files, 2_300_000) {
		a.files = append(a.files, filepath.Base(path))
		require.NoError(b, os.Rename(path, filepath.Join(a.folder, filepath.Base(path))))
	}
	url := serve(b, true, func(r *http.Request) error {
		a.sent.Add(1)
		return discard(r)
	}).url
	var err error
	a.client, err = casa.NewClient(key,
		casa.WithBaseURL(url), casa.WithoutRateLimit(), casa.WithStore(store, "family"))
	require.NoError(b, err)
	b.Cleanup(func() { require.Equal(b, a.made.Load(), a.sent.Load(), "every call must reach the server once") })
	return a
}

func (a *agentBench) next() casa.CreateExpenseArgs {
	args := expense
	args.Description = fmt.Sprint(args.Description, " ", a.made.Add(1))
	return args
}

func (a *agentBench) nextJSON() json.RawMessage {
	encoded, _ := json.Marshal(struct {
		casa.CreateExpenseArgs
		Files []string `json:"files,omitzero"`
	}{a.next(), a.files})
	return encoded
}

func (a *agentBench) typed(args casa.CreateExpenseArgs, opts ...casa.CallOption) error {
	for _, name := range a.files {
		file, err := casa.FileAttachment(filepath.Join(a.folder, name))
		if err != nil {
			return err
		}
		opts = append(opts, casa.WithAttachments(file))
	}
	res, err := a.client.CreateExpense(a.b.Context(), args, opts...)
	if err != nil {
		return err
	}
	return res.Err()
}

func (a *agentBench) toolset(approval agent.Option) *agent.Toolset {
	tools, err := agent.NewToolset(a.client, approval, agent.WithFiles(os.DirFS(a.folder)))
	require.NoError(a.b, err)
	return tools
}

func (a *agentBench) viaToolset(approval agent.Option) func() error {
	tools := a.toolset(approval)
	return func() error {
		out, err := tools.Call(a.b.Context(), "create_expense", a.nextJSON())
		if out.Pending != nil {
			out, err = tools.Approve(a.b.Context(), out.Pending.ID)
		}
		return cmp.Or(err, out.Err)
	}
}

func (a *agentBench) viaMCP(server *mcp.Server) func() error {
	clientEnd, serverEnd := mcp.NewInMemoryTransports()
	_, err := server.Connect(a.b.Context(), serverEnd, nil)
	require.NoError(a.b, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "peer"}, nil).Connect(a.b.Context(), clientEnd, nil)
	require.NoError(a.b, err)
	a.b.Cleanup(func() { _ = session.Close() })
	return func() error {
		params := &mcp.CallToolParams{Name: "create_expense", Arguments: a.nextJSON()}
		res, err := session.CallTool(a.b.Context(), params)
		if err == nil && res.IsError {
			return errors.New(res.Content[0].(*mcp.TextContent).Text)
		}
		return err
	}
}

// bareServer shows what go-sdk costs by itself: its tool ignores its arguments and makes the typed call.
func (a *agentBench) bareServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "bare"}, nil)
	server.AddTool(&mcp.Tool{Name: "create_expense", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, a.typed(expense)
		})
	return server
}

func (a *agentBench) entrants() []entrant {
	approveAll := agent.WithApprover(func(context.Context, agent.Request) (bool, error) { return true, nil })
	return []entrant{
		{"typed", func() error { return a.typed(a.next()) }},
		{"keyed", func() error {
			args := a.next()
			return a.typed(args, casa.WithIdempotencyKey(args.Description))
		}},
		{"toolset", a.viaToolset(agent.WithoutApproval())},
		{"approver", a.viaToolset(approveAll)},
		{"deferred", a.viaToolset(agent.WithDeferredApproval())},
		{"casamcp", a.viaMCP(casamcp.NewServer(a.toolset(agent.WithoutApproval())))},
		{"baremcp", a.viaMCP(a.bareServer())},
	}
}

func sqliteStore(b *testing.B) casa.Store {
	// This is how examples/mcp-server opens its database.
	db, err := sql.Open("sqlite", filepath.Join(b.TempDir(), "store.db")+"?_pragma=journal_mode(WAL)")
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, db.Close()) })
	store, err := casasql.New(b.Context(), db)
	require.NoError(b, err)
	return store
}

// BenchmarkAgent shows what a toolset and its approvals add to the typed method,
// with and without an idempotency key.
func BenchmarkAgent(b *testing.B) {
	memory := func(*testing.B) casa.Store { return casa.NewMemoryStore() }
	for _, c := range []struct {
		name         string
		store        func(*testing.B) casa.Store
		files, calls int
	}{
		{"memory/nofile", memory, 0, 300},
		{"memory/2.3MB", memory, 1, 10},
		{"sqlite/nofile", sqliteStore, 0, 20},
		{"sqlite/2.3MB", sqliteStore, 1, 5},
	} {
		b.Run(c.name, func(b *testing.B) { race(b, c.calls, 1, newAgentBench(b, c.store(b), c.files).entrants()) })
	}
}

func BenchmarkNewToolset(b *testing.B) {
	a := newAgentBench(b, casa.NewMemoryStore(), 0)
	for b.Loop() {
		a.toolset(agent.WithDeferredApproval())
	}
}
