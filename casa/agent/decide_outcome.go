package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
)

var errNoRequest = fmt.Errorf("%w, or is not this account's; if it was approved in time, it ran then", ErrExpired)

// outcomeOfWriteOr returns the outcome of the request's write if another approval has sent it, and otherwise notSent.
func (d *decider) outcomeOfWriteOr(ctx context.Context, notSent Output) Output {
	if out, sent := d.outcomeOfWrite(ctx, time.Time{}); sent {
		return out
	}
	return notSent
}

// outcomeOfWrite waits for any approval that holds the request's key, and reports whether the request was, or may
// have been, sent. From cancelAt on, unless that is zero, it cancels an approval that is still waiting for its turn.
func (d *decider) outcomeOfWrite(ctx context.Context, cancelAt time.Time) (_ Output, sent bool) {
	if rulesFor(d.tool()).sentEveryTime {
		return outcomeNotStored(), d.stored.Decision == approved
	}
	key, write, err := d.findWrite(ctx)
	for err == nil && write.UnderWay() {
		write, err = d.ledger.Await(ctx, key.ID, cancelAt)
		if err == nil && write.State == ledger.NotSent {
			// The wait may have been long, and another approval may have taken the key as soon as it was free.
			write, err = d.ledger.Peek(ctx, key.ID)
		}
	}
	if err := d.keepWrite(ctx, write); err != nil {
		return undetermined(err), true
	}
	mayHaveBeenSent := write.State != ledger.NotSent && write.State != ledger.Withdrawn
	keptUntil := d.stored.entry.Expires
	entryHasExpired := !keptUntil.IsZero() && time.Now().After(keptUntil)
	switch {
	case mayHaveBeenSent:
		return d.earlierOutcome(write, err, repeatNote(write, key, d.stored.Request.Confirm, 0)), true
	case err != nil:
		return undetermined(err), true
	case entryHasExpired:
		return forgotten(nil), true // the store may have dropped the write since the request was read
	case d.writeHasExpired(write):
		text := fmt.Sprint("Not sent again: ", ErrAlreadyRun)
		return Output{Text: text, Status: StatusUnknown, Repeat: true, Err: ErrAlreadyRun}, true
	}
	return Output{}, false
}

// findWrite returns the request's key, and that key's write as it is now.
func (d *decider) findWrite(ctx context.Context) (ledger.Key, ledger.Write, error) {
	req := d.stored.Request
	id := cmp.Or(d.stored.WriteKey, req.WriteKey, requestWrites+"/"+req.ID)
	for {
		key, err := d.writeKey(ctx, id, req.ID, req.keepUntil(d.decidedAt.Time))
		if err != nil {
			return key, ledger.Write{}, err
		}
		key.KeepRefusal = true
		write, err := d.ledger.Peek(ctx, key.ID)
		if !write.Blocked() || key.Group == "" {
			return key, write, err
		}
		// When v0.2.0 closed an identical request, it stored a marker under this key so that nothing could be sent
		// with it. This request therefore uses the next serial number.
		next := splitKey(id)
		next.serial++
		id = next.id()
	}
}

// keepWrite keeps write in the store for as long as the request itself is kept.
// The write may be that of an identical call, which would otherwise expire sooner.
func (d *decider) keepWrite(ctx context.Context, write ledger.Write) error {
	keep := d.stored.entry.Expires.Sub(write.ChangedAt)
	expiresSooner := write.Keep > 0 && write.Keep < keep
	if !expiresSooner || write.State == ledger.NotSent || write.UnderWay() {
		return nil
	}
	_, err := d.ledger.Apply(ctx, write, ledger.Edit(func(w *ledger.Write) { w.Keep = max(w.Keep, keep) }))
	return err
}

// writeHasExpired reports whether the request ran under v0.2.0, and the entry of its key has expired since.
func (d *decider) writeHasExpired(write ledger.Write) bool {
	return d.stored.hasRun && write.State == ledger.NotSent && !write.ByPerson
}

// undetermined is the outcome of a decision that could not find out what has become of its request.
func undetermined(err error) Output {
	return Output{
		Text: "Nothing was sent just now, because the application could not read or change the request. " +
			"If a person approved it earlier, it may have happened then. Do not make the call again: " +
			"tell the user, who can answer the same request again later.",
		Status: StatusUnknown,
		Err:    fmt.Errorf("%w: %w", casa.ErrOutcomeUnknown, err),
	}
}

// forgotten is the outcome of a decision on a request that the store does not have.
// If the request has now been closed, closedBecause says why.
func forgotten(closedBecause error) Output {
	return Output{
		Text: "Nothing was sent just now, because the application does not have this request: " +
			"it has expired, or is not this account's. If it was approved in time, it ran then. " +
			"Do not make the call again unless the user has checked that it did not happen, and still wants it.",
		Status: StatusUnknown,
		Err:    errors.Join(fmt.Errorf("%w: %w", casa.ErrOutcomeUnknown, errNoRequest), closedBecause),
	}
}
