package spec

import (
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// convert returns value in the parameter's type if it can mean only one thing.
// Anything else it leaves as it is, for the check to name.
func convert(p *Param, value any) any {
	var text string
	switch v := value.(type) {
	case json.Number:
		text = v.String()
	case string:
		text = strings.TrimSpace(v)
	default:
		return value
	}
	switch p.Kind {
	case Number, Integer:
		if n, ok := exactNumber(text); ok {
			return n
		}
	case Boolean:
		switch strings.ToLower(text) {
		case "true", "yes", "1":
			return true
		case "false", "no", "0":
			return false
		}
	case Text:
		if i := slices.IndexFunc(p.Enum, func(listed string) bool { return strings.EqualFold(listed, text) }); i >= 0 {
			return p.Enum[i]
		}
		if digits, ok := value.(json.Number); ok {
			return digits.String()
		}
	case Date, When:
		return text
	}
	return value
}

var decimal = regexp.MustCompile(`^[-+]?\d{1,30}(\.\d{1,30})?([eE][-+]?\d{1,2})?$`)

// exactNumber refuses a number that would be sent with another value.
func exactNumber(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	sent := strconv.FormatFloat(n, 'f', -1, 64)
	if err != nil || sent == text || !decimal.MatchString(text) {
		return n, sent == text
	}
	a, _ := new(big.Rat).SetString(text)
	b, _ := new(big.Rat).SetString(sent)
	return n, a.Cmp(b) == 0
}

var noOffset = regexp.MustCompile(`T[\d:.]+$`)

// withOffset gives a time of day that has no UTC offset the one that zone has
// at that time. It returns any other text as it is.
func withOffset(text string, zone *time.Location) (_, problem string) {
	wall, ok := ParseWhen(text)
	if !ok || !noOffset.MatchString(text) {
		return text, ""
	}
	if zone == nil {
		return text, "has a time of day with no UTC offset, and the user's time zone is not known: add the offset, as in 2026-10-01T09:30:00-07:00, or give the date alone"
	}
	// time.Date would pick one of an hour that comes twice, and move one that is skipped.
	var readings []string
	for _, near := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(near).In(zone).Zone()
		instant := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := instant.Zone(); actual == offset {
			readings = append(readings, instant.Format(time.RFC3339Nano))
		}
	}
	switch readings = slices.Compact(readings); len(readings) {
	case 0:
		return text, "is a time that the user's clocks skip when they go forward: choose another"
	case 1:
		return readings[0], ""
	}
	return text, fmt.Sprintf("comes twice on that day, as the user's clocks go back: write %s or %s", readings[0], readings[1])
}
