package agent

import (
	"fmt"
	"slices"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/internal/bridge"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// Toolset is the tools that one model may call. It is safe for concurrent use.
// It keeps no state of its own, and is cheap enough to build for each turn of a conversation.
type Toolset struct {
	config
	client    *casa.Client
	internals bridge.Client[casa.Attachment, casa.Result]
	ledger    *ledger.Ledger

	// allowed holds the tools that the options allow, by name. The model is offered those that are usable.
	allowed map[string]offeredTool
}

// offeredTool is a tool together with the way in which one toolset offers it to the model.
type offeredTool struct {
	*spec.Tool
	confirm    bool // its calls need a person's approval
	takesFiles bool // it has the files argument
}

// isUsable reports whether a model can call the tool. It cannot if the tool needs files and the toolset
// was not set up to give any. A stored request for that tool can still be approved, because it has its own files.
func (t offeredTool) isUsable() bool { return t.takesFiles || !t.NeedsFiles }

// allTools is Casa's tools, and the two endpoints of the Mind presented as tools.
var allTools = append(slices.Clone(spec.Tools), spec.Mind, spec.Suggest)

// NewToolset returns the tools that opts allow. With no options, those are the
// reads and the few writes that Casa's own assistant makes without asking.
func NewToolset(client *casa.Client, opts ...Option) (*Toolset, error) {
	ts := &Toolset{
		config:  config{expiry: DefaultExpiry, waterExpiry: DefaultWaterExpiry, maxOutput: DefaultMaxOutput},
		client:  client,
		allowed: make(map[string]offeredTool, len(allTools)),
	}
	for _, opt := range opts {
		opt(&ts.config)
	}
	err := ts.checkOptions()
	if err == nil {
		err = ts.chooseTools()
	}
	if err != nil {
		return nil, fmt.Errorf("agent: %w", invalid(err))
	}
	ts.internals = bridge.Open[casa.Attachment, casa.Result](client)
	ts.ledger = ts.internals.Ledger()
	return ts, nil
}

// chooseTools fills in ts.allowed. It fails if [WithTools] names a tool that needs another option as well.
func (ts *Toolset) chooseTools() error {
	canAttach := ts.files.any() && ts.hasScope(casa.ScopeFilesWrite)
	for _, tool := range allTools {
		if !ts.passesFilters(tool) {
			continue
		}
		offered := offeredTool{Tool: tool, confirm: ts.needsApproval(tool), takesFiles: canAttach && tool.TakesFiles}
		lacksApprover := offered.confirm && !ts.canAsk()
		if !lacksApprover {
			ts.allowed[tool.Name] = offered
		}

		wasNamed := ts.nameLists != nil
		switch {
		case wasNamed && lacksApprover:
			return fmt.Errorf("%s was asked for by name, and needs WithApprover, "+
				"WithDeferredApproval or WithoutApproval", tool.Name)
		case wasNamed && !offered.isUsable():
			return fmt.Errorf("%s was asked for by name, and needs WithFiles or WithAttachments", tool.Name)
		}
	}
	return nil
}

// passesFilters reports whether [WithReadOnly], [WithScopes] and [WithTools] all allow the tool.
func (c *config) passesFilters(tool *spec.Tool) bool {
	if c.readOnly && tool.Writes {
		return false
	}
	return c.hasScope(tool.Scope) && inEveryList(c.nameLists, tool.Name)
}

func (c *config) needsApproval(tool *spec.Tool) bool {
	switch {
	case slices.Contains(c.askAbout, tool.Name):
		return true
	case c.noApproval || slices.Contains(c.neverAsk, tool.Name):
		return false
	}
	return tool.Confirm || (tool.Writes && c.askAboutWrites)
}

func (c *config) hasScope(scope string) bool { return inEveryList(c.scopeLists, scope) }

// offers reports whether the model may call the tool with that name.
func (ts *Toolset) offers(name string) bool {
	tool, isAllowed := ts.allowed[name]
	return isAllowed && tool.isUsable()
}

// offersAny reports whether the model may call any tool that matches.
func (ts *Toolset) offersAny(matches func(offeredTool) bool) bool {
	for _, tool := range ts.allowed {
		if tool.isUsable() && matches(tool) {
			return true
		}
	}
	return false
}

// inEveryList is true if there are no lists.
func inEveryList(lists [][]string, item string) bool {
	for _, list := range lists {
		if !slices.Contains(list, item) {
			return false
		}
	}
	return true
}

// unknownTool stands for a name that this release does not know. It counts
// as a write, because a later release may have stored a request for it.
var unknownTool = &spec.Tool{Writes: true}

// toolNamed returns the tool with that name, or unknownTool.
func toolNamed(name string) *spec.Tool {
	for _, tool := range allTools {
		if tool.Name == name {
			return tool
		}
	}
	return unknownTool
}
