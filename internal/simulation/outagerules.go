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
	// maxProbeWait is how much longer it may take if it starts a probe, to find out whether Casa is up.
	maxProbeWait = 500 * time.Millisecond
	// maxProbeWaitAfterIdle is how long all writes may wait for a probe that follows an idle spell.
	maxProbeWaitAfterIdle = 5 * time.Second
	// idleAfter is how long a client must have sent no write or probe to count as idle.
	idleAfter = 45 * time.Second
	// idleAfterTimeout takes its place if the last write timed out.
	idleAfterTimeout = 5 * time.Minute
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
	if call.ended > call.endOfProbeWait()+maxHoldBackTime && !call.mayHaveQueued() {
		r.fail("a write waits before it is held back", "%v, for %v", call, call.ended-call.began)
	}
	explains := func(o *outage) bool { return r.mayHoldBack(o, subject.tool, call) }
	switch {
	case subject.tool == readTool || subject.tool == stopTool:
		r.fail("a read or a stop is held back", "%v", call)
	case subject.resendsDoubt:
		r.fail("an update that is already in doubt is held back", "%v", call)
	case subject.besideBrokenRecord:
		r.fail("one record's failures hold back the others", "%v", call)
	case subject.followsRecovery:
		r.fail("a write is held back after Casa has answered again", "%v", call)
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

// endOfProbeWait returns until when the call may wait for a probe. That is its own start if it may not wait at all.
func (c *apiCall) endOfProbeWait() time.Duration {
	end := c.began
	for _, probe := range c.process.attempts {
		if !probe.isProbe() || probe.sentAt > c.began+maxHoldBackTime {
			continue
		}
		startedByCall := probe.sentAt > c.began
		if startedByCall {
			end = max(end, c.began+maxProbeWait)
		}
		stillAwaited := probe.sentAt+maxProbeWaitAfterIdle > end
		if stillAwaited && c.process.wasIdleBefore(probe) {
			end = probe.sentAt + maxProbeWaitAfterIdle
		}
	}
	return end
}

// wasIdleBefore reports whether the probe followed an idle spell, in which no other probe was sent,
// and no probe or write failed. A stop does not count, because the circuit breaker does not watch it.
func (p *process) wasIdleBefore(probe *httpAttempt) bool {
	var lastActive time.Duration
	spell := idleAfter
	for _, attempt := range p.attempts {
		isWatchedWrite := !attempt.isRead && attempt.Tool != stopTool
		isEarlierProbe := attempt.isProbe() && attempt.sentAt < probe.sentAt-maxHoldBackTime
		hasEnded := attempt.endedAt < probe.sentAt
		switch {
		case isWatchedWrite && hasEnded && attempt.timedOut:
			lastActive, spell = max(lastActive, attempt.endedAt), idleAfterTimeout
		case isWatchedWrite && hasEnded:
			lastActive, spell = max(lastActive, attempt.endedAt), idleAfter
		case isEarlierProbe && hasEnded:
			lastActive = max(lastActive, attempt.endedAt)
		case isEarlierProbe:
			lastActive = max(lastActive, attempt.sentAt)
		}
	}
	return probe.sentAt-lastActive > spell-maxHoldBackTime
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
