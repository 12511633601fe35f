// Package bulk runs an example that makes many writes, either as a dry run or for real. Before the first run on a
// real account, it shows the plan and asks for approval.
//
// Each write has an idempotency key, and a local SQLite file, the store, remembers which keys have been used. The
// plan is the list of the writes that a dry run would have made. A write is in doubt if it got no response, so that
// it may or may not have happened. To settle it is to check in Casa, and record the finding in the store.
package bulk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
)

// Usage describes this package's behaviour, for the end of an example's usage text.
const Usage = `The first run with -real shows its plan and asks before it writes. A write that got no
answer is listed as in doubt, and waits until you settle it with go run ./examples/doubts.`

// ErrUnfinished means that a run reached its end but left out some of its writes.
var ErrUnfinished = errors.New("the run is not finished")

// Options holds the flags that [AddFlags] adds.
type Options struct {
	// FormerHome is the previous name of the home that CASA_HOME now names. It is nil without -former-home.
	FormerHome *string

	useReal, dryRun, yes *bool
}

// AddFlags adds -real, -dry-run, -yes and -former-home.
func AddFlags(flags *connect.Flags) *Options {
	options := &Options{
		useReal: flags.Real(),
		dryRun:  flags.Bool("dry-run", false, "show what would be written, and change neither Casa nor the store"),
		yes:     flags.Bool("yes", false, "do not ask before the first run with -real"),
	}
	const formerHomeUsage = "the home of CASA_HOME had this `NAME` in earlier runs, or \"\" if they named none"
	flags.Func("former-home", formerHomeUsage, func(name string) error {
		options.FormerHome = &name
		return nil
	})
	return options
}

// Job is an example's work.
type Job struct {
	// KeyPrefix starts each of the job's idempotency keys.
	KeyPrefix string
	// StorePath is the SQLite file, or "" for the one in the user's configuration folder.
	StorePath string
	// Prepare, if it is set, changes the store and sends nothing.
	Prepare func(context.Context, *Session) error
	// Send, if it is set, makes the writes. It may be called twice: first with a dry-run client to build the plan,
	// and then with the real client. Both calls must make the same writes.
	Send func(context.Context, *casa.Client) error
}

// Run does the job as the flags say.
func (o *Options) Run(ctx context.Context, job Job, out io.Writer) error {
	account, err := connect.Choose(*o.useReal)
	if err != nil {
		return err
	}
	session, err := open(ctx, account, job.StorePath, *o.dryRun, out)
	if err != nil {
		return err
	}
	defer session.close()
	if *o.dryRun {
		fmt.Fprintln(out, "This is a dry run, which changes neither Casa nor the store.")
	}
	if err := o.prepare(ctx, session, job); err != nil {
		return err
	}
	if job.Send == nil {
		return nil
	}

	ctx = casa.ContextWithGracefulCancel(ctx)
	mayNeedApproval := *o.useReal && !*o.yes && !*o.dryRun
	if mayNeedApproval {
		send, err := confirmFirstRun(ctx, session, job, out)
		if !send {
			return err
		}
	}
	if *o.dryRun {
		err = showPlan(ctx, session.Client, session.plan, job, out)
	} else {
		err = job.Send(ctx, session.Client)
	}
	return errors.Join(err, reportDoubts(ctx, session, job.KeyPrefix, out))
}

func (o *Options) prepare(ctx context.Context, session *Session, job Job) error {
	if err := session.checkAccount(ctx, job.StorePath == ""); err != nil {
		return err
	}
	if o.FormerHome != nil {
		if session.Client.Home() == "" {
			return errors.New("for -former-home, set CASA_HOME to the name that the home has now")
		}
		if err := session.Client.RenameHome(ctx, *o.FormerHome, session.Client.Home()); err != nil {
			return err
		}
	}
	if job.Prepare == nil {
		return nil
	}
	return job.Prepare(ctx, session)
}

// reachedEnd reports whether a run that returned err went through all of its writes.
func reachedEnd(err error) bool { return err == nil || errors.Is(err, ErrUnfinished) }

// showPlan shows nothing if the run stopped early, because the plan would be incomplete.
func showPlan(ctx context.Context, preview *casa.Client, plan *casa.Plan, job Job, out io.Writer) error {
	err := job.Send(ctx, preview)
	if reachedEnd(err) {
		fmt.Fprintf(out, "\n%s\n", plan)
	}
	return err
}

// confirmFirstRun reports whether the job may send its writes. If the store shows that the job has written to this
// home before, it may. Otherwise confirmFirstRun shows the plan and asks the user for approval.
func confirmFirstRun(ctx context.Context, session *Session, job Job, out io.Writer) (send bool, _ error) {
	writes, err := session.Client.KeyedWrites(ctx, job.KeyPrefix)
	if err != nil {
		return false, err
	}
	inThisHome := func(write casa.KeyedWrite) bool { return MayBeOneHome(write.Home, session.Client.Home()) }
	if slices.ContainsFunc(writes, inThisHome) {
		return true, nil
	}

	var plan casa.Plan
	withStore := casa.WithStore(session.store.Store, session.account.Name)
	preview, err := session.account.Open(io.Discard, withStore, casa.WithDryRun(&plan))
	if err != nil {
		return false, err
	}
	defer preview.Close()
	err = showPlan(ctx, preview.Client, &plan, job, out)
	if !reachedEnd(err) || len(plan.Writes()) == 0 {
		return false, err
	}
	fmt.Fprintln(out, "\nThe store knows of no earlier run for this home. "+
		"If there was one, records could be made twice:\n"+
		"name its -store, or give -former-home if the home was renamed. The API cannot delete a record.")
	err = ask(ctx, fmt.Sprintf("Send these writes, %d in all, to your real account?", len(plan.Writes())))
	return err == nil, err
}

// MayBeOneHome reports whether two calls may mean the same home. A call that names no home may mean any.
func MayBeOneHome(a, b string) bool { return a == b || a == "" || b == "" }

// Stop returns the error with which to end a run after a write failed with err.
// It returns nil if the failure concerns only that write, and an error for a cause such as a bad key or an outage.
func Stop(err error) error {
	_, refused := errors.AsType[*casa.Refusal](err)
	status, _ := errors.AsType[*casa.APIError](err)
	switch {
	case err == nil || refused:
		return nil
	case errors.Is(err, casa.ErrOutcomeUnknown):
		// If this keeps happening, the client's circuit breaker opens and stops the run with ErrUnavailable.
		return nil
	case errors.Is(err, casa.ErrInvalid) && !errors.Is(err, casa.ErrStore):
		return nil
	case status != nil && status.StatusCode == http.StatusRequestEntityTooLarge:
		return nil
	}
	return fmt.Errorf("stopped, and it is safe to run again: %w", err)
}

// reportDoubts prints the job's writes whose outcome is unknown, and returns an error if there are any. It works
// even after an interrupt has cancelled ctx.
func reportDoubts(ctx context.Context, session *Session, prefix string, out io.Writer) error {
	doubts, err := session.Client.WritesInDoubt(context.WithoutCancel(ctx))
	for _, doubt := range doubts {
		if strings.HasPrefix(doubt.Key, prefix) {
			fmt.Fprintf(out, "in doubt: %s (key %q)\n", doubt.Summary, doubt.Key)
			err = errors.New("look for each write in doubt in Casa, and settle it with go run ./examples/doubts")
		}
	}
	if len(doubts) > 0 && err != nil && session.store.Path != "" {
		return fmt.Errorf("%w -store %q", err, session.store.Path)
	}
	return err
}
