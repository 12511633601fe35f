package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// node is a JSON value in house.json. Unlike a decoded value, it knows its line.
type node struct {
	name string // in its object, in lower case with underscores
	raw  json.RawMessage
	line int
}

// readJSON returns the top value of house.json, which may have comments and trailing commas.
func readJSON(folder fs.FS) (node, error) {
	data, err := fs.ReadFile(folder, "house.json")
	if err != nil {
		return node{}, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) || bytes.Contains(data, []byte{0}) {
		return node{}, errors.New("house.json is not valid UTF-8: save it as UTF-8")
	}
	// A comment on the last line needs a line end. Standardize leaves each value on its line.
	data, err = hujson.Standardize(append(data, '\n'))
	if err != nil {
		return node{}, fmt.Errorf("house.json is not JSON: %w", err)
	}
	return node{raw: data, line: 1}, nil
}

// children returns the items of a list if opening is [, or the members of an object if it is {.
// It keeps both of two members with one name, where decoding would lose the first.
func (n node) children(opening json.Delim) ([]node, error) {
	decoder := json.NewDecoder(bytes.NewReader(n.raw))
	if token, _ := decoder.Token(); token != opening {
		return nil, fmt.Errorf("expected a %s here", opening)
	}
	var children []node
	line, counted := n.line, 0
	for decoder.More() {
		// The decoder cannot fail, because readJSON has checked the syntax.
		var child node
		if opening == '{' {
			name, _ := decoder.Token()
			child.name = strings.Join(strings.Fields(strings.ToLower(fmt.Sprint(name))), "_")
		}
		_ = decoder.Decode(&child.raw)
		start := int(decoder.InputOffset()) - len(child.raw)
		line += bytes.Count(n.raw[counted:start], []byte("\n"))
		counted = start
		child.line = line
		children = append(children, child)
	}
	return children, nil
}

// isEmpty reports whether the value is missing, null, or a text, list or object with nothing in it.
func (n node) isEmpty() bool {
	for _, opening := range []json.Delim{'[', '{'} {
		if children, err := n.children(opening); err == nil {
			return !slices.ContainsFunc(children, func(child node) bool { return !child.isEmpty() })
		}
	}
	text, err := n.text() // null decodes as the empty text
	return n.raw == nil || err == nil && strings.TrimSpace(text) == ""
}

// text returns the value if it is a string.
func (n node) text() (string, error) {
	var text string
	if json.Unmarshal(n.raw, &text) != nil {
		return "", errors.New("must be a text in quotes")
	}
	isReplaced := strings.ContainsRune(text, utf8.RuneError) && !bytes.ContainsRune(n.raw, utf8.RuneError)
	if isReplaced {
		return "", errors.New(`has a \u escape that is only half of a character`)
	}
	return text, nil
}
