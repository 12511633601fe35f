// Mcp-server serves Casa's tools to an MCP host over stdio. With -real it acts
// on the account of CASA_KEY. Run it with -h for its flags, and see docs/mcp.md.
package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/internal/localstore"
)

func main() {
	// A host that dies closes our output, which must not kill a write in flight.
	signal.Ignore(syscall.SIGPIPE)
	connect.Main(func(ctx context.Context, args []string, out io.Writer) error {
		s, err := readSettings(args, out)
		if err != nil {
			return err
		}
		return serve(ctx, s, os.Stderr, &mcp.StdioTransport{})
	})
}

func serve(ctx context.Context, s settings, log io.Writer, transport mcp.Transport) error {
	opts := []agent.Option{agent.WithDeferredApproval(), agent.WithLocation(time.Local)}
	if s.hostApproves {
		opts[0] = agent.WithoutApproval()
	}
	if s.readOnly {
		opts = append(opts, agent.WithReadOnly())
	}
	if s.folder != "" {
		root, err := os.OpenRoot(s.folder)
		if err != nil {
			return err
		}
		defer root.Close()
		opts = append(opts, agent.WithFiles(root.FS()))
	}

	store, err := localstore.Open(ctx, s.account, s.store)
	if err != nil {
		return err
	}
	defer store.Close()
	conn, err := s.account.Open(log, casa.WithStore(store, storeName(s.account)))
	if err != nil {
		return err
	}
	defer conn.Close()
	scopes, denied, err := checkKey(ctx, conn.Client, s.account, log)
	if err != nil {
		return err
	}
	tools, err := agent.NewToolset(conn.Client, append(opts, agent.WithScopes(scopes...))...)
	if err != nil {
		return err
	}

	server := casamcp.NewServer(tools, introduction(s.account)...)
	server.RemoveTools(denied...)
	server.AddReceivingMiddleware(cancelWith(ctx))
	// Run returns only when every call has, so a write that has left gets its answer into the store.
	if err := server.Run(ctx, transport); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// cancelWith ends the calls that are still waiting when the server is told to stop.
func cancelWith(stop context.Context) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(stop, cancel)()
			return next(ctx, method, req)
		}
	}
}
