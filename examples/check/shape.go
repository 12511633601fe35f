package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/internal/spec"
)

const maxShapeDepth, maxShapeLines = 10, 200

// fieldName matches a key that looks like the name of a field. Any other key, such as an id or a home's name, may be
// household data and is not printed.
var fieldName = regexp.MustCompile(`^[a-z_$][A-Za-z_-]{0,39}\d?$`)

// shape holds the JSON types that were seen at each path.
type shape map[string][]string

// describeShape lists a body's field names and types, and none of its values.
// All the elements of a list share their lines.
func describeShape(body []byte) string {
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return fmt.Sprintf("    %d bytes that are not JSON", len(body))
	}
	s := shape{}
	s.add("body", value, 0)
	var lines []string
	for _, path := range slices.Sorted(maps.Keys(s)) {
		types := slices.Sorted(slices.Values(s[path]))
		lines = append(lines, fmt.Sprintf("    %s: %s", path, strings.Join(types, " or ")))
	}
	if len(lines) > maxShapeLines {
		lines = append(lines[:maxShapeLines], fmt.Sprintf("    and %d more", len(lines)-maxShapeLines))
	}
	return strings.Join(lines, "\n")
}

func (s shape) add(path string, value any, depth int) {
	if depth > maxShapeDepth {
		return
	}
	kind := "null"
	switch v := value.(type) {
	case string:
		kind = "string"
	case float64:
		kind = "number"
	case bool:
		kind = "boolean"
	case []any:
		kind = "array"
		for _, element := range v {
			s.add(path+"[]", element, depth+1)
		}
	case map[string]any:
		kind = "object"
		for key, field := range v {
			s.add(path+"."+label(path, key), field, depth+1)
		}
	}
	if !slices.Contains(s[path], kind) {
		s[path] = append(s[path], kind)
	}
}

// label returns the key as it is printed. Keys that are data, such as the names of tools, share one placeholder.
func label(parent, key string) string {
	switch {
	case strings.HasSuffix(parent, ".properties"):
		return "<parameter>"
	case spec.Lookup(key) != nil:
		return "<tool>"
	case !fieldName.MatchString(key):
		return "<other>"
	}
	return key
}
