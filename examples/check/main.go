// Check tests this SDK's assumptions about Casa against a live account.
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

Tests this SDK's assumptions about Casa against a live account. It makes about
twenty reads that spend no AI budget, writes nothing, and prints no household
data. For each list it prints only how many rows and lines it has. It exits
with 1 if anything differs or the key is rejected.

If the account has several homes, name one in CASA_HOME.

It takes the key in CASA_KEY or CASA_SANDBOX_KEY. If both are set, it takes
CASA_SANDBOX_KEY unless you give -real.`

func main() { connect.Main(run) }

// skipped is the error of a probe that could not be tried, or that found a harmless difference.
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
	for _, probe := range probes {
		err := probe.try(ctx, conn, out)
		reason, isSkipped := errors.AsType[skipped](err)
		_, isUnreachable := errors.AsType[unreachable](err)
		switch {
		case err == nil:
			fmt.Fprintf(out, "ok       %s\n", probe.claim)
		case isSkipped:
			fmt.Fprintf(out, "note     %s: %s\n", probe.claim, reason)
		case isUnreachable || ctx.Err() != nil:
			return fmt.Errorf("could not check with %s: %w", account.Name, err)
		default:
			differences++
			fmt.Fprintf(out, "DIFFERS  %s:\n%v\n", probe.claim, err)
		}
	}
	if differences > 0 {
		return fmt.Errorf("%d of %d checks differ", differences, len(probes))
	}
	if account.BuiltIn() {
		fmt.Fprintln(out, "This says nothing about Casa, because the sandbox makes the same assumptions. "+
			"Set CASA_KEY to check Casa.")
	}
	return nil
}
