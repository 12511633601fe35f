package gen

import (
	"errors"
	"time"
)

// When is a calendar date or an instant. The zero value is unset.
type When struct {
	t       time.Time
	instant bool
}

// WhenOn returns the calendar date that day has in its own location.
func WhenOn(day time.Time) When {
	y, m, d := day.Date()
	return When{t: time.Date(y, m, d, 0, 0, 0, 0, time.UTC)}
}

// WhenAt returns the instant t, which is sent with its UTC offset.
func WhenAt(t time.Time) When {
	// RFC 3339 has no seconds in an offset, and dropping them would move the instant.
	_, offset := t.Zone()
	if offset%60 != 0 {
		t = t.UTC()
	}
	return When{t: t.Round(0), instant: true}
}

// IsZero reports whether w is unset.
func (w When) IsZero() bool { return w.t.IsZero() }

// Equal reports whether both are unset, the same date, or the same instant in any location. A date never equals an
// instant. Packages such as go-cmp use this method.
func (w When) Equal(other When) bool {
	return w.t.Equal(other.t) && (w.instant == other.instant || w.IsZero())
}

// IsDate reports whether w is a calendar date and not an instant.
func (w When) IsDate() bool { return !w.instant }

// Time returns the instant, or midnight UTC of the date.
func (w When) Time() time.Time { return w.t }

// String returns w as it is sent: 2026-10-01 or 2026-10-01T09:30:00-07:00.
func (w When) String() string {
	if w.instant {
		return w.t.Format(time.RFC3339Nano)
	}
	return Date{Time: w.t}.String()
}

// MarshalText is like [Date.MarshalText].
func (w When) MarshalText() ([]byte, error) { return marshalText(w.t, w.String()) }

// MarshalJSON is like [Date.MarshalJSON].
func (w When) MarshalJSON() ([]byte, error) { return marshalJSON(w) }

// UnmarshalJSON reads a string as [When.UnmarshalText] does, and null as unset.
func (w *When) UnmarshalJSON(data []byte) error { return unmarshalJSON(data, w) }

// UnmarshalText reads a date or an RFC 3339 instant, and empty text as unset.
func (w *When) UnmarshalText(text []byte) error {
	var day Date
	if day.UnmarshalText(text) == nil {
		*w = WhenOn(day.Time)
		return nil
	}
	t, err := time.Parse(time.RFC3339, string(text))
	if err != nil {
		return errors.New("want a date such as 2026-10-01, or a time with its offset such as 2026-10-01T09:30:00-07:00")
	}
	*w = WhenAt(t)
	return nil
}
