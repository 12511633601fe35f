package spec

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	noSuchTime = "must be a real date or time, such as 2026-10-01 or 2026-10-01T09:30:00-07:00"
	midnight   = "00:00:00"
)

var (
	isoLayouts = []string{
		time.DateOnly, time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04",
	}
	// isoShape is needed because time.Parse also takes a one-digit hour, and an offset of +24:60.
	isoShape = regexp.MustCompile(`^[\d-]{10}(T\d\d:[\d:.]+(Z|[+-]([01]\d|2[0-3]):[0-5]\d)?)?$`)
)

// ParseWhen reads the ISO 8601 forms of a [When]. One without an offset reads as UTC.
func ParseWhen(text string) (time.Time, bool) {
	for _, layout := range isoLayouts {
		if when, err := time.Parse(layout, text); err == nil {
			return when, isoShape.MatchString(text)
		}
	}
	return time.Time{}, false
}

// writtenTime is an upper-case date and time, split into its parts. Only the day is always present.
type writtenTime struct {
	day       string
	separator string // what stands between the day and the clock
	clock     string
	gap       string // the space before the offset, if there is one
	offset    string
}

const (
	clockPattern  = `\d\d?(?::\d\d){1,2}(?:\.\d{1,9})?(?: ?[AP]M)?|\d\d? ?[AP]M`
	offsetPattern = `Z|UTC|GMT|[+-]\d\d(?::?\d\d)?`
)

var (
	dayAndClock = regexp.MustCompile(`^(.+?)(T|,? AT |,? )(` + clockPattern + `)( ?)(` + offsetPattern + `)?$`)
	isoDay      = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
	timeRange   = regexp.MustCompile(
		`[ T](` + clockPattern + `) ?(\p{Pd}|TO|UNTIL|TILL) ?\d| \d\d? ?(\p{Pd}|TO) ?(` + clockPattern + `)`)

	clockLayouts = []string{"15:04", "15:04:05", "3PM", "3:04PM", "3:04:05PM"}
)

func splitTime(text string) writtenTime {
	parts := dayAndClock.FindStringSubmatch(text)
	if parts == nil {
		return writtenTime{day: text}
	}
	return writtenTime{day: parts[1], separator: parts[2], clock: parts[3], gap: parts[4], offset: parts[5]}
}

func (w writtenTime) hasSeconds() bool { return strings.Count(w.clock, ":") == 2 }

// hasClearHour reports whether the text shows which half of the day it means.
// An hour from 1 to 12 needs am or pm, a leading zero, or a format that is always on the 24-hour clock.
func (w writtenTime) hasClearHour() bool {
	hour, _, _ := strings.Cut(w.clock, ":")
	switch {
	case strings.HasSuffix(w.clock, "M"), strings.HasPrefix(hour, "0"):
		return true
	case len(hour) == 1:
		return false
	}
	isEmailDate := w.hasSeconds() && w.offset != "" // as in an email's header: Sat, 14 Mar 2026 10:30:00 GMT
	return hour > "12" || isoDay.MatchString(w.day) || isEmailDate
}

// mayBeRange reports whether what looks like a negative UTC offset could be the end of a range, as in 09:00-10:00. It
// is certainly an offset if the text has the form of a timestamp: it has a T before the time, or seconds, or an
// offset like the " -0700" in an email's Date header.
func (w writtenTime) mayBeRange() bool {
	hasEmailOffset := w.gap != "" && len(w.offset) == len("-0700")
	isTimestamp := w.separator == "T" || w.hasSeconds() || hasEmailOffset
	return strings.HasPrefix(w.offset, "-") && !isTimestamp
}

// readTime turns a [Date] or a [When] that a person wrote into ISO 8601, or says why it cannot.
func (p *Param) readTime(text string) (iso, problem string) {
	if _, isISO := ParseWhen(text); isISO && p.Kind == When {
		return text, ""
	}
	text = strings.ToUpper(collapseSpaces(text))
	written := splitTime(text)
	day, cause := readDay(written.day)
	switch {
	case written.mayBeRange():
		return "", p.timeProblem(p.rangeCause() + ", or write a UTC offset as in that example")
	case day == "" && cause == "" && timeRange.MatchString(text):
		return "", p.timeProblem(p.rangeCause())
	case day == "":
		return "", p.timeProblem(cause)
	case written.clock == "":
		return day, ""
	}

	clock := readClock(written.clock)
	if p.Kind == Date {
		return p.readMidnight(day, clock)
	}
	if !written.hasClearHour() {
		return "", p.timeProblem("its hour could be am or pm, so say which")
	}
	iso = day + "T" + clock + isoOffset(written.offset)
	if _, isISO := ParseWhen(iso); !isISO {
		return "", p.timeProblem("")
	}
	return iso, ""
}

// readMidnight reads a [Date] that came with a time of day. Spreadsheets and databases write a date as its midnight.
func (p *Param) readMidnight(day, clock string) (iso, problem string) {
	switch {
	case clock != midnight:
		return "", p.timeProblem("it takes no time of day")
	case slices.Contains(epochDays, day):
		return "", p.timeProblem("it takes no time of day, and programs write midnight of that day for an empty date")
	}
	return day, ""
}

// rangeCause explains the refusal of a text that may hold two times.
func (p *Param) rangeCause() string {
	if p.Name == "starts_at" {
		return "it looks like a range, so give only its start here, and its end in ends_at"
	}
	return "it looks like a range, so give only one time"
}

// timeProblem returns the error text for a value that is not a valid [Date] or [When], with its cause if one is
// known.
func (p *Param) timeProblem(cause string) string {
	problem := NoSuchDay
	if p.Kind == When {
		problem = noSuchTime
	}
	if cause == "" {
		return problem
	}
	return problem + ": " + cause
}

// readClock returns a time of day on the 24-hour clock, or "".
func readClock(text string) string {
	text = strings.ReplaceAll(text, " ", "")
	for _, layout := range clockLayouts {
		if clock, err := time.Parse(layout, text); err == nil {
			return clock.Format("15:04:05.999999999")
		}
	}
	return ""
}

// isoOffset writes UTC as Z, and +01 or +0100 as +01:00.
func isoOffset(offset string) string {
	switch offset {
	case "":
		return ""
	case "Z", "UTC", "GMT":
		return "Z"
	}
	hours, minutes := offset[:3], strings.TrimPrefix(offset[3:], ":")
	return hours + ":" + cmp.Or(minutes, "00")
}
