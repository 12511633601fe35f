package spec

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"unicode/utf8"
)

// MaxDepth is how deeply the objects and lists that [Members] reads may nest.
const MaxDepth = 8

var (
	errNotObject = errors.New("the arguments must be one JSON object")
	errTooDeep   = fmt.Errorf("is nested deeper than the limit of %d levels", MaxDepth)

	// escapes matches an escaped backslash, an escaped surrogate pair, or half of such a pair.
	escapes = regexp.MustCompile(`(?i)\\\\|\\ud[89ab]..\\ud[c-f]..|\\ud[89a-f]..`)
)

// Members decodes one JSON object, with its numbers as [json.Number]. It refuses
// input that [json.Unmarshal] would silently change: broken characters, and a
// name that an object has twice.
func Members(raw []byte) (map[string]any, error) {
	if !Decodable(raw) {
		return nil, errors.New("the arguments are not valid UTF-8, or hold half of a surrogate pair")
	}
	if !json.Valid(raw) {
		return nil, errNotObject
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if nextToken(decoder) != json.Delim('{') {
		return nil, errNotObject
	}
	return decodeObject(decoder, 1)
}

// nextToken reads a token of JSON that is known to be valid, so it cannot fail.
func nextToken(decoder *json.Decoder) json.Token {
	token, _ := decoder.Token()
	return token
}

// decodeValue reads the next value inside an object or list that is at the given depth.
func decodeValue(decoder *json.Decoder, depth int) (any, error) {
	token := nextToken(decoder)
	opening, isNested := token.(json.Delim)
	switch {
	case !isNested:
		return token, nil
	case depth == MaxDepth:
		return nil, errTooDeep
	case opening == '{':
		return decodeObject(decoder, depth+1)
	}
	return decodeList(decoder, depth+1)
}

// decodeObject reads the rest of an object whose opening brace has been read.
func decodeObject(decoder *json.Decoder, depth int) (map[string]any, error) {
	members := map[string]any{}
	for decoder.More() {
		name := nextToken(decoder).(string)
		if _, seen := members[name]; seen {
			return nil, fmt.Errorf("%.60q is given twice", name)
		}
		value, err := decodeValue(decoder, depth)
		if depth == 1 && errors.Is(err, errTooDeep) {
			return nil, fmt.Errorf("%.60q %w", name, err)
		}
		if err != nil {
			return nil, err
		}
		members[name] = value
	}
	nextToken(decoder) // This is the closing brace.
	return members, nil
}

// decodeList reads the rest of a list whose opening bracket has been read.
func decodeList(decoder *json.Decoder, depth int) ([]any, error) {
	items := []any{}
	for decoder.More() {
		item, err := decodeValue(decoder, depth)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	nextToken(decoder) // This is the closing bracket.
	return items, nil
}

// Decodable reports whether decoding raw as JSON would keep every character.
// The decoder replaces invalid UTF-8, and half of a surrogate pair, with U+FFFD.
func Decodable(raw []byte) bool {
	if !utf8.Valid(raw) {
		return false
	}
	if !bytes.Contains(raw, []byte(`\u`)) {
		return true
	}
	isHalfPair := func(escape []byte) bool { return len(escape) == len(`\ud83d`) }
	return !slices.ContainsFunc(escapes.FindAll(raw, -1), isHalfPair)
}

// itemsOf returns the values in a list or an object. For any other value, nests is false.
func itemsOf(value any) (items []any, nests bool) {
	switch container := value.(type) {
	case []any:
		return container, true
	case map[string]any:
		return slices.Collect(maps.Values(container)), true
	}
	return nil, false
}
