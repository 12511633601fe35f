package rows

import (
	"slices"
	"strings"
)

// Matches holds the rows that match the name given to [List.Match].
type Matches struct {
	// Certain has the rows whose record has exactly that name.
	Certain []Row
	// Possible has the rows that show it as a whole phrase, in a wording that leaves open whether it is the record's
	// name, a part of the name, or another field. "Water (hot)" is a possible match for "Water".
	Possible []Row
}

// Match returns the rows that show the name, ignoring case and spacing. Records that have no name, such as insurance
// policies, match by any field. No matches and no error mean that the answer does not list the name.
//
// The error matches [ErrUnreadable] if the answer cannot be read, or if the name is on a line that is not a row. In
// the second case, the rows that do match are returned with it.
func (l *List) Match(name string) (Matches, error) {
	name = normalize(name)
	var matches Matches
	if name == "" || l.err != nil {
		return matches, l.err
	}

	for _, row := range l.rows {
		hasText := strings.Contains(row.masked, name)
		switch {
		case strings.EqualFold(row.id, name), hasText && l.isNamed(row, name):
			matches.Certain = append(matches.Certain, row.row())
		case hasText && l.mayBeNamed(row, name):
			matches.Possible = append(matches.Possible, row.row())
		}
	}
	for _, other := range l.others {
		text := normalize(other.body)
		// To report that the name is not listed, Match must be sure that no unreadable line is its record. So without
		// a certain match, even a substring of such a line is an error, if that line has an id.
		mayHideName := len(matches.Certain) == 0 && other.idCount > 0 && strings.Contains(text, name)
		if mayHideName || showsPhrase(text, name) {
			return matches, unreadable("the name is on a line that has no id of its own, or has several")
		}
		if len(matches.Certain)+len(matches.Possible) == 0 && moreRecords().MatchString(text) {
			return matches, unreadable("it was cut short, so the record may be among those that it leaves out")
		}
	}
	return matches, nil
}

// isNamed reports whether the row, which contains name, shows it as its record's whole name.
func (l *List) isNamed(row line, name string) bool {
	if l.kind.unnamed {
		return showsField(row.masked, name)
	}
	if marked, _ := markedName(row); marked != "" {
		return marked == name || unquote(marked) == name
	}
	return l.startsWithName(row, name)
}

// mayBeNamed reports whether the wording of the row, which contains name, leaves open that it is its record's name.
func (l *List) mayBeNamed(row line, name string) bool {
	marked, mayEndEarly := markedName(row)
	// A name can run past its apparent end, if it contains something that looks like a label.
	if marked == "" || l.kind.unnamed || strings.HasPrefix(name, marked) {
		return showsPhrase(row.masked, name)
	}
	rest, isPrefix := strings.CutPrefix(marked, name)
	return isPrefix && mayEndEarly != nil && mayEndEarly.MatchString(rest)
}

// Only a word's meaning tells "Water overdue" from "Water softener". These are the words that may start another field
// without any punctuation.
const (
	statusWords = `open|done|snoozed|dismissed|scheduled|completed|cancelled|active|paused|` +
		`enabled|disabled|overdue|due|expires|expiring|expired|low|medium|normal|high|urgent`
	joiningWords = `and|are|at|by|every|for|from|has|id|in|is|on|priority|status|via|with`
)

var (
	phraseStart = lazyRegexp(`(?:^|[^\pL ]|\b(?:and|are|is|` + statusWords + `)) *$`)
	// phraseEnd matches anything but a further word of the same phrase. The "'s" of "Bob's" continues a phrase.
	phraseEnd = lazyRegexp(`^(?: *(?:$|[^\pL ']|'(?:\PL|$))|` +
		` +(?:'|\w+=|(?:` + joiningWords + `|` + statusWords + `)\b))`)
	labelEnd = lazyRegexp(`^"?[:=]`)
)

// showsPhrase reports whether text contains phrase as a whole, and not as part of a longer run of words. For example,
// "water (hot)" shows the phrase "water", but "water softener" does not.
func showsPhrase(text, phrase string) bool { return len(afterEachPhrase(text, phrase)) > 0 }

// showsField reports whether value is a whole phrase that ends a field. Where semicolons end fields, nothing else does.
func showsField(masked, value string) bool {
	return slices.ContainsFunc(afterEachPhrase(masked, value), func(after string) bool {
		after = beforeID(strings.TrimLeft(after, `"*`))
		if strings.Contains(masked, ";") {
			return after == "" || after[0] == ';'
		}
		return separator().Split(after, 2)[0] == ""
	})
}

// afterEachPhrase returns the rest of text after each place where it shows phrase as a whole, other than as a label.
func afterEachPhrase(text, phrase string) (rests []string) {
	// Markdown puts underscores around a name in italics.
	text, phrase = strings.ReplaceAll(text, "_", "*"), strings.ReplaceAll(phrase, "_", "*")
	for start := range occurrences(text, phrase) {
		const enoughContext = 16 // bytes; the pattern would otherwise scan the whole line for each occurrence
		before, after := text[max(0, start-enoughContext):start], text[start+len(phrase):]
		isLabel := labelEnd().MatchString(after) && strings.HasSuffix(strings.TrimRight(before, ` "`), ";")
		if !isLabel && phraseStart().MatchString(before) && phraseEnd().MatchString(after) {
			rests = append(rests, after)
		}
	}
	return rests
}
