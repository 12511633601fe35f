package transport

import (
	"context"
	"sync/atomic"
	"time"
)

// A write that is cancelled in flight has an unknown outcome. So one that has had to wait
// starts only if about this long remains before its deadline.
const responseMargin = 5 * time.Second

// arrivals numbers the calls, so that two calls have the same order in every queue.
var arrivals atomic.Uint64

// ticket is one call's place in one queue, which it keeps across retries.
type ticket struct {
	queue       *Queue
	priority    Priority
	arrival     uint64
	uploadSlots int       // how many an attempt needs; zero unless it is an upload
	deadline    time.Time // zero if the call has none
	// timeBudget is the time from the call's beginning to its deadline. It is zero if no time needs to be reserved
	// before the deadline for the response: see startDeadline.
	timeBudget time.Duration

	// The queue's lock guards these fields.
	woken           chan struct{} // nil until the call has had to sleep
	started         time.Time     // zero unless an attempt is in flight
	uploadSlotsHeld int
}

// newTickets returns a ticket for each of req's queues.
func newTickets(ctx context.Context, req *Request) []ticket {
	template := ticket{priority: req.Priority, arrival: arrivals.Add(1)}
	template.deadline, _ = ctx.Deadline()
	needsMargin := req.Effect == Writes && !req.LateAnswerCounts && !req.SkipPacing
	if needsMargin && template.hasDeadline() {
		template.timeBudget = time.Until(template.deadline)
	}
	if req.SkipPacing {
		template.priority = unpaced
	}

	tickets := make([]ticket, len(req.Queues))
	for i, queue := range req.Queues {
		tickets[i] = template
		tickets[i].queue = queue
	}
	tickets[len(tickets)-1].uploadSlots = uploadSlotsFor(req)
	return tickets
}

func uploadSlotsFor(req *Request) int {
	switch {
	case req.SkipPacing || req.Length <= uploadThreshold:
		return 0
	case req.Length <= largeUploadThreshold:
		return smallUploadSlots
	}
	return largeUploadSlots
}

func (t *ticket) isUpload() bool    { return t.uploadSlots > 0 }
func (t *ticket) hasDeadline() bool { return !t.deadline.IsZero() }

// startDeadline returns the time before which a call that has waited must start, to get its response in time.
func (t *ticket) startDeadline() time.Time {
	margin := min(responseMargin, t.timeBudget/2)
	margin = max(margin, 2*t.queue.responseTime)
	// The margin is capped so that a call may always wait for a tenth of its budget. Otherwise one slow response
	// could raise the margin above the whole budget, and every later call that had to wait would fail.
	margin = min(margin, t.timeBudget-t.timeBudget/10)
	return t.deadline.Add(-margin)
}

// waitForTurn blocks until the call may start an attempt. If it gives up, it also
// returns how much longer the call would have had to wait, at least.
func (t *ticket) waitForTurn(ctx context.Context) (remaining time.Duration, err error) {
	queue := t.queue
	queue.mu.Lock()
	defer queue.wakeNextAndUnlock()
	queue.add(t)
	defer queue.remove(t)

	for hasSlept := false; ; hasSlept = true {
		now := time.Now()
		start := queue.earliestStart(t, now)
		remaining = start.Sub(now)

		// A call that need not wait at all is sent, however near its deadline is.
		isDelayed := hasSlept || remaining > 0
		tooLate := isDelayed && t.hasDeadline() && !start.Before(t.startDeadline())
		// If the deadline passed in this queue, tooLateError explains more than the context's error does.
		expiredInQueue := hasSlept && tooLate
		switch {
		case ctx.Err() != nil && !expiredInQueue:
			return remaining, ContextError(ctx)
		case now.Before(queue.failFast.until) && t.priority != unpaced:
			return remaining, errLongRetryAfter
		case tooLate:
			return remaining, tooLateError(remaining)
		}

		start = later(start, queue.rampStart(t, now))
		switch {
		case queue.next() != t:
			t.sleep(ctx, nil)
		case start.After(now):
			t.sleep(ctx, time.After(start.Sub(now)))
		default:
			t.beginTurn(now)
			return 0, nil
		}
	}
}

// sleep releases the queue's lock until t is woken, due fires, it is too late to start, or ctx ends.
func (t *ticket) sleep(ctx context.Context, due <-chan time.Time) {
	var tooLate <-chan time.Time
	if t.hasDeadline() {
		tooLate = time.After(time.Until(t.startDeadline()))
	}
	t.woken = make(chan struct{}, 1)
	t.queue.mu.Unlock()
	defer t.queue.mu.Lock()
	select {
	case <-t.woken:
	case <-due:
	case <-tooLate:
	case <-ctx.Done():
	}
}

func (t *ticket) wake() {
	select {
	case t.woken <- struct{}{}:
	default:
	}
}

func (t *ticket) beginTurn(now time.Time) {
	t.started = now
	t.uploadSlotsHeld = t.uploadSlots

	queue := t.queue
	queue.inFlight++
	queue.uploadSlotsInUse += t.uploadSlots
	queue.lastStart = now
	if t.priority == Low {
		queue.lastLowStart = now
	}
}

// releaseUploadSlots lets another upload start before this one's turn has ended.
func (t *ticket) releaseUploadSlots() {
	t.queue.mu.Lock()
	defer t.queue.wakeNextAndUnlock()
	t.queue.uploadSlotsInUse -= t.uploadSlotsHeld
	t.uploadSlotsHeld = 0
}

// attemptResult is what a queue learns from an attempt. The zero value means that nothing was sent.
type attemptResult struct {
	usedQuota      bool          // the server may have counted the attempt against its quota
	isTypicalWrite bool          // it was a successful write and no upload, so its duration predicts the next
	rateLimit      *Status       // the response, if it was a 429
	retryAfter     time.Duration // how long to wait after that 429
}

// endTurn ends the call's turn, if it has one.
func (t *ticket) endTurn(result attemptResult) {
	queue := t.queue
	queue.mu.Lock()
	defer queue.wakeNextAndUnlock()
	if t.started.IsZero() {
		return
	}
	now := time.Now()
	if result.isTypicalWrite {
		queue.recordResponseTime(now.Sub(t.started))
	}
	queue.inFlight--
	queue.uploadSlotsInUse -= t.uploadSlotsHeld
	t.uploadSlotsHeld = 0
	t.started = time.Time{}

	if result.usedQuota && queue.Quota != nil {
		queue.Quota.Spend(now)
	}
	if result.rateLimit != nil {
		queue.obeyRateLimit(now, result.rateLimit, result.retryAfter)
	} else if result.usedQuota {
		queue.advanceRamp(now)
	}
}
