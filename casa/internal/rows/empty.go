package rows

import (
	"regexp"
	"strings"
)

const recordsNoun = `(?:\w+ ){0,3}(?:\w+s|activity|insurance|inventory|maintenance|mortgage)\b`

var (
	emptyPhrase = regexp.MustCompile(strings.Join([]string{
		`(?:^\W*|[:.] |\b(?:has|have|is|are|were|found) (?:currently )?)(?:no|zero|0) ` + recordsNoun, // No open tasks.
		`(?:^\W*|\b(?:has|is|found) )nothing\b`,                                                       // Nothing is due.
		`(?:n't|\bnot) (?:\w+ )?any ` + recordsNoun,                                                   // I couldn't find any items.
		`(?:^|:)\W*(?:none|empty|0)(?: yet| found)?\W*$`,                                              // Tasks: none.
		`\bfound 0\b|\bis empty\b|^\[\]$`,
	}, "|"))

	quotation = regexp.MustCompile(`"[^"]*"`)
	// possibleID matches what could be an id of another form, such as "id 7", "#7", "(7)" or "t-7".
	possibleID = regexp.MustCompile(`\bid\b|[#(\[][1-9]|[a-z][-_]?\d`)
)

// saysEmpty reports whether the answer says that there are no records. An answer without UUIDs is not enough,
// because it could be a list whose ids have another form.
func saysEmpty(lines []line) bool {
	const maxLines = 2 // a heading and "None", or the statement and a hint
	if len(lines) == 0 || len(lines) > maxLines {
		return false
	}
	found := false
	for _, line := range lines {
		text := quotation.ReplaceAllString(normalize(line.body), "query")
		saysSo := emptyPhrase.MatchString(text)
		looksLikeRecord := line.idCount > 0 || possibleID.MatchString(text) || line.style >= numbered && !saysSo
		if looksLikeRecord {
			return false
		}
		found = found || saysSo
	}
	return found
}
