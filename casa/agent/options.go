package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/toolcall"
)

// The defaults of [WithExpiry], [WithWaterExpiry] and [WithMaxOutput].
const (
	DefaultExpiry      = 24 * time.Hour
	DefaultWaterExpiry = 15 * time.Minute
	DefaultMaxOutput   = toolcall.DefaultMaxOutput
)

// Option configures a [Toolset]. Options that narrow it add up.
type Option func(*config)

type config struct {
	approver             func(context.Context, Request) (bool, error)
	deferred, noApproval bool
	askAbout, neverAsk   []string
	askAboutWrites       bool
	expiry, waterExpiry  time.Duration

	readOnly      bool
	scopes, names [][]string
	files         offeredFiles
	zone          *time.Location
	maxOutput     int

	observers []Observer
}

// WithApprover has approve decide on each call that needs a person's approval. It
// may be called from several goroutines at once. To pass a person's reason for
// a denial to the model, return false and fmt.Errorf("%w: %s", agent.ErrDeclined, reason).
//
// The request is in the client's store while approve runs, and its answer is stored as a decision, like that of
// [Toolset.Approve] or [Toolset.Decline]. The first decision stands. Any other error from approve withdraws the request.
func WithApprover(approve func(context.Context, Request) (bool, error)) Option {
	return func(c *config) { c.approver = approve }
}

// WithDeferredApproval is for a host that asks a person in its own time. A call
// that needs a yes is stored and not sent. It comes back in [Output].Pending,
// whose ID is for [Toolset.Approve] and [Toolset.Decline].
func WithDeferredApproval() Option { return func(c *config) { c.deferred = true } }

// WithoutApproval runs every tool at once, also the one that turns on water,
// and never tells Casa that a person agreed.
func WithoutApproval() Option { return func(c *config) { c.noApproval = true } }

// WithApprovalFor asks about these tools as well as those that Casa's own assistant asks about.
func WithApprovalFor(names ...string) Option {
	return func(c *config) { c.askAbout = append(c.askAbout, names...) }
}

// WithApprovalForAllWrites asks about every write, also the few that Casa's own assistant makes unasked.
func WithApprovalForAllWrites() Option { return func(c *config) { c.askAboutWrites = true } }

// WithoutApprovalFor runs these tools at once, although Casa's own assistant or [WithApprovalForAllWrites] asks about them.
func WithoutApprovalFor(names ...string) Option {
	return func(c *config) { c.neverAsk = append(c.neverAsk, names...) }
}

// WithExpiry sets how long a request can be approved after it is made. The
// default is a day. Requests that turn water on or off have [WithWaterExpiry].
func WithExpiry(d time.Duration) Option { return func(c *config) { c.expiry = d } }

// WithWaterExpiry sets how long a request that turns water on or off can be
// approved after it is made. The default is 15 minutes. A start that cannot
// leave before then, or within two minutes of its yes, is not sent.
func WithWaterExpiry(d time.Duration) Option { return func(c *config) { c.waterExpiry = d } }

// WithLocation sets the user's time zone. It gives the model today's date, a
// time of day its UTC offset, and a request the date on which it was made.
// Without it, a time of day that has no offset is refused.
func WithLocation(zone *time.Location) Option { return func(c *config) { c.zone = zone } }

// WithMaxOutput sets the most bytes in an [Output]'s Text. The default is 32 KiB, and the least is 2 KiB.
func WithMaxOutput(bytes int) Option { return func(c *config) { c.maxOutput = bytes } }

// WithReadOnly offers only the tools that write nothing.
func WithReadOnly() Option { return func(c *config) { c.readOnly = true } }

// WithScopes offers only what a key with these scopes could do.
func WithScopes(scopes ...string) Option {
	return func(c *config) { c.scopes = append(c.scopes, scopes) }
}

// WithTools offers only these tools.
func WithTools(names ...string) Option {
	return func(c *config) { c.names = append(c.names, names) }
}

// WithFiles lets the model attach the files in fsys, by their paths. Symbolic
// links, and files and folders whose names start with a dot, are left out.
// The instructions list up to 50 of them.
func WithFiles(fsys fs.FS) Option { return func(c *config) { c.files.folder = fsys } }

// WithAttachments lets the model attach these files, such as those in the
// user's latest message, by their Filenames. A second image.jpg is offered as
// "image (2).jpg". Pass the option on every turn, also with no files, so that
// the tools' definitions never change.
func WithAttachments(files ...casa.Attachment) Option {
	return func(c *config) { c.files.give(files) }
}

func (c *config) canAsk() bool { return c.approver != nil || c.deferred }

func (ts *Toolset) checkOptions() error {
	switch {
	case ts.client == nil:
		return errors.New("the client is nil")
	case ts.approver != nil && ts.deferred, ts.noApproval && (ts.canAsk() || ts.askAbout != nil || ts.askAboutWrites),
		slices.ContainsFunc(ts.askAbout, func(name string) bool { return slices.Contains(ts.neverAsk, name) }):
		return errors.New("the approval options contradict each other")
	case ts.askAbout != nil && !ts.canAsk():
		return errors.New("WithApprovalFor needs WithApprover or WithDeferredApproval")
	case ts.askAboutWrites && !ts.canAsk():
		return errors.New("WithApprovalForAllWrites needs WithApprover or WithDeferredApproval")
	case ts.expiry <= 0 || ts.waterExpiry <= 0:
		return errors.New("WithExpiry and WithWaterExpiry need a duration above zero")
	case ts.maxOutput < toolcall.MinOutput:
		return fmt.Errorf("WithMaxOutput needs at least %d bytes", toolcall.MinOutput)
	}
	for _, name := range slices.Concat(ts.askAbout, ts.neverAsk, slices.Concat(ts.names...)) {
		if toolNamed(name) == unknownTool {
			return fmt.Errorf("there is no tool %q", name)
		}
	}
	for _, scope := range slices.Concat(ts.scopes...) {
		if !slices.Contains(spec.Scopes, scope) {
			return fmt.Errorf("there is no scope %q: the scopes are %q", scope, spec.Scopes)
		}
	}
	return nil
}
