// Package words formats a call's arguments for a person to read: on an approval card, in a dry run's plan, and in
// the list of writes whose outcome is unknown.
package words

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// Value returns an argument in words, or "" if it is not set.
func Value(param *spec.Param, value any) string {
	switch v := value.(type) {
	case string:
		if v == "" {
			return "erase the present text"
		}
		isDate := param.Kind != spec.Text && strings.Trim(v, "0123456789TZ:.+-") == ""
		if isDate || slices.Contains(param.Enum, v) {
			return v // it is not free text, so it needs no quotation marks
		}
		return Quote(v)
	case float64:
		if param.Money {
			return dollars(v)
		}
		return strconv.FormatFloat(v, 'f', -1, 64)
	case bool:
		if v {
			return "yes"
		}
		return "no"
	case nil:
		return ""
	}
	encoded, _ := json.Marshal(value) // this cannot fail, because the value was decoded from JSON
	return Quote(string(encoded))
}

// dollars formats an amount as $1,234.50. It never rounds, so it may show more than two decimals.
func dollars(amount float64) string {
	digits, negative := strings.CutPrefix(strconv.FormatFloat(amount, 'f', -1, 64), "-")
	whole, cents, _ := strings.Cut(digits, ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	text := "$" + whole + "." + cents + "00"[min(len(cents), 2):]
	if negative {
		return "-" + text
	}
	return text
}

// File returns a file's name and size.
func File(name string, size int64) string { return fmt.Sprintf("%s (%s)", Quote(name), fileSize(size)) }

func fileSize(bytes int64) string {
	switch {
	case bytes >= 1e6:
		return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
	case bytes >= 1e3:
		return fmt.Sprintf("%d KB", bytes/1e3)
	}
	return fmt.Sprintf("%d bytes", bytes)
}
