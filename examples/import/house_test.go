package main

import (
	"fmt"
	"go/build"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func folderWith(text string) fs.FS {
	paid := &fstest.MapFile{Data: []byte("paid")}
	return fstest.MapFS{"house.json": {Data: []byte(text)}, "a.txt": paid, "receipts/fridge.pdf": paid, "empty.pdf": {}}
}

func TestHouseAsTyped(t *testing.T) {
	steps, err := load(folderWith("\ufeff\r\n" + `{"floors": [{"name": "G", "level": 0.0, "rooms": [{"name": "K", "type": "Kitchen"}]}],
		"Appliances": [{"Name": "A", "purchase_price": "1299.99", "purchase_date": "", "warranty" : null, "receipt": "./a.txt"}]}`))
	require.NoError(t, err)
	require.Len(t, steps, 4)
	assert.Equal(t, fields{"name": "G", "level": 0.0}, steps[0].args)
	assert.Equal(t, "kitchen", steps[1].args["type"])
	assert.Equal(t, fields{"name": "A", "purchase_price": 1299.99}, steps[2].args)
}

func TestAJSONValueKeepsItsMeaning(t *testing.T) {
	steps, err := load(folderWith(`{"appliances": [{"name": "A", "Purchase price": 1.125, "serial_number": 1.10,
		"is_smart": false, "warranty": {"provider": ""}}, {"name": "B", "purchase_price": 12.50}]}`))
	require.NoError(t, err)
	require.Len(t, steps, 2)
	assert.Equal(t, fields{"name": "A", "purchase_price": 1.125, "serial_number": "1.10", "is_smart": false}, steps[0].args)
	assert.Equal(t, fields{"name": "B", "purchase_price": 12.5}, steps[1].args)
}

func TestTheProgramImportsNothingInternal(t *testing.T) {
	program, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	for _, imported := range program.Imports {
		assert.NotContains(t, imported, "/internal/", "Go would refuse it in a copy of this folder")
	}
}

func TestHouseAsSaved(t *testing.T) {
	const text = "// Ours\r\n" + `{"appliances": [ /* kitchen */
		{"name": "Fogão // 2", "purchase_price": "12,50",},
	],} // the end`
	for name, saved := range map[string]encoding.Encoding{
		"UTF-8":          unicode.UTF8,
		"UTF-8 with BOM": unicode.UTF8BOM,
		"UTF-16 LE":      unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 BE":      unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		data, err := saved.NewEncoder().String(text)
		require.NoError(t, err)
		steps, err := load(folderWith(data))
		require.NoError(t, err, name)
		assert.Equal(t, fields{"name": "Fogão // 2", "purchase_price": 12.5}, steps[0].args, name)
	}
	_, err := load(folderWith(strings.Replace(text, "12,50", "1,250", 1)))
	assert.ErrorContains(t, err, "house.json:3: ")
}

func TestTheUsageShowsAValidHouse(t *testing.T) {
	steps, err := load(folderWith(usage[strings.Index(usage, "{") : strings.LastIndex(usage, "}")+1]))
	require.NoError(t, err)
	assert.Len(t, steps, 5)
}

func TestEveryProblemIsListedAtOnce(t *testing.T) {
	entries := [][2]string{
		{`{"make": "B"}`, "name is required"},
		{`{"name": "A", "purchase_price": "1,250"}`, "purchase_price must be"},
		{`{"name": "a "}`, `"a " is also on line 3`},
		{`{"name": "B", "purchase_date": "01/02/2026"}`, "purchase_date must be a real"},
		{`{"name": "C", "colour": "red"}`, `"colour" is not an argument`},
		{`{"name": "D", "Name": "E"}`, `"name" is given twice`},
		{`{"name": "P", "notes": "\ud83d"}`, "only half of a character"},
		{`{"name": "Q", "notes": ["a"]}`, `"notes" must be a text in quotes`},
		{`{"name": "R", "notes": false}`, `"notes" must be a text in quotes`},
		{`{"name": "S", "purchase_price": "250.000"}`, "either thousands or decimals"},
		{`{"name": "F", "home": "Oak"}`, "set CASA_HOME"},
		{`{"name": "G\u0001"}`, "has a control character"},
		{`{"name": "H", "warranty": {"item_id": "x"}}`, "fills in ids"},
		{`{"name": "I", "warranty": {"type": "long"}}`, "type must be one of"},
		{`{"name": "J", "warranty": {"start_date": "2026-02-01", "end_date": "2026-01-01"}}`, "ends before it starts"},
		{`{"name": "K", "warranty": "two years"}`, "expected a {"},
		{`{"name": "L", "receipt": "gone.pdf"}`, "does not exist"},
		{`{"name": "M", "receipt": "empty.pdf"}`, "it is empty"},
		{`{"name": "N", "receipt": "../a.txt"}`, "within the folder"},
		{`{"name": "O", "receipt": ["a.txt"]}`, "within the folder"},
	}
	var lines []string
	for _, entry := range entries {
		lines = append(lines, entry[0])
	}
	_, err := load(folderWith("{\"appliances\": [\n" + strings.Join(lines, ",\n") + "]}"))
	require.Error(t, err)
	problems := strings.Split(err.Error(), "\n")
	require.Len(t, problems, len(entries))
	for i, entry := range entries {
		assert.Contains(t, problems[i], fmt.Sprintf("house.json:%d: ", i+2))
		assert.Contains(t, problems[i], entry[1])
	}
}

func TestAFileThatIsNoHouse(t *testing.T) {
	for text, want := range map[string]string{
		"":                  "not JSON",
		"{}":                ":1: there are no floors",
		"{}\n{}":            "line 2, column 1",
		"[]":                ":1: expected a {",
		"{\x00}\x00":        "save it as UTF-8",
		"{\"Fog\xe3o\": 1}": "save it as UTF-8",
		`{"floors": "two"}`: ":1: expected a [",
		`{"floor": [1]}`:    `"floor" is neither`,
	} {
		_, err := load(folderWith(text))
		assert.ErrorContains(t, err, want, text)
	}
}
