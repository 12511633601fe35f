package agent_test

import (
	"context"
	"encoding/json"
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

// person gives one answer to everything, and keeps what was asked.
type person struct {
	says  bool
	asked []agent.Request
}

func (p *person) option() agent.Option {
	return agent.WithApprover(func(_ context.Context, req agent.Request) (bool, error) {
		p.asked = append(p.asked, req)
		return p.says, nil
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
