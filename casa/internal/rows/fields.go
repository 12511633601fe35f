package rows

import (
	"slices"
	"strings"
)

// This file reads the rows that do not mark their name, such as "Fridge — Bosch (id …)". The name is taken to come
// first. Names contain punctuation too, so only what the rows have in common counts as the list's own wording.

var (
	idPrefix = lazyRegexp(idPrefixPattern)
	// idSuffix matches the rest of a line from the punctuation before its id, or the punctuation that ends it.
	idSuffix = lazyRegexp(`(?: has| is)?[,;:.|·•—–\-(\[ ]*\x00.*|[.;| ]*$`)
	// tag matches what a list may put before each name, such as "✅ ", "[x] ", "[high] ", "2026-10-01: " or "zone 3: ".
	tag       = lazyRegexp(`^(?:\p{So}[\p{So}\pM\p{Cf}]* ?|\[[a-z ,/]+\] |(?:zone )?\d[\d:\- ]*[:|·•—–\-] )`)
	separator = lazyRegexp(`[,;:] | [|·•—–\-] | [(\[]`)
	// typographicSeparator matches a separator that people rarely type in a name. Parentheses may come before it.
	typographicSeparator = lazyRegexp(`^(?: \([^()]*\))? [·•—–\[]`)
	pipeBesideID         = lazyRegexp(`\| ?\x00|\x00 \|`)
	// weakBeforeStrong matches punctuation that is probably part of a name, because the row has a clearer separator.
	weakBeforeStrong = lazyRegexp(`^(?:[,;:]| -) .* [|·•—–] `)
)

// leadingFields returns the masked row from where its name, or a tag before the name, is expected.
func (l *List) leadingFields(row line) string {
	text := idPrefix().ReplaceAllString(row.masked, "")
	if word, rest, found := strings.Cut(text, ": "); found && slices.Contains(l.kind.ownWords, word) {
		text = rest // as in "Room: Kitchen"
	}
	return text
}

// startsWithName reports whether the row's first field is exactly name.
func (l *List) startsWithName(row line, name string) bool {
	text := l.leadingFields(row)
	afterTag := !strings.HasPrefix(text, name)
	if afterTag {
		text = withoutTag(text)
	}
	rest, comesFirst := strings.CutPrefix(text, name)
	if !comesFirst {
		return false
	}

	// The peers are the other rows. Floors and rooms may be worded differently, so only those at its level count.
	var peers []string
	tagsAreShared := true
	for _, other := range l.rows {
		if other.id != row.id && (!l.kind.nests || other.indent == row.indent && other.style == row.style) {
			fields := l.leadingFields(other)
			tagsAreShared = tagsAreShared && tag().MatchString(fields)
			peers = append(peers, withoutTag(fields))
		}
	}
	switch {
	case afterTag && (len(peers) == 0 || !tagsAreShared):
		return false
	case beforeID(rest) == "":
		return true
	case slices.Contains(l.kind.ownWords, "floor") && l.FloorOrRoom(row.id) == "":
		return false // in "Upstairs — Study", the id may be that of either
	case len(peers) > 0:
		return startsWithSharedSeparator(beforeID(rest), peers)
	}
	// A row without peers is the only evidence of the wording.
	pipesSeparateFields := row.header == nil && pipeBesideID().MatchString(row.masked)
	return typographicSeparator().MatchString(rest) || pipesSeparateFields && strings.HasPrefix(rest, " | ")
}

// startsWithSharedSeparator reports whether rest, the text after a name, starts with a separator that belongs to the
// list's wording. No peer may have fewer of them, since an extra one could be part of a longer name.
func startsWithSharedSeparator(rest string, peers []string) bool {
	marks := separators(rest)
	if len(marks) == 0 || !strings.HasPrefix(rest, marks[0]) || weakBeforeStrong().MatchString(rest) {
		return false
	}
	hasFewer := func(peer string) bool { return strings.Count(beforeID(peer), marks[0]) < strings.Count(rest, marks[0]) }
	hasItInSamePlace := func(peer string) bool {
		theirs := separators(beforeID(peer))
		return slices.Index(theirs, marks[0]) == 0 || slices.Equal(theirs[max(0, len(theirs)-len(marks)):], marks)
	}
	return !slices.ContainsFunc(peers, hasFewer) && slices.ContainsFunc(peers, hasItInSamePlace)
}

func separators(text string) []string { return separator().FindAllString(text, -1) }

func withoutTag(text string) string {
	return idPrefix().ReplaceAllString(tag().ReplaceAllString(text, ""), "")
}

func beforeID(text string) string { return text[:idSuffix().FindStringIndex(text)[0]] }
