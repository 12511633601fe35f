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
	"encoding/json"
	"fmt"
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
