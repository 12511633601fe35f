package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// Option configures a [Toolset]. Options that narrow it add up.
type Option func(*config)

type config struct {
	approver             func(context.Context, Request) (bool, error)
	deferred, noApproval bool
	askAbout             []string // nil for Casa's own choice
	readOnly             bool
	scopes, names        [][]string
	files                offeredFiles
}

// WithApprover has approve decide on each call that needs a person's yes. It
// may be called from several goroutines at once.
func WithApprover(approve func(context.Context, Request) (bool, error)) Option {
	return func(c *config) { c.approver = approve }
}

// WithDeferredApproval is for a host that asks a person in its own time. A call
// that needs a yes is not sent, and comes back in [Output].Pending for [Toolset.Run].
func WithDeferredApproval() Option { return func(c *config) { c.deferred = true } }

// WithoutApproval runs every tool at once, also the one that turns on water,
// and never tells Casa that a person agreed.
func WithoutApproval() Option { return func(c *config) { c.noApproval = true } }

// WithApprovalFor asks about these tools, in place of those that Casa's own
// assistant asks about. Every other tool then runs at once.
func WithApprovalFor(names ...string) Option {
	return func(c *config) { c.askAbout = append(append([]string{}, c.askAbout...), names...) }
}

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
func WithFiles(fsys fs.FS) Option { return func(c *config) { c.files.folder = fsys } }

// WithAttachments lets the model attach these files, such as those in the
// user's latest message, by their Filenames, which must differ.
func WithAttachments(files ...casa.Attachment) Option {
	return func(c *config) { c.files.given = append(c.files.given, files...) }
}

func (ts *Toolset) checkOptions() error {
	switch {
	case ts.client == nil:
		return errors.New("the client is nil")
	case ts.approver != nil && ts.deferred, ts.noApproval && (ts.approver != nil || ts.deferred || ts.askAbout != nil):
		return errors.New("the approval options contradict each other")
	case ts.askAbout != nil && ts.approver == nil && !ts.deferred:
		return errors.New("WithApprovalFor needs WithApprover or WithDeferredApproval")
	}
	for _, name := range slices.Concat(ts.askAbout, slices.Concat(ts.names...)) {
		if !slices.ContainsFunc(everything, func(t *spec.Tool) bool { return t.Name == name }) {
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
