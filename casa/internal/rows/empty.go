package rows

import (
	"strings"
)

const recordsNoun = `(?:\w+ ){0,3}(?:\w+s|activity|insurance|inventory|maintenance|mortgage)\b`

var (
	// emptyPhrase matches the ways to say that there are no records.
	emptyPhrase = lazyRegexp(strings.Join([]string{
		// No open tasks. Oak has no tasks.
		`(?:^\W*|[:.] |\b(?:has|have|is|are|were|found) (?:currently )?)(?:no|zero|0) ` + recordsNoun,
		// Nothing is due.
		`(?:^\W*|\b(?:has|is|found) )nothing\b`,
		// I couldn't find any items.
		`(?:n't|\bnot) (?:\w+ )?any ` + recordsNoun,
		// Tasks: none.
		`(?:^|:)\W*(?:none|empty|0)(?: yet| found)?\W*$`,
		// Oak spent $0.00 in 2026.
		`\b(?:spent|total:?) \$0(?:\.00)?(?: |\.?$)`,
		`\bfound 0\b|\bis empty\b|^\[\]$`,
	}, "|"))

	quotation = lazyRegexp(`"[^"]*"`)
	// possibleID matches what could be an id of another form, such as "id 7", "#7", "(7)" or "[t-7]".
	possibleID = lazyRegexp(`\bid\b|#[1-9]|[(\[](?:[a-z][\w-]*\d|[1-9])|^[a-z][\w-]*\d\w*:`)
)

// saysEmpty reports whether the answer states that there are no records. The absence of UUIDs does not prove that,
// because the answer could be a list whose ids have another form.
func saysEmpty(lines []line) bool {
	const maxLines = 2 // a heading and "None", or the statement and a hint
	if len(lines) == 0 || len(lines) > maxLines {
		return false
	}
	found := false
	for _, line := range lines {
		text := quotation().ReplaceAllString(normalize(line.body), "query")
		saysSo := emptyPhrase().MatchString(text)
		mayHaveID := line.idCount > 0 || possibleID().MatchString(text)
		isListItem := line.style >= numbered && !saysSo
		if mayHaveID || isListItem {
			return false
		}
		found = found || saysSo
	}
	return found
}
