package transport

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// A write that has waited starts only if it has about this long left for its answer.
const answerMargin = 5 * time.Second

// ticket is one call's place in one queue, which it keeps across retries.
// The queue's lock guards it.
type ticket struct {
	q        *Queue
	priority Priority
	arrival  uint64
	lanes    int // that it needs; zero unless it is an upload
	deadline time.Time
	// timeGiven is from the call's beginning to its deadline. It is zero if the call needs no margin for its answer.
	timeGiven time.Duration

	woken     chan struct{} // nil until the call has had to sleep
	started   time.Time     // zero unless an attempt is in flight
	lanesHeld int
}

// lastStart is the latest time at which the call, having waited, can still get its answer.
func (t *ticket) lastStart() time.Time {
	margin := max(min(answerMargin, t.timeGiven/2), 2*t.q.answerTime)
	// The call may always wait a tenth of its time, or one slow answer would fail all that follow.
	return t.deadline.Add(-min(margin, t.timeGiven-t.timeGiven/10))
}

func (t *ticket) tooLate(start time.Time) bool {
	return !t.deadline.IsZero() && !start.Before(t.lastStart())
}

// wait blocks until the call may start. With an error it returns the least wait that remained.
func (t *ticket) wait(ctx context.Context) (time.Duration, error) {
	q := t.q
	q.mu.Lock()
	defer q.unlock()
	i, _ := slices.BinarySearchFunc(q.waiting, t, inOrder)
	q.waiting = slices.Insert(q.waiting, i, t)
	defer func() {
		i := slices.Index(q.waiting, t)
		q.waiting = slices.Delete(q.waiting, i, i+1)
	}()

	for slept := false; ; slept = true {
		now := time.Now()
		start := q.earliest(t, now)
		left := start.Sub(now)
		switch late := (slept || left > 0) && t.tooLate(start); {
		case ctx.Err() != nil && (!slept || !late):
			return left, ContextError(ctx)
		case now.Before(q.closed.until) && t.priority != unpaced:
			return left, errClosed
		case late:
			return left, tooLateError(left)
		}

		start = latest(start, q.rampUntil(t, now))
		switch {
		case q.next() != t:
			t.sleep(ctx, nil)
		case start.After(now):
			t.sleep(ctx, time.After(start.Sub(now)))
		default:
			t.begin(now)
			return 0, nil
		}
	}
}

// sleep gives up the lock until t is woken, is due, or is too late.
func (t *ticket) sleep(ctx context.Context, due <-chan time.Time) {
	var late <-chan time.Time
	if !t.deadline.IsZero() {
		late = time.After(time.Until(t.lastStart()))
	}
	t.woken = make(chan struct{}, 1)
	t.q.mu.Unlock()
	defer t.q.mu.Lock()
	select {
	case <-t.woken:
	case <-due:
	case <-late:
	case <-ctx.Done():
	}
}

func (t *ticket) wake() {
	select {
	case t.woken <- struct{}{}:
	default:
	}
}

func (t *ticket) begin(now time.Time) {
	q := t.q
	q.inFlight++
	q.lanesInUse += t.lanes
	q.lastStart, t.started, t.lanesHeld = now, now, t.lanes
	if t.priority == Low {
		q.lastLow = now
	}
}

// freeLanes lets the next upload start while this one waits for its answer.
func (t *ticket) freeLanes() {
	t.q.mu.Lock()
	defer t.q.unlock()
	t.q.lanesInUse -= t.lanesHeld
	t.lanesHeld = 0
}

// attemptEnd is what a queue learns from an attempt. The zero value is a turn that was not used.
type attemptEnd struct {
	counted bool          // the server may have counted it against the quota
	timed   bool          // it shows how long a write's answer takes
	limited *Status       // its 429
	wait    time.Duration // that the 429 asks for
}

// finish ends the call's turn, if it has one.
func (t *ticket) finish(e attemptEnd) {
	q := t.q
	q.mu.Lock()
	defer q.unlock()
	if t.started.IsZero() {
		return
	}
	now := time.Now()
	if took := now.Sub(t.started); e.timed {
		average := cmp.Or(q.answerTime, took)
		q.answerTime = average + (took-average)/8
	}
	q.inFlight--
	q.lanesInUse -= t.lanesHeld
	t.started, t.lanesHeld = time.Time{}, 0

	if e.counted && q.Quota != nil {
		q.Quota.Spend(now)
	}
	if e.limited != nil {
		q.obey(now, e.limited, e.wait)
	} else if e.counted && !now.Before(latest(q.paused.until, q.closed.until)) {
		q.answered++
	}
}
