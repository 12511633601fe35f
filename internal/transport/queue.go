package transport

import (
	"container/heap"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// After a pause other clients may be using the same key, and a burst would
	// draw a 429 for each of its calls. So for rampFor, one attempt is in
	// flight, and one more for every rampStep answers.
	rampFor  = 2 * time.Minute
	rampStep = 10

	// How long a slow attempt can hold back the next one, on the ramp and among urgent calls.
	rampPatience   = 2 * time.Second
	urgentPatience = 10 * time.Second
)

// Quota is a budget of attempts. A [Queue] calls it under its own lock.
type Quota interface {
	// Wait returns the least time until one more attempt may start.
	Wait(now time.Time, inFlight int) time.Duration
	// Spend records an attempt that has just ended.
	Spend(now time.Time)
}

// Queue decides when attempts start: urgent calls first and one after the
// other, then the rest in order of arrival, and none during a 429's pause.
// The zero value is ready to use.
type Queue struct {
	Quota  Quota // nil for none
	AtOnce int   // the most attempts in flight; zero for any number

	arrived atomic.Uint64

	mu      sync.Mutex
	waiting line
	timer   *time.Timer

	inFlight, urgentInFlight int
	lastStart, lastUrgent    time.Time
	lastUrgentPlace          uint64

	pausedUntil time.Time
	pausedBy    *Status
	answered    int // since the pause ended
}

// leastWait is how long any call has to wait, whatever the others do.
func (q *Queue) leastWait(now time.Time) time.Duration {
	wait := max(q.pausedUntil.Sub(now), 0)
	if q.Quota != nil {
		wait = max(wait, q.Quota.Wait(now, q.inFlight))
	}
	return wait
}

// holdBack is how long t has to wait unless an attempt in flight ends first.
func (q *Queue) holdBack(t *ticket, now time.Time) time.Duration {
	switch {
	case t.urgent && q.urgentInFlight > 0:
		// Two in flight could swap places on the way, and a stop could land before its start.
		return q.lastUrgent.Add(urgentPatience).Sub(now)
	case !t.urgent && now.Before(q.pausedUntil.Add(rampFor)) && q.inFlight > q.answered/rampStep:
		return q.lastStart.Add(rampPatience).Sub(now)
	}
	return 0
}

// dispatch admits every call that may start, and sets the one timer for the next.
func (q *Queue) dispatch(now time.Time) {
	if q.timer != nil {
		q.timer.Stop()
		q.timer = nil
	}
	for len(q.waiting) > 0 && (q.AtOnce == 0 || q.inFlight < q.AtOnce) {
		t := q.waiting[0]
		if wait := max(q.leastWait(now), q.holdBack(t, now)); wait > 0 {
			q.timer = time.AfterFunc(wait, q.wake)
			return
		}
		q.inFlight++
		q.lastStart = now
		if t.urgent {
			q.urgentInFlight++
			q.lastUrgent, q.lastUrgentPlace = now, t.place
		}
		q.release(t, admitted)
	}
}

func (q *Queue) wake() {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	q.dispatch(now)
	q.dropLate(now, q.waiting...)
}

// release takes t out of the line and wakes its call.
func (q *Queue) release(t *ticket, s state) {
	heap.Remove(&q.waiting, t.index)
	t.state = s
	if t.woken != nil {
		close(t.woken)
		t.woken = nil
	}
}

// dropLate releases those of the tickets whose deadline cannot be met.
func (q *Queue) dropLate(now time.Time, tickets ...*ticket) {
	wait := q.leastWait(now)
	if wait == 0 {
		return
	}
	var late []*ticket // apart, because releasing reorders the line
	for _, t := range tickets {
		if t.state == waiting && !t.deadline.IsZero() && t.deadline.Sub(now) <= wait {
			late = append(late, t)
		}
	}
	for _, t := range late {
		t.late = wait
		q.release(t, idle)
	}
}

func (q *Queue) pause(now time.Time, wait time.Duration, cause *Status) {
	q.answered = 0
	if until := now.Add(wait); until.After(q.pausedUntil) {
		q.pausedUntil, q.pausedBy = until, cause
		q.dropLate(now, q.waiting...)
	}
}

// line is a heap of waiting calls, with the next to go on top.
type line []*ticket

func (l line) Len() int { return len(l) }

func (l line) Less(i, j int) bool {
	if l[i].urgent != l[j].urgent {
		return l[i].urgent
	}
	return l[i].place < l[j].place
}

func (l line) Swap(i, j int) {
	l[i], l[j] = l[j], l[i]
	l[i].index, l[j].index = i, j
}

func (l *line) Push(x any) {
	t := x.(*ticket)
	t.index = len(*l)
	*l = append(*l, t)
}

func (l *line) Pop() any {
	last := len(*l) - 1
	t := (*l)[last]
	*l = slices.Delete(*l, last, last+1)
	return t
}
