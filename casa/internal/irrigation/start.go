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
	withdraw context.CancelCauseFunc // cancels the start, unless its request is already in flight

	// firstRead has the IDs of the other replicas' stops that were in the store when the start first read it. It is
	// nil until then.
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

	// If the same request is approved twice, the start is ordered by the time of the first approval. Otherwise an
	// approval that is delivered twice could turn the water back on after a stop.
	st := &start{calledAt: req.FirstCalledAt, home: s.homeOf(&req), withdraw: withdraw}
	s.update(func() { s.starts[st] = true })
	// Deferred, so that a panic in a later step does not leave stops waiting for this start.
	defer func() { reply.Advice = s.endStart(ctx, st, reply, next) }()

	req.LateAnswerCounts = true
	req.BeforeSend = pipeline.JoinHooks(req.BeforeSend, func() error {
		_, err := s.checkNoLaterStop(waitCtx, st)
		return err
	})
	req.BeforeLastByte = pipeline.JoinHooks(req.BeforeLastByte, func() error {
		return s.markSent(waitCtx, st, sendBy)
	})

	if err := s.awaitTurn(waitCtx, st); err != nil {
		reply = pipeline.Failure(ledger.NotSent, err)
	} else {
		reply.State = ledger.InDoubt // it stays so if a later step panics
		reply = next(waitCtx, &req)
	}
	withdrawn := errors.Is(reply.Err, ledger.ErrWithdrawn) || errors.Is(context.Cause(waitCtx), ledger.ErrWithdrawn)
	if reply.State == ledger.NotSent && withdrawn {
		// ErrWithdrawn replaces any other error, such as ErrRateLimited. A program might retry after that other
		// error, which would turn the water on after the stop.
		reply.State, reply.Err, reply.RetryAfter = ledger.Withdrawn, ledger.ErrWithdrawn, 0
	}
	if reply.State == ledger.NotSent && !errors.Is(reply.Err, ledger.ErrStore) {
		unsent := reply
		reply.AwaitFinal = func() pipeline.Reply { return s.checkUnsentStart(ctx, st, unsent) }
	}
	return reply
}

// checkUnsentStart returns the final reply of a start that failed without being sent. If a stop was called while the
// start was waiting, the start is withdrawn, so that a retry with the same idempotency key does not undo that stop.
func (s *Step) checkUnsentStart(ctx context.Context, st *start, unsent pipeline.Reply) pipeline.Reply {
	ctx, cancel := ledger.Detached(ctx)
	defer cancel()
	if _, err := s.checkNoLaterStop(ctx, st); errors.Is(err, ledger.ErrWithdrawn) {
		return pipeline.Failure(ledger.Withdrawn, err)
	}
	return unsent
}

// awaitTurn delays the start until this client has finished sending and resending every stop that was called before
// it. Otherwise such a stop could reach Casa after the start, and turn its water off.
func (s *Step) awaitTurn(ctx context.Context, st *start) error {
	remoteStops, err := s.checkNoLaterStop(ctx, st)
	if err != nil {
		return err
	}
	return s.await(ctx, func() bool {
		for _, local := range s.stops {
			isEarlierStop := local.CalledAt.Before(st.calledAt) && local.Home.mayBe(st.home)
			if isEarlierStop && !local.finished {
				return false
			}
		}
		for other := range s.starts {
			mustResend := func(remote stop) bool { return remote.Home.mayBe(other.home) && other.precedes(remote) }
			isEarlierStart := other.calledAt.Before(st.calledAt)
			// A stop of this client may have replaced, in the store, a stop that the other start is still resending.
			mayResendReplaced := other.home.mayBe(st.home) && s.hasLaterLocalStop(other)
			if other.sent && isEarlierStart && (mayResendReplaced || slices.ContainsFunc(remoteStops, mustResend)) {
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
		isLaterAndPending := func(local *localStop) bool { return local.Pending && local.follows(st) }
		return !slices.ContainsFunc(s.stops, isLaterAndPending)
	})
	if stoppedLocally && waitErr == nil || slices.ContainsFunc(remoteStops, st.precedes) {
		return nil, ledger.ErrWithdrawn
	}
	return remoteStops, errors.Join(storeErr, waitErr)
}

// hasLaterLocalStop reports whether this client has a stop for the start's home that was called after the start, and
// that Casa has not rejected. The caller must hold s.mu.
func (s *Step) hasLaterLocalStop(st *start) bool {
	return slices.ContainsFunc(s.stops, func(local *localStop) bool { return !local.rejected && local.follows(st) })
}

// precedes reports whether the start counts as called before another replica's stop.
func (st *start) precedes(remote stop) bool {
	// A stop that is dated far in the future came from a replica whose clock is wrong. If its time were trusted, it
	// would withdraw every start until that time.
	fromWrongClock := time.Until(remote.CalledAt.Time) > maxClockSkew
	if st.firstRead[remote.ID] {
		return !fromWrongClock && st.calledAt.Before(remote.CalledAt)
	}
	// The stop was not in the store when the start first read it. So it counts as later than the start, unless its
	// time is earlier than the start's by maxClockSkew or more.
	return st.calledAt.Time.Sub(remote.CalledAt.Time) < maxClockSkew
}

// markSent runs just before the last byte of the request is sent, which is the last chance to abort the start. It
// returns an error if the start has been cancelled or is too late, and otherwise marks it as sent.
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
