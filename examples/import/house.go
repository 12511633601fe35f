package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/casa-sdk/casa-go/casa"
)

type house struct {
	Floors     []floor     `json:"floors"`
	Appliances []appliance `json:"appliances"`
}

type floor struct {
	casa.CreateFloorArgs
	Rooms []room `json:"rooms"`
	line  int
}

type room struct {
	casa.CreateRoomArgs
	line int
}

type appliance struct {
	casa.CreateInventoryItemArgs
	Warranty *warranty `json:"warranty"`
	Receipt  string    `json:"receipt"`
	line     int
}

type warranty struct {
	casa.CreateWarrantyArgs
	line int
}

func errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("house.json:%d: %w", line, fmt.Errorf(format, args...))
}

// parser decodes a field at a time. Given the whole file, encoding/json names no
// line for an unknown field or a bad date, and drops the first of two equal keys.
type parser struct {
	data []byte
	dec  *json.Decoder
}

// nested holds the parsers of an object's lists and objects, by field.
type nested map[string]func() error

func parseHouse(data []byte) (h house, err error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	for i, line := range bytes.Split(data, []byte("\n")) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return h, errorAt(i+1, "this is not UTF-8; save the file as UTF-8")
		}
	}
	p := parser{data, json.NewDecoder(bytes.NewReader(data))}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return h, errorAt(p.lineAt(syntax.Offset-1), "not JSON: %w", syntax)
	}
	_, err = p.object(&h, nested{
		"floors":     func() error { return list(p, &h.Floors, p.floor) },
		"appliances": func() error { return list(p, &h.Appliances, p.appliance) },
	})
	return h, err
}

func (p parser) floor() (f floor, err error) {
	f.line, err = p.object(&f, nested{"rooms": func() error { return list(p, &f.Rooms, p.room) }})
	return f, err
}

func (p parser) room() (r room, err error) {
	r.line, err = p.object(&r, nil)
	return r, err
}

func (p parser) appliance() (a appliance, err error) {
	a.line, err = p.object(&a, nested{"warranty": func() (err error) {
		a.Warranty = new(warranty)
		a.Warranty.line, err = p.object(a.Warranty, nil)
		return err
	}})
	return a, err
}

func list[T any](p parser, into *[]T, parse func() (T, error)) error {
	if token, _ := p.dec.Token(); token != json.Delim('[') {
		return errorAt(p.line(), "expected a list in [ ]")
	}
	for p.dec.More() {
		element, err := parse()
		if err != nil {
			return err
		}
		*into = append(*into, element)
	}
	_, err := p.dec.Token()
	return err
}

// object returns the line that the object starts on.
func (p parser) object(into any, inner nested) (int, error) {
	if token, _ := p.dec.Token(); token != json.Delim('{') {
		return 0, errorAt(p.line(), "expected an object in { }")
	}
	start, seen := p.line(), map[string]bool{}
	for p.dec.More() {
		token, err := p.dec.Token()
		if err != nil {
			return 0, err
		}
		name := strings.ToLower(fmt.Sprint(token)) // encoding/json ignores case too
		null := bytes.HasPrefix(bytes.TrimLeft(p.data[p.dec.InputOffset():], ": \t\r\n"), []byte("null"))
		switch {
		case seen[name]:
			err = errorAt(p.line(), "%q is given twice", name)
		case name == "home":
			err = errorAt(p.line(), `leave "home" out, and set CASA_HOME`)
		case inner[name] != nil && !null:
			err = inner[name]()
		default:
			err = p.field(into, name, null)
		}
		if err != nil {
			return 0, err
		}
		seen[name] = true
	}
	_, err := p.dec.Token()
	return start, err
}

func (p parser) field(into any, name string, null bool) error {
	line := p.line()
	var value json.RawMessage
	if err := p.dec.Decode(&value); err != nil {
		return err
	}
	alone, err := json.Marshal(map[string]json.RawMessage{name: value})
	if err != nil {
		return err
	}
	err = decodeStrictly(alone, into)
	if _, ok := errors.AsType[*time.ParseError](err); ok {
		if null {
			return nil
		}
		return errorAt(line, `%s is %s, but must be a real date, written as "2026-03-14"`, name, value)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		want := map[string]string{"bool": "true or false", "int": "a whole number", "float64": "a number", "string": "text in quotes"}
		return errorAt(line, "%s is %.40s, but must be %s", name, value, want[wrong.Type.Kind().String()])
	}
	if err != nil {
		return errorAt(line, "%s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

func decodeStrictly(data []byte, into any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	return dec.Decode(into)
}

func (p parser) line() int { return p.lineAt(p.dec.InputOffset()) }

func (p parser) lineAt(offset int64) int {
	return 1 + bytes.Count(p.data[:max(offset, 0)], []byte("\n"))
}
