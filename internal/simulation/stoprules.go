package simulation

import (
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa/agent"
)

const (
	// maxStopWait is how long a stop may wait before it is sent: a second for the store, and a little for the rest.
	maxStopWait = 1100 * time.Millisecond
	// pendingStopWait is how long a replica waits to learn whether Casa accepts another replica's stop.
	pendingStopWait = 10 * time.Second
	// storeLag is how long a change takes to reach another replica through a store that is slow but works.
	storeLag = 3 * time.Second
)

// checkStop applies the rule that a stop is always sent, at once, whatever its key or card has done before.
func (r *waterRun) checkStop(stop waterCall) {
	if stop.repeat && (stop.status == agent.StatusDone || stop.status == agent.StatusRefused) {
		r.fail("a stop is replayed instead of sent", "%v", stop.apiCall)
		return
	}
	if stop.heldBack() {
		r.fail("a read or a stop is held back", "%v", stop.apiCall)
	}
	if stop.status == agent.StatusDone && len(r.writesOf(stop.apiCall)) == 0 {
		r.fail("done, but not stored", "%v", stop.apiCall)
	}
	sentAtOnce := stop.firstAttempt > 0 && stop.firstAttempt <= stop.decidedAt+maxStopWait
	if !sentAtOnce && !r.mayBeDelayed(stop) {
		r.fail("a stop is not sent at once", "%v", stop.apiCall)
	}
}

func (r *waterRun) mayBeDelayed(stop waterCall) bool {
	pausedBy429 := slices.ContainsFunc(stop.process.attempts, func(attempt *httpAttempt) bool {
		return attempt.outcome == throttled && attempt.endedAt < stop.ended
	})
	callerGaveUp := stop.deadline > 0 && stop.deadline < stop.decidedAt+maxStopWait
	cardExpired := stop.hasCard() && r.expiredBy(stop.click.card, stop.ended)
	interrupted := stop.froze() || stop.status == statusCrashed
	return pausedBy429 || callerGaveUp || cardExpired || interrupted || stop.mayNotFindCard()
}

// mayNotFindCard reports whether the store may have kept a stop's request from a call of Approve,
// which has only the ID and needs the store to learn that it is a stop.
func (c waterCall) mayNotFindCard() bool {
	if c.click.button != approve || c.apiCall == c.click.card.madeBy {
		return false
	}
	// An approver's stop is sent even if its request could not be stored.
	madeBy := c.click.card.madeBy
	interrupted := madeBy.metStoreFailure() || madeBy.metAny(storeSlow) || madeBy.deadline > 0 || madeBy.process.dead()
	unstored := c.click.card.origin == approver && interrupted
	return unstored || c.metStoreFailure() || c.metAny(storeSlow)
}

// checkStopRequests fails each stop request that neither is a caller's own, nor resends one that may have worked.
func (r *waterRun) checkStopRequests() {
	for i, request := range r.requests {
		if request.Tool != stopTool {
			continue
		}
		stops := r.waterCalls(func(stop waterCall) bool {
			return stop.stops && stop.target == request.target && stop.decidedAt <= request.sentAt
		})
		deciding := period{r.lastStartEnd(request.call), request.sentAt}
		mayExplain := func(stop waterCall) bool { return !r.knownAsRejected(stop, request.call.process, deciding) }
		switch {
		case len(stops) == 0:
			r.fail("a stop is sent that nobody called", "%v sent %v", request.call, request)
		case !slices.ContainsFunc(stops, mayExplain):
			r.fail("a refused stop is sent again", "%v sent %v", request.call, request)
		case countRejections(r.requests[:i], request) >= r.maxRejections(stops, request):
			r.fail("a refused stop is retried", "%v sent %v", request.call, request)
		}
	}
}

// lastStartEnd returns when the call's last request for a start ended, or zero if it sent none.
func (r *waterRun) lastStartEnd(call *apiCall) (at time.Duration) {
	for _, request := range r.requests {
		if request.call == call && request.Tool == startTool {
			at = request.endedAt
		}
	}
	return at
}

// countRejections returns how often Casa had rejected the same stop of the same call before it was sent this time.
func countRejections(earlier []*httpAttempt, request *httpAttempt) (count int) {
	for _, other := range earlier {
		sameStop := other.call == request.call && other.Tool == stopTool && other.target == request.target
		if sameStop && other.outcome == rejected && other.endedAt <= request.sentAt {
			count++
		}
	}
	return count
}

// maxRejections returns how many rejections of a stop a call may get: one for each time that the stop was called.
func (r *waterRun) maxRejections(stops []waterCall, request *httpAttempt) int {
	if asWaterCall(request.call).stops {
		return 1
	}
	return len(stops)
}

// rejectionOf returns the first request of a stop, if Casa refused or rejected it before the call returned.
func (r *waterRun) rejectionOf(stop waterCall) *httpAttempt {
	for _, request := range r.requests {
		if request.call != stop.apiCall || request.fault == rateLimited {
			continue
		}
		if request.outcome == rejected && request.endedAt <= stop.ended {
			return request
		}
		return nil
	}
	return nil
}

// knownAsRejected reports whether a process that acted on a stop could know that Casa had refused or rejected it.
// The period runs from when the process began to look for stops until it acted.
func (r *waterRun) knownAsRejected(stop waterCall, proc *process, deciding period) bool {
	rejection := r.rejectionOf(stop)
	if rejection == nil || rejection.endedAt > deciding.to {
		return false
	}
	if proc == stop.process {
		return true
	}
	// Another replica learns of the rejection only through the store, and does not wait long for it.
	if stop.metStoreFailure() || stop.process.dead() || stop.process.frozeDuring(stop.began, deciding.to) {
		return false
	}
	readableAt := rejection.endedAt + storeLag
	return readableAt < deciding.from || readableAt < stop.decidedAt+pendingStopWait-maxSkew
}
