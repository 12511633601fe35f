package simulation

import (
	"bytes"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
)

// shiftTimes returns the entry with its times moved. All goroutines under synctest share one clock. So a process
// whose clock is ahead adds its offset to the times that it stores, and subtracts it from those that it reads.
func shiftTimes(entry casastore.Entry, by time.Duration) casastore.Entry {
	if by == 0 || entry.Value == nil {
		return entry
	}
	if !entry.Expires.IsZero() {
		entry.Expires = entry.Expires.Add(by)
	}
	shifted, rest := make([]byte, 0, len(entry.Value)+32), entry.Value
	for {
		quote := bytes.Index(rest, []byte(`"2000-`)) // The clock of synctest starts in that year.
		if quote < 0 {
			entry.Value = slices.Concat(shifted, rest)
			return entry
		}
		shifted = append(shifted, rest[:quote+1]...)
		rest = rest[quote+1:]
		text, _, _ := bytes.Cut(rest, []byte(`"`))
		instant, err := time.Parse(time.RFC3339Nano, string(text))
		// A request's digest covers its expiry, so that time cannot be moved.
		isRequestExpiry := bytes.HasSuffix(shifted, []byte(`"expiresAt":"`))
		if err == nil && !isRequestExpiry {
			shifted = instant.Add(by).AppendFormat(shifted, time.RFC3339Nano)
			rest = rest[len(text):]
		}
	}
}
