package breaker

import (
	"context"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/background"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// A probe is a set of reads that are sent together, to find out whether Casa answers at all.
// Only a write starts one, so a client that is not used sends nothing.
const (
	probeEvery = 15 * time.Second

	// The write that starts a probe waits for its result only briefly, because a write that is held back should fail
	// fast. If the client has been idle, Casa may have recovered in that time, so all writes wait, and for longer.
	// When the wait ends, the probe continues in the background.
	shortProbeWait = 500 * time.Millisecond
	longProbeWait  = 5 * time.Second
	idleAfter      = 45 * time.Second
)

var errOutage = fmt.Errorf("%w: the write was not sent, because Casa does not even answer reads; "+
	"it is safe to try again later", transport.ErrUnavailable)

// outage is what has happened since Casa last answered any call.
type outage struct {
	unansweredWrites int
	failedWrites     int       // those of them that failed on Casa's side, and not because of a caller's deadline
	probeFailedAt    time.Time // zero if no probe has failed
	lastNews         time.Time // when a write or a probe last failed, or a probe last started
	hangs            bool      // the latest unanswered write timed out, as opposed to getting an error

	probe       *background.Task // the latest one, or nil
	lastProbe   time.Time        // when it started
	longWaitEnd time.Time        // until when all writes wait for it

	answers uint64 // counts all answers, so that a slow probe can tell whether it is out of date
}

// isSuspected reports whether enough writes have gone unanswered to justify a probe.
func (o *outage) isSuspected() bool { return o.unansweredWrites >= failuresToOpen }

// wasConfirmed reports whether a probe has failed, however long ago.
func (o *outage) wasConfirmed() bool { return !o.probeFailedAt.IsZero() }

// isDown reports whether a probe has failed recently, in which case the breaker is open for every tool.
func (o *outage) isDown() bool {
	return o.wasConfirmed() && time.Since(o.probeFailedAt) < evidenceLasts
}

func (o *outage) untilNextProbe() time.Duration { return max(probeEvery-time.Since(o.lastProbe), 0) }

// hasBeenIdle reports whether what is known of Casa is so old that writes should wait for a new probe.
func (o *outage) hasBeenIdle() bool {
	if o.hangs {
		// If Casa is still timing out, the probe will use up all of longProbeWait. So writes wait for it less often.
		return time.Since(o.lastNews) > evidenceLasts
	}
	return time.Since(o.lastNews) > idleAfter // if Casa still answers with errors, the probe ends quickly
}

func (o *outage) end() { *o = outage{answers: o.answers + 1} }

// awaitProbe starts a probe if one is due, and waits briefly for its result if that can decide whether req is sent.
// If ctx has a deadline, it uses at most half of the remaining time, so that the write can still be sent.
func (s *Step) awaitProbe(ctx context.Context, req *pipeline.Request, send pipeline.Handler) {
	probe, wait := s.probeIfDue(req, send)
	if wait <= 0 {
		return
	}
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	background.Await(ctx, probe.Done())
}

// probeIfDue starts a probe if an outage is suspected, unless one has just started.
// It returns the latest probe, and how long req should wait for it.
func (s *Step) probeIfDue(req *pipeline.Request, send pipeline.Handler) (probe *background.Task, wait time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	o := &s.outage
	if !o.isSuspected() {
		return nil, 0
	}
	if o.untilNextProbe() == 0 {
		answersBefore := o.answers
		o.probe = background.Start(func() { s.probe(send, answersBefore) })
		wait = shortProbeWait
		if o.hasBeenIdle() {
			o.longWaitEnd = time.Now().Add(longProbeWait)
		}
		o.lastProbe, o.lastNews = time.Now(), time.Now()
	}

	tool := s.tools[req.Tool.Name]
	// If Casa itself has failed too few writes, the outage is suspected only because callers' own deadlines ended the
	// others. That is no reason to delay this write.
	sentEitherWay := o.failedWrites < failuresToOpen && !tool.isOpen()
	heldEitherWay := tool.isOpen() && !tool.trialIsDue()
	if !o.wasConfirmed() && (sentEitherWay || heldEitherWay) {
		return nil, 0
	}
	return o.probe, max(wait, time.Until(o.longWaitEnd))
}

// probe sends its reads together, because one of them may be broken or slow while Casa is up.
// It ends as soon as one is answered. It confirms the outage only if all of them fail on Casa's side.
func (s *Step) probe(send pipeline.Handler, answersBefore uint64) {
	ctx, cancel := context.WithTimeout(context.Background(), evidenceLasts)
	defer cancel()
	reads := s.newProbes()
	failed := make([]bool, len(reads))
	var tasks []*background.Task
	for i, read := range reads {
		tasks = append(tasks, background.Start(func() {
			reply := send(ctx, read)
			s.recordAnswer(read, reply)
			if answered(reply) {
				cancel()
			}
			failed[i] = reply.Attempts > 0 && !answered(reply) && !callerGaveUp(reply)
		}))
	}
	allFailed := true
	for i, task := range tasks {
		<-task.Done()
		allFailed = allFailed && failed[i]
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if allFailed && s.outage.answers == answersBefore {
		s.outage.probeFailedAt, s.outage.lastNews = time.Now(), time.Now()
	}
}
