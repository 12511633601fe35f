package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/internal/background"
	"github.com/casa-sdk/casa-go/casa/internal/irrigation"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// This file holds what a toolset does differently for the two irrigation tools, which start and stop the water. The
// client keeps their calls in order. The toolset makes sure that a start is never sent after its request has expired,
// and that a stop is sent quickly, on every approval, and even if the store fails.

// toolRules tells the rest of the package how to treat a tool, so that it need not know which tools control the
// water.
type toolRules struct {
	// sentEveryTime says that the call has no key and no stored outcome, so each approval sends it again.
	sentEveryTime bool
	// urgent says that neither a store that fails nor a context that has ended keeps the call from reaching the client.
	urgent bool
	// adviceIfNotStored is added for the model if the call could not be stored for a later approval.
	adviceIfNotStored string

	titleSuffix string        // follows the title on the call's card
	namingTime  time.Duration // how long the card waits for the names of its records
}

func rulesFor(tool *spec.Tool) toolRules {
	rules := toolRules{namingTime: 10 * time.Second}
	if tool.Physical {
		rules.titleSuffix = " (real water)"
	}
	if tool.StopsWater {
		rules.sentEveryTime = true
		rules.urgent = true
		rules.adviceIfNotStored = " The water may still be on: " +
			"say now that they can turn it off in the Casa app or at the controller."
		rules.namingTime = 750 * time.Millisecond
	}
	return rules
}

// expiryFor returns how long a request for the tool can be approved.
func (c *config) expiryFor(tool *spec.Tool) time.Duration {
	if tool.Physical {
		return c.waterExpiry
	}
	return c.expiry
}

// expired reports whether it is too late to approve the request. A version 1 request has
// no time. It never expires, unless it starts the water, because nobody can tell how old it is.
func (r Request) expired() bool {
	if r.Version == 1 {
		return toolNamed(r.Tool).StartsWater()
	}
	return !time.Now().Before(r.ExpiresAt)
}

// limitStart keeps the water from starting after its request has expired.
func limitStart(ctx context.Context, req Request) (context.Context, context.CancelFunc) {
	if !toolNamed(req.Tool).StartsWater() {
		return ctx, func() {}
	}
	return context.WithDeadline(ctx, req.ExpiresAt)
}

// awaitResponseToStart has a start wait for its response even if ctx ends,
// so that the model learns whether the water is on.
func awaitResponseToStart(ctx context.Context, tool *spec.Tool) context.Context {
	if tool.StartsWater() {
		return casa.ContextWithGracefulCancel(ctx)
	}
	return ctx
}

// storeContext returns the context for the store's part in an action that began at since.
// For a stop, it limits all the waits for the store to a second together.
func (ts *Toolset) storeContext(
	ctx context.Context, tool *spec.Tool, since pipeline.Moment,
) (context.Context, context.CancelFunc) {
	// Under [casa.ContextWithGracefulCancel], a stop is sent even after ctx has ended. So a request whose tool is not
	// known yet must still be read from the store, because it may be a stop.
	mayBeStop := tool == unknownTool && ctx.Err() != nil && ts.internals.IsGraceful(ctx)
	if !tool.StopsWater && !mayBeStop {
		return ctx, func() {}
	}
	return irrigation.BriefWait(ctx, since.Time, irrigation.StopStoreWait)
}

// sendEveryTime sends a stop, unless the store says in time that its request was closed first.
func (d *decider) sendEveryTime(ctx context.Context, call *checkedCall) Output {
	if d.stored.Decision == undecided {
		// If the store is slow, the task that stores the approval outlives this call. So it works on its own copy of
		// the decider.
		storer := *d
		var err error
		storing := d.ledger.Tasks.Start(func() {
			ctx, cancel := ledger.Detached(ctx)
			defer cancel()
			err = storer.storeApproval(ctx, true)
		})
		waitCtx, cancel := d.storeContext(ctx, call.Tool, d.decidedAt)
		defer cancel()
		if background.Await(waitCtx, storing.Done()) && errors.Is(err, errClosed) {
			return storer.closedOutcome(true)
		}
	}
	return d.send(ctx, call.toBridge(d.decidedAt))
}

// outcomeNotStored is the outcome of denying or withdrawing a stop that has been approved.
func outcomeNotStored() Output {
	return Output{
		Text: "This stop was approved before, so it cannot be called off, and it was not sent again. " +
			"Its outcome was reported then. If the water should be off, it is safe to stop it again.",
		Status: StatusUnknown,
		Repeat: true,
		Err:    fmt.Errorf("%w: the stop was approved before", casa.ErrOutcomeUnknown),
	}
}

// waterAdviceAfterNoAnswer tells the model what to do after a start or a stop got no answer.
// It returns "" for other tools.
func waterAdviceAfterNoAnswer(tool *spec.Tool) string {
	switch {
	case tool.StopsWater:
		return "The water may still be on. It is safe to send the stop again, and tell the user if that fails too."
	case tool.StartsWater():
		return "The water may be on. Do not start it again: tell the user, who can look at the zone."
	}
	return ""
}

// waterAdviceWhenNotStarted tells the model why a start was not sent, where the usual advice to retry would be wrong.
// It returns "" for other tools and errors.
func waterAdviceWhenNotStarted(tool *spec.Tool, err error, wait time.Duration) string {
	switch {
	case errors.Is(err, casa.ErrStartWithdrawn):
		return "the water was not started, because a stop was asked for afterwards. " +
			"Tell the user, and start it only if they still want it."
	case errors.Is(err, casa.ErrRateLimited) && tool.StartsWater():
		return fmt.Sprintf("the water was not started, because Casa's rate limit was reached. "+
			"Tell the user. Only if they still want it, try again in %s.", wait)
	}
	return ""
}
