package casa

import "time"

// slots is Casa's quota. An attempt holds a slot until a full period after its
// answer. Casa counted it some time before that answer, so no window of Casa's,
// fixed or sliding, can see more attempts than there are slots.
type slots struct {
	count  int
	per    time.Duration
	freeAt []time.Time // oldest first
}

func (s *slots) Wait(now time.Time, inFlight int) time.Duration {
	for len(s.freeAt) > 0 && !s.freeAt[0].After(now) {
		s.freeAt = s.freeAt[1:]
	}
	switch {
	case inFlight+len(s.freeAt) < s.count:
		return 0
	case len(s.freeAt) == 0:
		return s.per
	}
	return s.freeAt[0].Sub(now)
}

func (s *slots) Spend(now time.Time) { s.freeAt = append(s.freeAt, now.Add(s.per)) }
