package agent_test

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func sandbox(t *testing.T) *casatest.Server {
	srv := casatest.NewServer(casatest.WithInMemory())
	t.Cleanup(srv.Close)
	return srv
}

func toolset(t *testing.T, client *casa.Client, opts ...agent.Option) *agent.Toolset {
	t.Helper()
	ts, err := agent.NewToolset(client, opts...)
	require.NoError(t, err)
	return ts
}

func call(t *testing.T, ts *agent.Toolset, name, args string) agent.Output {
	t.Helper()
	out, err := ts.Call(t.Context(), name, json.RawMessage(args))
	require.NoError(t, err)
	return out
}

// person is an approver that approves everything or denies everything, and keeps the requests.
type person struct {
	approves bool
	asked    []agent.Request
}

func (p *person) option() agent.Option {
	return agent.WithApprover(func(_ context.Context, req agent.Request) (bool, error) {
		p.asked = append(p.asked, req)
		return p.approves, nil
	})
}

func receipts() fstest.MapFS {
	return fstest.MapFS{"2026/boiler.pdf": {Data: []byte("%PDF-1.7 boiler")}}
}

func names(tools []agent.Tool, keep func(agent.Tool) bool) (kept []string) {
	for _, tool := range tools {
		if keep == nil || keep(tool) {
			kept = append(kept, tool.Name)
		}
	}
	return kept
}

const expense = `{"amount":240,"category":"repairs"}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func photo(name, content string) casa.Attachment {
	return must(casa.BytesAttachment(name, []byte(content)))
}

func lastArgs(srv *casatest.Server) string {
	calls := srv.Calls()
	return string(calls[len(calls)-1].Args)
}

// replicas returns a function that makes toolsets with deferred approval, which share nothing but the store.
func replicas(t *testing.T, srv *casatest.Server, store casa.Store) func(...agent.Option) *agent.Toolset {
	return func(opts ...agent.Option) *agent.Toolset {
		return toolset(t, srv.Client(casa.WithStore(store, "family")), append(opts, agent.WithDeferredApproval())...)
	}
}

func ask(t *testing.T, ts *agent.Toolset, name, args string) agent.Request {
	t.Helper()
	out := call(t, ts, name, args)
	require.NotNil(t, out.Pending, out.Text)
	return *out.Pending
}

func approve(t *testing.T, ts *agent.Toolset, id string) agent.Output {
	t.Helper()
	out, err := ts.Approve(t.Context(), id)
	require.NoError(t, err)
	return out
}

func decline(t *testing.T, ts *agent.Toolset, id string) agent.Output {
	t.Helper()
	out, err := ts.Decline(t.Context(), id)
	require.NoError(t, err)
	return out
}

// together runs n actions at once.
func together(n int, act func(i int) agent.Output) []agent.Output {
	outs := make([]agent.Output, n)
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { outs[i] = act(i) })
	}
	wg.Wait()
	return outs
}
