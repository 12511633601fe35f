// Package rows is the only code that reads record ids from Casa's answers.
//
// Casa's API guide promises that a list shows the id of each record, but not in what wording. This package assumes
// that ids are UUIDs, and that each record has a line of its own, which shows its name and its id. Such a line is a
// row. The package checks each answer for signs that the assumption is false, so that a caller gets either the right
// id or an error.
//
// A line's "own id" is the id of the record that the line describes, as opposed to a reference to another record,
// such as the room that an item is in. A "masked" line is one that has been normalized, and has idMark in place of
// its own id and that id's label.
//
// [Read] decides which lines are rows, and [List.Match] finds the rows that match a given name.
package rows

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrUnreadable means that an answer does not show clearly which id belongs to which record.
var ErrUnreadable = errors.New("the answer cannot be read as a list with one record and its id on each line")

// Row is a line that shows one record.
type Row struct {
	ID   string
	Text string // the whole line, without the space around it
}

// List is an answer that has been split into rows and other lines.
type List struct {
	kind   listKind
	rows   []line
	others []line // the lines that are not rows, except for the heading and a table's header
	err    error  // why no line can be trusted as a row
}

// Read splits the text of a tool's answer into rows. The tool's name tells it which kind of record to expect, and
// may be empty. Do not pass it the text of a refusal.
func Read(tool, text string) *List {
	list := &List{kind: kindListedBy(tool)}
	lines := splitLines(text)
	if saysEmpty(lines) {
		return list
	}

	rowStyle := styleOfRows(lines)
	timesShown := map[string]int{}
	var candidates []line
	for i, line := range lines {
		inRowStyle := line.style == rowStyle || list.kind.nests && (line.style != plain || line.indent == 0)
		if inRowStyle && line.findOwnID(list.kind) {
			candidates = append(candidates, line)
			timesShown[line.id]++
		} else if i > 0 || !line.isHeading() {
			list.others = append(list.others, line)
		}
	}
	for _, line := range candidates {
		// If an id is on two lines, at least one of them only refers to that record. There is no way to tell which,
		// so neither is a row.
		if timesShown[line.id] == 1 {
			list.rows = append(list.rows, line)
		} else {
			list.others = append(list.others, line)
		}
	}

	if problem := list.layoutProblem(); problem != "" {
		list.rows, list.err = nil, unreadable(problem)
	}
	return list
}

// Rows returns the rows in the order of the answer. An empty list has no rows and no error.
//
// The error matches [ErrUnreadable] if the answer cannot be read at all, or if some line with an id is not a row. In
// the second case, the rows that could be read are returned with it.
func (l *List) Rows() ([]Row, error) {
	var rows []Row
	for _, line := range l.rows {
		rows = append(rows, line.row())
	}
	skippedAnID := slices.ContainsFunc(l.others, func(other line) bool { return other.idCount > 0 })
	if skippedAnID && l.err == nil {
		return rows, unreadable("a line has several ids, or an id that may be another record's")
	}
	return rows, l.err
}

func unreadable(reason string) error { return fmt.Errorf("%w: %s", ErrUnreadable, reason) }

// styleOfRows returns the most list-like style among the lines that have an id. A line in another style is a heading,
// or continues the text of a record.
func styleOfRows(lines []line) style {
	best := plain
	for _, line := range lines {
		if line.idCount > 0 {
			best = max(best, line.style)
		}
	}
	return best
}

// moreRecords matches the last line of a list that was cut short, such as "and 12 more".
var moreRecords = lazyRegexp(`^\W*(and )?\d+ (more|other)`)

// layoutProblem returns the evidence that the answer does not have one record on each line, or "" if there is none.
func (l *List) layoutProblem() string {
	if len(l.rows) == 0 {
		return "no line shows exactly one UUID as its own id"
	}
	first := l.rows[0]
	for _, row := range l.rows {
		switch {
		case len(l.rows) == 1 && row.style == plain && emptyPhrase().MatchString(row.masked):
			return "the only id may be that of the home"
		case !strings.ContainsFunc(row.masked, isLetterOrDigit):
			return "an id stands alone on its line"
		case l.kind.nests: // the remaining rules are for flat lists
		case row.style == bulleted && row.indent != first.indent:
			return "some ids are nested under others"
		case row.style == plain && row.startsWithID() != first.startsWithID():
			return "the records seem to run across lines"
		}
	}
	for _, other := range l.others {
		if other.style >= numbered && first.style == plain && first.indent > other.indent {
			return "the ids are not on the lines that start the records"
		}
		isSibling := other.style >= numbered && other.style == first.style && other.indent == first.indent
		lacksUUID := isSibling && other.idCount == 0 && !l.kind.nests && !moreRecords().MatchString(other.body)
		// This line looks like a record but has no UUID. The list may not use UUIDs as its ids, in which case the
		// UUIDs on the other lines could be references to other records.
		if lacksUUID && (!first.idHasLabel || otherID().MatchString(normalize(other.body))) {
			return "some records are shown without a UUID"
		}
	}
	return ""
}
