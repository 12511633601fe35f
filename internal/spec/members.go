package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"unicode/utf8"
)

// MaxDepth is how deeply the objects and lists that [Members] reads may nest.
const MaxDepth = 8

var (
	errNotObject = errors.New("the arguments must be one JSON object")
	// An escaped backslash, a surrogate pair, or half of one.
	escapes = regexp.MustCompile(`(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|\\ud[89a-f]..`)
)

// Members decodes one JSON object, with its numbers as [json.Number]. It
// refuses what a plain decoding would change or drop without a word.
func Members(raw []byte) (map[string]any, error) {
	if !Decodable(raw) {
		return nil, errors.New("the arguments are not valid UTF-8, or hold half of a surrogate pair")
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil, errNotObject
	}
	fields := map[string]any{}
	for decoder.More() {
		key, _ := decoder.Token()
		name, isName := key.(string)
		var value any
		if !isName || decoder.Decode(&value) != nil {
			return nil, errNotObject
		}
		if _, twice := fields[name]; twice {
			return nil, fmt.Errorf("%.60q is given twice", name)
		}
		if deeperThan(MaxDepth-1, value) {
			return nil, fmt.Errorf("%.60q is nested deeper than the limit of %d levels", name, MaxDepth)
		}
		fields[name] = value
	}
	closing, _ := decoder.Token()
	if _, err := decoder.Token(); closing != json.Delim('}') || !errors.Is(err, io.EOF) {
		return nil, errNotObject
	}
	return fields, nil
}

// Decodable reports whether decoding raw as JSON would keep every character, and replace none.
func Decodable(raw []byte) bool {
	isHalf := func(escape []byte) bool { return len(escape) == len(`\ud83d`) }
	return utf8.Valid(raw) && (!bytes.Contains(raw, []byte(`\u`)) || !slices.ContainsFunc(escapes.FindAll(raw, -1), isHalf))
}

func deeperThan(levels int, value any) bool {
	items, nests := itemsOf(value)
	return nests && (levels == 0 || slices.ContainsFunc(items, func(item any) bool { return deeperThan(levels-1, item) }))
}

// itemsOf returns what a list or an object holds.
func itemsOf(value any) (items []any, nests bool) {
	switch v := value.(type) {
	case []any:
		return v, true
	case map[string]any:
		for _, item := range v {
			items = append(items, item)
		}
		return items, true
	}
	return nil, false
}
