package irrigation

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/background"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// StopStoreWait is the longest that a stop waits for the store before it is sent.
const StopStoreWait = time.Second

const (
	adviceNotRecorded = "The store could not be told in time, so a start that is in flight on another replica " +
		"may still turn the water on."
	adviceLostStart = "An earlier start got no answer, and Casa could still carry it out. " +
		"Look at the zone, or stop again, in a few minutes."
)

// localStop is a stop that this client has made. The step's lock guards its changing fields.
type localStop struct {
	stop
	// earlierStarts are this client's starts for the same home that had not been answered when the stop was called.
	earlierStarts []*start
	// rejected says that Casa has refused the stop, which therefore has no effect on any start.
	rejected bool
	// finished says that the stop will not be sent again, so later starts can go ahead.
	finished bool
}

// sendStop sends the stop, even if the store is slow or failing. If Casa carries it out while this client has earlier
// starts in flight, sendStop also waits until they have ended and the stop has been resent. If that resend fails, or
// ctx ends first, the stop is reported as in doubt.
func (s *Step) sendStop(ctx context.Context, req *pipeline.Request, next pipeline.Handler) pipeline.Reply {
	if req.Graceful {
		var cancel context.CancelFunc
		ctx, cancel = keepOnlyLiveDeadline(ctx)
		defer cancel()
	}
	if ctx.Err() != nil {
		return pipeline.Failure(ledger.NotSent, transport.ContextError(ctx))
	}

	reply, followUp := s.sendStopOnce(ctx, req, next)
	if followUp.recordedInTime {
		// Wait briefly for the outcome to be saved, because the program may exit as soon as this call returns. The
		// stop would then stay pending in the store, which delays other replicas' starts.
		waitCtx, cancel := context.WithTimeout(ctx, StopStoreWait)
		background.Await(waitCtx, followUp.savingOutcome.Done())
		cancel()
	}
	if reply.State != ledger.Done {
		return reply
	}

	switch {
	case followUp.resending != nil && !followUp.resending.Wait(ctx):
		reply.State = ledger.InDoubt
		reply.Err = fmt.Errorf("the stop has yet to be sent again after an earlier start: %w",
			transport.ContextError(ctx))
	case followUp.resendErr != nil:
		reply.State, reply.Err = ledger.InDoubt, followUp.resendErr
	}

	var advice []string
	if s.hasLostStart(s.homeOf(req)) {
		advice = append(advice, adviceLostStart)
	}
	if !followUp.recordedInTime {
		advice = append(advice, adviceNotRecorded)
	}
	reply.Advice = strings.Join(advice, " ")
	return reply
}

// keepOnlyLiveDeadline returns a context that ignores ctx's cancellation, and keeps ctx's deadline only if that is
// still in the future. A program can then send a stop after its context has ended, as when it handles SIGTERM.
func keepOnlyLiveDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok && time.Now().Before(deadline) {
		return context.WithDeadline(context.WithoutCancel(ctx), deadline)
	}
	return context.WithCancel(context.WithoutCancel(ctx))
}

// sendStopOnce records the stop, sends it, and starts the work that follows.
func (s *Step) sendStopOnce(
	ctx context.Context, req *pipeline.Request, next pipeline.Handler,
) (reply pipeline.Reply, f *followUp) {
	local := s.addStop(req)
	pending := local.stop
	f = &followUp{}
	f.recording = s.Tasks.Start(func() { f.recordErr = s.saveStop(ctx, pending, false) })
	// Deferred, so that a panic in a later step does not leave later starts waiting for this stop.
	defer func() { s.startFollowUp(context.WithoutCancel(ctx), local, reply, f, next) }()

	waitCtx, cancel := BriefWait(ctx, req.CalledAt.Time, StopStoreWait)
	defer cancel()
	f.recordedInTime = background.Await(waitCtx, f.recording.Done()) && f.recordErr == nil
	return next(ctx, req), f
}

func (s *Step) addStop(req *pipeline.Request) *localStop {
	local := &localStop{stop: stop{
		ID: s.clientID + rand.Text(), CalledAt: req.CalledAt, Home: s.homeOf(req),
		Args: s.Key.Bytes(req.Args), CorrelationID: s.Key.Text(req.CorrelationID), Pending: true,
	}}
	s.update(func() {
		for st := range s.starts {
			if local.follows(st) && !st.answered {
				local.earlierStarts = append(local.earlierStarts, st)
			}
		}
		s.stops = latest(append(s.stops, local))
	})
	return local
}

// follows reports whether the stop was called after the start, and may be for the same home.
func (l *localStop) follows(st *start) bool {
	return st.calledAt.Before(l.CalledAt) && l.Home.mayBe(st.home)
}

// hasLostStart reports whether a start for that home got no answer so recently that Casa could still carry it out.
func (s *Step) hasLostStart(h home) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for other, lostAt := range s.lostStarts {
		if other.mayBe(h) && time.Since(lostAt) < ledger.LandsWithin {
			return true
		}
	}
	return false
}
