package casa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// Ensure makes the record with that key hold args. The first call creates the
// record, a later one updates the fields that differ from what was last sent,
// and one with no difference sends nothing and has Replayed true. The result's
// CreatedID gives the record's id each time. It needs [WithStore].
//
// A text that is no longer set is emptied. A change that the update tool cannot
// make, such as another home or a date that is no longer set, is [ErrInvalid].
// [WithUnsetFieldsKept] leaves such fields alone.
//
// Files given by [WithAttachments] are attached once each, and are told apart by
// their content. There may be more than five.
//
// The key is an idempotency key, so Ensure also finds a record that was created
// with [WithIdempotencyKey]. While one of the key's writes is in doubt, Ensure is
// [ErrOutcomeUnknown]. After any error or refusal it is safe to call it again,
// and it goes on from the last write that was done.
func Ensure[Args RecordArgs](ctx context.Context, c *Client, key string, args Args, opts ...CallOption) (*Result, error) {
	r, err := newRecord(ctx, c, key, &args, opts)
	var res *Result
	if err == nil {
		res, err = r.ensure(ctx)
	}
	return res, r.callError(err)
}

// WithUnsetFieldsKept has [Ensure] change only the fields that are set in its
// arguments, and leave the others as it last sent them. Other calls ignore it.
func WithUnsetFieldsKept() CallOption { return func(k *call) { k.keepUnset = true } }

// record is what a caller wants the record with a key to hold.
type record struct {
	client    *Client
	key       string
	create    *spec.Tool
	args      any // a pointer to the struct
	opts      []CallOption
	files     []Attachment // in the order of want.Files
	want      hashedContent
	keepUnset bool
}

func newRecord[Args RecordArgs](ctx context.Context, c *Client, key string, args *Args, opts []CallOption) (*record, error) {
	r := &record{client: c, key: key, create: createTool[Args](), args: args, opts: opts}
	if err := c.checkKey(key); err != nil {
		return r, err
	}
	k := c.newCall(ctx, r.create, http.MethodPost, c.toolsURL, opts)
	switch err := k.checkTyped(args); {
	case err != nil:
		return r, transport.Invalid("%w", err)
	case k.key != nil:
		return r, transport.Invalid("Ensure has its own key, and takes no WithIdempotencyKey")
	case len(k.files) > 0 && !r.create.TakesFiles:
		return r, transport.Invalid("files: Casa keeps no files with a %s", r.create.Record)
	}
	for _, file := range k.files {
		if _, _, err := file.aroundData(); err != nil { // now, and not after the first write
			return r, err
		}
	}
	var err error
	r.files, r.keepUnset = k.files, k.keepUnset
	r.want, err = k.hashContent(key, args)
	return r, err
}

// createTool goes by the type's name, which is generated from the tool's.
func createTool[Args RecordArgs]() *spec.Tool {
	name := reflect.TypeFor[Args]().Name()
	return spec.Tools[slices.IndexFunc(spec.Tools, func(t *spec.Tool) bool {
		return t.Creates() && strings.EqualFold(strings.ReplaceAll(t.Name, "_", "")+"Args", name)
	})]
}

// ensure makes one write at a time, each from what the store then says, until none is needed.
func (r *record) ensure(ctx context.Context) (*Result, error) {
	var first *Result // of the writes that this call has sent
	for {
		h, err := r.history(ctx)
		if err != nil {
			return nil, err
		}
		// Fields are sent once, or two replicas with different values would undo each other for ever.
		next, err := r.nextWrite(h, first != nil)
		switch {
		case err != nil:
			return nil, err
		case next == nil:
			return h.withRecord(cmp.Or(first, replayOf(h.latest))), nil
		}
		res, err := next.send(ctx)
		switch {
		case errors.Is(err, errKeyReused) && ctx.Err() == nil, err == nil && res.Replayed:
			continue // another call made that write, perhaps with other values
		case err != nil:
			return nil, err
		case !res.OK:
			return h.withRecord(res), nil
		}
		// Without another read, so that a store that fails now hides no result.
		if first = cmp.Or(first, res); next.last {
			return h.withRecord(first), nil
		}
	}
}

// plannedWrite is one of the writes that bring a record up to date.
type plannedWrite struct {
	send func(context.Context) (*Result, error)
	last bool
}

