package agent

import (
	"context"
	"errors"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
)

var errEarlierYesUnsent = errors.New("an earlier yes to this request started no water; make the call anew only if the user still wants it")

// decideYes lets no failure of the store keep the water on, since a stop that is sent twice leaves no second record.
func (ts *Toolset) decideYes(ctx context.Context, e *Event, given *Request) Output {
	req := given
	out := ts.decide(ctx, e, given, func(ctx context.Context, stored *storedRequest) (Output, bool) {
		req = new(stored.Request)
		return ts.approve(ctx, stored)
	})
	if errors.Is(out.Err, casa.ErrStore) && req != nil && !req.expired() {
		if c, err := ts.restore(*req); err == nil && c.StopsWater {
			return ts.send(ctx, c)
		}
	}
	return out
}

// approve is the click of a yes.
func (ts *Toolset) approve(ctx context.Context, stored *storedRequest) (Output, bool) {
	tool := toolNamed(stored.Request.Tool)
	if !stored.beingSent() || tool.StopsWater {
		return ts.sendApproved(ctx, stored, true)
	}
	// The earlier yes may belong to a process that has died, so this one tries
	// too. A start of the water does not, as it could then follow a stop that withdrew the first.
	out := unsent(errEarlierYesUnsent)
	if !tool.Physical {
		var ok bool
		if out, ok = ts.sendApproved(ctx, stored, false); !ok || out.Status != StatusNotSent {
			return out, ok
		}
	}
	// "Not sent" is true only once the earlier yes has given up.
	return ts.follow(ctx, *stored, func(ctx context.Context, stored *storedRequest) (Output, bool) {
		if stored.beingSent() {
			return ts.awaitSender(ctx, stored)
		}
		return out, true
	}), true
}

// sendApproved sends the request's write. Only a click that leads marks the request as being sent, or as stalled.
func (ts *Toolset) sendApproved(ctx context.Context, stored *storedRequest, leads bool) (Output, bool) {
	c, err := ts.restore(stored.Request)
	if err != nil {
		return unsent(invalid(err)), true
	}
	if stored.Request.expired() {
		return ts.closeUnsent(ctx, stored, expired)
	}
	if c.files, err = ts.loadFiles(ctx, stored); err != nil {
		return unsent(err), !ts.changed(ctx, stored) // another click may have finished, and dropped them
	}
	if leads {
		saving, cancel := limitForStop(ctx, c.Tool)
		defer cancel()
		if saved, err := ts.save(saving, stored, approved); !saved {
			return unsent(err), err != nil
		}
	}

	key := stored.ledgerKey()
	out := ts.sendOnce(ctx, c, key)
	next := finished
	switch {
	case errors.Is(out.Err, errBlockedByTwin):
		stored.WriteKey = nextWriteKey(key.ID)
		_, err := ts.save(ctx, stored, stalled)
		return unsent(err), err != nil
	case out.Status == StatusNotSent, c.Tool == spec.Mind: // the ledger keeps no index
		if next = stalled; !leads {
			return out, true
		}
	case out.Status == StatusUnknown && !ts.inDoubt(ctx, key):
		return out, true // this click only waited for another, whose write can still fail unsent
	}
	if why := closedBecause[ts.saveAfterSending(ctx, stored, next)]; why != nil {
		return unsent(why), true
	}
	return out, true
}

func (ts *Toolset) inDoubt(ctx context.Context, key ledger.Key) bool {
	ctx, cancel := detached(ctx)
	defer cancel()
	w, err := ts.ledger.Peek(ctx, key.ID)
	return err == nil && w.State == ledger.InDoubt
}
