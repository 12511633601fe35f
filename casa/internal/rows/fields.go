package rows

import (
	"regexp"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// This file finds where the name starts and ends in a row that has no quotation marks, label or table column to show
// it. Punctuation alone does not end a name, because names contain it too: "Water (hot)" and "Water - upstairs" are
// not named "Water".

var (
	// statusPattern matches a status or a priority that a tool takes, or that the guide says a list shows.
	statusPattern = anyOf(func(param spec.Param) []string {
		if param.Name == "status" || param.Name == "priority" {
			return param.Enum
		}
		return nil
	}, "overdue", "due", "paused", "expiring", "expired", "enabled", "disabled")

	// fieldNamePattern matches the name of a tool's parameter, such as "due_at", or its first word.
	fieldNamePattern = anyOf(func(param spec.Param) []string {
		firstWord, _, _ := strings.Cut(param.Name, "_")
		return []string{param.Name, firstWord}
	})
)

// anyOf returns a pattern that matches the given words, and the words that wordsOf returns for any parameter.
func anyOf(wordsOf func(spec.Param) []string, words ...string) string {
	for _, tool := range spec.Tools {
		for _, param := range tool.Params {
			words = append(words, wordsOf(param)...)
		}
	}
	slices.Sort(words)
	words = slices.Compact(words)
	for i, word := range words {
		words[i] = strings.ReplaceAll(regexp.QuoteMeta(word), "_", "[_ ]")
	}
	return "(?:" + strings.Join(words, "|") + ")"
}

const (
	datePattern = `\d{4}-\d\d-\d\d`
	// fieldBreakPattern matches punctuation that may separate two fields, or may be part of a name.
	fieldBreakPattern = `(?:[,;] | [—–\-] | [(\[])`
)

var (
	idPrefix = lazyRegexp(idPrefixPattern)
	// tag matches a prefix that a list may put before each name: a checkbox, a status, a date or a zone number.
	// Examples are "[x] ", "[open, high] ", "2026-10-01: " and "zone 3: ".
	tag = lazyRegexp(`^(?:\[[ x]\] |\[` + statusPattern + `(?:[,/] ?` + statusPattern + `)*\] |` +
		`(?:` + datePattern + `|zone \d+) ?[:|·•—–\-] )`)

	// idOrEndFollows matches the text after a field that is followed by the id or ends the line.
	idOrEndFollows = lazyRegexp(`^(?:[,;:.|·•—–\-(\[ ]*\x00| ?[.;|]?$| (?:has|is)\x00)`)
	// fieldFollows matches the text after a field if it clearly starts another field.
	fieldFollows = lazyRegexp(`^(?:` + strings.Join([]string{
		` [|·•] `,
		fieldBreakPattern + fieldNamePattern + `: `,
		fieldBreakPattern + statusPattern + `(?:$|[,;)\]/\x00]| [—–\-(\[|·•]| priority)`,
		fieldBreakPattern + `(?:due \w* ?\d|` + datePattern + `)`,
		`(?:` + fieldBreakPattern + `|: )\$\d`,
	}, "|") + `)`)
)

// endsField reports whether a field clearly ends where rest begins.
func endsField(rest string) bool {
	return idOrEndFollows().MatchString(rest) || fieldFollows().MatchString(rest)
}

// fromName returns the row's masked text without any leading id, and without its tag if all rows have one. The name
// is expected at the start of the result.
func (l *List) fromName(row line) string {
	rest := afterIDPrefix(row.masked)
	if l.tagged {
		rest = afterIDPrefix(rest[len(tag().FindString(rest)):])
	}
	return rest
}

// allTagged reports whether every row starts with a tag. If only some do, or there is only one row, the tag may be
// part of a name.
func allTagged(rows []line) bool {
	untagged := func(row line) bool { return !tag().MatchString(afterIDPrefix(row.masked)) }
	return len(rows) > 1 && !slices.ContainsFunc(rows, untagged)
}

func afterIDPrefix(masked string) string { return masked[len(idPrefix().FindString(masked)):] }
