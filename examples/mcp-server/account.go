package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casamcp"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// checkTime is short, because the host is waiting for the server to start.
const checkTime = 5 * time.Second

// checkKey fails only if Casa rejects the key. It returns the scopes that the
// key may hold, and the tools that the catalog says it cannot call.
func checkKey(ctx context.Context, client *casa.Client, account connect.Account, log io.Writer) (scopes, denied []string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	catalog, err := client.Catalog(ctx)
	if errors.Is(err, casa.ErrUnauthorized) {
		return nil, nil, fmt.Errorf("the key in %s was rejected: %w", account.Variable, err)
	} else if err != nil {
		fmt.Fprintln(log, "Offering every tool, because the catalog could not be read:", err)
		return spec.Scopes, nil, nil
	}

	held := map[string]bool{} // has no entry for a scope of which the catalog says nothing
	for _, listed := range catalog.Tools {
		tool := spec.Lookup(listed.Name)
		if tool == nil || listed.Allowed == nil {
			continue
		}
		held[tool.Scope] = held[tool.Scope] || *listed.Allowed
		if !*listed.Allowed {
			denied = append(denied, tool.Name)
		}
	}
	return slices.DeleteFunc(slices.Clone(spec.Scopes), func(scope string) bool {
		holds, known := held[scope]
		return known && !holds
	}), denied, nil
}

// storeName keeps keys apart unless the user has named the account. One host
// can run a server for each of two accounts, and a call to one is no repeat of a call to the other.
func storeName(account connect.Account) string {
	if account.BuiltIn() || account.Named {
		return account.Name
	}
	return account.Name + ", " + account.KeyMark
}

// introduction has a sandbox say what it is, to the user and to the model.
func introduction(account connect.Account) []casamcp.Option {
	if account.Variable == connect.RealKey {
		return nil
	}
	text := "This server is a sandbox for trying things out, and not the user's real Casa account. Say so whenever you report what it holds or what you did."
	if account.BuiltIn() {
		text += " Its records are invented, and all changes are lost when it stops."
	}
	return []casamcp.Option{casamcp.WithName("casa-sandbox"), casamcp.WithInstructions(text)}
}
