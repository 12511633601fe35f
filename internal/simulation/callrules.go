package simulation

import (
	"errors"
	"slices"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

// checkCalls applies the rules that hold for the calls of every theme.
func (w *world) checkCalls() {
	for _, call := range w.calls {
		excusedInvalid := call.mayBeInvalid || call.mayFindRecord && call.existsError() != nil
		if errors.Is(call.err, casa.ErrInvalid) && !excusedInvalid {
			w.fail("a valid call is ErrInvalid", "%v: %v", call, call.err)
		}
		returnedLate := call.deadline > 0 && call.ended > call.deadline+returnGrace
		excused := call.mayOutlastContext || call.status == statusCrashed || call.froze()
		if returnedLate && !excused {
			w.fail("a call outlasts its context", "%v by %v", call, call.ended-call.deadline)
		}
		if call.heldBack() {
			w.checkBreakerEvidence(call)
		}
	}
}

// checkNotSent fails a call that says that it wrote nothing, if Casa stored one of its writes.
func (w *world) checkNotSent(call *apiCall) {
	wroteNothing := []agent.Status{agent.StatusNotSent, agent.StatusRefused, agent.StatusPending}
	if slices.Contains(wroteNothing, call.status) && len(w.writesOf(call)) > 0 {
		w.fail("not sent, but stored", "%v", call)
	}
}

// checkDone fails a call that says that it is done, unless it names one of these writes, stored before it returned.
func (w *world) checkDone(call *apiCall, writes []*httpAttempt) {
	isReported := func(write *httpAttempt) bool {
		return write.arrivesAt <= call.ended && write.recordID == call.recordID
	}
	if call.status == agent.StatusDone && !slices.ContainsFunc(writes, isReported) {
		w.fail("done, but not stored", "%v", call)
	}
}
