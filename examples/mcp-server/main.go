// Mcp-server serves Casa's tools to an MCP host over stdio. With -real it acts
// on the account of CASA_KEY. Run it with -help for its flags.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casamcp"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

func main() {
	connect.Main(func(ctx context.Context, args []string, _ io.Writer) error {
		// Standard output belongs to the protocol.
		return serve(ctx, args, os.Stderr, &mcp.StdioTransport{})
	})
}

func serve(ctx context.Context, args []string, log io.Writer, transport mcp.Transport) error {
	flags := flag.NewFlagSet("mcp-server", flag.ExitOnError)
	useReal := flags.Bool("real", false, "act on the account of CASA_KEY, and not on a sandbox")
	readOnly := flags.Bool("read-only", false, "offer only the tools that write nothing")
	folder := flags.String("files", "", "a `folder` whose files the model may attach")
	hostApproves := flags.Bool("host-approves", false, "ask nothing, because the host asks its user before every call")
	_ = flags.Parse(args) // it exits on an error
	if flags.NArg() > 0 {
		// The flags after it were not read, and one of them may be -read-only.
		return fmt.Errorf("unexpected argument %q: write a flag's value as -flag=value", flags.Arg(0))
	}

	opts := []agent.Option{agent.WithDeferredApproval()}
	if *hostApproves {
		opts = []agent.Option{agent.WithoutApproval()}
	}
	if *readOnly {
		opts = append(opts, agent.WithReadOnly())
	}
	if *folder != "" {
		root, err := os.OpenRoot(*folder)
		if err != nil {
			return err
		}
		defer root.Close()
		opts = append(opts, agent.WithFiles(root.FS()))
	}

	open := connect.Open
	if *useReal {
		open = connect.OpenReal
	}
	conn, err := open(log)
	if err != nil {
		return err
	}
	defer conn.Close()
	tools, err := agent.NewToolset(conn.Client, opts...)
	if err != nil {
		return err
	}
	return casamcp.NewServer(tools).Run(ctx, transport)
}
