package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/words"
)

// approvalPrecedence is how long an approval that is still waiting to be sent has precedence
// over a later denial. The denial waits for that long, and then cancels the approval.
const approvalPrecedence = 2 * time.Minute

// closedBecause has the error for each decision that closes a request.
var closedBecause = map[decision]error{declined: ErrDeclined, withdrawn: ErrWithdrawn, expired: ErrExpired}

// close ends the request without a write. If it has been sent already, close returns that outcome instead.
func (d *decider) close(ctx context.Context, why decision, reason string) Output {
	for !d.stored.isClosed() {
		if d.stored.Decision == approved {
			cancelApprovalAt := d.stored.FirstApproval.Time.Add(approvalPrecedence)
			if out, sent := d.outcomeOfWrite(ctx, cancelApprovalAt); sent {
				return out
			}
		}
		if why == expired && d.mayBeForgotten() {
			// The request may have been sent so long ago that the store has dropped it. Storing it as expired would
			// claim that it was never sent. Nothing needs storing, because an expired request cannot be sent anyway.
			return d.outcomeOfWriteOr(ctx, forgotten(nil))
		}

		changed := *d.stored
		changed.Decision, changed.Reason = why, reason
		if !changed.inStore() {
			changed.Request = Request{ID: changed.Request.ID, ExpiresAt: changed.Request.ExpiresAt}
		}
		saved, err := d.trySave(ctx, changed)
		switch {
		case saved:
			d.dropFiles(ctx, d.stored)
			return d.closedOutcome(false)
		case err != nil && d.stored.Request.Tool == "":
			return undetermined(err) // without the request, its write cannot be looked for
		case err != nil:
			return d.outcomeOfWriteOr(ctx, unsent(err))
		}
	}
	return d.closedOutcome(true)
}

// closedOutcome is the outcome of a request that can no longer be sent.
func (d *decider) closedOutcome(closedEarlier bool) Output {
	why := closedBecause[d.stored.Decision]
	if d.stored.Reason != "" {
		why = fmt.Errorf("%w. Their reason: %s", why, words.Quote(d.stored.Reason))
	}
	out := unsent(why)
	if d.mayBeForgotten() {
		out = forgotten(why)
	}
	out.Repeat = closedEarlier
	return out
}

// mayBeForgotten reports whether the request may have been approved and sent so long ago that the store has dropped it.
func (d *decider) mayBeForgotten() bool {
	// A denial of an ID that the store does not have is stored with nothing but that ID.
	onlyHasID := d.stored.Request.Tool == "" && d.stored.Request.ExpiresAt.IsZero()
	if d.stored.inStore() && !onlyHasID {
		return false
	}
	return d.given.Tool == "" || d.given.mayHaveLeftStore()
}
