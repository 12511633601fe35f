package casa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/casa/internal/answer"
	"github.com/casa-sdk/casa-go/casa/internal/content"
	"github.com/casa-sdk/casa-go/casa/internal/idempotency"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// Ensure makes the record with that key hold args. The first call creates the
// record, a later one updates the fields that differ from what was last sent,
// and one with no difference sends nothing and has Replayed true. The result's
// CreatedID gives the record's id each time. It needs [WithStore].
//
// Ensure compares args with what it last sent, and never reads the record. So an
// edit in the app stays until your value for that field changes. The exception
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
// The key is an idempotency key, so Ensure also finds a record that was created
// with [WithIdempotencyKey]. After any error or refusal it is safe to call it
// again. While its create or an attachment is in doubt, it is [ErrOutcomeUnknown].
// An update in doubt needs nobody, since the next call sends those fields again.
// But as that update could still land, other values are [ErrOutcomeUnknown] for
// 10 minutes after it, with the rest of that time in [CallError].RetryAfter.
func Ensure[Args RecordArgs](ctx context.Context, c *Client, key string, args Args, opts ...CallOption) (*Result, error) {
	r, err := newRecord(ctx, c, key, &args, opts)
	if err != nil {
		return nil, r.endWithError(ctx, err)
	}
	return r.ensure(ctx)
}

// WithUnsetFieldsKept has [Ensure] change only the fields that are set in its
// arguments, and leave the others as it last sent them. Once the key has a
// record, even required fields can be left out. Other calls ignore it.
func WithUnsetFieldsKept() CallOption { return func(cl *call) { cl.keepUnset = true } }

// WithPaused has [Ensure] pause a maintenance plan, for which its arguments have no field.
// A later Ensure with neither this nor [WithUnsetFieldsKept] resumes it. Other calls ignore it.
func WithPaused() CallOption { return func(cl *call) { cl.paused = true } }

// activeField is the argument of an update that is false for a paused record.
const activeField = "active"

// wantedRecord is what a caller wants the record with a key to hold.
type wantedRecord struct {
	client    *Client
	key       ledger.Key
	create    *spec.Tool
	args      any // a pointer to the struct
	opts      []CallOption
	files     []Attachment // in the order of want.Files
	want      *content.Content
	keepUnset bool
	paused    bool
}

func newRecord[Args RecordArgs](ctx context.Context, c *Client, key string, args *Args, opts []CallOption) (*wantedRecord, error) {
	r := &wantedRecord{client: c, key: ledger.UserKey(key), create: createTool[Args](), args: args, opts: opts}
	if err := c.checkKey(key); err != nil {
		return r, err
	}
	cl := c.newToolCall(ctx, r.create, opts)
	checkedAs := r.create
	if cl.keepUnset {
		checkedAs = withNothingRequired(r.create) // a create checks them again
	}
	encoded, err := c.encodeTypedArgs(checkedAs, args, len(cl.files))
	switch {
	case err != nil:
		return r, transport.Invalid("%w", err)
	case cl.idempotencyKey != nil:
		return r, transport.Invalid("Ensure has its own key, and takes no WithIdempotencyKey")
	case cl.paused && spec.UpdaterOf(r.create).Param(activeField) == nil:
		return r, transport.Invalid("WithPaused is only for a maintenance plan")
	case len(cl.files) > 0 && !r.create.TakesFiles:
		return r, transport.Invalid("files: Casa's guide shows no way to keep files with a %s, so none are sent", r.create.Record)
	}
	for _, file := range cl.files {
		if _, _, err := file.aroundData(); err != nil { // now, and not after the first write
			return r, err
		}
	}
	cl.request.Args = encoded
	r.files, r.keepUnset, r.paused = cl.files, cl.keepUnset, cl.paused
	if r.want, err = cl.content(); err != nil {
		return r, err
	}
	for _, p := range r.create.Params {
		if p.Required && r.want.Values[p.Name] == 0.0 {
			delete(r.want.Values, p.Name) // a struct sends it even when it is left out
		}
	}
	return r, nil
}

func withNothingRequired(tool *spec.Tool) *spec.Tool {
	lenient := *tool
	lenient.Params = slices.Clone(tool.Params)
	for i := range lenient.Params {
		lenient.Params[i].Required = false
	}
	return &lenient
}

// createTool goes by the type's name, which is generated from the tool's.
func createTool[Args RecordArgs]() *spec.Tool {
	name := reflect.TypeFor[Args]().Name()
	return spec.Tools[slices.IndexFunc(spec.Tools, func(t *spec.Tool) bool {
		return t.Creates() && strings.EqualFold(strings.ReplaceAll(t.Name, "_", "")+"Args", name)
	})]
}

