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
	if took := call.ended - call.began; took > maxHoldBackTime {
		r.fail("a write waits before it is held back", "%v, for %v", call, took)
	}
	explains := func(o *outage) bool { return o.mayHoldBack(subject.tool, call) }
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

// mayHoldBack reports whether the outage is a reason to hold back a call of that tool.
func (o *outage) mayHoldBack(tool string, call *apiCall) bool {
	const trialTime = time.Second // A write is also held back while a trial write is in flight.
	switch o.tool {
	case "":
		return o.from <= call.ended && call.began < o.to+maxRecovery+trialTime
	case tool:
		return o.from <= call.ended && call.began < o.to+maxTrialGap+trialTime
	}
	return false
}
