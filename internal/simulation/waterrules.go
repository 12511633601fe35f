package simulation

import (
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa/agent"
)

// The rules in this file judge the order of starts and stops. The outcome must be
// that of running them in the order of their calls: a start does not outlast a later
// stop of its controller, and nothing else turns it off.

const (
	// minResendTime is the least time for which a client keeps trying to resend a stop.
	minResendTime = 4 * time.Minute
	// assumedSkew is how far the SDK allows the clocks of two replicas to differ.
	assumedSkew = 10 * time.Second
)

// waterCall is a call that starts or stops the water.
type waterCall struct {
	*apiCall
	waterCommand
}

func asWaterCall(call *apiCall) waterCall {
	command, _ := call.subject.(waterCommand)
	return waterCall{call, command}
}

func (c waterCall) hasCard() bool { return c.click.card != nil }

// waterCalls returns the matching starts and stops, oldest first.
func (r *waterRun) waterCalls(match func(waterCall) bool) (calls []waterCall) {
	for call, command := range callsOf[waterCommand](r.world) {
		if match(waterCall{call, command}) {
			calls = append(calls, waterCall{call, command})
		}
	}
	return calls
}

func (r *waterRun) stops() []waterCall {
	return r.waterCalls(func(call waterCall) bool { return call.stops })
}

func (r *waterRun) checkWater() {
	for _, call := range r.waterCalls(func(waterCall) bool { return true }) {
		if call.stops {
			r.checkStop(call)
		} else {
			r.checkStart(call)
		}
	}
	r.checkStopRequests()
	r.checkWaitErrors()

	writes := r.storedWrites(func(*httpAttempt) bool { return true })
	for i, write := range writes {
		if write.Tool == startTool {
			r.checkWatering(write, writes[i+1:])
		}
	}
}

// checkWatering judges a start that Casa carried out by what ended it, which is one of the later writes or nothing.
func (r *waterRun) checkWatering(started *httpAttempt, later []*httpAttempt) {
	var endedBy *httpAttempt
	for _, write := range later {
		stopsIt := write.Tool == stopTool && r.garden.ends(write.target, started.target)
		restartsIt := write.Tool == startTool && write.target.Zone == started.target.Zone
		if stopsIt || restartsIt {
			endedBy = write
			break
		}
	}
	if endedBy != nil && endedBy.Tool == stopTool {
		r.checkTurnedOff(started, endedBy)
	}
	// Nothing tells a client when a start will arrive that has been answered with a 504.
	if started.fault == errorThenArrives {
		return
	}
	for _, stop := range r.stops() {
		if stop.status == agent.StatusDone && r.garden.ends(stop.target, started.target) {
			r.checkStopTakesEffect(stop, started, endedBy)
		}
	}
}

// checkStopTakesEffect fails a stop that is done, if an earlier start of its controller leaves the water on.
func (r *waterRun) checkStopTakesEffect(stop waterCall, started, endedBy *httpAttempt) {
	start := asWaterCall(started.call)
	first := r.firstApprovalSent(start)
	if first.decidedAt > stop.decidedAt {
		return
	}
	sameClient := first.apiCall == start.apiCall && start.process == stop.process
	onAtReturn := endedBy == nil || endedBy.arrivesAt > stop.ended
	switch {
	case sameClient && onAtReturn:
		r.fail("the water is on after a stop", "%v, after %v of the same client", start.apiCall, stop.apiCall)
	case endedBy != nil || !r.canLearnOfStop(first, start, stop):
	case stop.failedToResendItself(started):
	case !start.process.reportedFailure():
		r.fail("the water stays on after a stop, and nobody is told", "%v, after %v", start.apiCall, stop.apiCall)
	case !start.process.hadToGiveUp(max(started.sentAt, started.endedAt)):
		r.fail("a client gives up too soon on resending a stop", "%v, after %v", start.apiCall, stop.apiCall)
	}
}

// canLearnOfStop reports whether the client of a start had a way to learn that a stop was called after it.
func (r *waterRun) canLearnOfStop(first, start, stop waterCall) bool {
	if start.process.dead() {
		return false
	}
	unrecorded := !stop.stopAcknowledged && (stop.metStoreFailure() || stop.process.dead())
	if unrecorded && start.process != stop.process {
		return false
	}
	// Only the clocks can order a stop and a start that has not read the store yet, or an approval that is read from it.
	orderedByClocks := first.apiCall != start.apiCall || start.firstAttempt > stop.decidedAt
	withinSkew := r.skewed && stop.decidedAt-first.decidedAt < maxSkew
	return !orderedByClocks || !withinSkew
}

