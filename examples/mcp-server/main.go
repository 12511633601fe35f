// Mcp-server serves Casa's tools to an MCP host over stdio. With -real it acts
// on the account of CASA_KEY. Run it with -h for its flags, and see docs/mcp.md.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casamcp"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/internal/localstore"
)

func main() {
	// If the host dies, writing to it raises SIGPIPE, which must not kill a write to Casa that is in flight.
	signal.Ignore(syscall.SIGPIPE)
	connect.Main(func(ctx context.Context, args []string, out io.Writer) error {
		// Closing the host's terminal sends SIGHUP. It stops the server in the same orderly way as SIGTERM.
		if !signal.Ignored(syscall.SIGHUP) { // It stays ignored under nohup.
			var stop context.CancelFunc
			ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
			defer stop()
		}
		config, err := readSettings(args, out)
		if err != nil {
			return err
		}
		return serve(ctx, config, os.Stderr, &mcp.StdioTransport{})
	})
}

// serve runs the server until the host disconnects, ctx ends, or Casa rejects the key.
func serve(ctx context.Context, config settings, log io.Writer, transport mcp.Transport) error {
	store, err := localstore.Open(ctx, config.account, config.store)
	if err != nil {
		return err
	}
	defer store.Close()
	conn, err := config.account.Open(log, casa.WithStore(store, storeName(config.account)))
	if err != nil {
		return err
	}
	defer conn.Close()
	tools, err := newToolset(conn.Client, config, log)
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	opts := append(introduction(config.account), casamcp.WithNoFormsAdvice(noFormsAdvice))
	server := casamcp.NewServer(tools, opts...)
	if config.hostApproves {
		server.AddReceivingMiddleware(requirePrompts)
	}
	listDelay, endListDelay := context.WithTimeout(ctx, toolListWait)
	defer endListDelay()
	server.AddReceivingMiddleware(cancelCallsWith(ctx), delayToolList(listDelay.Done()))

	// The key is checked in the background, so that the handshake never waits for Casa.
	keyChecked := make(chan error, 1)
	go func() {
		defer endListDelay()
		err := removeForbiddenTools(ctx, conn.Client, server, tools.Tools(), log)
		if errors.Is(err, casa.ErrUnauthorized) {
			err = fmt.Errorf("the key in %s was rejected: %w", config.account.Variable, err)
			stop()
		}
		keyChecked <- err
	}()

	err = server.Run(ctx, transport)
	if errors.Is(err, context.Canceled) {
		err = nil
	}
	stop()
	// The client may still be storing the response to a write, or telling other processes of a stop of the water.
	return errors.Join(err, <-keyChecked, conn.Client.Wait(context.WithoutCancel(ctx)))
}

// cancelCallsWith cancels the calls that are still waiting when the stop context ends.
func cancelCallsWith(stop context.Context) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			unregister := context.AfterFunc(stop, cancel)
			defer unregister()
			return next(ctx, method, req)
		}
	}
}
