package agent

import (
	"context"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/transport"
)

const (
	// abandonedAfter is when an approval that has sent nothing is taken for one whose process died.
	abandonedAfter = 2 * time.Minute
	queuedPoll     = 100 * time.Millisecond
)

func (ts *Toolset) closeAs(state decision) click {
	return func(ctx context.Context, stored *storedRequest) (Output, bool) {
		return ts.closeUnsent(ctx, stored, state)
	}
}

// closeUnsent ends a request that has no write and must get none, in one of the states of closedBecause.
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
		if ok, err := ts.blockKey(ctx, stored.Request); !ok {
			return unsent(err), err != nil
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
func (ts *Toolset) blockKey(ctx context.Context, req Request) (bool, error) {
	key := req.ledgerKey()
	w, err := ts.ledger.Peek(ctx, key.ID)
	if err != nil || w.State != ledger.NotSent {
		return blocked(w), err
	}
	w.Key, w.Tool, w.State, w.Answer = key, req.Tool, ledger.Refused, []byte(blockingAnswer)
	return ts.ledger.Save(ctx, &w)
}

const blockingAnswer = `{"ok":false,"result":"The request was withdrawn before it was sent."}`

func blocked(w ledger.Write) bool { return string(w.Answer) == blockingAnswer }
