package simulation

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

// maxStartWait is how long after its call or its approval a start may be sent.
const maxStartWait = 2 * time.Minute

func (c waterCall) withdrawn() bool {
	return c.status == agent.StatusNotSent && errors.Is(c.err, casa.ErrStartWithdrawn)
}

// startsSentBy returns the starts that Casa has carried out for a call, without the stops that it resent.
func (r *waterRun) startsSentBy(start waterCall) []*httpAttempt {
	return r.storedWrites(func(write *httpAttempt) bool { return write.call == start.apiCall && write.Tool == startTool })
}

func (r *waterRun) checkStart(start waterCall) {
	if start.withdrawn() {
		r.checkWithdrawal(start)
	}
	r.checkStartIsNotDelayed(start)

	writes := r.startsSentBy(start)
	switch {
	case len(writes) == 0 && start.status == agent.StatusDone && !start.repeat:
		r.fail("done, but not stored", "%v", start.apiCall)
	case len(writes) == 0 && start.status == agent.StatusRefused && !r.wasRefused(start):
		r.fail("a start is reported as refused, but Casa did not refuse it", "%v", start.apiCall)
	case len(writes) == 0:
	case start.status == agent.StatusNotSent || start.status == agent.StatusRefused:
		r.fail("not sent, but stored", "%v", start.apiCall)
	case len(writes) > 1:
		r.fail("a write is made twice", "%v", start.apiCall)
	case writes[0].sentAt > start.decidedAt+maxStartWait:
		r.fail("a start is sent long after its call", "%v, after %v", start.apiCall, writes[0].sentAt-start.decidedAt)
	case start.hasCard() && start.click.card.origin == version1:
		r.fail("a request of unknown age starts the water", "%v", start.apiCall)
	case start.hasCard() && !start.click.approves():
		r.fail("a write is made without approval", "%v", start.apiCall)
	default:
		r.checkEarlierTries(start)
		r.checkNoStopCameFirst(start, writes[0])
	}
}

// wasRefused reports whether Casa has refused the start, or another call with its card or key.
func (r *waterRun) wasRefused(start waterCall) bool {
	return slices.ContainsFunc(r.sameRequest(start), func(try waterCall) bool { return try.metAny(casaRefuses) })
}

// checkEarlierTries judges a start that Casa carried out by the earlier calls with its card or key.
func (r *waterRun) checkEarlierTries(start waterCall) {
	for _, earlier := range r.sameRequest(start) {
		if earlier.number >= start.number {
			break
		}
		// Only the store can remember that a key was withdrawn.
		forgotten := earlier.key != "" && (earlier.metStoreFailure() || earlier.process.dead() || earlier.froze())
		switch {
		case earlier.withdrawn() && !forgotten:
			r.fail("a withdrawn start runs", "%v, after %v", start.apiCall, earlier.apiCall)
		case earlier.key != "" && !forgotten && r.wasStoppedBeforeFailing(earlier):
			r.fail("a retry undoes a stop that came during its first try", "%v, after %v", start.apiCall, earlier.apiCall)
		case earlier.status == agent.StatusNotSent && isDenial(earlier.err):
			r.fail("a write is made despite a denial or an expiry", "%v, after %v", start.apiCall, earlier.apiCall)
		case len(r.startsSentBy(earlier)) > 0:
			r.fail("a write is made twice", "%v and %v", earlier.apiCall, start.apiCall)
		}
	}
}

// wasStoppedBeforeFailing reports whether a start failed unsent, when a later stop was already done and stored.
func (r *waterRun) wasStoppedBeforeFailing(start waterCall) bool {
	if start.status != agent.StatusNotSent || start.firstAttempt == 0 {
		return false
	}
	var failedAt time.Duration
	for _, attempt := range start.process.attempts {
		if attempt.call == start.apiCall {
			failedAt = attempt.endedAt
		}
	}
	callerGaveUp := errors.Is(start.err, context.Canceled) || errors.Is(start.err, context.DeadlineExceeded)
	if callerGaveUp && start.deadline <= start.ended {
		failedAt = max(failedAt, start.deadline)
	}
	return slices.ContainsFunc(r.stops(), func(stop waterCall) bool {
		isLater := stop.decidedAt > start.firstAttempt && maybeSameHome(stop.target, start.target)
		wasDone := stop.status == agent.StatusDone && stop.ended < failedAt
		return isLater && wasDone && stop.stopAcknowledged && stop.stopStoredAt < failedAt
	})
}

// checkNoStopCameFirst fails a start that its client sent after Casa had accepted a later stop for that home.
// Until that answer the start may go on, since Casa could still refuse the stop.
func (r *waterRun) checkNoStopCameFirst(start waterCall, write *httpAttempt) {
	for _, attempt := range start.process.attempts {
		stop := asWaterCall(attempt.call)
		isLaterStop := stop.stops && start.decidedAt < stop.decidedAt && maybeSameHome(stop.target, start.target)
		if isLaterStop && attempt.outcome == accepted && attempt.endedAt < write.sentAt {
			r.fail("an unsent start is not withdrawn", "%v, after %v", start.apiCall, stop.apiCall)
		}
	}
}

// checkWithdrawal fails a withdrawn start, unless a later stop for its home explains that.
func (r *waterRun) checkWithdrawal(start waterCall) {
	tries := r.sameRequest(start)
	for _, earlier := range tries {
		// An earlier try may have been withdrawn without its caller learning so.
		if earlier.number < start.number && r.hasWithdrawingStop(tries[0], earlier) {
			return
		}
	}
	if !r.hasWithdrawingStop(tries[0], start) {
		r.fail("a start is withdrawn without a stop for its home", "%v", start.apiCall)
	}
}

// hasWithdrawingStop reports whether a stop could withdraw one try of a start whose first try is given too.
func (r *waterRun) hasWithdrawingStop(first, try waterCall) bool {
	return slices.ContainsFunc(r.stops(), func(stop waterCall) bool {
		isLater := r.mayCountAsLater(stop, first, try.process) || r.mayCountAsLater(stop, try, try.process)
		inTime := isLater && stop.decidedAt <= try.ended
		rejected := r.knownAsRejected(stop, try.process, period{try.began, try.began})
		return inTime && !rejected && maybeSameHome(stop.target, try.target)
	})
}

// checkStartIsNotDelayed fails a plain start that is not sent at once, although it has nothing to wait for.
func (r *waterRun) checkStartIsNotDelayed(start waterCall) {
	proc := start.process
	isPlain := !start.hasCard() && start.key == "" && start.deadline == 0
	hindered := r.paced || proc.dead() || start.froze() || start.metStoreFailure() || start.metAny(storeSlow)
	if !isPlain || hindered || proc.metAny(rateLimited, transportSendsTwice) || start.withdrawn() || start.heldBack() {
		return
	}
	mayWaitFor := r.waterCalls(func(other waterCall) bool {
		earlierOnClient := other.process == proc && other.number < start.number
		stopMeanwhile := other.stops && other.decidedAt < start.began+time.Second
		return (earlierOnClient || stopMeanwhile) && maybeSameHome(other.target, start.target)
	})
	if len(mayWaitFor) == 0 && (start.firstAttempt == 0 || start.firstAttempt > start.began+time.Second) {
		r.fail("a healthy start is delayed or not sent", "%v: %v", start.apiCall, start.report)
	}
}
