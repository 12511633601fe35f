package main

import (
	"github.com/casa-sdk/casa-go/casa/casamcp"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

// storeName returns the account's name in the store. Each key gets its own, unless the user has named the account.
// A host can run servers for two accounts, and a call to one must not count as a repeat of a call to the other.
func storeName(account connect.Account) string {
	if account.BuiltIn() || account.Named {
		return account.Name
	}
	return account.Name + ", " + account.KeyMark
}

// introduction returns the options that tell the user and the model when the server is a sandbox.
func introduction(account connect.Account) []casamcp.Option {
	if account.Variable == connect.RealKey {
		return nil
	}
	text := "This server is a sandbox for trying things out, and not the user's real Casa account. " +
		"Say so whenever you report what it holds or what you did."
	if account.BuiltIn() {
		text += " Its records are invented, and all changes are lost when it stops."
	}
	return []casamcp.Option{casamcp.WithName("casa-sandbox"), casamcp.WithInstructions(text)}
}