// failedToResendItself reports whether a stop reached the store too late for the client of a start to find it,
// and its own client, which then has to resend it, had a good reason not to succeed.
func (c waterCall) failedToResendItself(started *httpAttempt) bool {
	if c.stopStoredAt < started.arrivesAt {
		return false
	}
	return c.process.dead() || c.process.reportedFailure() && c.process.hadToGiveUp(c.firstAttempt)
}

// reportedFailure reports whether the client told of a failure both through Wait and in its log.
func (p *process) reportedFailure() bool { return p.waitErr != nil && p.loggedError }

// hadToGiveUp reports whether a client that began to resend a stop at that time could rightly stop trying.
func (p *process) hadToGiveUp(since time.Duration) bool {
	wasRejected := slices.ContainsFunc(p.attempts, func(attempt *httpAttempt) bool {
		return attempt.Tool == stopTool && attempt.outcome == rejected && attempt.sentAt > since
	})
	failedToTheEnd := p.lastFailureAt > since+minResendTime
	return wasRejected || failedToTheEnd || p.frozeDuring(since, since+2*minResendTime)
}

// checkWaitErrors fails a client whose Wait reports a failure although nothing went wrong.
func (r *waterRun) checkWaitErrors() {
	for _, proc := range r.processes {
		wasRejected := slices.ContainsFunc(proc.attempts, func(a *httpAttempt) bool { return a.outcome == rejected })
		hadTrouble := proc.lastFailureAt > 0 || wasRejected || len(proc.frozen) > 0 || proc.metAny(transportPanics)
		if proc.waitErr != nil && !hadTrouble && !proc.dead() {
			r.fail("Wait reports a failure without a cause", "on %s: %v", proc.name, proc.waitErr)
		}
	}
}

// checkTurnedOff fails a stop request that ends a watering, unless the order of the calls allows that.
func (r *waterRun) checkTurnedOff(started, stopped *httpAttempt) {
	if stopped.arrivesAt > started.arrivesAt+wateringMinutes*time.Minute {
		return // The watering was already over.
	}
	start := asWaterCall(started.call)
	stops := r.waterCalls(func(stop waterCall) bool {
		return stop.stops && stop.decidedAt <= stopped.sentAt && r.garden.ends(stop.target, started.target)
	})
	if len(stops) == 0 {
		r.fail("a zone is turned off that nobody stopped", "%v, by %v", start.apiCall, stopped.call)
		return
	}
	first := r.firstApproval(start)
	isLater := func(stop waterCall) bool { return r.mayCountAsLater(stop, first, start.process) }
	if slices.ContainsFunc(stops, isLater) {
		return
	}
	// A start waits only for the stops of its own client, and cannot wait for one that the client has given up on.
	otherClient := stopped.call.process != start.process
	if otherClient || !stopped.answered() {
		return
	}
	r.fail("a later start is turned off", "%v, by %v", start.apiCall, stopped.call)
}

// mayCountAsLater reports whether a stop was called after a start, or so shortly before it
// that the process which sends the start cannot tell.
func (r *waterRun) mayCountAsLater(stop, start waterCall, sender *process) bool {
	lead := start.decidedAt - stop.decidedAt
	switch {
	case lead < 0:
		return true
	case r.skewed && lead < maxSkew && stop.process != start.process:
		return true
	case stop.process == sender:
		// A click must read its card from the store before the client knows that it is a stop.
		return stop.hasCard() && stop.firstAttempt > start.decidedAt
	}
	// A stop that reaches the store during a start counts as later, unless the clocks rule that out.
	return stop.stopStoredAt > start.decidedAt && lead < assumedSkew+maxSkew
}

// sameRequest returns the calls that have the card or the key of a start, oldest first. The start is one of them.
func (r *waterRun) sameRequest(start waterCall) []waterCall {
	return r.waterCalls(func(other waterCall) bool {
		sameCard := start.hasCard() && other.click.card == start.click.card
		sameKey := start.key != "" && other.key == start.key
		return sameCard || sameKey || other.apiCall == start.apiCall
	})
}

// firstApproval returns the call that gives a start its earliest possible place in the order of calls.
func (r *waterRun) firstApproval(start waterCall) waterCall { return r.sameRequest(start)[0] }

// firstApprovalSent returns the call that gives a start its latest possible place in the order of calls.
// That is the first approval of its card that got as far as an HTTP request, or else the start itself.
func (r *waterRun) firstApprovalSent(start waterCall) waterCall {
	for _, other := range r.sameRequest(start) {
		if other.hasCard() && other.firstAttempt > 0 {
			return other
		}
	}
	return start
}
