package agent

import (
	"context"
	"errors"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

const (
	// abandonedAfter is when an approval that has sent nothing is taken for one whose process died.
	abandonedAfter = 2 * time.Minute
	queuedPoll     = 100 * time.Millisecond
)

// postpone stores the call for a person to decide on later.
func (ts *Toolset) postpone(ctx context.Context, c *checked) Output {
	req, err := ts.request(ctx, c)
	if err == nil {
		err = ts.storePending(ctx, req, c)
	}
	if err != nil {
		return unsent(err)
	}
	return pending(req)
}

// Request returns the stored request with that ID, decided or not, to show its
// card again. If the account has none, the error matches [ErrExpired].
func (ts *Toolset) Request(ctx context.Context, id string) (Request, error) {
	stored, err := ts.load(ctx, id)
	return stored.Request, err
}

// Approve is a person's yes to the pending request with that ID, and sends it.
// It works on any toolset whose client has the same store and account.
//
// Of any number of calls to Approve and [Toolset.Decline], the first decides,
// and the others get its outcome. If that was [StatusNotSent], as when Casa
// could not be reached, a later Approve tries again. The error is as for [Toolset.Call].
func (ts *Toolset) Approve(ctx context.Context, id string) (Output, error) {
	return ts.perform(ctx, Event{Action: ActionApprove, RequestID: id}, func(ctx context.Context, e *Event) Output {
		return ts.decide(ctx, e, nil, ts.approve)
	})
}

// Decline is a person's no to the pending request with that ID. It never sends
// anything. If the request was approved first, it returns that outcome.
func (ts *Toolset) Decline(ctx context.Context, id string) (Output, error) {
	return ts.perform(ctx, Event{Action: ActionDecline, RequestID: id}, func(ctx context.Context, e *Event) Output {
		return ts.decide(ctx, e, nil, ts.decline)
	})
}

// Run is [Toolset.Approve] for a request that the host has stored itself, and
// has the same guarantees. It asks nobody: for a request with Confirm, calling
// Run says that a person agreed. It refuses a request that was altered, that is
// another account's, or whose files have changed.
func (ts *Toolset) Run(ctx context.Context, req Request) (Output, error) {
	return ts.perform(ctx, Event{Action: ActionApprove, RequestID: req.ID, Tool: req.Tool}, func(ctx context.Context, e *Event) Output {
		switch c, err := ts.restore(req); {
		case err != nil:
			return unsent(invalid(err))
		case !c.Writes && !c.confirm:
			return ts.send(ctx, c)
		}
		return ts.decide(ctx, e, &req, ts.approve)
	})
}

// click acts on a request that is still open. It returns false if it must look at the request again.
type click func(context.Context, *storedRequest) (Output, bool)

// decide loads the request, or takes the given one if the store has none, until act has had its way.
func (ts *Toolset) decide(ctx context.Context, e *Event, given *Request, act click) Output {
	for ctx.Err() == nil {
		stored, err := ts.load(ctx, e.RequestID)
		if errors.Is(err, errNoRequest) && given != nil && !given.expired() {
			stored.Request, stored.State, err = *given, undecided, nil
		}
		if err != nil {
			return unsent(err)
		}
		e.Tool, e.Args = stored.Request.Tool, stored.Request.Args
		out, ok := ts.earlierOutcome(ctx, &stored)
		if !ok {
			out, ok = act(ctx, &stored)
		}
		if ok {
			ts.sweep(ctx, toolNamed(e.Tool))
			return out
		}
	}
	return unsent(transport.ContextError(ctx))
}

// earlierOutcome returns what an earlier click has made of the request, waiting for a write that is under way.
func (ts *Toolset) earlierOutcome(ctx context.Context, stored *storedRequest) (_ Output, found bool) {
	switch stored.State {
	case undecided:
		return Output{}, false
	case declined, expired:
		return unsent(closedBecause[stored.State]), true
	}
	w, err := ts.ledger.Await(ctx, stored.Request.ledgerKey().ID)
	if stored.State != finished {
		if err == nil && (w.State == ledger.NotSent || withdrawn(w)) {
			return Output{}, false
		}
		if err == nil { // its sender may have died before it could say so
			ts.saveAfterSending(ctx, stored, finished)
		}
	}
	return ts.recorded(stored.Request.Tool, w, err), true
}

func (ts *Toolset) approve(ctx context.Context, stored *storedRequest) (Output, bool) {
	req := stored.Request
	c, err := ts.restore(req)
	if err != nil {
		return unsent(invalid(err)), true
	}
	if req.expired() {
		return ts.closeUnsent(ctx, stored, expired)
	}
	if c.files, err = ts.loadFiles(ctx, stored); err != nil {
		return unsent(err), !ts.changed(ctx, stored) // another click may have finished, and dropped them
	}
	if saved, err := ts.save(ctx, stored, approved); !saved {
		return unsent(err), err != nil
	}

	out := ts.sendOnce(ctx, c, req.ledgerKey())
	next := finished
	switch {
	case out.Status == StatusNotSent, c.Tool == spec.Mind: // the ledger keeps no index
		next = stalled
	case out.Status == StatusUnknown && ctx.Err() != nil:
		// This click may only have waited for another, whose write can still fail unsent.
		ctx, cancel := detached(ctx)
		defer cancel()
		if w, err := ts.ledger.Peek(ctx, req.ledgerKey().ID); err != nil || w.State != ledger.InDoubt {
			return out, true
		}
	}
	if why := closedBecause[ts.saveAfterSending(ctx, stored, next)]; why != nil {
		return unsent(why), true
	}
	return out, true
}

func (ts *Toolset) decline(ctx context.Context, stored *storedRequest) (Output, bool) {
	return ts.closeUnsent(ctx, stored, declined)
}

// closeUnsent ends a request that has no write and must get none, as declined or expired.
func (ts *Toolset) closeUnsent(ctx context.Context, stored *storedRequest, state decision) (Output, bool) {
	if stored.State == approved && time.Since(stored.ChangedAt) < abandonedAfter {
		select { // the yes came first, and its write is waiting for quota
		case <-time.After(queuedPoll):
			return Output{}, false
		case <-ctx.Done():
			return ts.recorded(stored.Request.Tool, ledger.Write{State: ledger.Sending}, transport.ContextError(ctx)), true
		}
	}
	if stored.State != undecided {
		if ok, err := ts.withdraw(ctx, stored.Request); !ok {
			return unsent(err), err != nil
		}
	}
	if saved, err := ts.save(ctx, stored, state); !saved {
		return unsent(err), err != nil
	}
	ts.dropFiles(ctx, stored)
	return unsent(closedBecause[state]), true
}

// withdraw takes the key of a request that was approved, since that yes may
// yet be in some replica's queue. It returns false if a write has the key.
func (ts *Toolset) withdraw(ctx context.Context, req Request) (bool, error) {
	key := req.ledgerKey()
	w, err := ts.ledger.Peek(ctx, key.ID)
	if err != nil || w.State != ledger.NotSent {
		return withdrawn(w), err
	}
	w.Key, w.Tool, w.State, w.Answer = key, req.Tool, ledger.Refused, []byte(withdrawnAnswer)
	return ts.ledger.Save(ctx, &w)
}

const withdrawnAnswer = `{"ok":false,"result":"The request was withdrawn before it was sent."}`

var errWithdrawn = errors.New("this request, or an identical one, was withdrawn; make the call anew only if the user still wants it")

func withdrawn(w ledger.Write) bool { return string(w.Answer) == withdrawnAnswer }
