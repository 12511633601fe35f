package casa

import (
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// defaultCallsPerMinute keeps the last call of each minute free for stopping the water.
const defaultCallsPerMinute = spec.CallsPerMinute - 1

// slotQuota is the client's rate limiter. It implements transport.Quota.
//
// An attempt takes a slot when it starts, and holds it until a full period after
// its response. Casa counted the attempt at some time before that response. So
// no window of Casa's, fixed or sliding, can hold more attempts than there are slots.
type slotQuota struct {
	slots  int
	period time.Duration
	freeAt []time.Time // when the slot of each finished attempt becomes free, earliest first
}

// stillHeld returns the part of freeAt that is later than now.
func (q *slotQuota) stillHeld(now time.Time) []time.Time {
	alreadyFree, _ := slices.BinarySearchFunc(q.freeAt, now.Add(time.Nanosecond), time.Time.Compare)
	return q.freeAt[alreadyFree:]
}

// Start returns the earliest time at which an attempt can have a slot, if ahead others get theirs first.
func (q *slotQuota) Start(now, from time.Time, inFlight, ahead int) time.Time {
	// Each slot can be used once in a period. So the attempts that are ahead in the queue fill some whole periods,
	// and the rest of them take slots in the same period as this attempt.
	fullPeriods, aheadInPeriod := ahead/q.slots, ahead%q.slots
	held := q.stillHeld(now)
	slotsToWaitFor := len(held) + inFlight + aheadInPeriod + 1 - q.slots

	start := now
	switch {
	case slotsToWaitFor > len(held):
		start = now.Add(q.period) // it needs the slot of an attempt that has not finished yet
	case slotsToWaitFor > 0:
		start = held[slotsToWaitFor-1]
	}
	if start.Before(from) {
		start = from
	}
	return start.Add(time.Duration(fullPeriods) * q.period)
}

// Spend records an attempt that has just finished.
func (q *slotQuota) Spend(now time.Time) { q.freeAt = append(q.stillHeld(now), now.Add(q.period)) }

// LowShare returns the limits on low-priority calls: they leave a tenth of the slots free, and are spaced evenly over
// the period. Their slots then become free at even intervals too. So if a burst of other calls uses up the reserved
// tenth, each further call waits only a moment.
func (q *slotQuota) LowShare() (reserved int, gap time.Duration) {
	reserved = q.slots / 10
	return reserved, q.period / time.Duration(q.slots-reserved)
}
