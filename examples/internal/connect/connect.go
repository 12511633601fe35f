// Package connect is the one place where the examples choose between a sandbox and a real service.
package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// Casa is a client, and where it leads.
type Casa struct {
	Client  *casa.Client
	BaseURL string
	Sandbox *casatest.Server // nil for the real service
}

// Open connects to a fresh sandbox, unless CASA_SANDBOX_KEY holds the key of a
// spare account. It never reads CASA_KEY, because what an example writes cannot
// be deleted through the API. It says on log which it chose.
func Open(log io.Writer) (*Casa, error) {
	if key := os.Getenv("CASA_SANDBOX_KEY"); key != "" {
		return remote(log, "CASA_SANDBOX_KEY", key)
	}
	fmt.Fprintln(log, "Using the built-in sandbox. Set CASA_SANDBOX_KEY to use a spare Casa account.")
	srv := casatest.NewServer()
	srv.AddZone("", "Front lawn")
	return &Casa{Client: srv.Client(), BaseURL: srv.URL, Sandbox: srv}, nil
}

// OpenReal connects with CASA_KEY, for a user who has asked for just that.
func OpenReal(log io.Writer) (*Casa, error) {
	key := os.Getenv("CASA_KEY")
	if key == "" {
		return nil, errors.New("set CASA_KEY to the account's key")
	}
	return remote(log, "CASA_KEY", key)
}

func remote(log io.Writer, variable, key string) (*Casa, error) {
	baseURL := cmp.Or(os.Getenv("CASA_BASE_URL"), spec.BaseURL)
	client, err := casa.NewClient(key, casa.WithBaseURL(baseURL), casa.WithHome(os.Getenv("CASA_HOME")))
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(log, "Using the account of %s at %s.\n", variable, baseURL)
	return &Casa{Client: client, BaseURL: baseURL}, nil
}

// Close stops the sandbox, if there is one.
func (c *Casa) Close() {
	c.Client.CloseIdleConnections()
	if c.Sandbox != nil {
		c.Sandbox.Close()
	}
}

// Main runs an example until it ends or is interrupted, and exits with 1 if it fails.
func Main(run func(ctx context.Context, args []string, out io.Writer) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
