package casa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/idempotency"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// Ensure creates or updates the record that belongs to key, so that it has the values in args. The first call creates
// the record, a later one updates the fields that differ from what was last sent, and one with no difference sends
// nothing and has Replayed true. The result's CreatedID gives the record's id each time. It needs [WithStore].
//
// Before it creates a record, Ensure reads the home's list of that kind. If that
// shows a record with the same name that belongs to no key, Ensure sends nothing
// and returns an [*ExistsError].
//
// After that, Ensure compares args with what it last sent, and never reads the record.
// So an edit in the app stays until your value for that field changes. The exception
// is a note's body, which Casa requires in every update of a note.
//
// A text that is no longer set is emptied. A change that the update tool cannot
// make, such as another home or a date that is no longer set, is [ErrInvalid].
// [WithUnsetFieldsKept] leaves such fields alone. A new category for an expense
// needs IsInvestment too, since only a create derives that from the category.
//
// Files given by [WithAttachments] are attached once each, and are told apart by
// their content. There may be more than five. Fields and files are separate
// writes, and the result is the first one's, unless a later one fails.
//
// The key is an idempotency key, so Ensure also finds a record that was created with [WithIdempotencyKey]. After any
// error or refusal it is safe to call Ensure again. While the key's create or one of its attachments is in doubt,
// Ensure fails with [ErrOutcomeUnknown]. An update in doubt need not be settled, since the next call sends those
// fields again. But that update could still arrive late and overwrite newer values. So for 10 minutes after it, a
// call with different values fails with [ErrOutcomeUnknown], and [CallError].RetryAfter says how much of that time is
// left.
func Ensure[Args RecordArgs](
	ctx context.Context, c *Client, key string, args Args, opts ...CallOption,
) (*Result, error) {
	record := newRecord(c, key, &args, opts)
	if err := record.encode(ctx); err != nil {
		return nil, record.endWithError(ctx, record.create, err)
	}
	return record.ensure(ctx)
}

// WithUnsetFieldsKept has [Ensure] change only the fields that are set in its arguments, and leave the others as it
// last sent them. Once the key has a record, even required fields can be left out, except a note's body, which Casa
// requires in every update. An empty Home then stands for the record's own home, even on a client with [WithHome].
// Other calls ignore it.
func WithUnsetFieldsKept() CallOption { return func(cl *call) { cl.keepUnset = true } }

// WithPaused has [Ensure] pause a maintenance plan, for which its arguments have no field.
// A later Ensure with neither this nor [WithUnsetFieldsKept] resumes it. Other calls ignore it.
func WithPaused() CallOption { return func(cl *call) { cl.paused = true } }

// WithDuplicateAllowed has [Ensure] create its record without checking whether Casa
// already lists one with that name. A key still makes only one record. Other calls ignore it.
func WithDuplicateAllowed() CallOption { return func(cl *call) { cl.duplicateAllowed = true } }

// ensureProgress is what one call of Ensure has done so far.
type ensureProgress struct {
	result   *Result // of the first write that it sent
	recordID string  // of the record that the write went to
	// fieldsSent keeps the call from sending its fields twice. Without it,
	// two replicas with different values would undo each other for ever.
	fieldsSent bool
}

// ensure makes one write at a time, each planned on what the store then says, until none is needed.
func (r *wantedRecord) ensure(ctx context.Context) (*Result, error) {
	var progress ensureProgress
	for {
		stored, step, err := r.prepareStep(ctx, &progress)
		switch {
		case lostRace(err):
			continue
		case err != nil:
			return nil, r.endWithError(ctx, r.nextTool(stored), err)
		case step == nil && progress.result == nil:
			return withRecord(r.endUnchanged(ctx, stored), stored), nil
		case step == nil:
			return withRecord(progress.result, stored), nil
		}

		res, err := step.send(ctx)
		switch {
		case lostRace(err):
			continue
		case err != nil:
			return nil, err
		case !res.OK:
			return r.refused(res, stored), nil
		}

		progress.result = withRecord(cmp.Or(progress.result, res), stored)
		if step.isLast {
			// The store is not read again, so that a failure of it cannot hide the result.
			return progress.result, nil
		}
		progress.recordID, _ = progress.result.CreatedID()
		mustStillPause := step.tool == r.create && r.paused // a create cannot pause
		progress.fieldsSent = !mustStillPause
	}
}

// nextTool returns the tool that an error of Ensure names: the update tool once the key has its record.
func (r *wantedRecord) nextTool(stored ledger.Write) *spec.Tool {
	if first := stored.FirstWrite(); first.State == ledger.Done && first.Tool == r.create.Name {
		return r.update
	}
	return r.create
}

// lostRace reports whether another call changed the key first, so that this one must plan again.
func lostRace(err error) bool {
	return errors.Is(err, ledger.ErrChanged) && !errors.Is(err, ErrOutcomeUnknown)
}

// prepareStep returns the key's latest write and the next one to send, which is nil if the record is up to date.
func (r *wantedRecord) prepareStep(ctx context.Context, progress *ensureProgress) (ledger.Write, *ensureStep, error) {
	stored, err := r.awaitKey(ctx)
	if err != nil {
		return stored, nil, err
	}
	hasSameRecord := hasWrite(stored) && createdID(stored.FirstWrite()) == progress.recordID
	if !hasSameRecord {
		// If this call has sent anything, the key has since been forgotten or given another record. So it starts again.
		*progress = ensureProgress{}
	}
	if !hasWrite(stored) {
		return stored, r.planCreate(stored), r.checkNotListed(ctx)
	}
	step, err := r.planChange(ctx, stored, progress.fieldsSent)
	if step == nil && err == nil {
		err = r.storeAssumptions(ctx, stored)
	}
	return stored, step, err
}

// awaitKey returns the key's latest write once no call is sending it. It fails if that write is in doubt and is not
// safe to repeat, or if the key belongs to another kind of record.
func (r *wantedRecord) awaitKey(ctx context.Context) (ledger.Write, error) {
	if err := r.client.ledger.CheckAddress(ctx); err != nil {
		return ledger.Write{}, err
	}
	stored, err := r.client.ledger.Await(ctx, r.key.ID, time.Time{})
	switch {
	case stored.Unfinished() && (err != nil || !stored.Repeatable()):
		return stored, doubtError(stored, idempotency.StillInDoubt(stored, err))
	case err != nil:
		return stored, err
	}
	return stored, r.checkSameKind(stored)
}

// checkSameKind fails if the key was first used with another tool than the record's create tool.
func (r *wantedRecord) checkSameKind(stored ledger.Write) error {
	if first := stored.FirstWrite(); hasWrite(stored) && first.Tool != r.create.Name {
		return idempotency.KeyReused(first, r.create.Name)
	}
	return nil
}

// refused adds advice to the refusal of a change.
func (r *wantedRecord) refused(res *Result, stored ledger.Write) *Result {
	if hasWrite(stored) {
		res.Advice = fmt.Sprintf("If the record was deleted in the app, "+
			"Forget the key %q, and Ensure will create it anew.", r.key.Name)
	}
	return withRecord(res, stored)
}
