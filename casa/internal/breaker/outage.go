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
	// probeWait is how long the write that starts a probe waits for the result. After that, the probe goes on alone.
	probeWait = 500 * time.Millisecond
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

func (o *outage) isSuspected() bool { return o.unansweredWrites >= failuresToOpen }

func (o *outage) wasConfirmed() bool { return !o.probeFailedAt.IsZero() }

func (o *outage) isDown() bool {
	return o.wasConfirmed() && time.Since(o.probeFailedAt) < evidenceLasts
}

func (o *outage) untilNextProbe() time.Duration { return max(probeEvery-time.Since(o.lastProbe), 0) }

func (o *outage) end() { *o = outage{answers: o.answers + 1} }

// probeIfDue starts a probe if an outage is suspected, unless it has just started one. If the probe's
// result can decide whether req is sent, it returns a channel that is closed when the probe ends.
func (s *Step) probeIfDue(req *pipeline.Request, send pipeline.Handler) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.outage.isSuspected() || s.outage.untilNextProbe() > 0 {
		return nil
	}
	s.outage.lastProbe = time.Now()
	answersBefore := s.outage.answers
	probe := background.Start(func() { s.probe(send, answersBefore) })
	if !s.outage.wasConfirmed() && !s.tools[req.Tool.Name].isOpen() {
		return nil
	}
	return probe.Done()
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
