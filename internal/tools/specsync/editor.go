package main

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// apply makes the edits in the file. It returns the differences that it has settled, and the chores that they leave.
func apply(path string, differences []difference) (applied, chores []string, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	root, err := hujson.Parse(data)
	if err != nil {
		return nil, nil, err
	}
	e := &editor{root: root}
	for _, d := range differences {
		if d.edit == nil {
			continue
		}
		d.edit(e)
		applied = append(applied, d.text)
		if d.chore != "" && !slices.Contains(chores, d.chore) {
			chores = append(chores, d.chore)
		}
	}
	if applied == nil {
		return nil, nil, nil
	}
	return applied, chores, os.WriteFile(path, e.root.Pack(), 0o644)
}

// editor changes JSON and leaves the rest of its layout as it is. Its methods
// take JSON Pointers that must exist, and values as JSON text.
type editor struct{ root hujson.Value }

const schemas = "/components/schemas"

func schemaAt(name string) string           { return schemas + "/" + name }
func propertyAt(schema, name string) string { return schemaAt(schema) + "/properties/" + name }

func (e *editor) object(pointer string) *hujson.Object {
	return e.root.Find(pointer).Value.(*hujson.Object)
}

func keyOf(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

func hasKey(key string) func(hujson.ObjectMember) bool {
	return func(m hujson.ObjectMember) bool { return keyOf(m) == key }
}

// lastKey returns an object's last key with that ending, or "".
func (e *editor) lastKey(object, ending string) (key string) {
	for _, m := range e.object(object).Members {
		if strings.HasSuffix(keyOf(m), ending) {
			key = keyOf(m)
		}
	}
	return key
}

// set replaces a member's value, or adds the member at the end.
func (e *editor) set(object, key, value string) {
	e.setAfter(object, e.lastKey(object, ""), key, value)
}

// setAfter replaces a member's value, or adds the member after its sibling.
func (e *editor) setAfter(object, sibling, key, value string) {
	o := e.object(object)
	if i := slices.IndexFunc(o.Members, hasKey(key)); i >= 0 {
		o.Members[i].Value.Value = parse(value)
		return
	}
	added := hujson.ObjectMember{
		Name:  hujson.Value{Value: hujson.String(key)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: parse(value)},
	}
	i := slices.IndexFunc(o.Members, hasKey(sibling))
	if i >= 0 {
		added.Name.BeforeExtra = gapLike(o.Members[i].Name)
	}
	o.Members = slices.Insert(o.Members, i+1, added)
}

func (e *editor) drop(object, key string) {
	o := e.object(object)
	gap := o.Members[0].Name.BeforeExtra
	o.Members = slices.DeleteFunc(o.Members, hasKey(key))
	o.Members[0].Name.BeforeExtra = gap
}

// include adds a value to the end of a list, unless the list has it.
func (e *editor) include(list, value string) {
	a := e.root.Find(list).Value.(*hujson.Array)
	if slices.ContainsFunc(a.Elements, func(v hujson.Value) bool { return strings.TrimSpace(v.String()) == value }) {
		return
	}
	last := a.Elements[len(a.Elements)-1]
	a.Elements = append(a.Elements, hujson.Value{BeforeExtra: gapLike(last), Value: parse(value)})
}

// gapLike returns the space before a new value: its own line, if its sibling has one.
func gapLike(sibling hujson.Value) hujson.Extra {
	if bytes.Contains(sibling.BeforeExtra, []byte("\n")) {
		return sibling.BeforeExtra
	}
	return hujson.Extra(" ")
}

// parse is for JSON that specsync itself has written.
func parse(text string) hujson.ValueTrimmed {
	v, err := hujson.Parse([]byte(text))
	if err != nil {
		panic(err)
	}
	return v.Value
}

// encode returns a plain value in JSON, with & < > as they are.
func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSpace(text.String())
}

func encodeList(names []string) string { return strings.ReplaceAll(encode(names), ",", ", ") }