// nextWrite returns nil if the record is up to date.
func (r *record) nextWrite(h history, fieldsSent bool) (*plannedWrite, error) {
	has := h.latest.Contents
	files, sums := r.filesNotIn(has.Files)
	batch := min(len(files), MaxAttachments)
	switch {
	case h.create.State != ledger.NotSent && otherHome(h.latest, r.want.Home):
		return nil, homeChanged(has.Home, r.want.Home)
	case h.create.State == ledger.NotSent || lacksArguments(h.create):
		return &plannedWrite{last: batch == len(files), send: func(ctx context.Context) (*Result, error) {
			return r.client.typed(ctx, r.create.Name, r.args, r.options(files[:batch], WithIdempotencyKey(r.key)))
		}}, nil
	case h.latest.Unfinished():
		return nil, doubtError(h.latest, nil)
	}

	id, update := createdID(h.create), spec.UpdaterOf(r.create)
	wanted := r.wantedFields(has.Fields)
	switch changed := !fieldsSent && !maps.Equal(has.Fields, wanted); {
	case !changed && len(files) == 0:
		return nil, nil
	case id == "":
		return nil, transport.Invalid("the record with the key %q has changes to send, but its id is not known: settle its write as done again, this time with the id", r.key)
	case changed:
		args, err := r.changes(update, id, has.Fields, wanted)
		has.Fields = wanted
		return r.change(h, update.Name, args, nil, has, len(files) == 0), err
	}
	args := AttachFileArgs{Home: has.Home, TargetType: TargetType(r.create.Record), TargetID: id}
	has.Files = slices.Concat(has.Files, sums[:batch])
	return r.change(h, "attach_file", args, files[:batch], has, batch == len(files)), nil
}

// wantedFields returns the hashes of the fields that the record is to hold.
func (r *record) wantedFields(sent map[string]string) map[string]string {
	if !r.keepUnset {
		return r.want.Fields
	}
	wanted := map[string]string{}
	maps.Copy(wanted, sent)
	maps.Copy(wanted, r.want.Fields)
	return wanted
}

// change plans the write that follows h, after which the record holds after.
func (r *record) change(h history, tool string, args any, files []Attachment, after ledger.Contents, last bool) *plannedWrite {
	keyed := func(k *call) { k.key, k.contents = new(changeKey(r.key, h.changes+1)), after }
	return &plannedWrite{last: last, send: func(ctx context.Context) (*Result, error) {
		return r.client.Call(ctx, tool, args, r.options(files, keyed)...)
	}}
}

// options returns the caller's, with files in place of theirs.
func (r *record) options(files []Attachment, key CallOption) []CallOption {
	return append(slices.Clip(r.opts), key, func(k *call) { k.files = files })
}

// filesNotIn returns each content once, with its hash.
func (r *record) filesNotIn(attached []string) (files []Attachment, sums []string) {
	for i, sum := range r.want.Files {
		if !slices.Contains(attached, sum) && !slices.Contains(sums, sum) {
			files, sums = append(files, r.files[i]), append(sums, sum)
		}
	}
	return files, sums
}

// changes returns the arguments of the update from the fields that were sent to those that are wanted.
func (r *record) changes(update *spec.Tool, id string, sent, wanted map[string]string) (spec.Args, error) {
	args := spec.Args{update.IDParam: id}
	var problems []string
	for _, field := range r.create.Params {
		p := update.Param(field.Name)
		switch value, set := r.want.values[field.Name]; {
		case sent[field.Name] == wanted[field.Name] && (p == nil || !p.Required):
		case p == nil:
			problems = append(problems, fmt.Sprintf("%s differs from what was last sent, and %s cannot change it", field.Name, update.Name))
		case set:
			args[p.Name] = value
		case p.Clearable:
			args[p.Name] = ""
		default:
			problems = append(problems, fmt.Sprintf("%s is no longer set, and %s cannot empty it", field.Name, update.Name))
		}
	}
	if problems != nil {
		return nil, transport.Invalid("%s", strings.Join(problems, "; "))
	}
	return args, nil
}

func homeChanged(was, now string) error {
	if was == "" {
		return transport.Invalid("home is %q, but the record was made with no home named: if that is its home, say so with Adopt", now)
	}
	return transport.Invalid("home is %q, but the record is in %q, and no tool can move it", now, was)
}

// callError gives an error that no call made the form of one that a call did.
func (r *record) callError(err error) error {
	if _, ready := errors.AsType[*CallError](err); ready || err == nil {
		return err
	}
	return &CallError{Tool: r.create.Name, Err: r.client.transport.Key.Error(err)}
}
