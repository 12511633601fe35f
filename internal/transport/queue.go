package transport

import (
	"cmp"
	"slices"
	"sync"
	"time"
)

// Priority is a call's rank in a [Queue]. Within a rank, calls go in order of arrival.
type Priority int

const (
	// Low calls go last, are spread out, and leave part of the quota to the others.
	Low Priority = iota - 1
	// Normal is the default.
	Normal
	// High calls go first.
	High

	// unpaced is the rank of a call with [Request.SkipPacing].
	unpaced
)

// If many uploads shared a slow network link, they would all be so slow that they would all time out. So a queue
// has a fixed number of upload slots, and each upload takes some, as with a weighted semaphore. An upload may start
// while any slot is free. These weights allow two large uploads at once, or ten small ones. Allowing fewer small
// ones would leave a fast link idle while they wait for their round trips.
const (
	totalUploadSlots = 10
	largeUploadSlots = 5
	smallUploadSlots = 1
)

// Quota limits the rate of attempts. A [Queue] calls its methods with the queue's lock held.
type Quota interface {
	// Start returns the earliest time at which an attempt may start. The argument inFlight is the number of
	// attempts under way, and ahead is the number of waiting attempts that will start before this one. None of the
	// waiting attempts may start before the time from.
	Start(now, from time.Time, inFlight, ahead int) time.Time
	// Spend records an attempt that has just ended.
	Spend(now time.Time)
	// LowShare returns the limits on [Low] calls: how many attempts of the quota are reserved for calls of higher
	// priority, and the minimum time between the starts of two Low calls.
	LowShare() (reserved int, gap time.Duration)
}

// Queue decides when attempts start. The zero value is ready to use.
//
// It has no goroutine or timer of its own. The call that is next sleeps until its
// start time, and whoever changes the queue wakes that call to check again.
type Queue struct {
	Quota  Quota // nil means no rate limit
	AtOnce int   // the most attempts in flight; zero means no limit

	mu      sync.Mutex
	waiting []*ticket // sorted by compareTickets

	inFlight         int
	uploadSlotsInUse int
	lastStart        time.Time     // of any attempt
	lastLowStart     time.Time     // of an attempt with Low priority
	responseTime     time.Duration // a moving average over recent writes

	// The state after a 429: see ratelimit.go.
	pause         rateLimit // calls wait until it ends
	failFast      rateLimit // calls fail until it ends
	rampResponses int       // how many responses have arrived since pause and failFast ended
}

func compareTickets(a, b *ticket) int {
	return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.arrival, b.arrival))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (q *Queue) add(t *ticket) {
	i, _ := slices.BinarySearchFunc(q.waiting, t, compareTickets)
	q.waiting = slices.Insert(q.waiting, i, t)
}

func (q *Queue) remove(t *ticket) {
	i := slices.Index(q.waiting, t)
	q.waiting = slices.Delete(q.waiting, i, i+1)
}

// next returns the first waiting ticket that there is room for, or nil.
// Other calls overtake an upload that is waiting for a slot.
func (q *Queue) next() *ticket {
	hasRoom := q.AtOnce <= 0 || q.inFlight < q.AtOnce
	hasUploadSlot := q.uploadSlotsInUse < totalUploadSlots
	for _, t := range q.waiting {
		fits := hasRoom && (hasUploadSlot || !t.isUpload())
		if fits || t.priority == unpaced {
			return t
		}
	}
	return nil
}

// wakeNextAndUnlock ends a change to the queue, which may have let the next call start.
func (q *Queue) wakeNextAndUnlock() {
	if next := q.next(); next != nil {
		next.wake()
	}
	q.mu.Unlock()
}

// earliestStart returns the earliest time at which the pause and the quota could let t start.
func (q *Queue) earliestStart(t *ticket, now time.Time) time.Time {
	from := later(now, q.pause.until)
	if q.Quota == nil || t.priority == unpaced {
		return from
	}
	// A call with a deadline counts the calls ahead of it, so that it can fail early if its turn would come too
	// late. Other calls need their start time only once they are next, so they skip the count.
	ahead := 0
	if t.hasDeadline() {
		ahead = q.countAhead(t)
	}
	if t.priority == Low {
		reserved, gap := q.Quota.LowShare()
		from = later(from, q.lastLowStart.Add(gap))
		ahead += reserved
	}
	return q.Quota.Start(now, from, q.inFlight, ahead)
}

// countAhead counts the waiting calls that are certain to start before t.
func (q *Queue) countAhead(t *ticket) int {
	count := 0
	for _, other := range q.waiting[:slices.Index(q.waiting, t)] {
		mayOvertake := other.isUpload() && !t.isUpload()
		if !mayOvertake {
			count++
		}
	}
	return count
}

// recordResponseTime adds a write's response time to the moving average.
func (q *Queue) recordResponseTime(took time.Duration) {
	average := cmp.Or(q.responseTime, took)
	q.responseTime = average + (took-average)/8
}
