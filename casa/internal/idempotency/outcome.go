package idempotency

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/background"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
)

const (
	// storeWait is how long a call waits for its outcome to be stored. After that, the storing goes on in the
	// background.
	storeWait = 5 * time.Second

	// A graceful call waits this much longer once its context has ended.
	graceAfterCancel   = 10 * time.Second
	graceAfterDeadline = time.Second
)

var errStorePanicked = fmt.Errorf("%w: it panicked", ledger.ErrStore)

// storeOutcome ends the claim on the key with that name. If the write is still in flight,
// it first waits for the response. If the outcome cannot be stored, it tells Client.Wait.
func (s Step) storeOutcome(ctx context.Context, claim *ledger.Claim, keyName string, reply pipeline.Reply) {
	for reply.AwaitFinal != nil {
		reply = reply.AwaitFinal()
	}
	if reply.Err != nil {
		reply.Body = nil
	}

	err := errStorePanicked // It stays so unless End returns.
	defer func() {
		if err != nil {
			s.Ledger.Tasks.Report("the outcome of a write could not be stored", notStored(keyName, reply.State, err))
		}
	}()
	err = claim.End(reply.State, reply.Body)

	if reply.MayHaveHappened() {
		ctx, cancel := ledger.Detached(ctx)
		defer cancel()
		// The stored base URL only serves to catch a client that is later given the wrong one. So a failure to store
		// it does not fail the write.
		_ = s.Ledger.SetAddress(ctx)
	}
}

// notStored returns the error for an outcome that the store did not take.
// It names the outcome, which is what a person needs to settle the write.
func notStored(keyName string, outcome ledger.State, cause error) error {
	description := string(outcome)
	if outcome == ledger.NotSent {
		description = "not done"
	}
	return fmt.Errorf("the write with the idempotency key %q is %s, but that could not be stored, "+
		"so it may have to be settled (see Client.WritesInDoubt): %w", keyName, description, cause)
}

// awaitStoring waits until the outcome is stored, ctx ends or storeWait has passed. If ctx has ended, a graceful
// call waits a little longer, because its program may be about to exit and has asked to leave nothing in doubt.
func awaitStoring(ctx context.Context, storing *background.Task, graceful bool) {
	waitAtMost(ctx, storing, storeWait)
	if !graceful || ctx.Err() == nil {
		return
	}
	grace := graceAfterDeadline
	if errors.Is(ctx.Err(), context.Canceled) {
		grace = graceAfterCancel
	}
	waitAtMost(context.WithoutCancel(ctx), storing, grace)
}

func waitAtMost(ctx context.Context, task *background.Task, limit time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	task.Wait(ctx)
}
