package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/casa-sdk/casa-go/internal/tools/openapi"
)

// guideTool is one entry of the guide's tool reference.
type guideTool struct {
	openapi.ToolFlags
	description string
	required    []string
	params      openapi.Ordered[openapi.Schema]
	unread      []string // what the entry holds that specsync has no rule for
}

var (
	// Names go into generated code, so they must be plain.
	plainName = regexp.MustCompile(`^[a-z][a-zA-Z0-9]*(_[a-zA-Z0-9]+)*$`)

	toolEntry      = regexp.MustCompile("(?s)^\\s*scope `(" + scopePattern + ")` · ([^\n]*)\n(.*?)```json *\n(.*?)\n```")
	permissionFlag = regexp.MustCompile("^checked against `([\\w.-]+)` \\((\\w+)\\)$")
)

func parseTool(name, entry string) (guideTool, error) {
	var t guideTool
	parts := toolEntry.FindStringSubmatch(entry)
	switch {
	case !plainName.MatchString(name):
		return t, errors.New("its name is not made of letters, digits and underscores")
	case parts == nil:
		return t, errors.New("it needs a line with its scope and flags, and then a block of JSON")
	}
	t.Name, t.Scope, t.description = name, parts[1], strings.TrimSpace(parts[3])
	if err := t.parseFlags(strings.Split(strings.TrimSpace(parts[2]), " · ")); err != nil {
		return t, err
	}
	if err := t.parseSchema([]byte(parts[4])); err != nil {
		return t, fmt.Errorf("its schema: %w", err)
	}
	return t, nil
}

func (t *guideTool) parseFlags(flags []string) error {
	t.Writes, t.SpendsAI = strings.HasPrefix(flags[0], "Writes"), strings.Contains(flags[0], "spends AI budget")
	if !t.Writes && !strings.HasPrefix(flags[0], "Reads") {
		return fmt.Errorf("it says %q where Reads or Writes belongs", flags[0])
	}
	for _, flag := range flags[1:] {
		switch permission := permissionFlag.FindStringSubmatch(flag); {
		case permission != nil:
			t.Module, t.Capability = permission[1], permission[2]
		case strings.Contains(flag, "assistant asks a person"):
			t.Confirm = true
		default:
			t.unread = append(t.unread, fmt.Sprintf("the flag %q", flag))
		}
	}
	return nil
}

func (t *guideTool) parseSchema(data []byte) error {
	var schema struct {
		Required   []string
		Properties openapi.Ordered[json.RawMessage]
	}
	if err := json.Unmarshal(data, &schema); err != nil {
		return err
	}
	t.required = schema.Required
	t.noteKeywords("", data, "type", "properties", "required", "description", "additionalProperties")
	for _, m := range schema.Properties {
		var p openapi.Schema
		err := json.Unmarshal(m.Value, &p)
		isScalar := err == nil && slices.Contains([]string{"string", "number", "integer", "boolean"}, p.Type)
		if !isScalar || !plainName.MatchString(m.Key) {
			t.unread = append(t.unread,
				fmt.Sprintf("the parameter %q, which is no string, number or boolean with a plain name", m.Key))
			t.params = append(t.params, openapi.Member[openapi.Schema]{Key: m.Key})
			continue
		}
		t.noteKeywords(" of "+m.Key, m.Value, "type", "description", "enum", "minimum", "maximum", "maxLength")
		t.params = append(t.params, openapi.Member[openapi.Schema]{Key: m.Key, Value: withProseRules(p)})
	}
	return nil
}

// noteKeywords adds each keyword of a schema that is not a known one to t.unread.
func (t *guideTool) noteKeywords(owner string, schema []byte, known ...string) {
	var keywords openapi.Ordered[json.RawMessage]
	_ = json.Unmarshal(schema, &keywords) // the caller has read it as an object
	for _, m := range keywords {
		if !slices.Contains(known, m.Key) {
			t.unread = append(t.unread, fmt.Sprintf("the keyword %q%s", m.Key, owner))
		}
	}
}

// The ways in which the guide's descriptions give a bound or a list of values.
var (
	upperBound  = regexp.MustCompile(`\(max (\d+)\)`)
	bothBounds  = regexp.MustCompile(`\b(\d+)–(\d+)\b`)
	commaValues = regexp.MustCompile(`: ((?:[a-z_-]+, )+(?:or )?[a-z_-]+)\.`)
	eachValue   = regexp.MustCompile(`\B'([a-z_-]+)'\B|[:;] ([A-Z][\w &/]*) — `)
)

// withProseRules adds the bounds and the listed values that only p's description gives.
func withProseRules(p openapi.Schema) openapi.Schema {
	if p.Type == "string" && p.Enum == nil {
		listed := firstGroup(commaValues, p.Description)
		p.Enum = strings.Fields(strings.NewReplacer(", or ", " ", ",", "").Replace(listed))
		for _, match := range eachValue.FindAllStringSubmatch(p.Description, -1) {
			if value := match[1] + match[2]; !slices.Contains(p.Enum, value) {
				p.Enum = append(p.Enum, value)
			}
		}
	}
	if (p.Type == "number" || p.Type == "integer") && p.Maximum == 0 {
		p.Maximum, _ = strconv.ParseFloat(firstGroup(upperBound, p.Description), 64)
		if bounds := bothBounds.FindStringSubmatch(p.Description); bounds != nil {
			p.Minimum, _ = strconv.ParseFloat(bounds[1], 64)
			p.Maximum, _ = strconv.ParseFloat(bounds[2], 64)
		}
	}
	return p
}
