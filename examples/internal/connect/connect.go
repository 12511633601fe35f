// Package connect is what the examples share: the choice between a sandbox and
// a real account, and the handling of flags and signals.
package connect

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// Casa is a client, together with the address that it calls.
type Casa struct {
	Client  *casa.Client
	BaseURL string
	Sandbox *casatest.Server // nil unless the account is the built-in sandbox
}

// Open connects to a sandbox, for an example that has no -real. See [Choose].
func Open(log io.Writer) (*Casa, error) {
	account, err := Choose(false)
	if err != nil {
		return nil, err
	}
	return account.Open(log)
}

// Close waits for the responses to the writes in flight, closes the client's
// connections, and stops the built-in sandbox if there is one. Close any store after it.
func (c *Casa) Close() {
	// The wait needs no deadline: each write has its own timeout, and a second signal ends the process.
	if err := c.Client.Wait(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	c.Client.CloseIdleConnections()
	c.closeSandbox()
}

func (c *Casa) closeSandbox() {
	if c.Sandbox != nil {
		c.Sandbox.Close()
	}
}
