package nosso

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// maxInlineDepth limits how many references deep [keepProperties] copies a
// schema, so that it ends even if a schema refers to itself.
const maxInlineDepth = 3

// propertiesOf returns the properties of a JSON Schema, or nil if it has none.
func propertiesOf(schema map[string]any) map[string]any {
	properties, _ := schema["properties"].(map[string]any)
	return properties
}

// keepProperties returns a copy of a JSON Schema that has only the named properties.
//
// Generators such as Zod's write a type once, and use "$ref" wherever it is used
// again. A reference to a removed property would point at nothing, so it is
// replaced with a copy of its target.
func keepProperties(schema map[string]any, names ...string) map[string]any {
	reduced := maps.Clone(schema)
	if properties := maps.Clone(propertiesOf(schema)); properties != nil {
		maps.DeleteFunc(properties, func(name string, _ any) bool { return !slices.Contains(names, name) })
		reduced["properties"] = properties
	}
	return inliner{original: schema, reduced: reduced}.copyObject(reduced, 0)
}

// inliner copies a reduced schema, and replaces each reference whose target only the original schema has.
type inliner struct{ original, reduced map[string]any }

// copyValue copies any part of the schema. The depth is how many references have been followed to reach it.
func (in inliner) copyValue(value any, depth int) any {
	switch value := value.(type) {
	case map[string]any:
		return in.copyObject(value, depth)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = in.copyValue(item, depth)
		}
		return items
	}
	return value
}

func (in inliner) copyObject(object map[string]any, depth int) map[string]any {
	copied := make(map[string]any, len(object))
	for key, value := range object {
		copied[key] = in.copyValue(value, depth)
	}
	ref, _ := object["$ref"].(string)
	target := resolve(in.original, ref)
	targetWasRemoved := target != nil && resolve(in.reduced, ref) == nil
	if !targetWasRemoved {
		return copied
	}

	// If the target cannot be inlined below, the reference is just removed, and the schema accepts any value here.
	// The server still validates the value.
	delete(copied, "$ref")
	targetObject, isObject := target.(map[string]any)
	if !isObject || depth == maxInlineDepth {
		return copied
	}
	inlined := in.copyObject(targetObject, depth+1)
	// These describe the removed property, and would mislead a model about this one.
	delete(inlined, "title")
	delete(inlined, "description")
	maps.Copy(inlined, copied)
	return inlined
}

var pointerUnescaper = strings.NewReplacer("~1", "/", "~0", "~")

// resolve returns the part of schema that a reference such as "#/properties/at" points at, or nil.
func resolve(schema map[string]any, ref string) any {
	pointer, isLocal := strings.CutPrefix(ref, "#/")
	pointer, err := url.PathUnescape(pointer)
	if !isLocal || err != nil {
		return nil
	}
	var current any = schema
	for step := range strings.SplitSeq(pointer, "/") {
		current = child(current, pointerUnescaper.Replace(step))
	}
	return current
}

// child returns the member of an object, or the item of a list, that one step of a JSON Pointer names, or nil.
func child(parent any, step string) any {
	switch parent := parent.(type) {
	case map[string]any:
		return parent[step]
	case []any:
		if index, err := strconv.Atoi(step); err == nil && index >= 0 && index < len(parent) {
			return parent[index]
		}
	}
	return nil
}
