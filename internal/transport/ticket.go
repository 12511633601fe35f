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

	state state
	place uint64
	index int
	woken chan struct{} // nil unless the call is asleep
	late  time.Duration // the wait that would have passed the deadline
}

func (t *ticket) enqueue() {
	if t.place == 0 {
		t.q.arrived++
		t.place = t.q.arrived
	}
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
func (t *ticket) finish(limited *Status, pause time.Duration, again bool) {
	q := t.q
	q.mu.Lock()
	defer q.mu.Unlock()

	now := time.Now()
	t.land()
	if q.Quota != nil {
		q.Quota.Spend(now)
	}
	if again {
		t.enqueue()
	}
	if limited != nil {
		q.pause(now, pause, limited)
	} else if !now.Before(q.pausedUntil) {
		q.answered++
	}
	q.dispatch(now)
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
