package idempotency

import (
	"context"
	"errors"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/background"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
)

// How long a graceful call waits for the store to take its outcome, once its context has ended.
const (
	graceAfterCancel   = 10 * time.Second
	graceAfterDeadline = time.Second
)

// claimAndSend passes the request on under a claim of its key, and stores the outcome.
// It fails with [ledger.ErrChanged] if the key's entry is no longer plannedOn.
func (s Step) claimAndSend(
	ctx context.Context, req pipeline.Request, plannedOn ledger.Write, next pipeline.Handler,
) (reply pipeline.Reply) {
	claim := s.Ledger.Claim(ctx, req.Once.Write, plannedOn)
	// The task starts now, so that Client.Wait cannot return between the response and the storing of it.
	replies := make(chan pipeline.Reply, 1)
	storing := s.Ledger.Tasks.Start(func() { s.storeOutcome(ctx, claim, <-replies) })
	// Deferred, so that a panic does not leave the key claimed.
	defer func() {
		replies <- reply
		awaitStoring(ctx, storing, req.Graceful)
	}()

	if req.Once.OnClaim != nil {
		if err := claim.Report(ctx, ledger.Waiting); err != nil {
			return pipeline.Failure(ledger.NotSent, err)
		}
		if err := req.Once.OnClaim(ctx, claim); err != nil {
			return pipeline.Failure(ledger.NotSent, err)
		}
	}

	attemptCtx := ctx
	if req.Graceful {
		attemptCtx = context.WithoutCancel(ctx)
	}
	req.NeedsResponse = true
	req.BeforeSend = func() error { return claim.Report(ctx, ledger.Sending) }
	req.BeforeLastByte = func() error { return claim.Confirm(attemptCtx) }
	// If the process dies between two attempts, the write is then known not to have happened.
	req.NotSent = func() { _ = claim.Report(ctx, ledger.Waiting) }

	reply.State = ledger.InDoubt // it stays so if a later step panics
	return next(ctx, &req)
}

// storeOutcome ends the claim. If the write is still in flight, it first waits for the response.
func (s Step) storeOutcome(ctx context.Context, claim *ledger.Claim, reply pipeline.Reply) {
	if reply.AwaitFinal != nil {
		reply = reply.AwaitFinal()
	}
	if reply.Err != nil {
		reply.Body = nil
	}
	claim.End(reply.State, reply.Body)
	if reply.MayHaveHappened() {
		ctx, cancel := ledger.Detached(ctx)
		defer cancel()
		// The address only guards against a mistake in a later configuration, so the write does not fail without it.
		_ = s.Ledger.SetAddress(ctx)
	}
}

// awaitStoring waits until the outcome is stored or ctx ends. A graceful call waits
// a little longer, because its program may be about to exit and has asked to leave nothing in doubt.
func awaitStoring(ctx context.Context, storing *background.Task, graceful bool) {
	if storing.Wait(ctx) || !graceful {
		return
	}
	grace := graceAfterDeadline
	if errors.Is(ctx.Err(), context.Canceled) {
		grace = graceAfterCancel
	}
	graceCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	storing.Wait(graceCtx)
}
