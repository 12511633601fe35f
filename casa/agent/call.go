package agent

import (
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
)

// Call checks a model's tool call, asks a person if it needs approval, and sends it.
//
// Whatever the model can act on is in the Output. The error is only for what
// the host must handle: a key that Casa rejects, a context that has ended, or
// an approver or store that failed. Even then the Output says whether the call happened.
func (ts *Toolset) Call(ctx context.Context, name string, args json.RawMessage) (Output, error) {
	event := Event{Action: ActionCall, Tool: name, Args: args}
	return ts.perform(ctx, event, func(ctx context.Context, _ *Event) Output {
		call, err := ts.check(name, args)
		switch {
		case err != nil:
			return unsent(err)
		case !call.confirm:
			return ts.sendUnasked(ctx, call)
		case ts.deferred:
			return ts.postpone(ctx, call)
		}
		return ts.askApprover(ctx, call)
	})
}

// sendUnasked sends a call that needs no approval.
func (ts *Toolset) sendUnasked(ctx context.Context, call *checkedCall) Output {
	sending := call.toBridge(pipeline.Now())
	ctx, cancel := limitWait(ctx, call.Tool)
	defer cancel()
	if !call.Adds() {
		return ts.send(ctx, sending)
	}
	files, err := call.describeFiles()
	if err != nil {
		return unsent(err)
	}
	keepUntil := time.Now().Add(keepAnswer)
	choice, err := ts.chooseKey(ctx, call, files, "", keepUntil)
	if err != nil {
		return unsent(err)
	}
	// Two entries in the store keep this call from making a duplicate: the [sharedKey] of all identical calls, and
	// the entry of the earlier write that it repeats, if there is one. Both expire. If this process were suspended
	// until then, it could make the write a second time. So the call gets a deadline well before that.
	entriesExpire := keepUntil
	if choice.earlier.State == ledger.Done {
		entriesExpire = choice.earlier.ChangedAt.Add(keepAnswer)
	}
	ctx, cancel = context.WithDeadline(ctx, entriesExpire.Add(-repeatWindow))
	defer cancel()
	key, err := ts.writeKey(ctx, choice.id, uuid.NewString(), keepUntil)
	if err != nil {
		return unsent(err)
	}
	sending.Key = &key
	out, _ := ts.sendOrRepeat(ctx, sending, call.copy)
	return out
}

// postpone stores the call for a person to decide on later.
func (ts *Toolset) postpone(ctx context.Context, call *checkedCall) Output {
	ctx, cancel := limitWait(ctx, call.Tool)
	defer cancel()
	req, err := ts.newRequest(ctx, call)
	if err == nil {
		err = ts.storePending(ctx, req, call)
	}
	if err == nil {
		return pending(req)
	}
	out := unsent(err)
	out.Text += rulesFor(call.Tool).adviceIfNotStored
	return out
}

// Prepare checks a call and returns it as a request, for a host that stores
// requests itself and later calls [Toolset.Run], or [Toolset.Decline] with its ID.
// It writes nothing to Casa. If the call is invalid, the error matches
// [casa.ErrInvalid], and its text is meant for the model.
func (ts *Toolset) Prepare(ctx context.Context, name string, args json.RawMessage) (Request, error) {
	event := Event{Action: ActionPrepare, Tool: name, Args: args}
	out, _ := ts.perform(ctx, event, func(ctx context.Context, _ *Event) Output {
		call, err := ts.check(name, args)
		if err != nil {
			return unsent(err)
		}
		req, err := ts.prepare(ctx, call)
		if err != nil {
			return unsent(err)
		}
		return pending(req)
	})
	if out.Pending == nil {
		return Request{}, out.Err
	}
	return *out.Pending, nil
}

// prepare makes the call's request. If the request needs approval,
// it is also stored, so that its ID is enough to decide on it.
func (ts *Toolset) prepare(ctx context.Context, call *checkedCall) (Request, error) {
	req, err := ts.newRequest(ctx, call)
	if err != nil || !call.confirm {
		return req, err
	}
	ctx, cancel := ts.storeContext(ctx, call.Tool, pipeline.Now())
	defer cancel()
	_, err = ts.save(ctx, newStored(req))
	if rulesFor(call.Tool).urgent {
		return req, nil // it can be approved and sent without the store
	}
	return req, err
}
