package rows

import (
	"regexp"
	"strings"
)

// layout is what all the rows of a list have in common. It tells the list's own punctuation from the punctuation in
// a record's name, when nothing else marks where a name starts and ends.
type layout struct {
	tagged    bool   // every row has a tag before its name, such as a checkbox, a status or a date
	separator string // the first separator of every row, or "" if the rows differ
}

const datePattern = `\d{4}-\d\d-\d\d`

var (
	idPrefix = regexp.MustCompile(idPrefixPattern)
	tag      = regexp.MustCompile(`^(?:\[[ x]\] |\[` + statusPattern + `(?:[,/] ?` + statusPattern + `)*\] |` +
		`(?:` + datePattern + `|zone \d+) ?[:|·•—–\-] )`)
	firstSeparator = regexp.MustCompile(`[,;:] | [—–\-] | [(\[]\x00?|\x00`)

	// idOrEnd matches the text after a field that is followed by the id or ends the line.
	idOrEnd = regexp.MustCompile(`^(?:[,;:.|·•—–\-(\[ ]*\x00| ?[.;|]?$| (?:has|is)\x00)`)
	// fieldFollows matches a separator and then something that is clearly a field: a label, a status, a price or a date.
	fieldFollows = regexp.MustCompile(`^(?: [|·•] |(?:[,;] | [—–\-] )` + labelPattern + `|(?:[,;:] | [—–\-] | [(\[])` +
		`(?:` + statusPattern + `(?:$|[,;)\]/\x00]| [—–\-(\[|·•]| priority)|due \w*\s?\d|\$\d|` + datePattern + `))`)
)

func (l *List) sharedLayout() layout {
	// One row is no evidence of a pattern.
	shared := layout{tagged: len(l.rows) > 1}
	for _, row := range l.rows {
		if !tag.MatchString(afterIDPrefix(row.masked)) {
			shared.tagged = false
			break
		}
	}
	// In a nested list, the text before a separator may name the parent, as in "Upstairs - Bedroom".
	if len(l.rows) < 2 || l.kind.nests {
		return shared
	}

	first := l.rows[0].masked
	separator := firstSeparator.FindString(shared.fromName(first))
	if separator == "" || strings.Contains(separator, idMark) {
		return shared
	}
	for _, row := range l.rows[1:] {
		sameCount := strings.Count(row.masked, separator) == strings.Count(first, separator)
		if !sameCount || firstSeparator.FindString(shared.fromName(row.masked)) != separator {
			return shared
		}
	}
	shared.separator = separator
	return shared
}

func afterIDPrefix(masked string) string { return masked[len(idPrefix.FindString(masked)):] }

// fromName returns the row from the position at which its name should start.
func (l layout) fromName(masked string) string {
	rest := afterIDPrefix(masked)
	if l.tagged {
		rest = afterIDPrefix(rest[len(tag.FindString(rest)):])
	}
	return rest
}

// endsField reports whether a field clearly ends where rest begins.
func (l layout) endsField(rest string) bool {
	return idOrEnd.MatchString(rest) || fieldFollows.MatchString(rest) ||
		l.separator != "" && strings.HasPrefix(rest, l.separator)
}
