package gen

import (
	"encoding"
	"encoding/json"
	"errors"
	"time"

	"github.com/oapi-codegen/runtime/types"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// Date is the calendar date that Time has in its own location. The zero value is unset.
//
// It uses [types.Date] to parse and format. Unlike that type, it sends an unset date as null, and rejects a year
// that is probably a typing mistake.
type Date types.Date

// String returns d as it is sent: 2026-10-01.
func (d Date) String() string { return types.Date(d).String() }

// Equal reports whether other, which is a Date or a [time.Time], falls on the same calendar date in its own
// location. The time of day does not matter. Packages such as go-cmp use this method.
func (d Date) Equal(other interface{ Date() (int, time.Month, int) }) bool {
	year, month, day := other.Date()
	return d.Year() == year && d.Month() == month && d.Day() == day
}

// MarshalText returns the date as it is sent, or empty text if d is unset. It fails for a day that does not exist,
// and for a year outside 1500 to 2200.
func (d Date) MarshalText() ([]byte, error) { return marshalText(d.Time, d.String()) }

// AppendText appends what [Date.MarshalText] returns.
func (d Date) AppendText(b []byte) ([]byte, error) {
	text, err := d.MarshalText()
	return append(b, text...), err
}

// MarshalJSON returns the text as a string, or null if d is unset.
func (d Date) MarshalJSON() ([]byte, error) { return marshalJSON(d) }

// UnmarshalText reads a date such as 2026-10-01, and empty text as unset.
func (d *Date) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		*d = Date{}
		return nil
	}
	return (*types.Date)(d).UnmarshalText(text)
}

// UnmarshalJSON reads a string as [Date.UnmarshalText] does, and null as unset.
func (d *Date) UnmarshalJSON(data []byte) error { return unmarshalJSON(data, d) }

// Bind reads a query parameter, for servers that oapi-codegen generates.
func (d *Date) Bind(src string) error { return d.UnmarshalText([]byte(src)) }

// marshalText returns text, which is the formatted form of t, or an error if t must not be sent.
func marshalText(t time.Time, text string) ([]byte, error) {
	problem := spec.YearProblem(t.Year())
	switch {
	case t.IsZero():
		return nil, nil
	case t.Year() < 0: // casa.NewDate uses a negative year to mark a day that does not exist
		return nil, errors.New(spec.NoSuchDay)
	case problem != "":
		return nil, errors.New(problem)
	}
	return []byte(text), nil
}

func marshalJSON(v encoding.TextMarshaler) ([]byte, error) {
	text, err := v.MarshalText()
	switch {
	case err != nil:
		return nil, err
	case len(text) == 0:
		return []byte("null"), nil
	}
	return json.Marshal(string(text))
}

func unmarshalJSON(data []byte, into encoding.TextUnmarshaler) error {
	var text string // null leaves it empty
	if err := json.Unmarshal(data, &text); err != nil {
		return err
	}
	return into.UnmarshalText([]byte(text))
}
