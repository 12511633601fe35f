package simulation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

const (
	// longestCall is longer than any wait that the faults can cause.
	longestCall = 6 * time.Hour
	// returnGrace is how long after its context has ended a call may still return.
	returnGrace = 1100 * time.Millisecond
)

// statusCrashed is the status of a call whose process died, or whose transport panicked.
const statusCrashed agent.Status = "crashed"

// report is what a call told its caller.
type report struct {
	status   agent.Status
	recordID string
	repeat   bool // it is the outcome of an earlier call
	err      error
}

func (r report) String() string {
	if r.err != nil {
		return fmt.Sprintf("%s: %v", r.status, r.err)
	}
	if r.repeat {
		return fmt.Sprintf("%s earlier %s", r.status, r.recordID)
	}
	return fmt.Sprintf("%s %s", r.status, r.recordID)
}

func reportOfResult(result *casa.Result, err error) report {
	if err != nil {
		return reportOfError(err)
	}
	if !result.OK {
		return report{status: agent.StatusRefused, repeat: result.Replayed}
	}
	id, _ := result.CreatedID()
	return report{status: agent.StatusDone, recordID: id, repeat: result.Replayed}
}

func reportOfError(err error) report {
	switch {
	case errors.Is(err, casa.ErrOutcomeUnknown):
		return report{status: agent.StatusUnknown, err: err}
	case err != nil:
		return report{status: agent.StatusNotSent, err: err}
	}
	return report{status: agent.StatusDone}
}

func reportOfOutput(output agent.Output, _ error) report {
	outcome := report{status: output.Status, repeat: output.Repeat, err: output.Err}
	if output.Result != nil {
		outcome.recordID, _ = output.Result.CreatedID()
	}
	return outcome
}

// job is a call that an actor wants to make.
type job struct {
	name    string
	subject any // what the theme's rules need to know about the call
	run     func(context.Context, *process) report

	// timeout is how long the caller waits. If it is zero, only a fault makes the caller give up.
	timeout time.Duration
	// mayBeInvalid is for a call that the SDK can rightly reject.
	mayBeInvalid bool
	// mayFindRecord is for a call of Ensure whose [casa.ExistsError] the theme's own rules judge.
	mayFindRecord bool
	// mayOutlastContext is for a call that can rightly go on after its context has ended.
	mayOutlastContext bool
}

// apiCall is one use of the public API.
type apiCall struct {
	job
	report
	number       int
	process      *process
	began, ended time.Duration
	// decidedAt is when the call began or, if it asked an approver, when the approver answered.
	decidedAt time.Duration
	// deadline is when its context ends, or zero if its caller does not give up.
	deadline time.Duration

	faultCounts      [faultCount]int
	lastStoreUse     time.Duration // when it last began a store operation before it returned
	firstAttempt     time.Duration // when it first began an HTTP request
	retryAfter       period        // the pause that its latest 429 asked for
	changedStore     bool
	stopStoredAt     time.Duration // when the store first recorded its stop
	stopAcknowledged bool          // the store's answer to that reached the client
}

func (c *apiCall) String() string { return fmt.Sprintf("#%d (%s)", c.number, c.name) }

type callKey struct{}

// callOf returns the call that ctx comes from, or a placeholder for the SDK's own background work.
func (p *process) callOf(ctx context.Context) *apiCall {
	if call, ok := ctx.Value(callKey{}).(*apiCall); ok {
		return call
	}
	return &apiCall{job: job{name: "background work"}, process: p}
}

// do makes a call on a random replica, and waits for it to return.
func (w *world) do(rng random, work job) *apiCall {
	return w.doOn(rng.IntN(len(w.replicas)), rng, work)
}

// doOn makes a call on the given replica, and waits for it to return.
func (w *world) doOn(replica int, rng random, work job) *apiCall {
	proc := w.processOf(replica, rng)
	for !proc.waitUntilThawed() {
		proc = w.processOf(replica, rng)
	}
	call := &apiCall{job: work, process: proc, began: w.now(), decidedAt: w.now()}
	w.mu.Lock()
	w.calls = append(w.calls, call)
	call.number = len(w.calls)
	w.step()
	w.mu.Unlock()
	w.log(call, "%s", call.name)

	ctx, cancel := call.context(rng)
	defer cancel()
	watchdog := time.AfterFunc(longestCall, func() {
		w.fail("a call never returns", "%v", call)
		proc.kill()
	})
	defer watchdog.Stop()
	outcome := call.runCatchingPanic(ctx)
	if proc.dead() {
		outcome = report{status: statusCrashed, err: errDead}
	}

	w.mu.Lock()
	call.report, call.ended = outcome, w.now()
	w.step()
	w.mu.Unlock()
	w.log(call, "=> %v", outcome)
	if outcome.status == agent.StatusUnknown || outcome.status == statusCrashed {
		w.alertOperators(rng)
	}
	return call
}

