package simulation

import (
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa"
)

// checkDoubt fails a write in doubt that costs a person's time for no reason. A caller who gives up is
// no reason, and nor is a 429, a request that broke off, or a single failure of the store.
func (w *world) checkDoubt(doubt casa.WriteInDoubt) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if doubt.Tool == stopTool {
		w.fail("a stop is listed as in doubt", "%s", doubt.Key)
		return
	}
	hasCause, storeFailures := false, 0
	for _, call := range w.calls {
		storeFailures += call.faultCounts[storeFails] + call.faultCounts[storeFailsAfter]
		if call.metAny(processDies, processFreezes, storeHangs, storeCutOff) || call.lostResponse() {
			hasCause = true
		}
	}
	if !hasCause && storeFailures < 2 {
		w.fail("a write is in doubt without a cause", "%s %s", doubt.Tool, doubt.Key)
	}
	for _, request := range w.requests {
		call := request.call
		switch {
		case !request.isFor(doubt):
		case call.diedWaiting() && storeFailures == 0:
			w.fail("a write that was waiting after a 429 is in doubt", "%v", call)
		case call.metNoFault():
			w.fail("another call's fault puts a write in doubt", "%v", call)
		}
	}
}

// isFor reports whether the request is an attempt at that write. A resent stop may share a start's correlation ID.
func (a *httpAttempt) isFor(doubt casa.WriteInDoubt) bool {
	return a.CorrelationID == doubt.CorrelationID && a.Tool != stopTool
}

func (c *apiCall) metNoFault() bool {
	return !c.metStoreFailure() && !c.lostResponse() && !c.process.dead() && len(c.process.frozen) == 0
}

// lostResponse reports whether the call sent a request and could not learn what Casa did with it.
func (c *apiCall) lostResponse() bool {
	return c.metAny(
		requestLost, responseLost, responseNeverComes, errorBefore, errorAfter, errorThenArrives,
		transportPanics, transportSendsTwice,
	)
}

// diedWaiting reports whether the call's process died in the pause after a 429, with time enough to have stored that.
func (c *apiCall) diedWaiting() bool {
	proc := c.process
	hindered := c.metAny(storeHangs, storeCutOff) || len(proc.frozen) > 0 || c.lostResponse() || c.deadline > 0
	// After a start has arrived, a 429 is for the stop that its client resends.
	startArrived := slices.ContainsFunc(proc.world.requests, func(request *httpAttempt) bool {
		return request.call == c && request.Tool == startTool && request.fault != rateLimited
	})
	diedInPause := proc.diedAt > c.retryAfter.from+2*time.Second && proc.diedAt < c.retryAfter.to
	return diedInPause && !hindered && !startArrived
}
