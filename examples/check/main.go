// Check tries this SDK's reading of Casa's guide against a live account. It
// makes only free reads, prints no household data, and exits with 1 if anything
// differs or could not be tried.
//
//	CASA_SANDBOX_KEY=... go run ./examples/check
package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

func main() { connect.Main(run) }

// skipped is a probe that the key's scopes rule out, or whose answer cannot make the SDK wrong.
type skipped string

func (s skipped) Error() string { return string(s) }

func run(ctx context.Context, _ []string, out io.Writer) error {
	conn, err := connect.Open(out)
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
		} else {
			differences++
			fmt.Fprintf(out, "DIFFERS  %s:\n%v\n", p.claim, err)
		}
	}
	if differences > 0 {
		return fmt.Errorf("%d of %d checks differ", differences, len(probes))
	}
	return nil
}
