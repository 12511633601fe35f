package main

import (
	"fmt"
	"strings"

	"github.com/casa-sdk/casa-go/internal/tools/openapi"
)

// The spec does not copy the guide's descriptions. So a new tool or parameter gets a
// placeholder description, and is marked x-unreviewed until a person has replaced it.

const (
	argsSchema = `{
        "type": "object",
        "description": %s,
        "x-tool": %s,
        "required": %s,
        "x-unreviewed": true,
        "properties": {%s
        }
      }`
	callSchema = `{"allOf": [{"$ref": "#/components/schemas/CallOptions"}, ` +
		`{"type": "object", "required": ["tool", "args"], ` +
		`"properties": {"tool": {"type": "string", "const": %s}, "args": {"$ref": %s}}}]}`

	askFirstChore = "A toolset asks a person before it runs, until you take askFirst out of its x-tool."
)

func (e *editor) addTool(t guideTool) {
	title := capitalised(strings.ReplaceAll(t.Name, "_", " "))
	flags := fmt.Sprintf(`"name": %s, "title": %s, "scope": %s`, encode(t.Name), encode(title), encode(t.Scope))
	if t.Module != "" {
		flags += fmt.Sprintf(`, "module": %s, "capability": %s`, encode(t.Module), encode(t.Capability))
	}
	flags += fmt.Sprintf(`, "writes": %t, "spendsAI": %t, "confirm": %t`, t.Writes, t.SpendsAI, t.Confirm)
	if t.Writes && !t.Confirm {
		flags += `, "askFirst": true`
	}
	var params []string
	for _, m := range t.usableParams() {
		params = append(params, "\n          "+encode(m.Key)+": "+newParam(m.Key, m.Value))
	}

	args, call := camelCase(t.Name)+"Args", camelCase(t.Name)+"Call"
	schema := fmt.Sprintf(argsSchema,
		encode(title+" in Casa."), "{"+flags+"}", encodeList(t.usableRequired()), strings.Join(params, ","))
	e.setAfter(schemas, e.lastKey(schemas, "Args"), args, schema)
	if params == nil {
		e.setAfter(schemaAt(args), "type", "x-go-type", `"struct{}"`) // or its Go type would be a map
	}
	e.set(schemas, call, fmt.Sprintf(callSchema, encode(t.Name), encode("#"+schemaAt(args))))
	e.include(schemaAt("ToolCall")+"/oneOf", `{"$ref": `+encode("#"+schemaAt(call))+"}")
	e.set(schemaAt("ToolCall")+"/discriminator/mapping", t.Name, encode("#"+schemaAt(call)))
}

func (e *editor) addParam(schema, name string, p openapi.Schema) {
	e.set(schemaAt(schema)+"/properties", name, newParam(name, p))
	e.drop(schemaAt(schema), "x-go-type")
}

func newParam(name string, p openapi.Schema) string {
	if name == "home" && p.Type == "string" {
		return `{"type": "string", "description": "The home's name."}`
	}
	description := "The " + strings.ReplaceAll(name, "_", " ") + "."
	if len(p.Enum) > 0 {
		description += " Casa names these values: " + strings.Join(p.Enum, ", ") + "."
	}
	var members []string
	for _, m := range typeKeywords(p) {
		members = append(members, encode(m.Key)+": "+m.Value)
	}
	return fmt.Sprintf(`{%s, "description": %s, "x-unreviewed": true}`, strings.Join(members, ", "), encode(description))
}

// retype gives a parameter the guide's type and bounds, and keeps its description and marks.
func (e *editor) retype(object string, p openapi.Schema) {
	for _, m := range typeKeywords(p) {
		e.set(object, m.Key, m.Value)
	}
	for _, key := range missing([]string{"$ref", "format", "minimum", "maximum", "maxLength"}, names(typeKeywords(p))) {
		e.drop(object, key)
	}
}

// typeKeywords returns the keywords for a parameter's type and bounds, with their values in JSON.
func typeKeywords(p openapi.Schema) (keywords openapi.Ordered[string]) {
	add := func(applies bool, key string, value any) {
		if applies {
			keywords = append(keywords, openapi.Member[string]{Key: key, Value: encode(value)})
		}
	}
	add(true, "type", p.Type)
	add(p.Type == "number", "format", "double") // or the Go field would be a float32, which changes amounts
	add(p.Minimum != 0, "minimum", p.Minimum)
	add(p.Maximum != 0, "maximum", p.Maximum)
	add(p.MaxLength != 0, "maxLength", p.MaxLength)
	return keywords
}

// unreviewed lists the work on each tool and parameter that still has x-unreviewed.
func unreviewed(doc openapi.Document, g *guide) (chores []string) {
	for _, m := range doc.Components.Schemas {
		ours := m.Value.Tool
		if ours == nil || g.tool(ours.Name) == nil {
			continue
		}
		theirs := g.tool(ours.Name)
		if m.Value.Unreviewed {
			chores = append(chores, fmt.Sprintf("%s: write its title and description, "+
				"give its x-tool the marks that apply, such as record, add its method to package casa, "+
				"and take out x-unreviewed. The guide says: %q", ours.Name, theirs.description))
			if ours.AskFirst {
				chores = append(chores, ours.Name+": "+askFirstChore)
			}
		}
		for _, p := range m.Value.Properties {
			if p.Value.Unreviewed {
				chores = append(chores, fmt.Sprintf("%s: describe the parameter %s, "+
					"give it the format, values and marks that apply, and take out x-unreviewed. The guide says: %q",
					ours.Name, p.Key, theirs.params.Get(p.Key).Description))
			}
		}
	}
	return chores
}

func capitalised(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

func camelCase(name string) string {
	words := strings.Split(name, "_")
	for i, word := range words {
		words[i] = capitalised(word)
	}
	return strings.Join(words, "")
}
