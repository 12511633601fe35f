// Package casamcp serves an [agent.Toolset] to any MCP host, such as a desktop chat app or an editor.
//
// If you build the toolset with [agent.WithDeferredApproval], the server shows the host's user a form before each
// call that needs approval. MCP calls this elicitation. If the host cannot show forms, such calls are not sent.
// With [agent.WithApprover] or [agent.WithoutApproval], the server shows no forms.
//
// Pending approvals and recent writes are kept in the store of the toolset's client, and not in the server.
// Under protocol 2026-07-28, a replica can therefore take the answer to a form that another replica sent.
//
// Many hosts give up on a call after a minute. A write that cannot start within 40 seconds is therefore not sent.
// The time that a person spends on a form does not count. A slow call reports progress every 5 seconds, if the
// host has asked for progress.
package casamcp

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// Option configures the server of [NewServer].
type Option func(*config)

type config struct{ name, instructions, noFormsAdvice string }

// WithName sets the name that the server gives to hosts. The default is "casa".
func WithName(name string) Option { return func(c *config) { c.name = name } }

// WithInstructions puts text before the toolset's own instructions for the model.
// When a host connects, it gets the lines of text that fit in 1,024 bytes. [InstructionsTool] returns all of them.
func WithInstructions(text string) Option {
	return func(c *config) { c.instructions += text + "\n" }
}

// WithNoFormsAdvice sets the advice that the model gives to a user whose host cannot show approval forms.
func WithNoFormsAdvice(text string) Option { return func(c *config) { c.noFormsAdvice = text } }

// NewServer returns a server with the toolset's tools and [InstructionsTool].
// Run it on one of go-sdk's transports, or serve it with [NewHandler].
func NewServer(tools *agent.Toolset, opts ...Option) *mcp.Server {
	settings := config{
		name:          "casa",
		noFormsAdvice: "They can use an MCP host that shows forms, or do this in the Casa app.",
	}
	for _, opt := range opts {
		opt(&settings)
	}
	server := mcp.NewServer(&mcp.Implementation{Name: settings.name, Version: transport.Version()}, &mcp.ServerOptions{
		// The instructions name one account's home and files, which no shared cache may keep.
		SetCacheable: func(_ context.Context, _ mcp.Request, cache *mcp.Cacheable) { cache.CacheScope = "private" },
	})
	addInstructions(server, settings.instructions, tools)
	for _, tool := range tools.Tools() {
		calls := handler{
			tools:         tools,
			tool:          tool,
			runner:        runnerFor(tools, tool),
			noFormsAdvice: settings.noFormsAdvice,
		}
		server.AddTool(definition(tool), calls.serve)
	}
	return server
}

// definition describes a tool in MCP's terms.
func definition(tool agent.Tool) *mcp.Tool {
	return &mcp.Tool{
		Name: tool.Name, Title: tool.Title, Description: tool.Description, InputSchema: tool.InputSchema,
		Annotations: &mcp.ToolAnnotations{
			Title:          tool.Title, // Protocol 2025-03-26 has the title only here.
			ReadOnlyHint:   tool.ReadOnly,
			IdempotentHint: tool.ReadOnly, // Even a repeated update adds an entry to Casa's Activity page.
			// This hint makes hosts ask the user first. CasaAsks marks the tools for which the assistant in Casa's
			// own app asks first. They count as destructive because their calls cannot be undone.
			DestructiveHint: new(tool.Overwrites || tool.CasaAsks),
			OpenWorldHint:   new(actsOutsideCasa(tool)),
		},
	}
}
