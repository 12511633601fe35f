package main

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func folderWith(text string) fs.FS {
	return fstest.MapFS{"house.json": {Data: []byte(text)}, "a.txt": {Data: []byte("paid")}, "empty.pdf": {}}
}

func TestHouseAsTyped(t *testing.T) {
	steps, err := load(folderWith("\ufeff{\"floors\": null,\r\n" + `"Appliances": [
		{"Name": "A", "purchase_date": null, "warranty" : null, "receipt": "./a.txt"}]}`))
	require.NoError(t, err)
	assert.Len(t, steps, 2)
}

func TestBadHouse(t *testing.T) {
	item := func(fields string) string { return "{\"appliances\": [\n{\"name\": \"A\", " + fields + "}]}" }
	for _, c := range [][2]string{
		{"", ":1: not JSON"},
		{"{}", ":1: there are no floors"},
		{"{}\n{}", ":2: not JSON"},
		{"[]", ":1: expected an object"},
		{"\xff\xfe{\x00}\x00", ":1: this is not UTF-8"},
		{`{"floors": {}}`, ":1: expected a list"},
		{`{"floors": [{"level": 1}]}`, ":1: this floor has no name"},
		{`{"floors": [{"name": "G", "level": 1.5}]}`, "level is 1.5, but must be a whole number"},
		{`{"floors": [{"name": "G", "rooms": [{"name": "K", "type": "kichen"}]}]}`, `"kichen" is not a room type`},
		{`{"floors": [{"name": "G", "rooms": [{"name": "K"}, {"name": "K"}]}]}`, `the room "K" is also on line 1`},
		{`{"floors": [{"name": "G\u0000"}]}`, "has a control character"},
		{item(""), ":2: not JSON"},
		{item("\"make\": \"B\"},\n{\"name\": \"a \""), `:3: the appliance "a " is also on line 2`},
		{item("\n\"colour\": null"), `:3: unknown field "colour"`},
		{item(`"Name": "B"`), `:2: "name" is given twice`},
		{item(`"home": "Oak"`), "set CASA_HOME"},
		{item(`"purchase_price": "12,50"`), `:2: purchase_price is "12,50", but must be a number`},
		{item(`"purchase_date": "01/02/2026"`), `:2: purchase_date is "01/02/2026", but must be a real date`},
		{item(`"warranty": {}`), "the warranty is empty"},
		{item(`"warranty": {"item_id": "x"}`), "fills in ids"},
		{item(`"warranty": {"type": "long"}`), "not a warranty type"},
		{item(`"warranty": {"start_date": "2026-02-01", "end_date": "2026-01-01"}`), "ends before it starts"},
		{item(`"receipt": "gone.pdf"`), "does not exist"},
		{item(`"receipt": "empty.pdf"`), "it is empty"},
		{item(`"receipt": "../a.txt"`), "within the folder"},
	} {
		_, err := load(folderWith(c[0]))
		assert.ErrorContains(t, err, c[1], c[0])
	}
}
