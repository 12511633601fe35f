// Package answer reads the body of a response with status 200, from a tool or from a memory suggestion.
package answer

import (
	"encoding/json"
	"errors"

	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// Answer holds the fields of the body that the client acts on.
type Answer struct {
	OK       *bool        `json:"ok,omitzero"`
	Recorded *bool        `json:"recorded,omitzero"`
	Result   string       `json:"result"`
	Created  *gen.Created `json:"created,omitzero"`
}

// Decode reads body. If that is not an answer, OK and Recorded are nil.
func Decode(body []byte) Answer {
	var a Answer
	err := json.Unmarshal(body, &a)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); !wrongType {
		return a
	}
	// Some field has an unexpected JSON type, but Unmarshal has still decoded the others. The fields "ok" and
	// "recorded" give the call's outcome, so each is discarded only if it has the wrong type itself.
	if json.Unmarshal(body, new(struct{ OK *bool })) != nil {
		a.OK = nil
	}
	if json.Unmarshal(body, new(gen.SuggestionAnswer)) != nil {
		a.Recorded = nil
	}
	return a
}

// Substitute returns a body that says that the tool's write was done. It takes the place of
// Casa's answer in a dry run, and when a person says that a write happened. The recordID may be "".
func Substitute(toolName, text, recordID string) []byte {
	a := Answer{OK: new(true), Result: text}
	if toolName == spec.Suggest.Name {
		a.Recorded = new(true)
	}
	if recordID != "" {
		a.Created = &gen.Created{ID: recordID}
		if tool := spec.Lookup(toolName); tool != nil && tool.MakesRecord() {
			a.Created.EntityType = tool.Record
		}
	}
	body, _ := json.Marshal(a) // texts and booleans always encode
	return body
}