// mustFinish makes a call after the faults have ended, and fails the schedule unless it is done.
func (w *world) mustFinish(rng random, work job) *apiCall {
	call := w.do(rng, work)
	if call.status != agent.StatusDone {
		w.fail("a write cannot finish", "%v: %v", call, call.report)
	}
	return call
}

// context returns the caller's context, which ends early if the caller is impatient.
func (c *apiCall) context(rng random) (context.Context, context.CancelFunc) {
	w := c.process.world
	ctx := context.WithValue(c.process.life, callKey{}, c)
	timeout := c.timeout
	if c.process.faultOccurs(rng, callerGivesUp) {
		timeout = rng.duration(time.Millisecond, 30*time.Second)
	}
	if timeout == 0 {
		return context.WithCancel(ctx)
	}

	w.mu.Lock()
	c.deadline = c.began + timeout
	w.mu.Unlock()
	w.log(c, "  its caller will give up after %v", timeout)
	if rng.percent(15) {
		ctx = casa.ContextWithGracefulCancel(ctx)
		c.mayOutlastContext = true
	}
	if rng.percent(50) {
		return context.WithTimeout(ctx, timeout)
	}
	ctx, cancel := context.WithCancel(ctx)
	time.AfterFunc(timeout, cancel)
	return ctx, cancel
}

// runCatchingPanic recovers from a panic, as an HTTP server does for its handlers.
func (c *apiCall) runCatchingPanic(ctx context.Context) (outcome report) {
	defer func() {
		value := recover()
		if value == nil {
			return
		}
		outcome = report{status: statusCrashed, err: fmt.Errorf("panic: %v", value)}
		if !strings.Contains(outcome.err.Error(), errPanicked.Error()) {
			c.process.world.fail("the SDK panics", "%v: %v", c, value)
		}
	}()
	return c.run(ctx, c.process)
}

// recordFault counts a fault that has struck a call, and shows it in the trace.
func (w *world) recordFault(call *apiCall, kind fault) {
	call.countFault(kind)
	w.log(call, "  FAULT: %v", kind)
}

func (c *apiCall) countFault(kind fault) {
	w := c.process.world
	w.mu.Lock()
	defer w.mu.Unlock()
	c.faultCounts[kind]++
	c.process.faultCounts[kind]++
}

// metAny reports whether any of these faults has struck the call.
func (c *apiCall) metAny(faults ...fault) bool {
	return slices.ContainsFunc(faults, func(kind fault) bool { return c.faultCounts[kind] > 0 })
}

// metStoreFailure reports whether one of the call's store operations failed or hung.
func (c *apiCall) metStoreFailure() bool {
	return c.metAny(storeFails, storeFailsAfter, storeHangs, storeCutOff)
}

func (c *apiCall) recordStoreUse(op operation) {
	w := c.process.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if op == changes {
		c.changedStore = true
		w.step()
	}
	if c.status == "" {
		c.lastStoreUse = w.now()
	}
}

func (c *apiCall) recordStopStored(acknowledged bool) {
	w := c.process.world
	w.mu.Lock()
	defer w.mu.Unlock()
	c.stopStoredAt = cmp.Or(c.stopStoredAt, w.now())
	c.stopAcknowledged = c.stopAcknowledged || acknowledged
}

func (c *apiCall) recordAttempt() {
	w := c.process.world
	w.mu.Lock()
	defer w.mu.Unlock()
	c.firstAttempt = cmp.Or(c.firstAttempt, w.now())
	w.firstReplicaFaultsBegun.Store(true)
	w.step()
}

func (c *apiCall) froze() bool { return c.process.frozeDuring(c.began, c.ended) }

// callsOf returns the calls whose subject is a T, oldest first.
func callsOf[T any](w *world) iter.Seq2[*apiCall, T] {
	return func(yield func(*apiCall, T) bool) {
		for _, call := range w.calls {
			subject, ok := call.subject.(T)
			if ok && !yield(call, subject) {
				return
			}
		}
	}
}
