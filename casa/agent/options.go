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

// Option configures a [Toolset]. If several options limit its tools, a tool has to pass all of them.
type Option func(*config)

type config struct {
	approver             func(context.Context, Request) (bool, error)
	deferred, noApproval bool
	askAbout, neverAsk   []string
	askAboutWrites       bool
	expiry, waterExpiry  time.Duration

	readOnly   bool
	scopeLists [][]string // one list for each use of WithScopes
	nameLists  [][]string // one list for each use of WithTools
	files      offeredFiles
	zone       *time.Location
	maxOutput  int

	observers []Observer
}

// WithApprover has approve decide on each call that needs a person's approval. It
// may be called from several goroutines at once. To pass a person's reason for
// a denial to the model, return false and fmt.Errorf("%w: %s", agent.ErrDeclined, reason).
//
// Any other error from approve withdraws the request. The request is in the client's store while
// approve runs, so [Toolset.Approve] or [Toolset.Decline] can decide on it too. The first decision stands.
func WithApprover(approve func(context.Context, Request) (bool, error)) Option {
	return func(c *config) { c.approver = approve }
}

// WithDeferredApproval is for a host that asks a person later, as in a chat or on a web page.
// A call that needs approval is stored and not sent. Its request is returned in
// [Output].Pending. Pass the request's ID to [Toolset.Approve] or [Toolset.Decline].
func WithDeferredApproval() Option { return func(c *config) { c.deferred = true } }

// WithoutApproval runs every tool without asking anyone, even the one that turns on water. Casa is never told that a
// person agreed.
func WithoutApproval() Option { return func(c *config) { c.noApproval = true } }

// WithApprovalFor requires approval for these tools, as well as for those that Casa's own assistant asks about.
func WithApprovalFor(names ...string) Option {
	return func(c *config) { c.askAbout = append(c.askAbout, names...) }
}

// WithApprovalForAllWrites requires approval for every write, including the few that
// Casa's own assistant makes without asking.
func WithApprovalForAllWrites() Option { return func(c *config) { c.askAboutWrites = true } }

// WithoutApprovalFor runs these tools without approval, even if Casa's own assistant
// asks about them or [WithApprovalForAllWrites] is used.
func WithoutApprovalFor(names ...string) Option {
	return func(c *config) { c.neverAsk = append(c.neverAsk, names...) }
}

// WithExpiry sets how long a request can be approved after it is made. The
// default is a day. Requests that turn water on or off have [WithWaterExpiry].
func WithExpiry(d time.Duration) Option { return func(c *config) { c.expiry = d } }

// WithWaterExpiry sets how long a request that turns water on or off can be
// approved after it is made. The default is 15 minutes. A start is dropped if it
// cannot be sent before its request expires, or within two minutes of its approval.
func WithWaterExpiry(d time.Duration) Option { return func(c *config) { c.waterExpiry = d } }

// WithLocation sets the user's time zone. The toolset uses it to tell the model today's date,
// to add the UTC offset to a time of day, and to date a request whose date the model left out.
// Without it, a time of day that has no offset is rejected.
func WithLocation(zone *time.Location) Option { return func(c *config) { c.zone = zone } }

// WithMaxOutput limits the size of an [Output]'s Text. The default is 32 KiB, and the minimum is 2 KiB.
func WithMaxOutput(bytes int) Option { return func(c *config) { c.maxOutput = bytes } }

// WithReadOnly offers only the tools that write nothing.
func WithReadOnly() Option { return func(c *config) { c.readOnly = true } }

// WithScopes offers only the tools that an API key with these scopes could call.
func WithScopes(scopes ...string) Option {
	return func(c *config) { c.scopeLists = append(c.scopeLists, scopes) }
}

// WithTools offers only these tools.
func WithTools(names ...string) Option {
	return func(c *config) { c.nameLists = append(c.nameLists, names) }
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

// canAsk reports whether the toolset has a way to ask a person.
func (c *config) canAsk() bool { return c.approver != nil || c.deferred }

// hasConflictingApprovalOptions reports whether two of the options ask for opposite things.
func (c *config) hasConflictingApprovalOptions() bool {
	asksInTwoWays := c.approver != nil && c.deferred
	wantsApproval := c.canAsk() || c.askAbout != nil || c.askAboutWrites
	isExempt := func(name string) bool { return slices.Contains(c.neverAsk, name) }
	return asksInTwoWays || (c.noApproval && wantsApproval) || slices.ContainsFunc(c.askAbout, isExempt)
}

func (ts *Toolset) checkOptions() error {
	switch {
	case ts.client == nil:
		return errors.New("the client is nil")
	case ts.hasConflictingApprovalOptions():
		return errors.New("the approval options contradict each other")
	case ts.askAbout != nil && !ts.canAsk():
		return errors.New("WithApprovalFor needs WithApprover or WithDeferredApproval")
	case ts.askAboutWrites && !ts.canAsk():
		return errors.New("WithApprovalForAllWrites needs WithApprover or WithDeferredApproval")
	case ts.expiry <= 0 || ts.waterExpiry <= 0:
		return errors.New("WithExpiry and WithWaterExpiry need a duration above zero")
	}
	if err := toolcall.CheckMaxOutput(ts.maxOutput); err != nil {
		return err
	}
	for _, name := range slices.Concat(ts.askAbout, ts.neverAsk, slices.Concat(ts.nameLists...)) {
		if toolNamed(name) == unknownTool {
			return fmt.Errorf("there is no tool %q", name)
		}
	}
	for _, scope := range slices.Concat(ts.scopeLists...) {
		if !slices.Contains(spec.Scopes, scope) {
			return fmt.Errorf("there is no scope %q: the scopes are %q", scope, spec.Scopes)
		}
	}
	return nil
}
