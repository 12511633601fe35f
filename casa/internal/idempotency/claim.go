package idempotency

import (
	"context"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
)

// claimAndSend passes the request on under a claim of its key, and stores the outcome.
// It fails with [ledger.ErrChanged] if the key's entry is no longer plannedOn.
func (s Step) claimAndSend(
	ctx context.Context, req pipeline.Request, plannedOn ledger.Write, next pipeline.Handler,
) (reply pipeline.Reply) {
	claim := s.Ledger.Claim(ctx, req.Once.Write, plannedOn)
	// The task starts before the request is sent, so that Client.Wait cannot return until the outcome is stored.
	replies := make(chan pipeline.Reply, 1)
	storing := s.Ledger.Tasks.Start(func() { s.storeOutcome(ctx, claim, req.Once.Write.Name, <-replies) })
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

	attemptCtx := ctx // A graceful attempt goes on after ctx ends, so it must still be able to confirm its claim.
	if req.Graceful {
		attemptCtx = context.WithoutCancel(ctx)
	}
	req.NeedsResponse = true
	req.BeforeSend = func() error { return claim.Report(ctx, ledger.Sending) }
	req.BeforeLastByte = func() error { return claim.Confirm(attemptCtx) }
	// After an attempt that had no effect, the state goes back to Waiting. If the process dies before the next
	// attempt, the write is then known not to have happened, and is not left in doubt.
	req.NotSent = func() { _ = claim.Report(ctx, ledger.Waiting) }

	reply.State = ledger.InDoubt // It stays so if a later step panics.
	return next(ctx, &req)
}
