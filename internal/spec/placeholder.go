package spec

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A placeholder is a dummy value that a model writes in an optional field to mean "nothing". Some placeholders can
// mean nothing else, and are dropped. Others are also values that a person might want, so the call's other fields
// have to show which is meant.

// These words are in lower case, without brackets or punctuation.
var (
	// searchableWords are the placeholder words that can also be real search terms or names. For example, a search
	// for "string" finds a string trimmer, and a home can be called "Nan".
	searchableWords = []string{
		"nan", "na", "nil", "empty", "blank", "same", "keep", "skip", "optional", "string", "tbd",
	}

	placeholderWords = append([]string{
		"null", "none", "undefined", "n a", "#n a", "nothing", "unknown", "unset", "unspecified", "omit", "omitted",
		"not set", "not specified", "not provided", "not applicable", "not available", "not given", "no value",
		"not known", "not mentioned", "none given", "none provided", "none specified", "placeholder",
		"unchanged", "no change", "no changes", "not changed", "no update", "do not change", "don t change",
		"leave unchanged", "leave as is", "keep existing", "keep current", "same as before",
	}, searchableWords...)
)

// maxPlaceholderLength is the length in bytes above which a text is never one of the placeholder words.
const maxPlaceholderLength = 30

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
		if len(v) <= maxPlaceholderLength && isPlaceholderWord(v) {
			return true
		}
	}
	return IsEmpty(value)
}

func isPlaceholderWord(text string) bool {
	words := strings.FieldsFunc(strings.ToLower(text), separatesWords)
	return len(words) == 0 || slices.Contains(placeholderWords, strings.Join(words, " "))
}

func separatesWords(r rune) bool {
	if r == '#' { // A spreadsheet shows #### for a value that does not fit its column, and that value is not nothing.
		return false
	}
	return r == '<' || r == '>' || unicode.In(r, unicode.White_Space, unicode.P)
}

// isPlaceholder reports whether a value can only mean that p is unset.
// It takes the value both as it was written and as [Tool.convert] returned it.
func (t *Tool) isPlaceholder(p *Param, written, converted any) bool {
	if IsEmpty(written) {
		return true
	}
	switch p.Kind {
	case Number, Integer:
		if number, ok := converted.(float64); ok {
			return t.isPlaceholderNumber(p, number)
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
		return t.isPlaceholderText(p, written, converted)
	}
	return SaysNothing(written)
}

// isPlaceholderNumber reports whether number is a 0 or -1 that can only mean that the optional parameter p is unset.
// That is so if the tool only reads, if p is the floor area of a new record, or if the number is outside p's range.
func (t *Tool) isPlaceholderNumber(p *Param, number float64) bool {
	isZeroOrMinusOne := number == 0 || number == -1
	if p.Required || !isZeroOrMinusOne {
		return false
	}
	isAreaOfNewRecord := t.Adds() && strings.HasSuffix(p.Name, "_sqft")
	return !t.Writes || isAreaOfNewRecord || p.outOfRange(number) != ""
}

func (t *Tool) isPlaceholderText(p *Param, written, converted any) bool {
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

// suspectedPlaceholders lists the arguments that may be placeholders and would do harm if they were. fields holds the
// values as they were written. args holds the converted values, without those that were dropped as placeholders.
func (t *Tool) suspectedPlaceholders(fields map[string]any, args Args, hasOtherPlaceholder bool) (problems []string) {
	for i := range t.Params {
		p := &t.Params[i]
		value, isSet := args[p.Name]
		if !isSet {
			continue
		}
		replacesText := t.Updates() && t.storesAsWritten(p) && value != ""
		replacesWithPlaceholder := replacesText && SaysNothing(fields[p.Name])
		switch {
		case hasOtherPlaceholder && t.mayBePlaceholder(p, value):
			problems = append(problems, fmt.Sprintf("%s is %v beside empty fields, so it may be a placeholder: "+
				"send only the fields that you mean to set, and leave out the rest", p.Name, value))
		case replacesWithPlaceholder && (hasOtherPlaceholder || t.countChanges(args) > 1):
			problems = append(problems, p.Name+" looks like a placeholder, and would replace the present text: "+
				"leave it out, or send it as the only change if you mean it")
		}
	}
	return problems
}

// mayBePlaceholder reports whether value is ambiguous: a model may write it for an unused field, but it can also be a
// real value, such as false or 0 in an update.
func (t *Tool) mayBePlaceholder(p *Param, value any) bool {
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
