package casa

import (
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// The last call of each minute is kept for stopping the water.
const defaultPace = spec.CallsPerMinute - 1

// slots is Casa's quota. An attempt holds a slot until a full period after its
// answer. Casa counted it some time before that answer, so no window of Casa's,
// fixed or sliding, can see more attempts than there are slots.
type slots struct {
	count  int
	per    time.Duration
	freeAt []time.Time // oldest first
}

// taken returns when each slot that is still taken at now comes free.
func (s *slots) taken(now time.Time) []time.Time {
	free, _ := slices.BinarySearchFunc(s.freeAt, now.Add(1), time.Time.Compare)
	return s.freeAt[free:]
}

func (s *slots) Start(now, from time.Time, inFlight, ahead int) time.Time {
	taken, start := s.taken(now), now
	// The attempt needs the nth slot that comes free, and then a period for each full round ahead of it.
	if n := len(taken) + inFlight + ahead%s.count - s.count; n >= len(taken) {
		start = now.Add(s.per)
	} else if n >= 0 {
		start = taken[n]
	}
	if start.Before(from) {
		start = from
	}
	return start.Add(time.Duration(ahead/s.count) * s.per)
}

func (s *slots) Spend(now time.Time) { s.freeAt = append(s.taken(now), now.Add(s.per)) }

// LowShare leaves a tenth of the slots free. Since the rest come free evenly,
// a burst that uses up that tenth then waits only a moment for each call.
func (s *slots) LowShare() (room int, gap time.Duration) {
	room = s.count / 10
	return room, s.per / time.Duration(s.count-room)
}
