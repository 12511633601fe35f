package casa

import (
	"errors"
	"fmt"
	"strings"

	"github.com/casa-sdk/casa-go/casa/internal/rows"
)

// The errors of [Result.Find], for [errors.Is].
var (
	// ErrNotListed means that the answer was read, and that none of its records has the name. The record may still
	// exist, because Casa's lists leave some records out, such as the tasks that are done.
	ErrNotListed = errors.New("no listed record has that name")
	// ErrAmbiguous means that several records have the name, or that the answer's wording leaves open which one does.
	ErrAmbiguous = errors.New("the name does not identify one record")
	// ErrUnreadable means that the answer does not show clearly which id belongs to which record. It says nothing
	// about whether a record exists.
	ErrUnreadable = rows.ErrUnreadable
)

// Row is a line of a list that shows one record.
type Row struct {
	ID   string // the record's id, for a tool that updates it or links to it
	Text string // the whole line, for a person to read; its wording may change
}

// Rows returns a Row for each line of the answer that lists one record with its id. It leaves out a line that shows
// several ids, or only the id of a record that the line refers to.
//
// It returns no rows for an empty list, for a refusal, and for an answer that it cannot read. Use [Result.ReadRows]
// to tell those apart.
func (r *Result) Rows() []Row {
	found, _ := r.ReadRows()
	return found
}

// ReadRows is like [Result.Rows], but also reports whether the rows are the whole answer. An empty list has no rows
// and no error. The error is a [*Refusal], or matches [ErrUnreadable]. If only some lines could not be read, the
// other rows are returned with the error.
func (r *Result) ReadRows() ([]Row, error) {
	if err := r.Err(); err != nil {
		return nil, err
	}
	read, err := rows.Read(r.Tool, r.Text).Rows()
	if err != nil {
		err = fmt.Errorf("casa: %s: %w", r.Tool, err)
	}
	return publicRows(read), err
}

// Find returns the one row whose record has that name or title. The text must be the whole name, so "Water" does not
// find "Water softener", nor a record whose category is Water. Case and spacing do not matter. Expenses, warranties,
// insurance policies, mortgages and activity entries have no name, so Find looks for the text in all their fields.
// The name of a folder is its full path.
//
// Where a list does not mark its names with labels or quotation marks, a separator that its rows share ends the name,
// as in "Fridge — Bosch". So if every listed name has the same separator in it, the text before that finds the row.
//
// Casa words its lists for people and does not promise a format, so Find returns an error when it is in doubt. The
// error is a [*Refusal], or matches [ErrNotListed], [ErrAmbiguous] or [ErrUnreadable]. A blank text is [ErrInvalid].
func (r *Result) Find(text string) (Row, error) {
	if err := r.Err(); err != nil {
		return Row{}, err
	}
	row, err := findRow(rows.Read(r.Tool, r.Text), text)
	if err != nil {
		return Row{}, fmt.Errorf("casa: looking for %.100q in the answer of %s: %w", text, r.Tool, err)
	}
	return row, nil
}

func findRow(list *rows.List, name string) (Row, error) {
	if strings.TrimSpace(name) == "" {
		return Row{}, fmt.Errorf("%w: the name is blank", ErrInvalid)
	}
	matches, err := list.Match(name)
	count := len(matches.Certain) + len(matches.Possible)
	switch {
	case err != nil:
		return Row{}, err
	case count == 0:
		return Row{}, ErrNotListed
	case count > 1:
		return Row{}, fmt.Errorf("%w: %d rows show it, so choose one from Result.Rows", ErrAmbiguous, count)
	case len(matches.Possible) == 1:
		return Row{}, fmt.Errorf("%w: one row shows it, but perhaps as part of a longer name or as another field, "+
			"so choose from Result.Rows", ErrAmbiguous)
	}
	return Row(matches.Certain[0]), nil
}

func publicRows(read []rows.Row) []Row {
	var converted []Row
	for _, row := range read {
		converted = append(converted, Row(row))
	}
	return converted
}
