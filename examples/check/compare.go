package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// fields says which of the catalog's assumed fields at least one tool has.
type fields struct{ scope, confirm, allowed, parameters bool }

// compare returns the differences between the live catalog and the SDK's tools. It ignores descriptions and allowed
// values, which a live catalog may fill with household data. A field that every tool lacks is reported only once.
func compare(catalog *casa.Catalog) error {
	live := catalog.Tools
	anyTool := func(has func(casa.CatalogTool) bool) bool { return slices.ContainsFunc(live, has) }
	present := fields{
		scope:      anyTool(func(t casa.CatalogTool) bool { return t.Scope != "" }),
		confirm:    anyTool(func(t casa.CatalogTool) bool { return t.Confirm != "" }),
		allowed:    anyTool(func(t casa.CatalogTool) bool { return t.Allowed != nil }),
		parameters: anyTool(func(t casa.CatalogTool) bool { return schemaOf(t) != nil }),
	}
	var all []error
	if present != (fields{true, true, true, true}) {
		all = append(all, otherShape(catalog.Raw))
	}
	for _, ours := range spec.Tools {
		if !anyTool(func(t casa.CatalogTool) bool { return t.Name == ours.Name }) {
			all = append(all, fmt.Errorf("  %q: Casa does not have it", ours.Name))
		}
	}
	for _, theirs := range live {
		for _, difference := range compareTool(spec.Lookup(theirs.Name), theirs, present) {
			all = append(all, fmt.Errorf("  %q: %s", theirs.Name, difference))
		}
	}
	return errors.Join(all...)
}

type toolSchema struct {
	Properties map[string]struct{ Type json.RawMessage }
	Required   []string
}

// schemaOf returns nil unless the tool's parameters are the JSON Schema of an object.
func schemaOf(t casa.CatalogTool) *toolSchema {
	var schema toolSchema
	if err := json.Unmarshal(t.Parameters, &schema); err != nil || schema.Properties == nil {
		return nil
	}
	return &schema
}

func compareTool(ours *spec.Tool, theirs casa.CatalogTool, present fields) (differences []string) {
	differs := func(format string, args ...any) { differences = append(differences, fmt.Sprintf(format, args...)) }
	if ours == nil {
		return []string{"the SDK does not have it"}
	}
	if present.scope && theirs.Scope != ours.Scope {
		differs("the scope is %q, not %q", theirs.Scope, ours.Scope)
	}
	if present.confirm && (theirs.Confirm == "always") != ours.CasaAsks {
		differs("confirm is %q, and the SDK has %t", theirs.Confirm, ours.CasaAsks)
	}
	if present.allowed && theirs.Allowed == nil {
		differs("it has no allowed field")
	}
	if !present.parameters {
		return differences
	}
	schema := schemaOf(theirs)
	if schema == nil {
		return append(differences, "its parameters field is missing or is no JSON Schema")
	}
	for _, p := range ours.Params {
		property, ok := schema.Properties[p.Name]
		delete(schema.Properties, p.Name)
		// The guide calls every count a number.
		isCount := p.Kind == spec.Integer && string(property.Type) == `"number"`
		sameType := isCount || string(property.Type) == `"`+p.Kind.JSONType()+`"`
		required := slices.Contains(schema.Required, p.Name)
		switch {
		case !ok:
			differs("Casa does not have the parameter %q", p.Name)
		case !sameType:
			differs("%q has the type %s, not %s", p.Name, property.Type, p.Kind.JSONType())
		case required != p.Required:
			differs("%q has required %t, and the SDK has %t", p.Name, required, p.Required)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		differs("the SDK does not have the parameter %q", name)
	}
	return differences
}
