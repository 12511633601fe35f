package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// The toolset adds these arguments to Casa's own. It reads them itself, and never sends them.
const (
	filesArg = "files" // the names of the files to attach
	clearArg = "clear" // the names of the texts that an update erases
	copyArg  = "copy"  // the number of a deliberate duplicate
)

// Tool is a tool's definition, for a model.
type Tool struct {
	Name        string
	Title       string // for a person, such as "Add a task"
	Description string
	InputSchema json.RawMessage // a flat JSON Schema object
	ReadOnly    bool
	Confirm     bool // this toolset runs it only after a person's approval
	Deferred    bool // that approval comes later, so its calls return as pending
	CasaAsks    bool // Casa's own assistant asks a person first, whatever this toolset does
	Adds        bool // it adds something, which this API cannot delete
	Overwrites  bool // it changes something that exists
	Physical    bool // it turns water on or off
}

// Tools returns the definitions to send to the model. They depend only on
// which options were given, and never on the date, the home or the files, so a
// provider's prompt cache keeps them.
func (ts *Toolset) Tools() []Tool {
	var tools []Tool
	for _, tool := range allTools {
		if ts.offers(tool.Name) {
			tools = append(tools, ts.define(ts.allowed[tool.Name]))
		}
	}
	return tools
}

func (ts *Toolset) define(tool offeredTool) Tool {
	return Tool{
		Name:        tool.Name,
		Title:       tool.Title,
		Description: tool.Description,
		InputSchema: bytes.Clone(tool.encodedSchema()),
		ReadOnly:    !tool.Writes,
		Confirm:     tool.confirm,
		Deferred:    tool.confirm && ts.deferred,
		CasaAsks:    tool.CasaAsks,
		Adds:        tool.Adds(),
		Overwrites:  tool.Capability == "edit",
		Physical:    tool.Physical,
	}
}

// schemaCache maps an offeredTool to its encoded schema.
var schemaCache sync.Map

// encodedSchema returns the schema of Casa's arguments and the toolset's own. The caller must not change it.
func (t offeredTool) encodedSchema() json.RawMessage {
	if encoded, ok := schemaCache.Load(t); ok {
		return encoded.(json.RawMessage)
	}
	schema := t.Schema()
	for _, name := range t.ownArgs() {
		schema.Properties[name] = t.ownArgSchema(name)
	}
	if t.NeedsFiles {
		schema.Required = append(schema.Required, filesArg)
	}
	encoded := encode(schema)
	schemaCache.Store(t, encoded)
	return encoded
}

// ownArgs returns the names of the arguments that the toolset adds to this tool.
func (t offeredTool) ownArgs() []string {
	var names []string
	if t.takesFiles {
		names = append(names, filesArg)
	}
	if t.Clearable() != nil {
		names = append(names, clearArg)
	}
	// If the tool needs approval, the person who approves decides whether a duplicate is wanted.
	if t.Adds() && !t.confirm {
		names = append(names, copyArg)
	}
	return names
}

func (t offeredTool) ownArgSchema(name string) *spec.Schema {
	switch name {
	case filesArg:
		return &spec.Schema{
			Type:        "array",
			Description: fmt.Sprintf("Names of up to %d files to store.", casa.MaxAttachments),
			Items:       &spec.Schema{Type: "string"},
		}
	case clearArg:
		return &spec.Schema{
			Type:        "array",
			Description: "Texts to erase.",
			Items:       &spec.Schema{Type: "string", Enum: t.Clearable()},
		}
	}
	return &spec.Schema{Type: "integer", Description: "Only for a wanted duplicate: 2."}
}

// encode returns the JSON of a value that cannot fail to encode.
// It does not escape &, < and >, because models and people read the result.
func encode(value any) json.RawMessage {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(buf.Bytes())
}
