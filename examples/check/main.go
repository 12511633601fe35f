// Check tries this SDK's reading of Casa's guide against a live account.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

const usage = `Usage: CASA_KEY=... go run ./examples/check

Tries this SDK's reading of Casa's guide against a live account. It makes five
free reads, writes nothing, and prints no household data. It exits with 1 if
anything differs or the key is rejected.

It takes the key in CASA_KEY or CASA_SANDBOX_KEY. If both are set, it takes
CASA_SANDBOX_KEY unless you give -real.`

func main() { connect.Main(run) }

// skipped is a probe that the key's scopes rule out, or whose answer cannot make the SDK wrong.
type skipped string

func (s skipped) Error() string { return string(s) }

// unreachable is a failure that every other probe would meet too.
type unreachable struct{ error }

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := connect.NewFlags(usage, out)
	useReal := flags.Real()
	if err := flags.Parse(args, 0); err != nil {
		return err
	}
	onlyRealKey := os.Getenv(connect.RealKey) != "" && os.Getenv(connect.SandboxKey) == ""
	account, err := connect.Choose(*useReal || onlyRealKey)
	if err != nil {
		return err
	}
	conn, err := account.Open(out)
	if err != nil {
		return err
	}
	defer conn.Close()

	differences := 0
	for _, p := range probes {
		err := p.try(ctx, conn)
		if err == nil {
			fmt.Fprintf(out, "ok       %s\n", p.claim)
		} else if why, ok := errors.AsType[skipped](err); ok {
			fmt.Fprintf(out, "note     %s: %s\n", p.claim, why)
		} else if _, ok := errors.AsType[unreachable](err); ok || ctx.Err() != nil {
			return fmt.Errorf("could not check with %s: %w", account.Name, err)
		} else {
			differences++
			fmt.Fprintf(out, "DIFFERS  %s:\n%v\n", p.claim, err)
		}
	}
	if differences > 0 {
		return fmt.Errorf("%d of %d checks differ", differences, len(probes))
	}
	if account.BuiltIn() {
		fmt.Fprintln(out, "This says nothing about Casa, because the sandbox follows the same reading. Set CASA_KEY to check Casa.")
	}
	return nil
}
