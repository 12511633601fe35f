package spec

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Filler is what a model writes in an optional field to mean "nothing". Some
// filler can mean nothing else, and is dropped. Some is also a value that a
// person might want, and then the call's other fields have to tell which it is.

// These words are in lower case, without brackets or punctuation.
var (
	// searchableWords are the filler words that can also be real search terms or names. For example, a search for
	// "string" finds a string trimmer, and a home can be called "Nan".
	searchableWords = []string{
		"nan", "na", "nil", "empty", "blank", "same", "keep", "skip", "optional", "string", "tbd",
	}

	fillerWords = append([]string{
		"null", "none", "undefined", "n a", "#n a", "nothing", "unknown", "unset", "unspecified", "omit", "omitted",
		"not set", "not specified", "not provided", "not applicable", "not available", "not given", "no value",
		"not known", "not mentioned", "none given", "none provided", "none specified", "placeholder",
		"unchanged", "no change", "no changes", "not changed", "no update", "do not change", "don t change",
		"leave unchanged", "leave as is", "keep existing", "keep current", "same as before",
	}, searchableWords...)
)

// maxFillerLength is the length in bytes above which a text is never one of the filler words.
const maxFillerLength = 30

var (
	emptyTexts   = []string{"", "null", "undefined", `""`, "''", "[]", "{}"}
	searchParams = []string{"query", "home", "zone"}
	zeroID       = regexp.MustCompile(`^[0-]+$`)
)

// IsEmpty reports whether value is nil, a string with no visible characters, a string such as "null", "undefined" or
// "[]", or a list or object that holds only such values.
func IsEmpty(value any) bool {
	if items, nests := itemsOf(value); nests {
		return !slices.ContainsFunc(items, func(item any) bool { return !IsEmpty(item) })
	}
	text, isText := value.(string)
	if !isText {
		return value == nil
	}
	return slices.Contains(emptyTexts, strings.TrimFunc(text, isInvisible))
}

func isInvisible(r rune) bool { return unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Cc) }

// SaysNothing reports whether value is empty, false, the number 0, a word such as "N/A", or a lone dash.
func SaysNothing(value any) bool {
	switch v := value.(type) {
	case bool:
		return !v
	case json.Number:
		number, err := v.Float64()
		return err == nil && number == 0
	case string:
		if len(v) <= maxFillerLength && isFillerWord(v) {
			return true
		}
	}
	return IsEmpty(value)
}

func isFillerWord(text string) bool {
	words := strings.FieldsFunc(strings.ToLower(text), separatesWords)
	return len(words) == 0 || slices.Contains(fillerWords, strings.Join(words, " "))
}

func separatesWords(r rune) bool {
	if r == '#' { // A spreadsheet shows #### for a value that does not fit its column, and that value is not nothing.
		return false
	}
	return r == '<' || r == '>' || unicode.In(r, unicode.White_Space, unicode.P)
}

// isFiller reports whether a value can only mean that p is unset.
// It takes the value both as it was written and as [Tool.convert] returned it.
func (t *Tool) isFiller(p *Param, written, converted any) bool {
	if IsEmpty(written) {
		return true
	}
	switch p.Kind {
	case Number, Integer:
		if number, ok := converted.(float64); ok {
			return t.isFillerNumber(p, number)
		}
		if p.Required { // "Must be a number" helps more than "is required" when something was given.
			return false
		}
	case Boolean:
		if _, ok := converted.(bool); ok {
			return false
		}
	case Date, When:
		if text, ok := converted.(string); ok && p.isEmptyDate(text) {
			return true
		}
	case Text:
		return t.isFillerText(p, written, converted)
	}
	return SaysNothing(written)
}

// isFillerNumber reports whether number is a 0 or -1 that can only mean that the optional parameter p is unset. That
// is so in any read, for the floor area of a new record, and when the number is outside p's range.
func (t *Tool) isFillerNumber(p *Param, number float64) bool {
	isPlaceholder := number == 0 || number == -1
	if p.Required || !isPlaceholder {
		return false
	}
	isAreaOfNewRecord := t.Adds() && strings.HasSuffix(p.Name, "_sqft")
	return !t.Writes || isAreaOfNewRecord || p.outOfRange(number) != ""
}

func (t *Tool) isFillerText(p *Param, written, converted any) bool {
	listed, _ := converted.(string)
	text, _ := written.(string)
	text = strings.TrimSpace(text)
	switch {
	case slices.Contains(p.Enum, listed):
		return false
	case p.holdsID() && zeroID.MatchString(text):
		return true
	case t.storesAsWritten(p):
		return written == false
	case slices.Contains(searchParams, p.Name) && slices.Contains(searchableWords, strings.ToLower(text)):
		return false
	}
	return SaysNothing(written)
}

func (p *Param) holdsID() bool { return p.RefersTo != "" || p.RefersToBy != "" }

// storesAsWritten reports whether p is free text that goes into a record, where "None" can be meant.
func (t *Tool) storesAsWritten(p *Param) bool {
	isFreeText := p.Kind == Text && p.Enum == nil && !p.holdsID() && p.Name != "home"
	return isFreeText && (t.Adds() || t.Updates())
}

// suspectedFiller lists the arguments that may be filler and would do harm if they were. fields holds the values as
// they were written. args holds the converted values, without those that were dropped as filler.
func (t *Tool) suspectedFiller(fields map[string]any, args Args, hasOtherFiller bool) (problems []string) {
	for i := range t.Params {
		p := &t.Params[i]
		value, isSet := args[p.Name]
		if !isSet {
			continue
		}
		replacesText := t.Updates() && t.storesAsWritten(p) && value != ""
		replacesWithFiller := replacesText && SaysNothing(fields[p.Name])
		switch {
		case hasOtherFiller && t.mayBeFiller(p, value):
			problems = append(problems, fmt.Sprintf("%s is %v beside empty fields, so it may be filler: "+
				"send only the fields that you mean to set, and leave out the rest", p.Name, value))
		case replacesWithFiller && (hasOtherFiller || t.countChanges(args) > 1):
			problems = append(problems, p.Name+" looks like filler, and would replace the present text: "+
				"leave it out, or send it as the only change if you mean it")
		}
	}
	return problems
}

// mayBeFiller reports whether value is ambiguous: a model may write it for an unused field, but it can also be a real
// value, such as false or 0 in an update.
func (t *Tool) mayBeFiller(p *Param, value any) bool {
	switch v := value.(type) {
	case bool:
		return !v && t.Updates()
	case float64:
		return v == 0 && t.Updates() || v == -1 && (t.Updates() || p.Money)
	case string:
		return p.Kind == Date && slices.Contains(epochDays, v)
	}
	return false
}

// countChanges counts the fields that an update sets.
func (t *Tool) countChanges(args Args) (count int) {
	for name := range args {
		if name != t.IDParam && name != "home" {
			count++
		}
	}
	return count
}
