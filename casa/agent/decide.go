package agent

import (
	"context"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// click acts on a request that is still open. It returns false if it must look at the request again.
type click func(context.Context, *storedRequest) (Output, bool)

// decide loads the request, or takes the given one if the store has none, until act has had its way.
func (ts *Toolset) decide(ctx context.Context, e *Event, given *Request, act click) Output {
	stored, err := ts.load(ctx, e.RequestID, given)
	if err != nil {
		return unsent(err)
	}
	e.Tool, e.Args = stored.Request.Tool, stored.Request.Args
	tool := toolNamed(e.Tool)
	ts.sweep(ctx, tool)
	waiting, cancel := limitWait(ctx, tool)
	defer cancel()
	for err == nil {
		out, ok := ts.earlierOutcome(waiting, &stored)
		if !ok {
			out, ok = act(waiting, &stored)
		}
		if ok {
			return out
		}
		stored, err = ts.load(waiting, e.RequestID, given)
	}
	// Another click has got ahead of this one.
	return ts.recorded(e.Tool, ledger.Write{State: ledger.Sending}, err)
}

// earlierOutcome returns what an earlier click has made of the request, waiting for a write that is under way.
func (ts *Toolset) earlierOutcome(ctx context.Context, stored *storedRequest) (_ Output, found bool) {
	if stored.State == undecided {
		return Output{}, false
	}
	if why := closedBecause[stored.State]; why != nil {
		return unsent(why), true
	}
	w, err := ts.ledger.Await(ctx, stored.Request.ledgerKey().ID)
	if stored.State != finished {
		if err == nil && (w.State == ledger.NotSent || blocked(w)) {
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
