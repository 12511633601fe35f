package spec

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Args are a call's arguments: each a string, a float64 or a bool, and nil or
// absent when unset.
type Args map[string]any

// Check returns an error that lists the arguments that are certainly invalid. files is the number of the call's
// attachments. The error names fields and never their values, which are private.
//
// In this package, a problem is a string that says what is wrong, such as "is required". It becomes part of an
// error's text, usually after the field's name. An empty string means that nothing is wrong.
func (t *Tool) Check(args Args, files int) error {
	var problems []string
	for i := range t.Params {
		p := &t.Params[i]
		if problem := p.problem(args); problem != "" {
			problems = append(problems, p.Name+" "+problem)
		}
	}
	isGiven := func(name string) bool { return !blank(args[name]) }
	if t.OneOf != nil && !slices.ContainsFunc(t.OneOf, isGiven) {
		problems = append(problems, strings.Join(t.OneOf, " or ")+" is required")
	}
	if t.NeedsFiles && files == 0 {
		problems = append(problems, "files: at least one attachment is required")
	}
	return joined(problems)
}

// CheckListed returns an error for each string that is not in its parameter's Enum, and for each number that is out
// of range and that [Tool.Check] allows. The enums and ranges come from Casa's API guide, and Casa may accept other
// values too.
func (t *Tool) CheckListed(args Args) error {
	var problems []string
	for i := range t.Params {
		p := &t.Params[i]
		switch v := args[p.Name].(type) {
		case string:
			if p.Enum != nil && !slices.Contains(p.Enum, v) {
				problems = append(problems, p.Name+" must be one of: "+strings.Join(p.Enum, ", "))
			}
		case float64:
			if problem := p.outOfRange(v); problem != "" && !p.rangeIsStrict() {
				problems = append(problems, p.Name+" "+problem)
			}
		}
	}
	return joined(problems)
}

func joined(problems []string) error {
	if problems == nil {
		return nil
	}
	return errors.New(strings.Join(problems, "; "))
}

func blank(value any) bool {
	text, isText := value.(string)
	return value == nil || isText && strings.TrimSpace(text) == ""
}

func (p *Param) problem(args Args) string {
	value := args[p.Name]
	text, isText := value.(string)
	requiredByCondition := p.Unless != nil && args[p.Unless.Param] != p.Unless.Is
	required := p.Required || requiredByCondition
	if required && blank(value) {
		if p.Unless != nil {
			return fmt.Sprintf("is required unless %s is %s", p.Unless.Param, p.Unless.Is)
		}
		return "is required"
	}
	if value == nil {
		return ""
	}
	switch p.Kind {
	case Number, Integer:
		return p.numberProblem(value)
	case Boolean:
		if _, ok := value.(bool); !ok {
			return "must be true or false"
		}
	case Date:
		day, err := time.Parse(time.DateOnly, text)
		if err != nil {
			_, problem := p.readTime(text)
			return cmp.Or(problem, NoSuchDay)
		}
		return YearProblem(day.Year())
	case When:
		when, ok := ParseWhen(text)
		if !ok {
			_, problem := p.readTime(text)
			return cmp.Or(problem, noSuchTime)
		}
		return YearProblem(when.Year())
	case Text:
		if !isText {
			return "must be a string"
		}
		return TextProblem(text, p.MaxLength)
	}
	return ""
}

func (p *Param) numberProblem(value any) string {
	if text, isText := value.(string); isText {
		_, problem := p.readNumber(text)
		return cmp.Or(problem, notANumber)
	}
	number, ok := value.(float64)
	switch {
	case !ok || math.IsNaN(number) || math.IsInf(number, 0):
		return notANumber
	case p.Kind == Integer && number != math.Trunc(number):
		return "must be a whole number"
	case p.rangeIsStrict():
		return p.outOfRange(number)
	}
	return ""
}

// rangeIsStrict reports whether a number outside p's range is certainly a mistake. That is not so for most optional
// numbers, which Casa may clamp to the range. It is so for a required number, because Casa has no default to use in
// its place. It is also so for a year: given 26 for 2026, Casa would return an empty list and no error.
func (p *Param) rangeIsStrict() bool { return p.Required || p.Name == "year" }

func (p *Param) outOfRange(number float64) string {
	switch {
	case p.Max != 0 && (number < p.Min || number > p.Max):
		return fmt.Sprintf("must be from %g to %g", p.Min, p.Max)
	case p.Min != 0 && number < p.Min:
		return fmt.Sprintf("must be at least %g", p.Min)
	}
	return ""
}

// NoSuchDay is the error text for a date that is not in the calendar.
const NoSuchDay = "must be a real calendar date, such as 2026-10-01"

// YearProblem says why no date in that year can be sent, or returns "".
func YearProblem(year int) string {
	if year < MinYear || year > MaxYear {
		return fmt.Sprintf("must be in a year from %d to %d", MinYear, MaxYear)
	}
	return ""
}

// TextProblem says why s cannot be sent as it is, or returns "". A maxLength
// of zero is no limit.
func TextProblem(s string, maxLength int) string {
	if !utf8.ValidString(s) {
		// encoding/json would silently replace the bad bytes.
		return "is not valid UTF-8"
	}
	if maxLength > 0 && utf8.RuneCountInString(s) > maxLength {
		return fmt.Sprintf("is longer than the limit of %d characters", maxLength)
	}
	return ""
}
