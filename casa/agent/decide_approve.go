package agent

import (
	"context"
	"errors"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
)

var errClosed = errors.New("the request was closed before it could be sent")

// approve sends the request, unless it has been closed or sent before.
func (d *decider) approve(ctx context.Context) Output {
	req := d.stored.Request
	sentEveryTime := rulesFor(d.tool()).sentEveryTime
	// A stop of the water that was approved in time can be approved again after its request has expired, because the
	// person who approves it again wants the water off now.
	repeatsApproval := sentEveryTime && d.stored.Decision == approved
	switch {
	case d.stored.isClosed():
		return d.closedOutcome(true)
	case req.Tool == "":
		return forgotten(nil)
	case req.expired() && !repeatsApproval:
		return d.close(ctx, expired, "")
	}
	call, err := d.restore(req)
	switch {
	case err != nil:
		return d.outcomeOfWriteOr(ctx, unsent(invalid(err)))
	case !call.Writes && !call.confirm:
		return d.send(ctx, call.toBridge(d.decidedAt)) // there is neither a decision nor a write to remember
	case sentEveryTime:
		return d.sendEveryTime(ctx, call)
	}
	return d.sendOnce(ctx, call)
}

// sendOnce stores the approval, and sends the request under its key.
func (d *decider) sendOnce(ctx context.Context, call *checkedCall) Output {
	key, err := d.prepareToSend(ctx, call)
	switch {
	case errors.Is(err, errClosed):
		return d.closedOutcome(true)
	case errors.Is(err, ErrExpired):
		return d.close(ctx, expired, "") // its files have expired
	case err != nil:
		return d.outcomeOfWriteOr(ctx, unsent(err))
	}

	var claim *ledger.Claim
	sending := call.toBridge(d.decidedAt)
	sending.Key = &key
	if first := d.stored.FirstApproval; !first.Time.IsZero() && first.Before(d.decidedAt) {
		sending.FirstCalledAt = first
	}
	sending.OnClaim = func(ctx context.Context, held *ledger.Claim) error {
		claim = held
		return d.storeApproval(ctx, true)
	}
	sendCtx, cancel := limitStart(ctx, d.stored.Request)
	defer cancel()
	out, earlier := d.sendOrRepeat(sendCtx, sending, 0)
	if err := d.keepWrite(ctx, earlier); err != nil {
		return undetermined(err)
	}

	heldKeyThroughout := claim != nil && claim.Held()
	switch {
	case d.stored.isClosed():
		return d.closedOutcome(true)
	case out.Status == StatusDone || out.Status == StatusRefused:
		d.dropFiles(ctx, d.stored)
	case errors.Is(out.Err, casa.ErrStartWithdrawn):
		if closing := d.close(ctx, withdrawn, ""); closing.Status != StatusNotSent {
			return closing
		}
	case out.Status == StatusNotSent && !heldKeyThroughout:
		return d.outcomeOfWriteOr(ctx, out) // another approval may have sent it meanwhile
	}
	return out
}

// prepareToSend stores the approval, gives the call its files, and returns the key of its write.
func (d *decider) prepareToSend(ctx context.Context, call *checkedCall) (ledger.Key, error) {
	if d.stored.Decision == undecided {
		if err := d.storeApproval(ctx, false); err != nil {
			return ledger.Key{}, err
		}
	}
	key, write, err := d.findWrite(ctx)
	if err != nil {
		return key, err
	}
	if d.writeHasExpired(write) {
		return key, ErrAlreadyRun
	}
	call.files = d.heldFiles
	if call.files == nil {
		call.files, err = d.loadFiles(ctx, d.stored)
	}
	return key, err
}

// storeApproval fails with errClosed if the request was closed first. An approval
// that is about to send also keeps the request in the store for another day.
func (d *decider) storeApproval(ctx context.Context, aboutToSend bool) error {
	for !d.stored.isClosed() {
		changed := *d.stored
		changed.Decision = approved
		isFirstApproval := changed.FirstApproval.Time.IsZero() || d.decidedAt.Before(changed.FirstApproval)
		if isFirstApproval {
			changed.FirstApproval = d.decidedAt
		}
		if aboutToSend {
			changed.entry.Expires = changed.Request.keepUntil(d.decidedAt.Time)
		}
		saved, err := d.trySave(ctx, changed)
		if saved || err != nil {
			return err
		}
	}
	return errClosed
}
