// Package bulkrun is the command line of an example that makes many keyed writes. It chooses between a sandbox
// and a real account, opens a SQLite store, and provides dry runs and the confirmation of a first run.
//
// It gives public names to the examples' shared code, so that a copy of examples/import builds in another module.
// Unlike the SDK's packages, it may change in any release.
package bulkrun

import (
	"context"
	"io"

	"github.com/casa-sdk/casa-go/examples/internal/bulk"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

type (
	// Flags is a flag.FlagSet whose Parse also takes flags after the other arguments.
	Flags = connect.Flags
	// Options holds the values of the shared flags. Its method Run runs a [Job] as they say.
	Options = bulk.Options
	// Job is a program's work. Its Prepare may change the store, and its Send makes the writes.
	Job = bulk.Job
	// Session holds the client that a [Job] uses, and keeps the program's own notes in the store.
	Session = bulk.Session
)

// ErrUnfinished is the error of a run that reached its end, but left some of its writes out.
var ErrUnfinished = bulk.ErrUnfinished

// Main calls run with the command line, and cancels its context on an interrupt. It exits with 1 if run fails.
func Main(run func(ctx context.Context, args []string, out io.Writer) error) { connect.Main(run) }

// NewFlags returns a command line that has the shared flags, such as -real and -dry-run, and answers -h on out.
func NewFlags(usage string, out io.Writer) (*Flags, *Options) {
	flags := connect.NewFlags(usage+"\n"+bulk.Usage, out)
	return flags, bulk.AddFlags(flags)
}

// Stop returns the error with which to end a run after a write has failed with err.
// It returns nil if the cause lies in that write alone, so that the run can continue.
func Stop(err error) error { return bulk.Stop(err) }
