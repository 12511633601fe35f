package simulation

import (
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa/agent"
)

const (
	// maxTrialGap is the longest time between two trial writes of a tool that is failing.
	maxTrialGap = 5 * time.Minute
	// maxRecovery is how soon after a total outage writes must flow again.
	maxRecovery = time.Minute
	// maxHoldBackTime is how long a call that is held back may take. It allows for a few store operations.
	maxHoldBackTime = 100 * time.Millisecond
	// maxProbeWait is how much longer it may take if it first sends reads to find out whether Casa is up.
	maxProbeWait = 500 * time.Millisecond
	// maxProbeWaitOnOldEvidence takes its place if the failures that the client has seen are too old to act on.
	maxProbeWaitOnOldEvidence = 5 * time.Second
	// evidenceLasts is how long the client acts on a failure.
	evidenceLasts = 5 * time.Minute
)

// check judges the calls by the outages that really took place. [world.checkBreakerEvidence] judges them by what
// their client had seen.
func (r *outageRun) check() {
	for call, subject := range callsOf[outageCall](r.world) {
		struck := call.metAny(errorBefore, errorAfter, requestLost, casaHangs)
		switch {
		case call.heldBack():
			r.checkHeldBack(call, subject)
		case call.status != agent.StatusDone && !struck && call.deadline == 0:
			r.fail("a healthy call fails", "%v: %v", call, call.report)
		}
	}

	failures := map[string]int{}
	for _, request := range r.requests {
		if request.outcome == failed && request.Tool != stopTool {
			failures[request.Tool]++
		}
	}
	for tool, count := range failures {
		if r.maxFailures > 0 && count > r.maxFailures {
			r.fail("an outage leaves too many writes in doubt", "%d of %s, not at most %d", count, tool, r.maxFailures)
		}
	}
}

func (r *outageRun) checkHeldBack(call *apiCall, subject outageCall) {
	limit := maxHoldBackTime
	switch {
	case !call.startedProbe():
	case call.followsRecentFailure(subject.tool):
		limit += maxProbeWait
	default:
		limit += maxProbeWaitOnOldEvidence
	}
	if took := call.ended - call.began; took > limit && !call.mayHaveQueued() {
		r.fail("a write waits before it is held back", "%v, for %v", call, took)
	}
	explains := func(o *outage) bool { return r.mayHoldBack(o, subject.tool, call) }
	switch {
	case subject.tool == readTool || subject.tool == stopTool:
		r.fail("a read or a stop is held back", "%v", call)
	case subject.resendsDoubt:
		r.fail("an update that is already in doubt is held back", "%v", call)
	case subject.besideBrokenRecord:
		r.fail("one record's failures hold back the others", "%v", call)
	case !slices.ContainsFunc(r.outages, explains):
		r.fail("a healthy write is held back", "%v", call)
	}
}

// mayHaveQueued reports whether the client had used up its quota, so that the call had to wait for its turn.
func (c *apiCall) mayHaveQueued() bool {
	const quota = 59 // a minute, by default
	used := 0
	for _, attempt := range c.process.attempts {
		if attempt.endedAt > c.began-time.Minute && attempt.sentAt < c.ended {
			used++
		}
	}
	return used >= quota
}

// startedProbe reports whether the client sent a read of its own as soon as the call began.
func (c *apiCall) startedProbe() bool {
	return slices.ContainsFunc(c.process.attempts, func(attempt *httpAttempt) bool {
		return attempt.isRead && attempt.sentAt > c.began && attempt.sentAt < c.began+maxHoldBackTime
	})
}

// followsRecentFailure reports whether a read, or a write of that tool, failed shortly before the call.
func (c *apiCall) followsRecentFailure(tool string) bool {
	return slices.ContainsFunc(c.process.attempts, func(attempt *httpAttempt) bool {
		isRecent := attempt.endedAt <= c.began && attempt.endedAt > c.began-evidenceLasts
		return isRecent && attempt.outcome == failed && (attempt.isRead || attempt.Tool == tool)
	})
}

// mayHoldBack reports whether the outage is a reason to hold back a call of that tool.
func (r *outageRun) mayHoldBack(o *outage, tool string, call *apiCall) bool {
	if call.ended < o.from || o.tool != "" && o.tool != tool {
		return false
	}
	grace := maxTrialGap
	if o.tool == "" {
		grace = maxRecovery
	}
	// The last failure can reach the client a moment after the outage has ended.
	return call.began < o.to+grace+time.Second || r.metTrial(o, tool, call)
}

// metTrial reports whether the call came while the tool's first write after the outage was under way.
func (r *outageRun) metTrial(o *outage, tool string, call *apiCall) bool {
	for _, request := range r.requests {
		if request.Tool == tool && request.sentAt > o.to {
			return request.call.began <= call.ended && call.began <= request.endedAt
		}
	}
	return false
}
