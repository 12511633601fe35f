package main

import (
	"fmt"
	"path"
	"slices"

	"github.com/casa-sdk/casa-go/internal/tools/openapi"
)

func (c *comparison) tools() {
	var known []string
	for _, m := range c.doc.Components.Schemas {
		if m.Value.Tool == nil {
			continue
		}
		known = append(known, m.Value.Tool.Name)
		theirs := c.guide.tool(m.Value.Tool.Name)
		if theirs == nil {
			c.removed("the tool " + m.Value.Tool.Name)
			continue
		}
		c.flags(schemaAt(m.Key)+"/x-tool", *m.Value.Tool, theirs.ToolFlags)
		c.params(m.Key, m.Value, theirs)
	}
	for _, t := range c.guide.tools {
		if !slices.Contains(known, t.Name) {
			c.added("the tool "+t.Name, "", func(e *editor) { e.addTool(t) })
		}
		for _, what := range t.unread {
			c.report("%s: specsync has no rule for %s", t.Name, what)
		}
	}
}

func (c *comparison) flags(object string, ours, theirs openapi.ToolFlags) {
	c.text(ours.Name+": scope", ours.Scope, theirs.Scope, object, "scope")
	c.text(ours.Name+": module", ours.Module, theirs.Module, object, "module")
	c.text(ours.Name+": capability", ours.Capability, theirs.Capability, object, "capability")

	// A change of the guide alone must not let a model write without approval.
	needsAskFirst := theirs.Writes && !theirs.Confirm && (ours.Confirm || !ours.Writes)
	flag := func(key string, was, is bool) {
		if was == is {
			return
		}
		chore := fmt.Sprintf("%s: %s has changed, so reread its description and its method's comment.", ours.Name, key)
		if needsAskFirst {
			chore += " " + askFirstChore
		}
		c.changed(ours.Name+": "+key, was, is, chore, func(e *editor) {
			e.set(object, key, encode(is))
			if needsAskFirst {
				e.set(object, "askFirst", "true")
			}
		})
	}
	flag("spendsAI", ours.SpendsAI, theirs.SpendsAI)
	flag("confirm", ours.Confirm, theirs.Confirm)
	if ours.Writes && !theirs.Writes {
		c.report("%s: the guide now calls it a read. "+
			"Make sure before you change writes, since a read is sent again after a failure", ours.Name)
		return
	}
	flag("writes", ours.Writes, theirs.Writes)
}

func (c *comparison) params(schema string, ours openapi.Schema, theirs *guideTool) {
	for _, m := range ours.Properties {
		if !slices.Contains(names(theirs.params), m.Key) {
			c.removed(theirs.Name + ": the parameter " + m.Key)
		}
	}
	for _, m := range theirs.usableParams() {
		what := theirs.Name + ": the parameter " + m.Key
		if slices.Contains(names(ours.Properties), m.Key) {
			c.param(what, propertyAt(schema, m.Key), ours.Properties.Get(m.Key), m.Value)
		} else {
			c.added(what, "", func(e *editor) { e.addParam(schema, m.Key, m.Value) })
		}
	}
	required := theirs.usableRequired()
	if missing(required, ours.Required) != nil || missing(ours.Required, theirs.required) != nil {
		c.changed(theirs.Name+": required", append([]string{}, ours.Required...), required, "", func(e *editor) {
			e.setAfter(schemaAt(schema), "x-tool", "required", encodeList(required))
		})
	}
}

func (c *comparison) param(what, object string, ours, theirs openapi.Schema) {
	named := path.Base(ours.Ref)
	if ours.Ref != "" {
		shared := c.doc.Components.Schemas.Get(named)
		ours.Type, ours.Enum = shared.Type, shared.Enum
	}
	isGuess := ours.Assumed != ""
	isGuessedInteger := isGuess && ours.Type == "integer" && theirs.Type == "number"
	if ours.Type != theirs.Type && !isGuessedInteger {
		chore := what + " has another type: check its description, its marks and the code that sets it."
		c.changed(what+"'s type", ours.Type, theirs.Type, chore, func(e *editor) { e.retype(object, theirs) })
		return
	}

	bound := func(key string, was, is float64) {
		switch {
		case was == is, is == 0 && isGuess:
		case is == 0:
			c.removed(what + "'s " + key)
		default:
			c.changed(what+"'s "+key, was, is, "", func(e *editor) { e.set(object, key, encode(is)) })
		}
	}
	bound("minimum", ours.Minimum, theirs.Minimum)
	bound("maximum", ours.Maximum, theirs.Maximum)
	bound("maxLength", float64(ours.MaxLength), float64(theirs.MaxLength))

	// Free text takes any value, and a guessed list has none in the guide to compare with.
	if ours.Ref == "" || ours.Enum == nil || isGuess && len(theirs.Enum) == 0 {
		return
	}
	for _, value := range missing(theirs.Enum, ours.Enum) {
		chore := fmt.Sprintf("Check the descriptions of the parameters that take a %s.", named)
		c.added(fmt.Sprintf("%s's value %q", what, value), chore, func(e *editor) {
			e.include(schemaAt(named)+"/enum", encode(value))
		})
	}
	for _, value := range missing(ours.Enum, theirs.Enum) {
		c.removed(fmt.Sprintf("%s's value %q", what, value))
	}
}

// usableParams leaves out the parameters that the generators cannot take.
func (t *guideTool) usableParams() openapi.Ordered[openapi.Schema] {
	isUnusable := func(m openapi.Member[openapi.Schema]) bool { return m.Value.Type == "" }
	return slices.DeleteFunc(slices.Clone(t.params), isUnusable)
}

func (t *guideTool) usableRequired() []string {
	isUnusable := func(name string) bool { return t.params.Get(name).Type == "" }
	return slices.DeleteFunc(append([]string{}, t.required...), isUnusable)
}

func names[T any](members openapi.Ordered[T]) (all []string) {
	for _, m := range members {
		all = append(all, m.Key)
	}
	return all
}
