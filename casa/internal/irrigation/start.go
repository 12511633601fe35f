package irrigation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
)

const (
	// startWithin is how long after its call a start can still be sent. Later, nobody expects the water any more.
	startWithin = 2 * time.Minute
	// maxClockSkew is the most by which two replicas' clocks are taken to differ.
	maxClockSkew = 10 * time.Second
)

var errLateStart = fmt.Errorf("the start could not be sent within %s: %w", startWithin, context.DeadlineExceeded)

// start is a call of the start tool that this client is working on.
type start struct {
	calledAt pipeline.Moment // its place in the order of starts and stops
	home     home
	withdraw context.CancelCauseFunc // ends its waits, but not an attempt in flight

	// firstRead has the IDs of the remote stops that were in the store when the start first looked. It is nil until then.
	firstRead map[string]bool

	// The step's lock guards these, and the assignment of firstRead.
	sent       bool // the last byte of an attempt has been sent
	answered   bool // it has ended, with or without a response
	mayHaveRun bool
}

// sendStart sends the start unless a later stop withdraws it, and afterwards checks for other replicas' stops.
func (s *Step) sendStart(ctx context.Context, req pipeline.Request, next pipeline.Handler) (reply pipeline.Reply) {
	sendBy := req.CalledAt.Time.Add(startWithin)
	waitCtx, cancel := context.WithDeadlineCause(ctx, sendBy, errLateStart)
	defer cancel()
	waitCtx, withdraw := context.WithCancelCause(waitCtx)
	defer withdraw(nil)

	// A repeated approval keeps the place of the first, or a message that is delivered twice could undo a stop.
	st := &start{calledAt: req.FirstCalledAt, home: s.homeOf(&req), withdraw: withdraw}
	s.update(func() { s.starts[st] = true })
	// Deferred, so that a panic in a later step does not leave stops waiting for this start.
	defer func() { reply.Advice = s.endStart(ctx, st, reply, next) }()

	req.LateAnswerCounts = true
	req.BeforeSend = pipeline.JoinHooks(req.BeforeSend, func() error {
		_, err := s.checkNoLaterStop(waitCtx, st)
		return err
	})
	req.BeforeLastByte = pipeline.JoinHooks(req.BeforeLastByte, func() error { return s.markSent(waitCtx, st, sendBy) })

	if err := s.awaitTurn(waitCtx, st); err != nil {
		reply = pipeline.Failure(ledger.NotSent, err)
	} else {
		reply.State = ledger.InDoubt // it stays so if a later step panics
		reply = next(waitCtx, &req)
	}
	withdrawn := errors.Is(reply.Err, ledger.ErrWithdrawn) || errors.Is(context.Cause(waitCtx), ledger.ErrWithdrawn)
	if reply.State == ledger.NotSent && withdrawn {
		// No other error is kept, because a program that retries after that error would undo the stop.
		reply.State, reply.Err, reply.RetryAfter = ledger.Withdrawn, ledger.ErrWithdrawn, 0
	}
	return reply
}

// awaitTurn waits until no stop that was called before the start can still be sent by this client.
func (s *Step) awaitTurn(ctx context.Context, st *start) error {
	remoteStops, err := s.checkNoLaterStop(ctx, st)
	if err != nil {
		return err
	}
	return s.await(ctx, func() bool {
		for _, local := range s.stops {
			if !local.finished && local.CalledAt.Before(st.calledAt) && local.Home.mayBe(st.home) {
				return false
			}
		}
		for other := range s.starts {
			mustResend := func(remote stop) bool { return remote.Home.mayBe(other.home) && other.precedes(remote) }
			if other.sent && other.calledAt.Before(st.calledAt) && slices.ContainsFunc(remoteStops, mustResend) {
				return false
			}
		}
		return true
	})
}

// checkNoLaterStop fails with [ledger.ErrWithdrawn] if a stop was called after the start. It waits for the outcome
// of such a stop, because Casa may refuse it. It returns the other replicas' stops, which are all earlier.
func (s *Step) checkNoLaterStop(ctx context.Context, st *start) ([]stop, error) {
	remoteStops, storeErr := s.awaitRemoteStops(ctx, st)
	stoppedLocally := false
	waitErr := s.await(ctx, func() bool {
		stoppedLocally = s.hasLaterLocalStop(st)
		return !slices.ContainsFunc(s.stops, func(local *localStop) bool { return local.Pending && local.follows(st) })
	})
	if stoppedLocally || slices.ContainsFunc(remoteStops, st.precedes) {
		return nil, ledger.ErrWithdrawn
	}
	return remoteStops, errors.Join(storeErr, waitErr)
}

// hasLaterLocalStop needs the lock.
func (s *Step) hasLaterLocalStop(st *start) bool {
	return slices.ContainsFunc(s.stops, func(local *localStop) bool { return !local.rejected && local.follows(st) })
}

// precedes reports whether the start counts as called before another replica's stop.
func (st *start) precedes(remote stop) bool {
	// A clock that was far ahead must not withdraw every start until its time comes.
	fromWrongClock := time.Until(remote.CalledAt.Time) > maxClockSkew
	if st.firstRead[remote.ID] {
		return !fromWrongClock && st.calledAt.Before(remote.CalledAt)
	}
	// The stop reached the store after the start had looked. So it is the later one, unless the clocks rule that out.
	return st.calledAt.Time.Sub(remote.CalledAt.Time) < maxClockSkew
}

// markSent is the last moment at which the start can be kept back.
func (s *Step) markSent(ctx context.Context, st *start, sendBy time.Time) (err error) {
	s.update(func() {
		switch {
		case ctx.Err() != nil:
			err = context.Cause(ctx)
		case s.wallClock().After(sendBy):
			err = errLateStart
		default:
			st.sent = true
		}
	})
	return err
}
