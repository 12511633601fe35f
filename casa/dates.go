package casa

import (
	"time"

	"github.com/casa-sdk/casa-go/gen"
)

// Date is a calendar date, which is the same in every time zone. Make one with [NewDate]. The zero value is unset.
//
// It embeds a [time.Time] as its field Time, and its Equal method compares calendar dates. As text and in JSON it has
// the form 2026-10-01, and an unset date is null in JSON. A day that does not exist, or a year outside 1500 to 2200,
// fails to marshal, and a call with one fails with [ErrInvalid].
type Date = gen.Date

// When is a date from [On] or an instant from [At]. The zero value is unset.
// Its methods are IsZero, IsDate, Equal, Time and String.
type When = gen.When

// NewDate returns that day. For the day of a time t, write NewDate(t.Date()).
//
// Unlike [time.Date] it does not roll February 30 over into March: a call
// with a day that does not exist fails with [ErrInvalid].
func NewDate(year int, month time.Month, day int) Date {
	t := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	rolledOver := t.Year() != year || t.Month() != month || t.Day() != day
	if rolledOver {
		// A Date has no field but its Time, so a negative year marks a day that does not exist.
		t = time.Date(-1, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	return Date{Time: t}
}

// On returns that day, with no time of day, under the rules of [NewDate].
func On(year int, month time.Month, day int) When {
	return gen.WhenOn(NewDate(year, month, day).Time)
}

// At returns the instant t, which is sent with its UTC offset.
func At(t time.Time) When { return gen.WhenAt(t) }
