package transport

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Priority is a call's rank in a [Queue]. Within a rank, calls go in order of arrival.
type Priority int

const (
	// Low calls go last, are spread out, and leave part of the quota to the others.
	Low Priority = iota - 1
	// Normal is the default.
	Normal
	// High calls go first, and one after the other.
	High
	// Override calls undo High ones. They wait in line with those, but never for
	// the quota. A High call that one of them has to overtake is withdrawn.
	Override
)

var places atomic.Uint64

// NextPlace returns a call's place in the order of arrival. A call takes it
// before anything that can wait, or a later call could pass for an earlier one.
func NextPlace() uint64 { return places.Add(1) }

const (
	// After a pause other clients may be using the same key, and a burst would
	// draw a 429 for each of its calls. So for rampFor, one attempt is in
	// flight, and one more for every rampStep answers.
	rampFor  = 2 * time.Minute
	rampStep = 10

	// How long a slow attempt can hold back the next one, on the ramp and among urgent calls.
	rampPatience   = 2 * time.Second
	urgentPatience = 10 * time.Second

	// How long an Override call lets the High calls ahead of it take their turns.
	overridePatience = 5 * time.Second

	// How long calls fail unsent after a Retry-After that is too long to wait for.
	closedFor = 3 * time.Minute
)

// Quota is a budget of attempts. A [Queue] calls it under its own lock.
type Quota interface {
	// Start returns the earliest time for an attempt that has that many ahead
	// of it, if none of them can start before from.
	Start(now, from time.Time, inFlight, ahead int) time.Time
	// Spend records an attempt that has just ended.
	Spend(now time.Time)
	// LowShare returns how many attempts [Low] calls leave unused, and the least time between two of them.
	LowShare() (room int, gap time.Duration)
}

// Queue decides when attempts start. The zero value is ready to use.
type Queue struct {
	Quota  Quota // nil for none
	AtOnce int   // the most attempts in flight; zero for any number

	lastOverride atomic.Uint64 // the latest place of an Override call that has started or given up

	mu      sync.Mutex
	waiting []*ticket // the next to go is first
	timer   *time.Timer

	inFlight, uploading int
	uploadingBytes      int64
	urgentInFlight      []*ticket
	lastStart, lastLow  time.Time
	answerTime          time.Duration // of recent writes, as a moving average

	paused   limit // calls wait
	closed   limit // calls fail
	answered int   // since the latest of those ended
}

// limit is a 429 that holds the queue.
type limit struct {
	status      *Status
	until, asks time.Time // its end, and the end that the server asked for
}

