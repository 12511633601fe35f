package spec

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	weekdayPrefix = regexp.MustCompile(`^(MON|TUE|WED|THU|FRI|SAT|SUN)(?:DAY|S|SDAY|NESDAY|RS?|RSDAY|URDAY)?[.,]* `)
	ordinal       = regexp.MustCompile(`(\d)(?:ST|ND|RD|TH)\b(?: OF\b)?`)
	dateSeparator = regexp.MustCompile(`[ ,./\p{Pd}]+`)
	twoDigitYear  = regexp.MustCompile(`^(\d\d?|[A-Z]+) (\d\d?|[A-Z]+) \d\d$`)

	dayLayouts = []string{
		"2006 1 2", "20060102", "1 2 2006", "2 1 2006",
		"2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2006 January 2",
	}
)

// readDay returns the one day that an upper-case text can mean, in ISO 8601.
// If there is none, it returns "" and, where it knows one, the cause.
func readDay(text string) (day, cause string) {
	weekday := weekdayPrefix.FindStringSubmatch(text)
	text = weekdayPrefix.ReplaceAllString(text, "")
	text = ordinal.ReplaceAllString(text, "$1")
	text = dateSeparator.ReplaceAllString(text, " ")
	text = strings.Replace(text, "SEPT ", "SEP ", 1)

	var readings []time.Time
	for _, layout := range dayLayouts {
		reading, err := time.Parse(layout, text)
		if err == nil && !slices.Contains(readings, reading) {
			readings = append(readings, reading)
		}
	}
	switch {
	case twoDigitYear.MatchString(text):
		return "", "its year needs four digits"
	case len(readings) == 0:
		return "", ""
	case len(readings) > 1:
		return "", "either its day or its month could come first"
	case weekday != nil && !strings.EqualFold(weekday[1], readings[0].Format("Mon")):
		return "", "it falls on another day of the week than the one named"
	}
	return readings[0].Format(time.DateOnly), ""
}

// When a date is missing, a program often writes the zero value of its date type, such as 0001-01-01 in Go.
var (
	// emptyDays are the zero values that are never meant as real dates. They come from spreadsheets, Windows, SQL
	// Server, Go and .NET.
	emptyDays = []string{"1899-12-30", "1899-12-31", "1601-01-01", "1753-01-01", "0001-01-01", "0000-01-01"}

	// epochDays are the zero values that can also be real dates, such as the day on which a house was built.
	epochDays = []string{"1900-01-01", "1904-01-01", "1969-12-31", "1970-01-01"}

	// nonDay matches a date that is in no calendar: all zeros, Excel's 0 January 1900, or the name of the format.
	nonDay = regexp.MustCompile(
		`(?i)^(0+[-/.]0+[-/.]0+|1900[-/.]0?1[-/.]0+|0?1[-/.]0+[-/.]1900|0+[-/.]0?1[-/.]1900|yyyy-mm-dd)([ T]|$)`)
)

func isDayZero(day string) bool {
	return slices.Contains(emptyDays, day) || slices.Contains(epochDays, day)
}

// isEmptyDate reports whether text is a program's placeholder for a missing date. The caller has already converted
// text with [Param.readTime], if that was possible.
func (p *Param) isEmptyDate(text string) bool {
	when, isISO := ParseWhen(text)
	switch {
	case !isISO:
		return nonDay.MatchString(text)
	case p.Kind == Date:
		return slices.Contains(emptyDays, text)
	}
	isMidnight := when.Format(time.TimeOnly) == midnight
	return when.Unix() == 0 || isMidnight && isDayZero(when.Format(time.DateOnly))
}
