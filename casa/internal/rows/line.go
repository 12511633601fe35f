package rows

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// style is how a line starts. The more list-like styles have the higher values.
type style int

const (
	plain  style = iota
	titled       // a Markdown heading
	numbered
	bulleted
	tabular
)

// line is a line of an answer that is not blank.
type line struct {
	text    string // without the space around it
	body    string // the text without its bullet or number
	indent  int
	style   style
	header  []string // for a line of a table, the normalized names of the columns
	idCount int      // how many UUIDs it shows

	// findOwnID sets these.
	id         string
	idHasLabel bool   // the id follows a word such as "id" or "task"
	masked     string // the normalized body, with idMark in place of the id and its label
}

func (l line) row() Row { return Row{ID: l.id, Text: l.text} }

var (
	lineMarker = lazyRegexp(`^(?:(#+)|(\d+[.)])|[-*+•–—·])\s+`)
	tableRule  = lazyRegexp(`^[|:+ ]*-[-|:+ ]{2,}$`)
)

// splitLines returns the lines that say something. A table's header becomes the header of the lines under it.
func splitLines(text string) []line {
	var lines []line
	var header []string
	for raw := range strings.Lines(text) {
		trimmed := strings.TrimSpace(raw)
		if trimmed == "" {
			continue
		}
		if tableRule().MatchString(trimmed) {
			last := len(lines) - 1
			if last >= 0 && lines[last].idCount == 0 && strings.Contains(lines[last].text, "|") {
				header, lines = cells(normalize(lines[last].text)), lines[:last]
			}
			continue
		}
		line := line{text: trimmed, body: trimmed, indent: strings.Index(raw, trimmed), idCount: countUUIDs(trimmed)}
		if header != nil && strings.Contains(trimmed, "|") {
			line.style, line.header = tabular, header
		} else {
			line.style, line.body = cutMarker(trimmed)
		}
		lines = append(lines, line)
	}
	return lines
}

func cutMarker(text string) (style, string) {
	match := lineMarker().FindStringSubmatch(text)
	if match == nil {
		return plain, text
	}
	body := text[len(match[0]):]
	switch {
	case match[1] != "":
		return titled, body
	case match[2] != "":
		return numbered, body
	}
	return bulleted, body
}

// isHeading reports whether the line, which must be the first of its answer, introduces the list. A heading may
// repeat the query or the home's name, so a name that appears in it must not be taken for a record.
func (l line) isHeading() bool {
	isSentence := strings.Contains(l.body, " ") && strings.ContainsAny(l.body[len(l.body)-1:], ":.")
	return isSentence && l.idCount == 0 && l.style <= titled
}

func (l line) startsWithID() bool {
	return strings.HasPrefix(strings.TrimLeft(l.masked, "([`* "), idMark)
}

// cells splits a line of a table.
func cells(text string) []string {
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(text, "|"), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

var spellings = strings.NewReplacer("“", `"`, "”", `"`, "‘", "'", "’", "'", `\`, "", "\t", " | ", idMark, " ")

// normalize returns text in the form in which names are compared. It removes differences of case, spacing, Unicode
// composition and style of quotation marks, and the backslashes that Markdown and JSON add.
func normalize(text string) string {
	text = spellings.Replace(strings.ToLower(norm.NFC.String(text)))
	return strings.Join(strings.Fields(text), " ")
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
