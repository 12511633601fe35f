package transport

import "time"

// After a 429, a queue pauses for the Retry-After. If that is over maxRetryAfter,
// it instead fails calls without sending them, for failFastDuration.
const failFastDuration = 3 * time.Minute

// When the wait after a 429 is over, the queue raises its concurrency gradually, which is called the ramp. Other
// clients may be using the same key, and a burst would get a 429 for each of its calls. The ramp allows one attempt
// in flight at first, and one more for every responsesPerRampStep responses.
const (
	rampDuration         = 2 * time.Minute // counted from the end of the Retry-After
	responsesPerRampStep = 10
	// maxRampDelay keeps a slow attempt from stalling the ramp. Once this long has passed since the last attempt
	// started, the next one may start, however many are in flight.
	maxRampDelay = 2 * time.Second
)

// rateLimit is a 429 that a queue is obeying.
type rateLimit struct {
	status  *Status
	until   time.Time // when the queue lets calls through again
	retryAt time.Time // when the server's Retry-After ends
}

// obeyRateLimit pauses the queue after a 429, or makes it fail fast. It wakes the waiting calls that may now have
// to give up.
func (q *Queue) obeyRateLimit(now time.Time, status *Status, retryAfter time.Duration) {
	q.rampResponses = 0
	retryAt := now.Add(retryAfter)
	tooLongToWait := retryAfter > maxRetryAfter
	if tooLongToWait {
		q.failFast = rateLimit{status: status, until: now.Add(failFastDuration), retryAt: retryAt}
	} else if retryAt.After(q.pause.until) {
		q.pause = rateLimit{status: status, until: retryAt, retryAt: retryAt}
	}
	for _, t := range q.waiting {
		if tooLongToWait || t.hasDeadline() {
			t.wake()
		}
	}
}

// advanceRamp counts a response that was not a 429. One that arrives while the queue is paused or failing fast
// belongs to an earlier request, and does not show that the limit has ended.
func (q *Queue) advanceRamp(now time.Time) {
	isHeld := now.Before(later(q.pause.until, q.failFast.until))
	if !isHeld {
		q.rampResponses++
	}
}

// rampStart returns the time at which the ramp allows t to start. If an attempt in flight ends before that time, t
// is woken and may be able to start sooner.
func (q *Queue) rampStart(t *ticket, now time.Time) time.Time {
	rampEnd := later(q.pause.retryAt, q.failFast.retryAt).Add(rampDuration)
	if t.priority == unpaced || !now.Before(rampEnd) {
		return now
	}
	allowedInFlight := 1 + q.rampResponses/responsesPerRampStep
	if q.inFlight < allowedInFlight {
		return now
	}
	return q.lastStart.Add(maxRampDelay)
}

// activeRateLimit returns the 429 that the queue is obeying, if any, and what remains of its Retry-After.
func (q *Queue) activeRateLimit() (*Status, time.Duration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, limit := range []rateLimit{q.failFast, q.pause} {
		if time.Now().Before(limit.until) {
			return limit.status, time.Until(limit.retryAt)
		}
	}
	return nil, 0
}
