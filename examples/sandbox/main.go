// Sandbox serves a stand-in for Casa on loopback until it is stopped, so that
// the other examples, curl and an MCP host can share its records.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/internal/spec"
)

const usage = `Usage: go run ./examples/sandbox [flags]

Serves a stand-in for Casa, with a small invented household, until you stop it.
It prints two variables. Export them wherever you run another example.

Its records are gone when it stops. The import and receipts examples remember
their writes by the sandbox's address, so if you start it again on the same
-addr, set CASA_ACCOUNT to a new name to have them write again.`

func main() {
	connect.Main(func(ctx context.Context, args []string, out io.Writer) error {
		return serve(ctx, args, out, log.New(os.Stderr, "", log.Ltime))
	})
}

// serve runs the sandbox until ctx ends. It writes only the two variables to out, so that a shell can read them
// from a file.
func serve(ctx context.Context, args []string, out io.Writer, logger *log.Logger) error {
	flags := connect.NewFlags(usage, out)
	addr := flags.String("addr", "127.0.0.1:0", "the loopback `address` or the port to listen on; port 0 is any free one")
	key := flags.String("key", "", "a made-up `key` to accept, in place of a random one")
	if err := flags.Parse(args, 0); err != nil {
		return err
	}
	if err := checkKey(*key); err != nil {
		return err
	}
	loopback, err := loopbackAddr(*addr)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", loopback.String())
	if err != nil {
		return err
	}

	sandbox := casatest.NewServer(
		casatest.WithInMemory(), // the listener above is its only socket
		casatest.WithKey(*key), casatest.WithHousehold(), casatest.WithRateLimit(), casatest.WithoutRecording(),
		casatest.WithCallObserver(func(call casatest.Call) { logger.Print(describe(call)) }))
	defer sandbox.Close()
	server := &http.Server{Handler: sandbox, ReadHeaderTimeout: time.Minute, ErrorLog: logger}
	defer server.Close()

	fmt.Fprintf(out, "export CASA_BASE_URL=http://%s\nexport %s=%s\n", listener.Addr(), connect.SandboxKey, sandbox.Key)
	logger.Printf("Serving %q. Export the two variables above in another terminal. Ctrl-C stops it.", casatest.DefaultHome)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

// describe returns a log line for a call. It includes no text from the caller, because that could hold a real key.
func describe(call casatest.Call) string {
	tool := "(no such tool)"
	isEndpoint := call.Tool == "catalog" || call.Tool == spec.Mind.Name || call.Tool == spec.Suggest.Name
	if isEndpoint || spec.Lookup(call.Tool) != nil {
		tool = call.Tool
	}
	line := fmt.Sprintf("%s: %d %s", tool, call.Status, http.StatusText(call.Status))
	if call.Refused {
		line = tool + ": refused"
	}
	if len(call.Filenames) > 0 {
		line += fmt.Sprintf(" (files: %d)", len(call.Filenames))
	}
	return line
}
