package agent

import (
	"fmt"
	"slices"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/internal/bridge"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// Toolset is the tools that one model may call. It is safe for many
// goroutines. It keeps no state, and is cheap enough to build for each turn.
type Toolset struct {
	client *casa.Client
	inside bridge.Client[casa.Attachment, casa.Result]
	ledger *ledger.Ledger
	config
	allowed map[string]offer // by name; those on offer, and those that lack only files
}

// offer is a tool as one toolset has it.
type offer struct {
	*spec.Tool
	confirm, takesFiles bool
}

// onOffer is false for a file tool with no files to attach. A stored request for it brings its own.
func (o offer) onOffer() bool { return o.Tool != nil && (o.takesFiles || !o.NeedsFiles) }

// everything is Casa's tools and the Mind's two endpoints.
var everything = append(slices.Clone(spec.Tools), spec.Mind, spec.Suggest)

// NewToolset returns the tools that opts allow. With no options, those are the
// reads and the few writes that Casa's own assistant makes without asking.
func NewToolset(client *casa.Client, opts ...Option) (*Toolset, error) {
	ts := &Toolset{
		client: client, allowed: make(map[string]offer, len(everything)),
		config: config{expiry: DefaultExpiry, waterExpiry: DefaultWaterExpiry, maxOutput: DefaultMaxOutput},
	}
	for _, opt := range opts {
		opt(&ts.config)
	}
	err := ts.checkOptions()
	if err == nil {
		err = ts.choose()
	}
	if err != nil {
		return nil, fmt.Errorf("agent: %w", invalid(err))
	}
	ts.inside = bridge.Open[casa.Attachment, casa.Result](client)
	ts.ledger = ts.inside.Ledger()
	return ts, nil
}

func (ts *Toolset) choose() error {
	canAttach := ts.files.any() && ts.hasScope(casa.ScopeFilesWrite)
	for _, t := range everything {
		if ts.readOnly && t.Writes || !ts.hasScope(t.Scope) || !inAll(ts.names, t.Name) {
			continue
		}
		o := offer{Tool: t, confirm: ts.asksAbout(t), takesFiles: canAttach && t.TakesFiles}
		lacks := "WithApprover, WithDeferredApproval or WithoutApproval"
		if !o.confirm || ts.canAsk() {
			ts.allowed[t.Name], lacks = o, "WithFiles or WithAttachments"
		}
		if ts.names != nil && !ts.offers(t.Name) {
			return fmt.Errorf("%s was asked for by name, and needs %s", t.Name, lacks)
		}
	}
	return nil
}

func (c *config) asksAbout(t *spec.Tool) bool {
	return slices.Contains(c.askAbout, t.Name) || (t.Confirm || t.Writes && c.askAboutWrites) && !c.noApproval && !slices.Contains(c.neverAsk, t.Name)
}

func (c *config) hasScope(scope string) bool { return inAll(c.scopes, scope) }

func (ts *Toolset) offers(name string) bool { return ts.allowed[name].onOffer() }

func (ts *Toolset) offersAny(match func(offer) bool) bool {
	for _, o := range ts.allowed {
		if o.onOffer() && match(o) {
			return true
		}
	}
	return false
}

func inAll(lists [][]string, item string) bool {
	return !slices.ContainsFunc(lists, func(list []string) bool { return !slices.Contains(list, item) })
}

// unknownTool counts as a write, since a later release may have stored a request for it.
var unknownTool = &spec.Tool{Writes: true}

func toolNamed(name string) *spec.Tool {
	if i := slices.IndexFunc(everything, func(t *spec.Tool) bool { return t.Name == name }); i >= 0 {
		return everything[i]
	}
	return unknownTool
}
