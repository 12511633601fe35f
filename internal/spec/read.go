package spec

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// maxUnknownFields is how many unknown fields an error names.
const maxUnknownFields = 10

// Reading holds the options of [Tool.ReadWith].
type Reading struct {
	Zone *time.Location // for a time without an offset; nil refuses such a time

	// OwnNames lists the arguments that the caller adds to Casa's, such as a toolset's "clear". The caller removes
	// them from the fields before it calls ReadWith, which needs their names only for its error texts.
	OwnNames       []string
	OwnPlaceholder bool // whether one of the caller's own arguments held a placeholder

	Files int      // how many attachments the call has
	Clear []string // the names of the text parameters that an update must set to the empty string
}

// ReadWith turns the [Members] that a model or a person wrote into checked arguments. It accepts a value only
// in a form that has one meaning. Its error lists every problem, so that one more attempt can fix them all.
func (t *Tool) ReadWith(fields map[string]any, reading Reading) (Args, error) {
	args := make(Args, len(fields)+1)
	toClear := slices.Compact(slices.Sorted(slices.Values(reading.Clear)))
	hasPlaceholder := reading.OwnPlaceholder
	var problems, unknown []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value, isPlaceholder, problem := t.readField(name, fields[name], reading.Zone)
		switch {
		case isPlaceholder:
			_, isCleared := slices.BinarySearch(toClear, name)
			hasPlaceholder = hasPlaceholder || !isCleared
		case t.Param(name) == nil:
			unknown = append(unknown, name)
		default:
			args[name] = value
		}
		if problem != "" {
			problems = append(problems, name+" "+problem)
		}
	}
	for _, name := range unknown[:min(len(unknown), maxUnknownFields)] {
		problems = append(problems, t.unknownField(name, reading.OwnNames))
	}
	problems = append(problems, t.clearTexts(args, toClear)...)
	problems = append(problems, t.suspectedPlaceholders(fields, args, hasPlaceholder)...)
	if problems == nil && t.Updates() && t.countChanges(args) == 0 {
		problems = append(problems, t.nothingChanges(fields, reading.OwnNames))
	}
	return args, errors.Join(joined(problems), t.Check(args, reading.Files), t.CheckListed(args))
}

// readField converts one field's value. It returns only those problems that [Tool.Check] would not find.
func (t *Tool) readField(
	name string, written any, zone *time.Location,
) (value any, isPlaceholder bool, problem string) {
	p := t.Param(name)
	if p == nil {
		return written, IsEmpty(written), ""
	}
	value = t.convert(p, written)
	if t.isPlaceholder(p, written, value) {
		return nil, true, ""
	}
	if text, isText := value.(string); isText && p.Kind == When {
		value, problem = p.toInstant(text, zone)
	}
	return value, false, problem
}

// Clearable returns the names of the texts that the tool can empty.
func (t *Tool) Clearable() (names []string) {
	for i := range t.Params {
		if t.Params[i].Clearable {
			names = append(names, t.Params[i].Name)
		}
	}
	return names
}

// clearTexts sets the arguments with those names to the empty text.
func (t *Tool) clearTexts(args Args, names []string) (problems []string) {
	for _, name := range names {
		p := t.Param(name)
		switch {
		case p == nil || !p.Clearable:
			const format = "%.60q cannot be emptied: this API documents a way only for the texts [%s]"
			return []string{fmt.Sprintf(format, name, strings.Join(t.Clearable(), ", "))}
		case args[name] != nil && args[name] != "":
			problems = append(problems, name+" is both given a value and listed to be emptied")
		default:
			args[name] = ""
		}
	}
	return problems
}

// nothingChanges returns the error text for an update that sets no field.
func (t *Tool) nothingChanges(fields map[string]any, ownNames []string) string {
	problem := "nothing would change, as an empty or null field is left as it is"
	isGivenDate := func(p Param) bool {
		_, given := fields[p.Name]
		return given && (p.Kind == Date || p.Kind == When)
	}
	if slices.ContainsFunc(t.Params, isGivenDate) {
		problem += "; this API documents no way to clear a date, so the user must do that in the app"
	}
	if slices.Contains(ownNames, "clear") {
		problem += "; to empty a text, list its name in clear"
	}
	return problem
}

// unknownField returns the error text for a field that the tool lacks. It suggests the most similar one.
func (t *Tool) unknownField(name string, ownNames []string) string {
	var valid []string
	for _, p := range t.Params {
		valid = append(valid, p.Name)
	}
	valid = append(valid, ownNames...)
	hint, bestScore := "", 0
	for _, candidate := range valid {
		score := 0
		for word := range strings.SplitSeq(candidate, "_") {
			if len(word) > 2 && strings.Contains(strings.ToLower(name), word) {
				score += len(word)
			}
		}
		if score > bestScore {
			hint, bestScore = fmt.Sprintf(" (did you mean %s?)", candidate), score
		}
	}
	return fmt.Sprintf("%.60q is not an argument%s: %s takes [%s]", name, hint, t.Name, strings.Join(valid, ", "))
}
