package rows

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
)

const (
	uuidLength = 36
	idMark     = "\x00" // the placeholder that replaces the id in line.masked

	// openingMarks can stand directly before an id or its label.
	openingMarks = "#`*\"'"
	// labelPunctuation can stand between a label and its id.
	labelPunctuation = " :=" + openingMarks
	// fieldOpeners are the characters that a new field can follow.
	fieldOpeners = ",;|·•—–-([{"
)

// indexUUID returns the position of the first UUID in text, or -1.
func indexUUID(text string) int {
	for start := 0; start+uuidLength <= len(text); start++ {
		if text[start+8] == '-' && text[start+13] == '-' && uuid.Validate(text[start:start+uuidLength]) == nil {
			return start
		}
	}
	return -1
}

func countUUIDs(text string) int {
	count := 0
	for start := indexUUID(text); start >= 0; start = indexUUID(text) {
		count++
		text = text[start+uuidLength:]
	}
	return count
}

// standsAlone reports whether text[start:end] is not part of a longer word or id.
func standsAlone(text string, start, end int) bool {
	joins := func(r rune) bool { return isLetterOrDigit(r) || r == '-' || r == '_' }
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	return !joins(before) && !joins(after)
}

// occurrences yields each position at which word stands alone in text.
func occurrences(text, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for from := 0; from < len(text); {
			offset := strings.Index(text[from:], word)
			if offset < 0 {
				return
			}
			start := from + offset
			if standsAlone(text, start, start+len(word)) && !yield(start) {
				return
			}
			from = start + 1
		}
	}
}

// Mentions yields each line of text that shows id, without its bullet and with single spaces, and the position of the
// id in it. The id need not be a UUID. The line may belong to another record that refers to this one.
func Mentions(text, id string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for _, line := range splitLines(text) {
			body := strings.Join(strings.Fields(line.body), " ")
			for position := range occurrences(body, id) {
				if !yield(body, position) {
					return
				}
				break
			}
		}
	}
}

// otherID matches an id that has a label and is not a UUID.
var otherID = lazyRegexp(`\bid\b(?:"? ?[:=#] ?"?\w| [\w-]*\d)`)

// findOwnID reports whether the line shows exactly one UUID, as the id of the line's own record. If so, it sets the
// fields id, idHasLabel and masked.
func (l *line) findOwnID(kind listKind) bool {
	if l.idCount != 1 {
		return false
	}
	start := indexUUID(l.body)
	end := start + uuidLength
	introducesOthers := l.style <= titled && !kind.nests && strings.HasSuffix(l.body, ":")
	if introducesOthers || !standsAlone(l.body, start, end) {
		return false
	}

	id := l.body[start:end]
	before, after, _ := strings.Cut(normalize(l.body), strings.ToLower(id))
	kept, own := cutIDLabel(before, kind)
	masked := kept + idMark + strings.TrimLeft(after, "`*\"'")
	hasLabel := strings.ContainsFunc(before[len(kept):], unicode.IsLetter)
	labelsAnotherID := !hasLabel && otherID().MatchString(masked)
	if !own || labelsAnotherID || l.idColumnIsForeign(masked, kind) {
		return false
	}
	l.id, l.idHasLabel, l.masked = id, hasLabel, masked
	return true
}

// idColumnIsForeign reports whether the line is in a table, and its id is in a column that refers to another kind of
// record. An example is a column "Room" or "Room id" in a list of items.
func (l *line) idColumnIsForeign(masked string, kind listKind) bool {
	if l.header == nil {
		return false
	}
	column := slices.IndexFunc(cells(masked), func(cell string) bool { return strings.Contains(cell, idMark) })
	if column >= len(l.header) {
		return false
	}
	words := strings.FieldsFunc(l.header[column], func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return recordWords[word] && !slices.Contains(kind.ownWords, word)
	})
}

// cutIDLabel takes the text before an id, and removes a label such as "id:" or "task" from its end. It also reports
// whether the id is the line's own, which it is not after words such as "room id" or "see".
func cutIDLabel(before string, kind listKind) (kept string, own bool) {
	kept = strings.TrimRight(strings.TrimRight(before, openingMarks), " :=")
	rest, word := cutLastWord(strings.TrimRight(before, labelPunctuation))
	qualifier, saysID := strings.CutSuffix(word, "id")
	saysID = saysID && (qualifier == "" || recordWords[qualifier])
	if saysID {
		kept = strings.TrimRight(strings.TrimRight(rest+qualifier, openingMarks), " _")
		rest, word = cutLastWord(kept)
	}
	if word == "" {
		_, collection := cutLastWord(strings.TrimSuffix(kept, "s/")) // as in the link "/rooms/<id>"
		isLink := strings.HasSuffix(kept, "s/") && recordWords[collection]
		return kept, !isLink || slices.Contains(kind.ownWords, collection)
	}

	rest = strings.TrimRight(rest, labelPunctuation)
	previous, _ := utf8.DecodeLastRuneInString(rest)
	startsLine := !strings.ContainsFunc(rest, isLetterOrDigit)
	startsField := startsLine || strings.ContainsRune(fieldOpeners, previous)
	namesKindOfUnknownList := kind.ownWords == nil && startsLine && recordWords[word]
	namesOwnKind := slices.Contains(kind.ownWords, word) || namesKindOfUnknownList
	switch {
	case namesOwnKind && startsField:
		return rest, true
	case recordWords[word] && !namesOwnKind, startsField && !startsLine:
		return kept, false
	}
	// The word ends the record's name, as in "Deck id 1234" and "Deck: 1234".
	followsName := strings.HasSuffix(strings.TrimRight(before, " `*"), ":") && !strings.ContainsAny(rest, fieldOpeners)
	return kept, saysID || followsName
}

func cutLastWord(text string) (rest, word string) {
	rest = strings.TrimRightFunc(text, unicode.IsLetter)
	return rest, text[len(rest):]
}
