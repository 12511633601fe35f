package spec

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	withoutOffset  = regexp.MustCompile(`T[\d:.]+$`)
	withoutSeconds = regexp.MustCompile(`^(.+)T(\d\d:\d\d)(Z|[+-].+)$`)

	// offsetInUse matches a time whose UTC offset is, or lately was, that of some place.
	offsetInUse = regexp.MustCompile(
		`(Z|(-0\d|-1[0-2]|\+0\d|\+1[0-4]):00|(-0[2349]|\+0[345689]|\+1[01]):30|\+(05|08|12|13):45)$`)
)

// toInstant makes sure that a [When] with a time of day names one instant, and
// adds the zone's offset if it has none. It returns any other text as it is.
func (p *Param) toInstant(text string, zone *time.Location) (instant, problem string) {
	when, isISO := ParseWhen(text)
	switch {
	case !isISO || !strings.Contains(text, "T"):
		return text, ""
	case isDayZero(when.Format(time.DateOnly)):
		return text, "has a time of day on a day that programs write for an empty date: give the real day"
	case withoutOffset.MatchString(text):
		return addOffset(text, when, zone)
	case offsetInUse.MatchString(text):
		return text, ""
	}
	problem = "ends in a UTC offset that no place has"
	if _, offset := when.Zone(); offset < 0 {
		problem += ": " + p.rangeCause()
	}
	return text, problem
}

// withSeconds adds the seconds that RFC 3339 requires to an instant from a spreadsheet. People write ranges there, so
// it refuses a time such as 09:00-10:00, whose offset could as well be a later time on the same day.
func (p *Param) withSeconds(text string) (instant, problem string) {
	parts := withoutSeconds.FindStringSubmatch(text)
	if parts == nil {
		return text, ""
	}
	day, clock, offset := parts[1], parts[2], parts[3]
	instant = day + "T" + clock + ":00" + offset
	if end, isNegative := strings.CutPrefix(offset, "-"); isNegative && end > clock {
		return text, "is unclear: " + p.rangeCause() + ", or write " + instant + " if it ends in a UTC offset"
	}
	return instant, ""
}

// addOffset gives a wall-clock time the offset that zone has at that time.
func addOffset(text string, wallClock time.Time, zone *time.Location) (instant, problem string) {
	if zone == nil {
		return text, "has a time of day with no UTC offset, and the user's time zone is not known: " +
			"add the offset, as in 2026-10-01T09:30:00-07:00, or give the date alone"
	}
	// When the clocks change, a wall-clock time can occur twice or not at all, and time.Date would silently pick some
	// instant for it. So try the zone's offsets of the day before and the day after. Each gives an instant, which is
	// valid if the zone really has that offset at that instant.
	var readings []string
	for _, shift := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wallClock.Add(shift).In(zone).Zone()
		reading := wallClock.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := reading.Zone(); actual == offset {
			readings = append(readings, reading.Format(time.RFC3339Nano))
		}
	}
	readings = slices.Compact(readings)
	switch len(readings) {
	case 0:
		return text, "is a time that the user's clocks skip when they go forward: choose another"
	case 1:
		return readings[0], ""
	}
	return text, fmt.Sprintf("comes twice on that day, as the user's clocks go back: write %s or %s",
		readings[0], readings[1])
}
