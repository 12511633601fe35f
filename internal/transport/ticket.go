package transport

import (
	"container/heap"
	"context"
	"time"
)

type state int

const (
	idle state = iota
	waiting
	admitted
)

// ticket is one call's place in one queue, which it keeps across retries.
// The queue's lock guards it.
type ticket struct {
	q        *Queue
	urgent   bool
	deadline time.Time
	place    uint64

	state state
	index int
	woken chan struct{} // nil unless the call is asleep
	late  time.Duration // the wait that would have passed the deadline
}

func (t *ticket) enqueue() {
	t.state = waiting
	heap.Push(&t.q.waiting, t)
}

// wait blocks until the call may start. If it ends early, it also returns the
// least time that was left and the 429 that has the queue paused, if any.
func (t *ticket) wait(ctx context.Context) (left time.Duration, pausedBy *Status, err error) {
	q := t.q
	q.mu.Lock()
	defer q.mu.Unlock()

	now := time.Now()
	if t.state == idle && t.late == 0 {
		t.enqueue()
	}
	q.dropLate(now, t)
	q.dispatch(now)
	if t.state == waiting {
		woken := make(chan struct{})
		t.woken = woken
		q.mu.Unlock()
		select {
		case <-woken:
		case <-ctx.Done():
		}
		q.mu.Lock()
		now = time.Now()
	}

	switch {
	case ctx.Err() != nil:
		left, err = q.leastWait(now), ContextError(ctx)
	case t.late > 0:
		left, err = t.late, lateError(t.late)
	default:
		return 0, nil, nil
	}
	if now.Before(q.pausedUntil) {
		pausedBy = q.pausedBy
	}
	return left, pausedBy, err
}

// finish ends an attempt that was made. With a 429 it pauses the queue, and a
// call that will try again is back in its place before anyone can overtake it.
// It reports whether the call may try again.
func (t *ticket) finish(limited *Status, pause time.Duration, again bool) bool {
	q := t.q
	q.mu.Lock()
	defer q.mu.Unlock()

	now := time.Now()
	t.land()
	if q.Quota != nil {
		q.Quota.Spend(now)
	}
	// A start that a later stop has overtaken must not turn the water on after all.
	if again = again && (!t.urgent || t.place == q.lastUrgentPlace); again {
		t.enqueue()
	}
	if limited != nil {
		q.pause(now, pause, limited)
	} else if !now.Before(q.pausedUntil) {
		q.answered++
	}
	q.dispatch(now)
	return again
}

// abandon gives up the place or the unused turn, at no cost to the quota.
func (t *ticket) abandon() {
	q := t.q
	q.mu.Lock()
	defer q.mu.Unlock()

	switch t.state {
	case idle:
		return
	case waiting:
		q.release(t, idle)
	case admitted:
		t.land()
	}
	q.dispatch(time.Now())
}

func (t *ticket) land() {
	t.state = idle
	t.q.inFlight--
	if t.urgent {
		t.q.urgentInFlight--
	}
}
