package rows

import "slices"

// floorOrRoomLabel matches a line that starts by saying what it shows, as in "Room: Den" or "room <id>".
var floorOrRoomLabel = lazyRegexp(`^\W*(floor|room)(?::|\W*(?:id\W*)?[0-9a-f]{8}-)`)

// FloorOrRoom says what the row with that id shows in the answer of list_floors, which is the only list
// with the ids of two kinds of record. It returns "floor", "room", or "" if the answer leaves that open.
func (l *List) FloorOrRoom(id string) string {
	i := slices.IndexFunc(l.rows, func(row line) bool { return row.id == id })
	if i < 0 {
		return ""
	}
	row := l.rows[i]
	if label := floorOrRoomLabel().FindStringSubmatch(normalize(row.body)); label != nil {
		return label[1]
	}
	switch {
	case row.isUnder(l.rows[0]):
		return "room"
	case i+1 < len(l.rows) && l.rows[i+1].isUnder(row):
		return "floor"
	}
	return ""
}

// isUnder reports whether the line is indented further than parent, or is a bullet while parent is a heading.
func (l line) isUnder(parent line) bool {
	return l.indent > parent.indent || l.style >= numbered && parent.style <= titled
}
