package spec

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// convert returns value in the parameter's type if it can mean only one thing.
// It leaves any other value as it is, and [Tool.Check] then reports it.
func (t *Tool) convert(p *Param, value any) any {
	var text string
	switch v := value.(type) {
	case json.Number:
		text = v.String()
	case string:
		text = strings.TrimSpace(v)
	default:
		return value
	}
	_, isJSONNumber := value.(json.Number)
	switch p.Kind {
	case Number, Integer:
		read := p.readNumber
		if isJSONNumber { // In JSON, a point always marks the decimals.
			read = readPlainNumber
		}
		if number, problem := read(text); problem == "" {
			return number
		}
	case Boolean:
		switch strings.ToLower(text) {
		case "true", "yes", "y", "on", "1":
			return true
		case "false", "no", "n", "off", "0":
			return false
		}
	case Text:
		if listed, ok := t.readListed(p, text); ok {
			return listed
		}
		if isJSONNumber {
			return text
		}
	case Date, When:
		if iso, problem := p.readTime(text); problem == "" {
			return iso
		}
		return text
	}
	return value
}

// readListed returns the value in p.Enum that text stands for, if there is exactly one. The text may end in the kind
// of record or in the parameter's name, so "living room" matches "living" for a room, and "high priority" matches
// "high" for a priority.
func (t *Tool) readListed(p *Param, text string) (listed string, ok bool) {
	if p.Enum == nil || slices.Contains(p.Enum, text) {
		return text, p.Enum != nil
	}
	written := plainWords(text)
	var matches []string
	for _, value := range p.Enum {
		spellings := []string{plainWords(value), plainWords(value + " " + t.Record), plainWords(value + " " + p.Name)}
		if slices.Contains(spellings, written) {
			matches = append(matches, value)
		}
	}
	if len(matches) != 1 {
		return "", false
	}
	return matches[0], true
}

var (
	wordGap = regexp.MustCompile(`[\s\pZ\p{Pd}_/&]+`)
	respell = strings.NewReplacer(
		"canceled", "cancelled",
		"annually", "yearly", "annual", "yearly", // Casa's own lists have both annual and yearly.
		"ies ", "y ", "xes ", "x ", "s ", " ", // A plural becomes its singular.
	)
)

// plainWords removes the differences between spellings of one value: case,
// the marks between words, and plurals.
func plainWords(text string) string {
	words := wordGap.ReplaceAllString(strings.ToLower(text), " ") + " "
	words = strings.ReplaceAll(words, " and ", " ")
	return strings.ReplaceAll(respell.Replace(words), " ", "")
}
