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

	// The write that starts a probe waits for the result only if that could change whether the write is sent. If the
	// wait times out, the probe continues in the background.
	//
	// waitIfHeldBack applies to a write that the breaker would hold back without a result. It is short, because such
	// a write should fail fast. waitIfSent applies to a write that would be sent without a result.
	waitIfHeldBack = 500 * time.Millisecond
	waitIfSent     = 5 * time.Second
)

var errOutage = fmt.Errorf("%w: the write was not sent, because Casa does not even answer reads; "+
	"it is safe to try again later", transport.ErrUnavailable)

// outage is what has happened since Casa last answered any call.
type outage struct {
	unansweredWrites int
	probeFailedAt    time.Time // zero if no probe has failed

	lastProbe time.Time
	answers   uint64 // counts all answers, so that a slow probe can tell whether it is out of date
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

func (o *outage) end() { *o = outage{answers: o.answers + 1} }

// probeIfDue starts a probe if an outage is suspected, unless it has just started one.
// It returns the probe, and how long req should wait for it.
func (s *Step) probeIfDue(req *pipeline.Request, send pipeline.Handler) (probe *background.Task, wait time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.outage.isSuspected() || s.outage.untilNextProbe() > 0 {
		return nil, 0
	}
	s.outage.lastProbe = time.Now()
	answersBefore := s.outage.answers
	probe = background.Start(func() { s.probe(send, answersBefore) })

	tool := s.tools[req.Tool.Name]
	switch {
	case s.outage.isDown(), tool.isOpen() && tool.hasJustFailed():
		return probe, waitIfHeldBack
	case s.outage.wasConfirmed(), tool.isOpen():
		return probe, waitIfSent // the evidence is too old to hold the write back
	}
	return probe, 0
}

// awaitProbe waits for the probe to finish, for at most wait. If ctx has a deadline, it uses at most half of the
// remaining time, so that the write can still be sent.
func awaitProbe(ctx context.Context, probe *background.Task, wait time.Duration) {
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	background.Await(ctx, probe.Done())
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
		s.outage.probeFailedAt = time.Now()
	}
}
