package main

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/internal/tools/openapi"
)

// api is what the templates see.
type api struct {
	openapi.Document
	goTypes
	Path          map[string]string // by operation id
	Tools         []tool
	Mind, Suggest tool
	Enums         []enum
	Scopes        []scope
	Records       []tool // the other structs that package casa re-exports
}

type tool struct {
	openapi.ToolFlags
	Type, Description string
	Params            []param
	OneOf             []string
}

type param struct {
	openapi.Schema
	goField
	Name, Kind            string
	IsRequired, Clearable bool
}

type enum struct {
	Type, Description string
	Values, Constants []string
}

type scope struct{ Constant, Value, Grants string }

func load(root string) (*api, error) {
	data, err := os.ReadFile(filepath.Join(root, "openapi.json"))
	if err != nil {
		return nil, err
	}
	doc, err := openapi.Parse(data)
	if err != nil {
		return nil, err
	}
	generated, err := readGoTypes(filepath.Join(root, "gen/types.gen.go"))
	if err != nil {
		return nil, err
	}
	a := &api{Document: doc, goTypes: generated, Path: map[string]string{}}
	for _, m := range doc.Components.Schemas {
		switch {
		case m.Value.Tool != nil:
			a.Tools = append(a.Tools, a.tool(m.Key, *m.Value.Tool))
		case m.Value.Enum != nil:
			a.Enums = append(a.Enums, enum{m.Key, m.Value.Description, m.Value.Enum, a.constants[m.Key]})
		}
	}
	a.Records = []tool{a.tool("Created", openapi.ToolFlags{}), a.tool("CatalogTool", openapi.ToolFlags{})}
	for _, m := range doc.Components.SecuritySchemes.BearerKey.Scopes {
		area, verb, _ := strings.Cut(m.Key, ":")
		a.Scopes = append(a.Scopes, scope{"Scope" + upperFirst(area) + upperFirst(verb), m.Key, m.Value})
	}
	a.addOperations()
	return a, nil
}

// addOperations describes the Mind's two endpoints as tools, so that they share the check and the toolset.
func (a *api) addOperations() {
	for url, methods := range a.Paths {
		for _, op := range methods {
			a.Path[op.OperationID] = url
			switch op.OperationID {
			case "getMind":
				a.Mind.ToolFlags = op.Tool
				a.Mind.Description = op.Summary
			case "suggestMemory":
				a.Suggest = a.tool("MemorySuggestion", op.Tool)
				a.Suggest.Description = op.Summary
				isCallOption := func(p param) bool { return p.Name == "correlationId" }
				a.Suggest.Params = slices.DeleteFunc(a.Suggest.Params, isCallOption)
			}
		}
	}
}

func (a *api) tool(schema string, flags openapi.ToolFlags) tool {
	s, typ := a.Components.Schemas.Get(schema), a.names[strings.ToLower(schema)]
	t := tool{ToolFlags: flags, Type: typ, Description: s.Description, OneOf: s.OneOf}
	for _, m := range s.Properties {
		p := param{
			Schema: m.Value, goField: a.fields[[2]string{typ, m.Key}],
			Name: m.Key, IsRequired: slices.Contains(s.Required, m.Key),
		}
		switch ref := path.Base(p.Ref); {
		case ref == "When":
			p.Kind = "When"
		case p.Ref != "":
			p.Kind, p.Enum = "Text", a.Components.Schemas.Get(ref).Enum
		case p.Format == "date":
			p.Kind = "Date"
		case p.Type == "string":
			p.Kind = "Text"
		default:
			p.Kind = upperFirst(p.Type)
		}
		if p.Label == "" {
			p.Label = upperFirst(strings.ReplaceAll(strings.TrimSuffix(p.Name, "_id"), "_", " "))
		}
		// An update can empty a text unless it is an id, a listed value, or one that the record needs.
		freeText := p.Kind == "Text" && p.Enum == nil && p.RefersTo == ""
		p.Clearable = flags.IDParam != "" && freeText && !a.recordNeeds(flags.Record, p.Name)
		t.Params = append(t.Params, p)
	}
	return t
}

// recordNeeds reports whether any tool for that kind of record requires the parameter.
func (a *api) recordNeeds(record, name string) bool {
	return slices.ContainsFunc(a.Components.Schemas, func(m openapi.Member[openapi.Schema]) bool {
		return m.Value.Tool != nil && m.Value.Tool.Record == record && slices.Contains(m.Value.Required, name)
	})
}

// Method returns the name of the tool's method.
func (t tool) Method() string { return strings.TrimSuffix(t.Type, "Args") }

// Fields returns the struct's fields as aligned lines, for a doc comment.
func (t tool) Fields() (lines []string) {
	var nameWidth, typeWidth int
	for _, p := range t.Params {
		nameWidth, typeWidth = max(nameWidth, len(p.GoName)), max(typeWidth, len(p.GoType))
	}
	for _, p := range t.Params {
		name, typ := p.GoName, p.GoType
		for _, doc := range docLine.FindAllString(p.Doc(t.Name != ""), -1) {
			lines = append(lines, fmt.Sprintf("%-*s %-*s // %s", nameWidth, name, typeWidth, typ, strings.TrimSpace(doc)))
			name, typ = "", ""
		}
	}
	return lines
}

// docLine matches as many words as fit beside a field.
var docLine = regexp.MustCompile(`.{1,80}( |$)`)

// Doc returns the description followed by the rules from the rest of the schema.
func (p param) Doc(isArgument bool) string {
	doc := p.Description
	if p.IsRequired && isArgument {
		doc = "Required. " + doc
	}
	switch {
	case p.Name == "home": // a model is told this once, in the toolset's instructions
		doc += " Leave it out if the account has one home, or the client has a default."
	case p.Maximum != 0:
		doc += fmt.Sprintf(" It ranges from %g to %g.", p.Minimum, p.Maximum)
	case p.Minimum != 0:
		doc += fmt.Sprintf(" It is at least %g.", p.Minimum)
	}
	return doc
}

func upperFirst(s string) string { return strings.ToUpper(s[:1]) + s[1:] }
func lowerFirst(s string) string { return strings.ToLower(s[:1]) + s[1:] }