// ensure makes one write at a time, each from what the store then says, until none is needed.
func (r *wantedRecord) ensure(ctx context.Context) (*Result, error) {
	var result *Result                // of the first write that this call has sent
	resultID, fieldsSent := "", false // the record that it went to, and whether the fields have been sent
	for {
		w, err := r.awaitKey(ctx)
		if err = r.check(w, err); err != nil {
			return nil, r.endWithError(ctx, err)
		}
		if w.FirstWrite().State == ledger.NotSent || createdID(w.FirstWrite()) != resultID {
			result, fieldsSent = nil, false // the key has been forgotten or erased since
		}
		// Fields are sent once, or two replicas with different values would undo each other for ever.
		step, err := r.nextStep(w, fieldsSent)
		switch {
		case err != nil:
			return nil, r.endWithError(ctx, err)
		case step == nil && result == nil:
			return withRecord(r.endUnchanged(ctx, w), w), nil
		case step == nil:
			return withRecord(result, w), nil
		}
		res, err := step.send(ctx)
		switch {
		case errors.Is(err, ledger.ErrChanged) && !errors.Is(err, ErrOutcomeUnknown):
			continue // another call got there first, perhaps with other values
		case err != nil:
			return nil, err
		case !res.OK && w.FirstWrite().State == ledger.Done:
			res.Advice = fmt.Sprintf("If the record was deleted in the app, Forget the key %q, and Ensure will create it anew.", r.key.Name)
			fallthrough
		case !res.OK:
			return withRecord(res, w), nil
		}
		// Without another read, so that a store that fails now hides no result.
		if result = withRecord(cmp.Or(result, res), w); step.last {
			return result, nil
		}
		resultID, _ = result.CreatedID()
		fieldsSent = step.tool != r.create.Name || !r.paused // a create cannot pause
	}
}

// check returns what keeps the key from its next write. The waitErr is why w could not be awaited.
func (r *wantedRecord) check(w ledger.Write, waitErr error) error {
	switch first := w.FirstWrite(); {
	case w.Unfinished() && (waitErr != nil || !w.Repeatable()):
		return doubtError(w, idempotency.StillInDoubt(w, waitErr))
	case waitErr != nil:
		return waitErr
	case first.State != ledger.NotSent && first.Tool != r.create.Name:
		return idempotency.KeyReused(first, r.create.Name)
	}
	return nil
}

func doubtError(w ledger.Write, why error) *CallError {
	return &CallError{Tool: w.Tool, CorrelationID: w.CorrelationID, OutcomeUnknown: true, Err: why}
}

// withRecord has res name the key's record, as the answer to an update or an attachment does not.
func withRecord(res *Result, w ledger.Write) *Result {
	if first := w.FirstWrite(); first.State == ledger.Done {
		if res.Created = answer.Decode(first.Answer).Created; createdID(first) == "" {
			res.Created = nil
		}
	}
	return res
}

// awaitKey returns the key's write once that is no longer under way. If it
// was remembered without its arguments, it is first given those of this call.
func (r *wantedRecord) awaitKey(ctx context.Context) (ledger.Write, error) {
	if err := r.client.ledger.CheckAddress(ctx); err != nil {
		return ledger.Write{}, err
	}
	return r.client.ledger.Change(ctx, r.key.ID, func(w ledger.Write) (ledger.Event, error) {
		remembered := w.State != ledger.NotSent && w.First == nil && w.Contents.Fields == nil
		if !remembered || w.Tool != r.create.Name || r.want.InOtherHome(w) {
			return nil, nil
		}
		return ledger.Edit(func(w *ledger.Write) {
			if home := w.Contents.Home; w.Contents.Fields == nil {
				w.Fingerprint, w.Contents = r.want.Fingerprint(), r.want.Stored(r.key.Name)
				w.Contents.Home = home
			}
		}), nil
	})
}

// endUnchanged returns the result of the key's latest write that is known to be done, and shows that to the observers as a call.
func (r *wantedRecord) endUnchanged(ctx context.Context, w ledger.Write) *Result {
	if w.State != ledger.Done {
		w = w.FirstWrite()
	}
	cl := r.client.newToolCall(ctx, cmp.Or(spec.Lookup(w.Tool), r.create), r.opts)
	cl.reply = pipeline.Answered(ledger.Done, w.Answer)
	cl.reply.Earlier = &w
	result, _ := observe(ctx, cl, r.args, func(context.Context) (*Result, error) { return cl.result(), nil })
	return result
}

// endWithError returns an error that Ensure met outside its writes as a [*CallError], and shows it to the observers as a call.
func (r *wantedRecord) endWithError(ctx context.Context, err error) error {
	cl := r.client.newToolCall(ctx, r.create, r.opts)
	if doubt, ok := errors.AsType[*CallError](err); ok {
		// The error is about an earlier write, which is in doubt.
		cl.request.Tool, cl.request.CorrelationID = cmp.Or(spec.Lookup(doubt.Tool), r.create), doubt.CorrelationID
		cl.reply.State, cl.reply.RetryAfter = ledger.InDoubt, doubt.RetryAfter
		err = doubt.Err
	}
	_, err = observe(ctx, cl, r.args, func(context.Context) (*Result, error) { return nil, err })
	return err
}
