package pipeline

import (
	"cmp"
	"sync/atomic"
	"time"
)

// Moment is a time with a serial number. The number orders the events of one
// process that fall within the same tick of its clock. Moments are stored as JSON.
type Moment struct {
	Time   time.Time `json:"time"`
	Serial uint64    `json:"serial"`
}

var lastSerial atomic.Uint64

// Now returns a moment that is later than all that this process has taken before.
func Now() Moment { return Moment{time.Now(), lastSerial.Add(1)} }

// Before reports whether m came before other.
func (m Moment) Before(other Moment) bool {
	return cmp.Or(m.Time.Compare(other.Time), cmp.Compare(m.Serial, other.Serial)) < 0
}
