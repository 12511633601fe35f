package agent

import (
	"context"
	"fmt"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
)

// blockingAnswer is in the ledger in place of a write that must not be sent. It is part of the stored format.
const blockingAnswer = `{"ok":false,"result":"The request was withdrawn before it was sent."}`

// errBlockedByTwin is a key that was blocked for an identical request, which says nothing of this one.
var errBlockedByTwin = fmt.Errorf("%w", ErrWithdrawn)

func blocks(answer []byte) bool { return string(answer) == blockingAnswer }

func (ts *Toolset) closeAs(state decision) click {
	return func(ctx context.Context, stored *storedRequest) (Output, bool) {
		return ts.closeUnsent(ctx, stored, state)
	}
}

// closeUnsent ends a request that has no write and must get none, in one of the states of closedBecause.
func (ts *Toolset) closeUnsent(ctx context.Context, stored *storedRequest, state decision) (Output, bool) {
	if stored.beingSent() {
		return ts.awaitSender(ctx, stored)
	}
	if stored.State != undecided {
		switch ok, err := ts.blockKey(ctx, stored); {
		case err != nil:
			return ts.underWay(stored.Request, err), true
		case !ok:
			return Output{}, false
		}
	}
	if saved, err := ts.save(ctx, stored, state); !saved {
		return unsent(err), err != nil
	}
	ts.dropFiles(ctx, stored)
	return unsent(closedBecause[state]), true
}

// blockKey takes the key of a request that was approved, since that yes may
// yet be in some replica's queue. It returns false if a write has the key.
func (ts *Toolset) blockKey(ctx context.Context, stored *storedRequest) (bool, error) {
	key := stored.ledgerKey()
	w, err := ts.ledger.Peek(ctx, key.ID)
	if err != nil || w.State != ledger.NotSent {
		return blocks(w.Answer), err
	}
	w.Key, w.Tool, w.State, w.Answer = key, stored.Request.Tool, ledger.Refused, []byte(blockingAnswer)
	return ts.ledger.Save(ctx, &w)
}
