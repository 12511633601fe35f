// Package idempotency is the step that sends a key's write at most once.
//
// It looks the key up in the ledger. If the key has a write already, the call
// gets that write's outcome. Otherwise the step claims the key, passes the
// request on, and stores how it ended.
package idempotency

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// Step sends each key's write at most once. It keeps the keys in Ledger.
type Step struct {
	Ledger *ledger.Ledger
}

// Handle implements [pipeline.Step].
func (s Step) Handle(ctx context.Context, req *pipeline.Request, next pipeline.Handler) pipeline.Reply {
	switch {
	case req.Once == nil:
		return next(ctx, req)
	case req.Once.PlannedOn != nil:
		return s.claimAndSend(ctx, *req, *req.Once.PlannedOn, next)
	}
	for {
		stored, err := s.awaitKey(ctx, req.Once)
		first := stored.FirstWrite()
		if first.State != ledger.NotSent {
			return replay(req.Once, first, err)
		}
		if err != nil {
			return pipeline.Failure(ledger.NotSent, err)
		}
		reply := s.claimAndSend(ctx, *req, stored, next)
		anotherCallTookKey := reply.State == ledger.NotSent && errors.Is(reply.Err, ledger.ErrChanged)
		if !anotherCallTookKey {
			return reply
		}
	}
}

// awaitKey returns the key's write once no other call is sending it. With an error, it returns what it last saw.
func (s Step) awaitKey(ctx context.Context, once *pipeline.Once) (ledger.Write, error) {
	if err := s.Ledger.CheckAddress(ctx); err != nil {
		return ledger.Write{}, err
	}
	return s.Ledger.Change(ctx, once.Write.ID, func(stored ledger.Write) (ledger.Event, error) {
		// A write from Client.RememberWrite has no fingerprint. The first call with its
		// key supplies one, so that a later call with other arguments is noticed.
		lacksFingerprint := stored.State != ledger.NotSent && stored.First == nil && stored.Fingerprint == ""
		if !lacksFingerprint || once.Matches == nil || !once.Matches(stored) {
			return nil, nil
		}
		return ledger.Edit(func(w *ledger.Write) {
			w.Fingerprint = cmp.Or(w.Fingerprint, once.Write.Fingerprint)
		}), nil
	})
}

// replay returns the reply to a call whose key already has a write, which is given as first.
// If the step could not wait for that write to end, waitErr says why.
func replay(once *pipeline.Once, first ledger.Write, waitErr error) pipeline.Reply {
	var reply pipeline.Reply
	switch {
	case first.Unfinished():
		// The arguments are not compared. An error about them would suggest a new key, which could make the write
		// twice.
		reply = pipeline.Failure(ledger.InDoubt, StillInDoubt(first, waitErr))
	case first.State == ledger.Withdrawn:
		reply = pipeline.Failure(ledger.Withdrawn, ledger.ErrWithdrawn)
	case once.Matches != nil && !once.Matches(first):
		return pipeline.Failure(ledger.NotSent, cmp.Or(waitErr, KeyReused(first, once.Write.Tool)))
	default:
		reply = pipeline.Answered(first.State, first.Answer)
	}
	reply.Earlier = &first
	return reply
}

// KeyReused returns the error for a call of toolName whose key was already used for a different write.
func KeyReused(first ledger.Write, toolName string) error {
	difference := "other arguments or files"
	if first.Tool != toolName {
		difference = "the tool " + first.Tool
	}
	return transport.Invalid("the idempotency key %q was used with %s, by a write that is done: "+
		"only a new write needs a new key", first.Name, difference)
}

// StillInDoubt returns the error for a call whose key has the unfinished write w.
// If the caller could not wait for that write to end, waitErr says why.
func StillInDoubt(w ledger.Write, waitErr error) error {
	if waitErr != nil {
		return fmt.Errorf("an earlier call with the idempotency key %q was still under way: %w", w.Name, waitErr)
	}
	return fmt.Errorf("the call with the idempotency key %q that was sent at %s got no answer, "+
		"and is not sent again until it is settled (see Client.WritesInDoubt)", w.Name, w.SentAt.Format(time.RFC3339))
}
