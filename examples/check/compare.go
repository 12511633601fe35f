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

// compare leaves out descriptions and listed values, which a live catalog may fill from the household.
func compare(live []casa.CatalogTool) error {
	var all []error
	for _, ours := range spec.Tools {
		if !slices.ContainsFunc(live, func(t casa.CatalogTool) bool { return t.Name == ours.Name }) {
			all = append(all, fmt.Errorf("  %q: Casa does not have it", ours.Name))
		}
	}
	for _, theirs := range live {
		for _, difference := range compareTool(spec.Lookup(theirs.Name), theirs) {
			all = append(all, fmt.Errorf("  %q: %s", theirs.Name, difference))
		}
	}
	return errors.Join(all...)
}

func compareTool(ours *spec.Tool, theirs casa.CatalogTool) (differences []string) {
	differs := func(format string, args ...any) { differences = append(differences, fmt.Sprintf(format, args...)) }
	if ours == nil {
		return []string{"the SDK does not have it"}
	}
	if theirs.Scope != ours.Scope {
		differs("the scope is %q, not %q", theirs.Scope, ours.Scope)
	}
	if (theirs.Confirm == "always") != ours.Confirm {
		differs("confirm is %q, and the SDK has %t", theirs.Confirm, ours.Confirm)
	}
	if theirs.Allowed == nil {
		differs("it has no allowed field")
	}
	var schema struct {
		Properties map[string]struct{ Type json.RawMessage }
		Required   []string
	}
	if json.Unmarshal(theirs.Parameters, &schema) != nil {
		return append(differences, "its parameters field is missing or is no JSON Schema")
	}
	for _, p := range ours.Params {
		property, ok := schema.Properties[p.Name]
		delete(schema.Properties, p.Name)
		// The guide calls every count a number.
		sameType := string(property.Type) == `"`+p.Kind.JSONType()+`"` || p.Kind == spec.Integer && string(property.Type) == `"number"`
		switch required := slices.Contains(schema.Required, p.Name); {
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
