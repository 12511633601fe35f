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
		switch l.compare(row, name) {
		case certain:
			matches.Certain = append(matches.Certain, row.row())
		case possible:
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
	}
	return matches, nil
}

// verdict says how well a row matches the name that is being looked for.
type verdict int

const (
	different verdict = iota
	possible
	certain
)

func (l *List) compare(row line, name string) verdict {
	if strings.EqualFold(row.id, name) {
		return certain
	}
	if !strings.Contains(row.masked, name) {
		return different
	}
	if l.kind.unnamed {
		return compareAnyField(row.masked, name)
	}

	delimited, isDelimited := delimitedName(row)
	if isDelimited {
		switch {
		case delimited == name || unquote(delimited) == name:
			return certain
		case strings.HasPrefix(delimited, name) && fieldFollows().MatchString(delimited[len(name):]):
			return possible // in "title: Water, open", the status may be a field without a label
		case strings.HasPrefix(name, delimited) && showsPhrase(row.masked, name):
			return possible // the name itself contains something that looks like a label
		}
		return different
	}

	// The row does not delimit the name, so assume that the name is its first field. If the name being looked for is
	// a status word such as "open", that field is probably a status, so the match is not certain.
	rest, comesFirst := strings.CutPrefix(l.fromName(row), name)
	if comesFirst && endsField(rest) && !onlyStatus().MatchString(name) {
		return certain
	}
	if showsPhrase(row.masked, name) {
		return possible
	}
	return different
}

func compareAnyField(masked, value string) verdict {
	result := different
	for start := range occurrences(masked, value) {
		before, after := masked[:start], masked[start+len(value):]
		if !isPhrase(before, after) {
			continue
		}
		if endsField(strings.TrimLeft(after, `"*`)) {
			return certain
		}
		result = possible
	}
	return result
}

// separators are the characters that can stand between fields, for use in a character class. In this file's patterns,
// \x00 is the mark that stands for the id, and \x60 is a backquote.
const separators = `,;:|·•—–\-()\[\]{}`

var (
	// A phrase starts and ends at punctuation, at the id, or at a word that joins the parts of a sentence.
	phraseStart = lazyRegexp(`(?:^|[` + separators + `\x00"'*_=./>\x60\d]|\b(?:and|is|are))\s*$`)
	phraseEnd   = lazyRegexp(`^(?:\s*(?:$|[` + separators + `\x00"*_.$#/\x60])|'(?:\W|$)|` +
		` (?:and|by|due|has|id|is)\b)`)

	labelEnd   = lazyRegexp(`^"?[:=]`)
	onlyStatus = lazyRegexp(`^` + statusPattern + `$`)
)

// showsPhrase reports whether text contains phrase as a whole, and not as part of a longer run of words. For example,
// "water (hot)" shows the phrase "water", but "water softener" does not.
func showsPhrase(text, phrase string) bool {
	for start := range occurrences(text, phrase) {
		if isPhrase(text[:start], text[start+len(phrase):]) {
			return true
		}
	}
	return false
}

// isPhrase reports whether the text between before and after is a whole phrase, and not the label of a later field.
func isPhrase(before, after string) bool {
	isLabel := labelEnd().MatchString(after) && strings.HasSuffix(strings.TrimRight(before, ` "`), ";")
	const enoughContext = 8 // bytes; the pattern would otherwise scan the whole line for each occurrence
	justBefore := before[max(0, len(before)-enoughContext):]
	return !isLabel && phraseEnd().MatchString(after) && phraseStart().MatchString(justBefore)
}

const (
	// labelPattern matches a label such as `status:`, `**Due date:**` or `"title":`.
	labelPattern = `["*]*[a-z][a-z_ ]{0,24}["*]* ?[:=]`
	// idPrefixPattern matches what can come before the name: the id and the punctuation around it.
	idPrefixPattern = `^[{| ]*(?:[(\[]?\x00[)\]]?[,;:|·•—–\- ]*)?`
	// quotedPattern matches text in quotation marks, in bold type, or marked as code.
	quotedPattern = `"[^"]+"|\*\*[^*]+\*\*|\x60[^\x60]+\x60`
)

var (
	startsWithLabel = lazyRegexp(idPrefixPattern + labelPattern)
	// nameLabel matches the label of the name, at the start of a field.
	nameLabel = lazyRegexp(`(?:^|[,;|·•{\x00])[)\]:—–\- ]*["*]*(?:name|title|path)["*]* ?[:=]\** ?`)
	// labeledValueEnd matches the next label, the id, or the end of the line.
	labeledValueEnd = lazyRegexp(` ?[;|·•] ?` + labelPattern + `|[,;|·•—–\-(\[ ]*\x00| ?[;|}],?$|$`)
	commaAndLabel   = lazyRegexp(`, ?` + labelPattern)
	// quotedValue matches a quoted text that makes up a whole field.
	quotedValue = lazyRegexp(`^(` + quotedPattern + `) ?(?:$|[,;|·•}\x00])`)
	// quotedFirst matches a row whose first field is quoted. Its groups are the word before the field, as in
	// `Task "Water"`, and the field.
	quotedFirst = lazyRegexp(idPrefixPattern + `(?:(?:the )?([a-z]+):? )?(` + quotedPattern + `)` +
		`(?: ?(?:$|[` + separators + `\x00.])| (?:due|has|is)\b)`)
)

// delimitedName returns the record's name if the row marks where it starts and ends. A table's column, a label such
// as "title:", quotation marks and bold type all do that.
func delimitedName(row line) (name string, found bool) {
	column := slices.IndexFunc(row.header, func(header string) bool {
		return slices.Contains([]string{"name", "title", "path"}, unquote(header))
	})
	values := cells(row.masked)
	if column >= 0 && len(values) == len(row.header) {
		name, _, _ = strings.Cut(values[column], idMark)
		return strings.TrimRight(name, " (["), true
	}

	label := nameLabel().FindStringIndex(row.masked)
	if label != nil && startsWithLabel().MatchString(row.masked) {
		value := row.masked[label[1]:]
		if quoted := quotedValue().FindStringSubmatch(value); quoted != nil {
			return quoted[1], true
		}
		end := labeledValueEnd().FindStringIndex(value)[0]
		// Where stronger punctuation separates the fields, a comma is part of the name, as in "Fridge, model: X".
		if !strings.ContainsAny(row.masked, ";|·•") {
			if comma := commaAndLabel().FindStringIndex(value[:end]); comma != nil {
				end = comma[0]
			}
		}
		return value[:end], true
	}

	match := quotedFirst().FindStringSubmatch(row.masked)
	if match != nil && (match[1] == "" || recordWords[match[1]]) && !onlyStatus().MatchString(unquote(match[2])) {
		return match[2], true
	}
	return "", false
}

// unquote removes one pair of quotation marks, or of Markdown's marks for bold type or code.
func unquote(text string) string {
	for _, mark := range []string{`"`, "**", "`"} {
		if len(text) > 2*len(mark) && strings.HasPrefix(text, mark) && strings.HasSuffix(text, mark) {
			return text[len(mark) : len(text)-len(mark)]
		}
	}
	return text
}
