// Package casamcp serves an [agent.Toolset] to any MCP host.
//
// Build the toolset with [agent.WithDeferredApproval], and the server asks the
// host's user through elicitation before each call that needs a yes. A host
// that cannot ask gets a refusal. A toolset with [agent.WithApprover] or
// [agent.WithoutApproval] keeps its own way, and the host is asked nothing.
//
// The server keeps no state. Approvals and repeats are in the store of the
// toolset's client, so replicas that share a store can answer for each other.
//
// The server acts with the toolset's key for whoever reaches it, so put your
// own authentication in front of it if you serve it over HTTP.
package casamcp

import (
	"context"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// Option configures the server of [NewServer].
type Option func(*config)

type config struct {
	name         string
	instructions []string
}

// WithName sets the name that the server gives to hosts. The default is "casa".
func WithName(name string) Option { return func(c *config) { c.name = name } }

// WithInstructions puts text before the toolset's own instructions for the model.
func WithInstructions(text string) Option {
	return func(c *config) { c.instructions = append(c.instructions, text) }
}

// NewServer returns a server with the toolset's tools. Run it on any of go-sdk's transports.
func NewServer(tools *agent.Toolset, opts ...Option) *mcp.Server {
	c := config{name: "casa"}
	for _, opt := range opts {
		opt(&c)
	}
	server := mcp.NewServer(&mcp.Implementation{Name: c.name, Version: transport.Version()}, &mcp.ServerOptions{
		// The instructions name one account's home and files, which no shared cache may keep.
		SetCacheable: func(_ context.Context, _ mcp.Request, cache *mcp.Cacheable) { cache.CacheScope = "private" },
	})
	server.AddReceivingMiddleware(instruct(func() string {
		return strings.TrimSpace(strings.Join(c.instructions, "\n") + "\n" + tools.Instructions() + "\n" + longSession)
	}))
	for _, t := range tools.Tools() {
		server.AddTool(define(t), handler{tools, t}.serve)
	}
	return server
}

const longSession = "This was written when the session began, which may be days ago. If the conversation gives a later date, that is today."

// instruct writes the instructions anew for each session, because they hold the date.
func instruct(instructions func() string) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			res, err := next(ctx, method, req)
			if err != nil {
				return res, err
			}
			switch res := res.(type) {
			case *mcp.InitializeResult:
				res.Instructions = instructions()
			case *mcp.DiscoverResult:
				res.Instructions = instructions()
			}
			return res, nil
		}
	}
}

func define(t agent.Tool) *mcp.Tool {
	return &mcp.Tool{
		Name: t.Name, Title: t.Title, Description: t.Description, InputSchema: t.InputSchema,
		Annotations: &mcp.ToolAnnotations{
			Title:          t.Title, // where protocol 2025-03-26 has it
			ReadOnlyHint:   t.ReadOnly,
			IdempotentHint: t.ReadOnly, // even a repeated update adds to Activity
			// Hosts prompt on this hint, and what Casa asks about cannot be undone.
			DestructiveHint: new(t.Overwrites || t.CasaAsks),
			OpenWorldHint:   new(t.Physical),
		},
	}
}
