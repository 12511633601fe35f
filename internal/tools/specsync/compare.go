package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/internal/tools/openapi"
)

// difference is one point on which the spec and the guide disagree.
type difference struct {
	text  string
	edit  func(*editor) // nil if only a person can settle it
	chore string        // what the edit leaves for a person
}

type comparison struct {
	doc   openapi.Document
	guide *guide
	found []difference
}

func compare(doc openapi.Document, g *guide) []difference {
	c := &comparison{doc: doc, guide: g}
	c.text("the version", doc.Info.Version, g.version, "/info", "version")
	// The API key is sent to this address, so only a person may change it.
	if ours := doc.Servers[0].URL; g.baseURL != ours {
		c.report("the base URL is %q in the guide, and %q in the spec", g.baseURL, ours)
	}
	c.scopes()
	c.endpoints()
	c.limits()
	c.tools()
	return c.found
}

// report adds a difference that only a person can settle.
func (c *comparison) report(format string, args ...any) {
	c.found = append(c.found, difference{text: fmt.Sprintf(format, args...)})
}

func (c *comparison) removed(what string) { c.report("%s is no longer in the guide", what) }

func (c *comparison) added(what, chore string, edit func(*editor)) {
	c.found = append(c.found, difference{what + " is new", edit, chore})
}

func (c *comparison) changed(what string, ours, theirs any, chore string, edit func(*editor)) {
	text := fmt.Sprintf("%s is %s in the guide, and %s in the spec", what, encode(theirs), encode(ours))
	c.found = append(c.found, difference{text, edit, chore})
}

// text compares a text that the spec has under that key of that object.
func (c *comparison) text(what, ours, theirs, object, key string) {
	switch theirs {
	case ours:
	case "":
		c.removed(what)
	default:
		c.changed(what, ours, theirs, "", func(e *editor) { e.set(object, key, encode(theirs)) })
	}
}

func (c *comparison) scopes() {
	ours := names(c.doc.Components.SecuritySchemes.BearerKey.Scopes)
	theirs := slices.Clone(c.guide.scopes)
	for _, t := range c.guide.tools {
		theirs = append(theirs, t.Scope)
	}
	for _, scope := range missing(theirs, ours) {
		c.added("the scope "+scope, "Say in x-scopes what the scope "+scope+" grants.", func(e *editor) {
			e.set("/components/securitySchemes/bearerKey/x-scopes", scope, encode("allows the tools that name it"))
		})
	}
	for _, scope := range missing(ours, theirs) {
		c.removed("the scope " + scope)
	}
}

// endpoints only reports, since the client's code for each is written by hand.
func (c *comparison) endpoints() {
	bodies := map[string][]string{
		"callTool":      append([]string{"tool", "args"}, c.fields("CallOptions")...),
		"suggestMemory": c.fields("MemorySuggestion"),
	}
	var ours []string
	for _, path := range slices.Sorted(maps.Keys(c.doc.Paths)) {
		for _, method := range slices.Sorted(maps.Keys(c.doc.Paths[path])) {
			op := c.doc.Paths[path][method]
			ours = append(ours, endpointFacts(strings.ToUpper(method)+" "+path, op.Tool.Scope, bodies[op.OperationID])...)
		}
	}
	for _, fact := range missing(c.guide.endpoints, ours) {
		c.report("the endpoint %s is new", fact)
	}
	for _, fact := range missing(ours, c.guide.endpoints) {
		c.removed("the endpoint " + fact)
	}
}

// fields names a body's fields as the guide does.
func (c *comparison) fields(schema string) (names []string) {
	body := c.doc.Components.Schemas.Get(schema)
	for _, m := range body.Properties {
		if !slices.Contains(body.Required, m.Key) {
			m.Key += "?"
		}
		names = append(names, m.Key)
	}
	return names
}

// missing returns the distinct names that others lacks.
func missing(names, others []string) (absent []string) {
	for _, name := range names {
		if !slices.Contains(others, name) && !slices.Contains(absent, name) {
			absent = append(absent, name)
		}
	}
	return absent
}
