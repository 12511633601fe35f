package main

import (
	"fmt"
	"io/fs"
	"strings"
	"testing/fstest"
)

// sample makes a house's folder. Its names never vary, so a second run finds them in the store.
func sample(appliances int) fs.FS {
	const rooms = `"rooms": [{"name": "Bedroom", "type": "bedroom"}, {"name": "Bathroom", "type": "bathroom"}]`
	folder, entries := fstest.MapFS{}, make([]string, appliances)
	for i := range entries {
		name := fmt.Sprint([]string{"Lamp", "Fan", "Heater", "Speaker", "Smoke alarm"}[i%5], " ", i/5+1)
		folder["receipts/"+name+".txt"] = &fstest.MapFile{Data: []byte("A sample receipt for " + name + ".\n")}
		entries[i] = fmt.Sprintf(`{"name": "%[1]s", "purchase_date": "2026-03-%02[2]d", "purchase_price": %[3]d,
			"warranty": {"provider": "Acme", "end_date": "2028-03-%02[2]d"}, "receipt": "receipts/%[1]s.txt"}`,
			name, 1+i%28, 20+i)
	}
	folder["house.json"] = &fstest.MapFile{Data: fmt.Appendf(nil, `{"appliances": [%s], "floors": [
		{"name": "Ground floor", "level": 0, %[2]s}, {"name": "Upstairs", "level": 1, %[2]s}]}`,
		strings.Join(entries, ",\n"), rooms)}
	return folder
}
