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

// Uploads that share a slow link would all crawl until they all time out, so a queue has
// a fixed number of slots for them. That allows two large uploads at once, or ten small
// ones. Fewer small ones would leave a fast link idle during their round trips.
const (
	totalUploadSlots = 10
	largeUploadSlots = 5
	smallUploadSlots = 1
)

// Quota limits the rate of attempts. A [Queue] calls its methods with the queue's lock held.
type Quota interface {
	// Start returns the earliest time at which an attempt may start. inFlight attempts
	// are under way, ahead others will start before it, and none may start before from.
	Start(now, from time.Time, inFlight, ahead int) time.Time
	// Spend records an attempt that has just ended.
	Spend(now time.Time)
	// LowShare returns how many attempts [Low] calls must leave unused, and the least time between two of them.
	LowShare() (room int, gap time.Duration)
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
	rampResponses int       // the responses since both ended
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
	// Only a call with a deadline needs an estimate before it is next, so others skip the counting.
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
