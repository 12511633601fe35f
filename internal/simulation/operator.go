package simulation

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

// maxAlerts is how often the operators are called in one schedule.
const maxAlerts = 2

// verdict is what an operator found in Casa about one write in doubt.
type verdict struct {
	correlationID string
	happened      bool
	recordID      string
}

// alertOperators may have two operators settle the writes in doubt, each at their own pace.
func (w *world) alertOperators(rng random) {
	if w.faultsEnded.Load() || !rng.percent(60) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.alerts++
	if w.alerts > maxAlerts {
		return
	}
	for range 2 {
		w.spawn(rng, func(rng random) {
			w.pause(rng)
			w.operate(rng, w.pause)
		})
	}
}

// operate is one operator's round. They pause before they look for a write, and again before they settle it.
func (w *world) operate(rng random, pause func(random)) {
	doubts, lister := w.listDoubts(rng)
	for _, doubt := range doubts {
		pause(rng)
		found := w.lookInCasa(doubt)
		pause(rng)
		w.settle(rng, lister, doubt, found)
	}
}

// settleAll settles the writes in doubt after the faults have ended, except those of the given tools.
func (w *world) settleAll(rng random, exceptTools ...string) {
	doubts, lister := w.listDoubts(rng)
	for _, doubt := range doubts {
		if slices.Contains(exceptTools, doubt.Tool) {
			continue
		}
		call := w.settle(rng, lister, doubt, w.lookInCasa(doubt))
		if call.err != nil {
			w.fail("a write in doubt cannot be settled", "%v: %v", call, call.err)
		}
	}
}

// listDoubts returns the writes in doubt, and the process that listed them.
func (w *world) listDoubts(rng random) (doubts []casa.WriteInDoubt, lister *process) {
	list := func(ctx context.Context, proc *process) report {
		var err error
		doubts, err = proc.client.WritesInDoubt(ctx)
		return reportOfError(err)
	}
	call := w.do(rng, job{name: "an operator lists the writes in doubt", run: list})
	if call.status != agent.StatusDone {
		return nil, call.process
	}
	for _, doubt := range doubts {
		w.checkDoubt(doubt)
	}
	return doubts, call.process
}

// lookInCasa waits until no request for that write is in flight, and returns whether Casa has the write.
func (w *world) lookInCasa(doubt casa.WriteInDoubt) verdict {
	for {
		found, lastArrival := w.findWrite(doubt)
		if lastArrival < w.now() {
			w.log(nil, "an operator looks for %s %s in Casa, and finds it: %t", doubt.Tool, doubt.Key, found.happened)
			return found
		}
		time.Sleep(lastArrival - w.now() + time.Microsecond)
	}
}

// findWrite returns what Casa has of a write now, and when the last of its requests arrives.
func (w *world) findWrite(doubt casa.WriteInDoubt) (found verdict, lastArrival time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	found.correlationID = doubt.CorrelationID
	for _, request := range w.requests {
		if !request.isFor(doubt) {
			continue
		}
		lastArrival = max(lastArrival, request.arrivesAt)
		if request.stored {
			found.happened = true
		}
		if request.stored && strings.HasPrefix(request.Tool, "create_") {
			found.recordID = request.recordID
		}
	}
	return found, lastArrival
}

func (w *world) settle(rng random, lister *process, doubt casa.WriteInDoubt, found verdict) *apiCall {
	name := "an operator settles as not done"
	if found.happened {
		name = "an operator settles as done"
	}
	replica := rng.IntN(len(w.replicas))
	if w.skewed {
		replica = lister.replica // The doubt holds a stored time, as shiftTimes showed it to that replica.
	}
	return w.doOn(replica, rng, job{
		name:         name,
		subject:      found,
		mayBeInvalid: true, // The other operator may have been faster.
		run: func(ctx context.Context, proc *process) report {
			if found.happened {
				return reportOfError(proc.client.SettleAsDone(ctx, doubt, found.recordID))
			}
			return reportOfError(proc.client.SettleAsNotDone(ctx, doubt))
		},
	})
}
