package nosso

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/toolcall"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// readArgs decodes a model's arguments for the tool. It drops empty values, such
// as null and "", which some models write for an argument that they do not need.
func (t Tool) readArgs(raw json.RawMessage) (map[string]any, error) {
	written, err := toolcall.DecodeArguments(raw)
	if err != nil {
		return nil, transport.Invalid("%w", err)
	}
	args := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		filledInByToolset := t.Name == tellTool && (name == "clientMessageId" || name == "at")
		if filledInByToolset || spec.IsEmpty(written[name]) {
			continue
		}
		if !slices.Contains(t.argNames, name) {
			return nil, transport.Invalid("%s has no argument %.80q: it takes %q", t.Name, name, t.argNames)
		}
		args[name] = written[name]
	}
	if week, ok := args["week"].(string); ok {
		args["week"], err = normalizeWeek(week)
	}
	return args, err
}

// readMessage returns the text and context in a model's arguments for tell.
func readMessage(args map[string]any) (TellArgs, error) {
	text, isString := args["text"].(string)
	if !isString && args["text"] != nil {
		return TellArgs{}, transport.Invalid("text must be a string")
	}
	// A decoder on the way from the model leaves this character in place of one that it could not read.
	if strings.ContainsRune(text, utf8.RuneError) {
		return TellArgs{}, transport.Invalid("text has a broken character: write it again")
	}
	about, err := readContext(args["context"])
	return TellArgs{Text: text, Context: about}, err
}

var errBadContext = transport.Invalid("context must be an object with a string in occurrenceId or personId")

// readContext reads tell's context argument, which a model may have written as JSON inside a string.
func readContext(value any) (TellContext, error) {
	encoded, _ := json.Marshal(value) // It was decoded from JSON, so it encodes.
	fields, err := toolcall.DecodeArguments(encoded)
	if err != nil {
		return TellContext{}, errBadContext
	}
	var about TellContext
	for name, field := range fields {
		id, isString := field.(string)
		switch {
		case spec.IsEmpty(field):
			continue
		case isString && name == "occurrenceId":
			about.OccurrenceID = id
		case isString && name == "personId":
			about.PersonID = id
		default:
			return TellContext{}, errBadContext
		}
	}
	return about, nil
}
