package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// sourceLimit names the one limit that the guide gives outside its table.
const sourceLimit = "Length of a suggestion's `source`"

// limit is a figure in a row of the guide's table, and its places in the spec.
type limit struct {
	row     string
	figure  string // a pattern for the row's value, whose group is the figure
	scale   int    // from the guide's unit to the spec's
	ours    int
	key     string
	objects []string
}

func (c *comparison) knownLimits() []limit {
	const (
		count       = `^([\d,]+)$`
		length      = `^([\d,]+) characters$`
		suggestions = "Memory suggestions per minute, per account"
	)
	rate := func(row, figure, key string, ours int) limit {
		return limit{row: row, figure: figure, scale: 1, ours: ours, key: key, objects: []string{"/x-rate-limits"}}
	}
	maxLength := func(row, property string, owners ...string) limit {
		l := limit{row: row, figure: length, scale: 1, key: "maxLength"}
		l.ours = c.doc.Property(owners[0], property).MaxLength
		for _, owner := range owners {
			l.objects = append(l.objects, propertyAt(owner, property))
		}
		return l
	}
	rates := c.doc.Limits
	return []limit{
		rate("Calls per minute, per key", count, "callsPerMinutePerKey", rates.CallsPerMinutePerKey),
		rate(suggestions, `^([\d,]*\d)(?:, |$)`, "suggestionsPerMinutePerAccount", rates.SuggestionsPerMinutePerAccount),
		rate(suggestions, `, (\w+) at a time$`, "suggestionsAtOnce", rates.SuggestionsAtOnce),
		{
			row: "Attachments per call", figure: count, scale: 1, key: "maxItems",
			ours:    c.doc.Property("CallOptions", "attachments").MaxItems,
			objects: []string{propertyAt("CallOptions", "attachments")},
		},
		{
			row: "Size of one attachment", figure: `^(\d+) MB$`, scale: 1 << 20, key: "x-max-decoded-bytes",
			ours:    c.doc.Property("Attachment", "data").MaxBytes,
			objects: []string{propertyAt("Attachment", "data")},
		},
		maxLength("Length of a memory suggestion", "suggestion", "MemorySuggestion"),
		maxLength(sourceLimit, "source", "MemorySuggestion"),
		maxLength("Length of `correlationId`", "correlationId", "CallOptions", "MemorySuggestion"),
	}
}

func (c *comparison) limits() {
	known := c.knownLimits()
	for _, l := range known {
		what := fmt.Sprintf("the limit %q (%s)", l.row, l.key)
		i := slices.IndexFunc(c.guide.limits, func(row [2]string) bool { return row[0] == l.row })
		if i < 0 {
			c.removed(what)
			continue
		}
		written := c.guide.limits[i][1]
		theirs := parseFigure(firstGroup(regexp.MustCompile(l.figure), written)) * l.scale
		switch theirs {
		case l.ours:
		case 0:
			c.report("%s is %q in the guide, which specsync cannot read", what, written)
		default:
			chore := fmt.Sprintf("Update the docs, comments and tests that state the limit %q.", l.row)
			c.changed(what, l.ours, theirs, chore, func(e *editor) {
				for _, object := range l.objects {
					e.set(object, l.key, encode(theirs))
				}
			})
		}
	}
	for _, row := range c.guide.limits {
		if !slices.ContainsFunc(known, func(l limit) bool { return l.row == row[0] }) {
			c.report("the limit %q of %q is new", row[0], row[1])
		}
	}
}

// parseFigure reads 2,000 or one, and returns zero for anything else.
func parseFigure(text string) int {
	if n, err := strconv.Atoi(strings.ReplaceAll(text, ",", "")); err == nil {
		return n
	}
	return 1 + slices.Index([]string{"one", "two", "three", "four", "five"}, text)
}
