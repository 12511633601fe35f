package simulation

import (
	"errors"
	"slices"

	"github.com/casa-sdk/casa-go/casa"
)

// failuresToOpen is how many writes of one tool must fail in a row before the circuit breaker may hold one back.
const failuresToOpen = 3

// heldBack reports whether the circuit breaker failed the call.
func (c *apiCall) heldBack() bool { return errors.Is(c.err, casa.ErrUnavailable) }

// checkBreakerEvidence fails a call that was held back, unless its client had seen a reason for that.
func (w *world) checkBreakerEvidence(call *apiCall) {
	var tools []string
	if callErr, ok := errors.AsType[*casa.CallError](call.err); ok {
		tools = []string{callErr.Tool}
	}
	if wanted, ok := call.subject.(bill); ok {
		tools = []string{wanted.kind.createTool, wanted.kind.updateTool, "attach_file"}
	}
	if step, ok := call.subject.(outageCall); ok {
		tools = []string{step.tool}
	}

	// The breaker decided at some moment of the call, so try what the client had seen by each of them.
	attempts := call.process.attempts
	for seen := range len(attempts) + 1 {
		tooEarly := seen < len(attempts) && attempts[seen].endedAt < call.began
		tooLate := seen > 0 && attempts[seen-1].endedAt > call.ended
		if tooEarly || tooLate {
			continue
		}
		isFailing := func(tool string) bool { return failuresInARow(attempts[:seen], tool) >= failuresToOpen }
		if answersNothing(attempts[:seen]) || slices.ContainsFunc(tools, isFailing) {
			return
		}
	}
	w.fail("a write is held back without evidence", "%v", call)
}

// failuresInARow returns how many writes of a tool have failed on Casa's side since it last answered one.
// The updates of one record count once.
func failuresInARow(attempts []*httpAttempt, tool string) (count int) {
	counted := map[string]bool{}
	for _, attempt := range slices.Backward(attempts) {
		// A request that broke off before its body was read could have been for any tool.
		if attempt.Tool != tool && attempt.Tool != "" {
			continue
		}
		if attempt.answered() {
			break
		}
		record := attempt.target.ExpenseID
		// A transport sends a request twice only when the first try has failed, whatever the second one gets.
		hasFailed := attempt.outcome == failed || attempt.outcome == throttled && attempt.fault == transportSendsTwice
		if hasFailed && (record == "" || !counted[record]) {
			counted[record] = true
			count++
		}
	}
	return count
}

// answersNothing reports whether a read has failed since Casa last answered any request.
func answersNothing(attempts []*httpAttempt) bool {
	for _, attempt := range slices.Backward(attempts) {
		switch {
		case attempt.answered():
			return false
		case attempt.outcome != abandoned && attempt.outcome != throttled && (attempt.isRead || attempt.Tool == ""):
			return true
		}
	}
	return false
}
