package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/internal/spec"
)

const (
	// catalogTimeout is how long the server tries to read Casa's catalog.
	catalogTimeout = 30 * time.Second
	// toolListWait is how long after its start the server delays the list of tools in order to use the catalog.
	// If the catalog comes later, go-sdk tells the host that the list has changed.
	toolListWait = 2 * time.Second
)

// removeForbiddenTools reads Casa's catalog, and removes from the server the tools that the key cannot call.
// If Casa rejects the key, the error matches [casa.ErrUnauthorized]. Without a catalog, every tool stays.
func removeForbiddenTools(
	ctx context.Context, client *casa.Client, server *mcp.Server, offered []agent.Tool, log io.Writer,
) error {
	ctx, cancel := context.WithTimeout(ctx, catalogTimeout)
	defer cancel()
	catalog, err := client.Catalog(ctx)
	switch {
	case errors.Is(err, casa.ErrUnauthorized):
		return err
	case errors.Is(ctx.Err(), context.Canceled):
		return nil // The server is stopping.
	case err != nil:
		fmt.Fprintln(log, "Offering every tool, because the catalog could not be read:", err)
		return nil
	}

	scopes, forbidden := permissions(catalog.Tools)
	// The toolset knows the scope of every tool, including those that the catalog does not list.
	inScope, err := agent.NewToolset(client,
		agent.WithScopes(scopes...), agent.WithoutApproval(), agent.WithAttachments())
	if err != nil {
		return err
	}
	callable := inScope.Tools()
	for _, tool := range offered {
		if !slices.ContainsFunc(callable, func(other agent.Tool) bool { return other.Name == tool.Name }) {
			forbidden = append(forbidden, tool.Name)
		}
	}
	server.RemoveTools(forbidden...)
	return nil
}

// permissions returns the scopes that the key may hold, and the tools that the catalog says it cannot call.
func permissions(catalog []casa.CatalogTool) (scopes, forbidden []string) {
	held := map[string]bool{} // A scope about which the catalog says nothing has no entry.
	for _, listed := range catalog {
		tool := spec.Lookup(listed.Name)
		if tool == nil || listed.Allowed == nil {
			continue
		}
		held[tool.Scope] = held[tool.Scope] || *listed.Allowed
		if !*listed.Allowed {
			forbidden = append(forbidden, tool.Name)
		}
	}
	for _, scope := range spec.Scopes {
		if holds, known := held[scope]; holds || !known {
			scopes = append(scopes, scope)
		}
	}
	return scopes, forbidden
}

// delayToolList makes requests for the list of tools wait until ready is closed.
func delayToolList(ready <-chan struct{}) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				<-ready
			}
			return next(ctx, method, req)
		}
	}
}
