// Package breaker is the circuit breaker. While Casa is failing, a write that is sent would most likely end with an
// unknown outcome ("in doubt"). This step holds such a write back: it fails the write without sending it.
//
// It acts on two kinds of evidence, and on nothing else:
//
//   - The same tool has just failed several times on Casa's side (tool.go).
//   - Casa answers no read at all (outage.go).
//
// Reads, and writes that are safe to repeat, are never held back.
package breaker

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// The doc comment of casa.ErrUnavailable states these values.
const (
	failuresToOpen = 3
	// evidenceLasts is how long a failure counts as recent. After that, Casa may well have recovered.
	evidenceLasts = 5 * time.Minute
)

// Step is one client's circuit breaker.
type Step struct {
	newProbes func() []*pipeline.Request

	mu     sync.Mutex
	tools  map[string]*toolFailures // by the tool's name; only tools that have failed since they last worked
	outage outage
}

// New returns a circuit breaker. The function newProbes returns the reads that the breaker sends to find out whether
// Casa responds at all. They count against the rate limit, but must have no other cost or side effect.
func New(newProbes func() []*pipeline.Request) *Step {
	return &Step{newProbes: newProbes, tools: map[string]*toolFailures{}}
}

// Handle implements [pipeline.Step].
func (s *Step) Handle(ctx context.Context, req *pipeline.Request, next pipeline.Handler) pipeline.Reply {
	if !req.Tool.Writes || req.SafeToRepeat {
		reply := next(ctx, req)
		s.recordAnswer(req, reply)
		return reply
	}

	s.awaitProbe(ctx, req, next)
	trialOf, held := s.admit(req)
	if held != nil {
		reply := pipeline.Failure(ledger.NotSent, held.err)
		reply.RetryAfter = held.retryAfter
		return reply
	}
	if trialOf != nil {
		defer s.endTrial(trialOf)
	} else {
		// The breaker may open while the write waits in the queue.
		guarded := *req
		guarded.BeforeSend = pipeline.JoinHooks(func() error { return s.checkStillClosed(&guarded) }, req.BeforeSend)
		req = &guarded
	}

	began := time.Now()
	reply := next(ctx, req)
	s.recordAnswer(req, reply)
	if reply.State == ledger.InDoubt && !errors.Is(reply.Err, context.Canceled) {
		s.recordDoubt(req, reply, began.Add(reply.Waited))
	}
	return reply
}

// hold is the reason for which a write is held back.
type hold struct {
	err        error
	retryAfter time.Duration
}

// admit decides whether the write may be sent, and returns a non-nil held if it may not. If the tool's breaker is
// open and the write is let through as a trial, trialOf is the tool's state, which the caller must pass to endTrial.
func (s *Step) admit(req *pipeline.Request) (trialOf *toolFailures, held *hold) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outage.isDown() {
		return nil, &hold{errOutage, s.outage.untilNextProbe()}
	}
	s.forgetOldFailures(req.Tool.Name)
	tool := s.tools[req.Tool.Name]
	if !tool.isOpen() {
		return nil, nil
	}
	// A trial would be wasted while it is not known whether Casa answers at all.
	awaitsProbe := s.outage.isSuspected() && tool.hasJustFailed()
	if awaitsProbe || !tool.trialIsDue() {
		return nil, &hold{errToolFails, max(time.Until(tool.nextTrial), probeEvery)}
	}
	tool.trialInFlight = true
	return tool, nil
}

// forgetOldFailures drops the tool's failures if they are out of date, unless they may belong to an outage that has
// not ended. The caller must hold s.mu.
func (s *Step) forgetOldFailures(toolName string) {
	tool := s.tools[toolName]
	if !tool.isOutOfDate() || s.outage.isSuspected() {
		return
	}
	casaHasAnsweredSinceFirst := s.outage.failedWrites < tool.count
	if casaHasAnsweredSinceFirst {
		delete(s.tools, toolName)
	}
}

func (s *Step) checkStillClosed(req *pipeline.Request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.outage.isDown():
		return errOutage
	case s.tools[req.Tool.Name].isOpen():
		return errToolFails
	}
	return nil
}

func (s *Step) endTrial(tool *toolFailures) {
	s.mu.Lock()
	defer s.mu.Unlock()
	tool.trialInFlight = false
}

// recordAnswer updates the breaker if Casa has answered. Any answer ends an outage. Only a success or a refusal also
// resets the tool's failures, because a 4xx status does not show that the tool itself works.
func (s *Step) recordAnswer(req *pipeline.Request, reply pipeline.Reply) {
	if !answered(reply) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outage.wasConfirmed() {
		// The outage explains the failures of every tool, and it is over.
		clear(s.tools)
	}
	s.outage.end()
	if reply.State == ledger.Done || reply.State == ledger.Refused {
		delete(s.tools, req.Tool.Name)
	}
}

// recordDoubt notes a write that was sent at sentAt and left in doubt.
func (s *Step) recordDoubt(req *pipeline.Request, reply pipeline.Reply, sentAt time.Time) {
	recordID := ""
	if req.Tool.Updates() {
		recordID = req.TextArg(req.Tool.IDParam)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// If the caller's own deadline ended the write, Casa may be healthy. Such a write counts towards sending a probe,
	// but not as a failure of its tool.
	s.outage.unansweredWrites++
	s.outage.lastNews = time.Now()
	s.outage.hangs = errors.Is(reply.Err, context.DeadlineExceeded)
	if callerGaveUp(reply) {
		return
	}
	s.outage.failedWrites++
	tool := s.tools[req.Tool.Name]
	if tool == nil {
		tool = &toolFailures{}
		s.tools[req.Tool.Name] = tool
	}
	connectionDropped := reply.StatusCode == 0 && !errors.Is(reply.Err, transport.ErrStalled)
	tool.add(failure{recordID: recordID, sentAt: sentAt, connectionDropped: connectionDropped})
}

// answered reports whether the reply shows that Casa is up. A refusal or a 4xx status does.
func answered(reply pipeline.Reply) bool {
	return reply.StatusCode != 0 && reply.StatusCode < http.StatusInternalServerError && reply.State != ledger.InDoubt
}

// callerGaveUp reports whether the request ended because of its context, and not because of the client's own timeout.
func callerGaveUp(reply pipeline.Reply) bool {
	contextEnded := errors.Is(reply.Err, context.DeadlineExceeded) || errors.Is(reply.Err, context.Canceled)
	return contextEnded && !errors.Is(reply.Err, transport.ErrStalled)
}
