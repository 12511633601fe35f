package spec

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
)

// formulaError matches what a spreadsheet puts in a cell whose formula has failed.
var formulaError = regexp.MustCompile(`^#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!)$`)

// ReadRow is [Tool.ReadWith] for a spreadsheet's row, which maps each column's header to its cell.
func (t *Tool) ReadRow(row map[string]string, zone *time.Location) (Args, error) {
	fields := make(map[string]any, len(row))
	headerOf := make(map[string]string, len(row))
	var problems []string
	for _, header := range slices.Sorted(maps.Keys(row)) {
		cell := row[header]
		if IsEmpty(cell) {
			// Most rows have empty cells. Unlike a model's placeholders, they cast no doubt on the other values.
			continue
		}
		name := t.paramFor(header)
		earlier, isRepeated := fields[name]
		switch {
		case isRepeated && earlier != cell:
			problems = append(problems,
				fmt.Sprintf("the columns %.60q and %.60q give %s different values", headerOf[name], header, name))
		case formulaError.MatchString(cell):
			problems = append(problems, fmt.Sprintf("the column %.60q holds a spreadsheet's error, %s", header, cell))
		default:
			fields[name], headerOf[name] = cell, header
		}
	}
	// Attachments are passed to the call and are never in a row. Files: 1 skips the check that there is one.
	args, err := t.ReadWith(fields, Reading{Zone: zone, Files: 1})
	for _, name := range slices.Sorted(maps.Keys(args)) {
		text, isText := args[name].(string)
		if p := t.Param(name); isText && err == nil && p != nil && p.Kind == When {
			var problem string
			args[name], problem = p.withSeconds(text)
			if problem != "" {
				problems = append(problems, fmt.Sprintf("the column %.60q %s", headerOf[name], problem))
			}
		}
	}
	return args, errors.Join(joined(problems), err)
}

// paramFor returns the name of the parameter that a header spells, or the header itself if there is none.
func (t *Tool) paramFor(header string) string {
	if name, ok := headerNames()[t][headerKey(header)]; ok {
		return name
	}
	return header
}

// headerNames maps each tool's headers, as [headerKey] returns them, to the names of its parameters.
var headerNames = sync.OnceValue(func() map[*Tool]map[string]string {
	byTool := make(map[*Tool]map[string]string, len(Tools))
	for _, tool := range Tools {
		byTool[tool] = map[string]string{}
		for _, p := range tool.Params {
			for _, header := range p.headers() {
				byTool[tool][headerKey(header)] = p.Name
			}
		}
	}
	return byTool
})

// headers returns the headers that a column for p may have.
func (p *Param) headers() []string {
	switch {
	case p.holdsID():
		// The label is not accepted. It is a word such as "Room", and a column with that header holds names, not IDs.
		return []string{p.Name}
	case p.Money:
		return []string{p.Name, p.Label, p.Name + " USD", p.Label + " USD"}
	}
	return []string{p.Name, p.Label}
}

// headerKey drops case, spacing, punctuation and invisible marks such as a BOM.
// It keeps the sign of any currency but the dollar, so that "Cost (€)" does not pass for "Cost".
func headerKey(header string) string {
	return strings.Map(func(r rune) rune {
		if r == '$' || isInvisible(r) || unicode.IsPunct(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, header)
}
