// Package agent hands Casa's tools to a language model, with a person in the loop.
//
// Give [Toolset.Tools] to the model, pass each of its tool calls to
// [Toolset.Call], and give it back the [Output]'s Text. The package knows no
// model provider.
//
// # Approval
//
// Casa's API runs every call at once, also one that turns on water. So the
// tools that Casa's own assistant asks about are offered only if the host says
// how a person is asked: there and then with [WithApprover], later with
// [WithDeferredApproval], or not at all with [WithoutApproval].
//
// # Files
//
// A model can attach only what the host offers through [WithFiles] or
// [WithAttachments]. It names them in a files argument, which the two file
// tools have, and every tool that creates a record.
package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// Tool is a tool's definition, for a model.
type Tool struct {
	Name        string
	Description string
	InputSchema json.RawMessage // a flat JSON Schema object
	ReadOnly    bool
	Confirm     bool // this toolset runs it only after a person's yes
	Overwrites  bool // it changes something that exists
	Physical    bool // it turns water on or off
}

// Toolset is the tools that one model may call. It is safe for many
// goroutines, and cheap enough to build for each turn.
type Toolset struct {
	client *casa.Client
	config
	tools   []Tool
	offered map[string]offer
	ran     sync.Map // the ids of the writes that Run has sent
}

type offer struct {
	*spec.Tool
	confirm, takesFiles bool
}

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

// everything is Casa's tools and the Mind's two endpoints.
var everything = append(slices.Clone(spec.Tools), spec.Mind, spec.Suggest)

// NewToolset returns the tools that opts allow. With no options, those are the
// reads and the few writes that Casa's own assistant makes without asking.
func NewToolset(client *casa.Client, opts ...Option) (*Toolset, error) {
	ts := &Toolset{client: client, offered: make(map[string]offer, len(everything))}
	for _, opt := range opts {
		opt(&ts.config)
	}
	if err := cmp.Or(ts.checkOptions(), ts.files.check(), ts.choose()); err != nil {
		return nil, fmt.Errorf("agent: %w: %w", casa.ErrInvalid, err)
	}
	return ts, nil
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

func (ts *Toolset) choose() error {
	canAttach := ts.files.any() && inAll(ts.scopes, casa.ScopeFilesWrite)
	for _, t := range everything {
		if ts.readOnly && t.Writes || !inAll(ts.scopes, t.Scope) || !inAll(ts.names, t.Name) {
			continue
		}
		o := offer{Tool: t, confirm: t.Confirm && !ts.noApproval, takesFiles: canAttach && (t.NeedsFiles || t.Creates())}
		if ts.askAbout != nil {
			o.confirm = slices.Contains(ts.askAbout, t.Name)
		}
		lacks := ""
		if o.confirm && ts.approver == nil && !ts.deferred {
			lacks = "WithApprover, WithDeferredApproval or WithoutApproval"
		} else if t.NeedsFiles && !canAttach {
			lacks = "WithFiles or WithAttachments"
		}
		if lacks == "" {
			ts.offered[t.Name] = o
			ts.tools = append(ts.tools, Tool{
				Name: t.Name, Description: t.Description, InputSchema: ts.schema(o),
				ReadOnly: !t.Writes, Confirm: o.confirm, Overwrites: t.Capability == "edit", Physical: t.Physical,
			})
		} else if ts.names != nil {
			return fmt.Errorf("%s was asked for by name, and needs %s", t.Name, lacks)
		}
	}
	return nil
}

func inAll(lists [][]string, item string) bool {
	return !slices.ContainsFunc(lists, func(list []string) bool { return !slices.Contains(list, item) })
}

// Tools returns the definitions to send to the model.
func (ts *Toolset) Tools() []Tool {
	tools := slices.Clone(ts.tools)
	for i := range tools {
		tools[i].InputSchema = bytes.Clone(tools[i].InputSchema)
	}
	return tools
}

var plainSchemas = sync.OnceValue(func() map[*spec.Tool]json.RawMessage {
	schemas := map[*spec.Tool]json.RawMessage{}
	for _, t := range everything {
		schemas[t] = encode(t.Schema())
	}
	return schemas
})

func (ts *Toolset) schema(o offer) json.RawMessage {
	if !o.takesFiles {
		return plainSchemas()[o.Tool]
	}
	s := o.Schema()
	s.Properties[filesArg] = ts.files.schema()
	if o.NeedsFiles {
		s.Required = append(s.Required, filesArg)
	}
	return encode(s)
}

// encode is for values that always encode. It leaves & < > as they are, for whoever reads the result.
func encode(v any) json.RawMessage {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v)
	return bytes.TrimSpace(buf.Bytes())
}
