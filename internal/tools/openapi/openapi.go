// Package openapi reads the parts of openapi.json that specgen and specsync need.
package openapi

import (
	"bytes"
	"encoding/json"
)

// Document is the whole file.
type Document struct {
	Info    struct{ Version string }
	Servers []struct{ URL string }
	Limits  struct {
		CallsPerMinutePerKey, SuggestionsPerMinutePerAccount, SuggestionsAtOnce int
	} `json:"x-rate-limits"`
	Paths      map[string]map[string]Operation
	Components struct {
		Schemas         Ordered[Schema]
		SecuritySchemes struct {
			BearerKey struct {
				Scopes Ordered[string] `json:"x-scopes"`
			}
		}
	}
}

// Operation is one method of a path.
type Operation struct {
	OperationID, Summary string
	Tool                 ToolFlags `json:"x-tool"`
}

// Schema is a JSON Schema with our extensions.
type Schema struct {
	Ref                       string `json:"$ref"`
	Type, Format, Description string
	Enum, Required            []string
	Minimum, Maximum          float64
	MaxLength, MaxItems       int
	Properties                Ordered[Schema]

	// On any schema.
	Assumed    string `json:"x-assumed"`    // a guess, as a sentence that docs/assumptions.md must quote
	Unreviewed bool   `json:"x-unreviewed"` // specsync added it, and nobody has described it yet

	// On a tool's arguments.
	Tool  *ToolFlags `json:"x-tool"`
	OneOf []string   `json:"x-required-one-of"` // a call needs at least one of these

	// On a parameter.
	Label           string `json:"x-label"`             // for a person, where its name would make a poor label
	Money           bool   `json:"x-money"`             // it is in dollars
	DefaultsToToday bool   `json:"x-defaults-to-today"` // Casa takes today's date if it is unset
	Widest          string `json:"x-widest"`            // the value of a list's filter that leaves nothing out
	RefersTo        string `json:"x-refers-to"`         // it holds the id of that kind of record
	RefersToBy      string `json:"x-refers-to-by"`      // it holds an id, and the named parameter gives the kind
	MaxBytes        int    `json:"x-max-decoded-bytes"` // the limit on a file, before base64

	// Unless makes a parameter required, except when the parameter Param has the value Is.
	Unless *struct{ Param, Is string } `json:"x-required-unless"`
}

// ToolFlags is the extension x-tool, on a tool's arguments or on an operation of the Mind.
type ToolFlags struct {
	// These are the guide's, and specsync keeps them up to date.
	Name, Scope, Module, Capability string
	Writes, SpendsAI                bool
	Confirm                         bool // the assistant inside Casa asks a person first

	// These are our marks.
	Title      string   // for a person: "Add a task"
	AskFirst   bool     // a toolset asks a person first, though Casa's assistant does not
	Record     string   // the kind of record that it reads or writes
	IDParam    string   // of an update: the parameter that names the record
	ShowsIDs   []string // the kinds of record whose ids its answer holds
	TakesFiles bool     // Casa stores the files that come with it
	NeedsFiles bool     // a call without files is refused
	Physical   bool     // it moves a valve
	StopsWater bool     // it turns the water off
}

// Parse reads the text of openapi.json.
func Parse(data []byte) (doc Document, err error) {
	err = json.Unmarshal(data, &doc)
	return doc, err
}

// Property returns a property of a named schema.
func (d Document) Property(schema, name string) Schema {
	return d.Components.Schemas.Get(schema).Properties.Get(name)
}

// Ordered is a JSON object that keeps the order of its members.
type Ordered[T any] []Member[T]

// Member is one member of an [Ordered].
type Member[T any] struct {
	Key   string
	Value T
}

// UnmarshalJSON reads the members in the order in which they are written.
func (o *Ordered[T]) UnmarshalJSON(data []byte) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	if _, err := dec.Token(); err != nil {
		return err
	}
	for dec.More() {
		key, err := dec.Token()
		if err != nil {
			return err
		}
		m := Member[T]{Key: key.(string)}
		if err := dec.Decode(&m.Value); err != nil {
			return err
		}
		*o = append(*o, m)
	}
	return nil
}

// Get returns the member with that key, or the zero value.
func (o Ordered[T]) Get(key string) (value T) {
	for _, m := range o {
		if m.Key == key {
			return m.Value
		}
	}
	return value
}
