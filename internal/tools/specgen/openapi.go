package main

import (
	"bytes"
	"encoding/json"
	"os"
)

// document is the part of openapi.json that the templates need.
type document struct {
	Servers []struct{ URL string }
	Limits  struct {
		CallsPerMinutePerKey, SuggestionsPerMinutePerAccount, SuggestionsAtOnce int
	} `json:"x-rate-limits"`
	Paths      map[string]map[string]operation
	Components struct {
		Schemas         ordered[schema]
		SecuritySchemes struct {
			BearerKey struct {
				Scopes ordered[string] `json:"x-scopes"`
			}
		}
	}
}

type operation struct {
	OperationID, Summary string
	Tool                 toolFlags `json:"x-tool"`
}

type schema struct {
	Ref                       string `json:"$ref"`
	Type, Format, Description string
	Enum, Required            []string
	Minimum, Maximum          float64
	MaxLength, MaxItems       int
	Properties                ordered[schema]

	Tool            *toolFlags                  `json:"x-tool"`
	OneOf           []string                    `json:"x-required-one-of"`
	Label           string                      `json:"x-label"`
	Money           bool                        `json:"x-money"`
	DefaultsToToday bool                        `json:"x-defaults-to-today"`
	Widest          string                      `json:"x-widest"`
	RefersToBy      string                      `json:"x-refers-to-by"`
	RefersTo        string                      `json:"x-refers-to"`
	Unless          *struct{ Param, Is string } `json:"x-required-unless"`
	MaxBytes        int                         `json:"x-max-decoded-bytes"`
}

type toolFlags struct {
	Name, Title, Scope, Module, Capability, Record, IDParam                 string
	Writes, SpendsAI, Confirm, TakesFiles, NeedsFiles, Physical, StopsWater bool
	ShowsIDs                                                                []string
}

func readDocument(path string) (doc document, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return doc, err
	}
	err = json.Unmarshal(data, &doc)
	return doc, err
}

// ordered is a JSON object that keeps the order of its members.
type ordered[T any] []member[T]

type member[T any] struct {
	Key   string
	Value T
}

func (o *ordered[T]) UnmarshalJSON(data []byte) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	if _, err := dec.Token(); err != nil {
		return err
	}
	for dec.More() {
		key, err := dec.Token()
		if err != nil {
			return err
		}
		m := member[T]{Key: key.(string)}
		if err := dec.Decode(&m.Value); err != nil {
			return err
		}
		*o = append(*o, m)
	}
	return nil
}

// Get returns the member with that key, or the zero value.
func (o ordered[T]) Get(key string) (value T) {
	for _, m := range o {
		if m.Key == key {
			return m.Value
		}
	}
	return value
}