func inOrder(a, b *ticket) int {
	return cmp.Or(cmp.Compare(min(b.priority, High), min(a.priority, High)), cmp.Compare(a.place, b.place))
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// earliest is when t can start at best. Of the calls ahead of it, lowAhead are [Low].
func (q *Queue) earliest(t *ticket, now time.Time, ahead, lowAhead int) time.Time {
	from := latest(now, q.paused.until)
	switch {
	case q.Quota == nil || t.priority == Override:
		return from
	case t.priority == Low:
		room, gap := q.Quota.LowShare()
		spaced := latest(from, q.lastLow.Add(gap)).Add(time.Duration(lowAhead) * gap)
		return latest(spaced, q.Quota.Start(now, from, q.inFlight, ahead+room))
	}
	return q.Quota.Start(now, from, q.inFlight, ahead)
}

// heldUntil is how long t has to wait unless an attempt in flight ends first.
func (q *Queue) heldUntil(t *ticket, now time.Time) (until time.Time) {
	if t.priority >= High {
		// Two in flight could swap places on the way, which matters unless both only undo.
		for _, other := range q.urgentInFlight {
			if t.priority == High || other.priority == High {
				until = latest(until, other.started.Add(urgentPatience))
			}
		}
		if due, ok := q.overrideDue(); ok && due.Before(until) {
			until = due
		}
	} else if now.Before(latest(q.paused.asks, q.closed.asks).Add(rampFor)) && q.inFlight > q.answered/rampStep {
		until = q.lastStart.Add(rampPatience)
	}
	return until
}

// overrideDue is when a waiting Override call has used half of the time to its
// deadline. It then waits for no High call, as it would rather go early than not at all.
func (q *Queue) overrideDue() (due time.Time, ok bool) {
	for _, t := range q.waiting {
		if t.priority < High {
			break
		}
		if half := t.queued.Add(t.deadline.Sub(t.queued) / 2); t.priority == Override && !t.deadline.IsZero() && (!ok || half.Before(due)) {
			due, ok = half, true
		}
	}
	return due, ok
}

// dispatch admits every call that may start, and sets the one timer for the next.
func (q *Queue) dispatch(now time.Time) {
	if q.timer != nil {
		q.timer.Stop()
		q.timer = nil
	}
	for i, uploadWaits := 0, false; i < len(q.waiting) && (q.AtOnce == 0 || q.inFlight < q.AtOnce); {
		t := q.waiting[i]
		turn := q.earliest(t, now, 0, 0)
		start := latest(turn, q.heldUntil(t, now))
		switch {
		case t.overtaken() || t.priority == High && q.holdsUpOverride(turn, now):
			q.release(t, idle, ErrOvertaken)
		case start.After(now):
			q.timer = time.AfterFunc(start.Sub(now), q.wake)
			return
		case t.delayed && t.tooLate(now):
			q.release(t, idle, lateError(0))
		case t.uplink != nil && (uploadWaits || !q.takeUplink(t)):
			i, uploadWaits = i+1, true // other calls may pass it, but no later upload
		default:
			q.admit(t, now)
		}
	}
}

// holdsUpOverride reports whether a High call that has quota at turn must make way for a waiting Override call.
func (q *Queue) holdsUpOverride(turn, now time.Time) bool {
	if due, ok := q.overrideDue(); ok && !now.Before(due) {
		return true
	}
	needsQuota := turn.After(latest(now, q.paused.until))
	return slices.ContainsFunc(q.waiting, func(t *ticket) bool {
		return t.priority == Override && (needsQuota || now.Sub(latest(t.queued, q.paused.until)) >= overridePatience)
	})
}

func (q *Queue) admit(t *ticket, now time.Time) {
	q.inFlight++
	q.lastStart, t.started = now, now
	if t.uploading = t.uplink != nil; t.uploading {
		q.uploading++
		q.uploadingBytes += t.length
	}
	switch t.priority {
	case Low:
		q.lastLow = now
	case Override:
		t.overtake()
		fallthrough
	case High:
		q.urgentInFlight = append(q.urgentInFlight, t)
	}
	q.release(t, admitted, nil)
}

func (q *Queue) wake() {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	q.dispatch(now)
	q.dropHopeless(now, nil)
}

// release takes t out of the line and wakes its call.
func (q *Queue) release(t *ticket, s state, err error) {
	if i, _ := slices.BinarySearchFunc(q.waiting, t, inOrder); i == 0 && len(q.waiting) > 1 {
		// The usual case, in which a long line need not be moved up.
		q.waiting[0], q.waiting = nil, q.waiting[1:]
	} else {
		q.waiting = slices.Delete(q.waiting, i, i+1)
	}
	t.state, t.err = s, err
	if t.woken != nil {
		close(t.woken)
		t.woken = nil
	}
}

// dropHopeless fails the calls whose place in line rules out their deadline. If only is set, it judges no other.
func (q *Queue) dropHopeless(now time.Time, only *ticket) {
	var ahead, lowAhead [2]int // of a small call, which may pass uploads, and of an upload
	for i := 0; i < len(q.waiting); {
		t, size := q.waiting[i], 0
		if t.uplink != nil {
			size = 1
		}
		if (only == nil || only == t) && !t.deadline.IsZero() {
			if start := q.earliest(t, now, ahead[size], lowAhead[size]); start.After(now) && t.tooLate(start) {
				q.release(t, idle, lateError(start.Sub(now)))
				continue
			}
		}
		for ; size < len(ahead); size++ {
			ahead[size]++
			if t.priority == Low {
				lowAhead[size]++
			}
		}
		i++
	}
}

// hold has the queue obey a 429 that asks for that wait.
func (q *Queue) hold(now time.Time, status *Status, wait time.Duration) {
	q.answered = 0
	asks := now.Add(wait)
	if wait > maxWait {
		q.closed = limit{status, now.Add(closedFor), asks}
		for _, t := range slices.Clone(q.waiting) {
			if t.priority != Override {
				q.release(t, idle, errClosed)
			}
		}
	} else if asks.After(q.paused.until) {
		q.paused = limit{status, asks, asks}
	}
}
