package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/toolcall"
)

// Every approval, denial and withdrawal goes through a decider, whether it comes
// from an approver or from Approve, Run, Decline or Withdraw.
//
// An approval and a denial of the same request can race, on different replicas.
// They take the same two steps in opposite orders, so that one always sees the other:
//
//   - An approval claims the write's key in the ledger, and then stores its decision.
//   - A denial reads the decision, waits until nobody holds the key, and then stores its own.
//
// A decision is stored only if the request has not changed since it was read. So
// either the denial finds the write, or the approval finds the denial before it sends.

// decider applies one approval, denial or withdrawal to a request.
type decider struct {
	*Toolset
	// given is the request as the caller has it, which may be only its ID.
	given Request
	// heldFiles are the request's files, if the caller has them in memory.
	heldFiles []casa.Attachment
	decidedAt pipeline.Moment

	// stored is the request as it was last read or saved. If the store has none, it holds the given one.
	stored *storedRequest
}

func (ts *Toolset) newDecider(given Request) *decider {
	return &decider{Toolset: ts, given: given, decidedAt: pipeline.Now(), stored: newStored(given)}
}

// decideForHost is the body of the public methods that decide on a request.
func (ts *Toolset) decideForHost(
	ctx context.Context, action Action, given Request, act func(*decider, context.Context) Output,
) (Output, error) {
	d := ts.newDecider(given)
	event := Event{Action: action, RequestID: given.ID, Tool: given.Tool}
	return ts.perform(ctx, event, func(ctx context.Context, event *Event) Output {
		out := d.decide(ctx, act)
		event.Tool, event.Args = d.stored.Request.Tool, d.stored.Request.Args
		if event.Tool != "" {
			// The text must say which call it is about. The host gives it to the model in a separate message, and not
			// as the tool call's result, perhaps hours after the call.
			args := toolcall.Shorten(string(event.Args), maxQuotedBytes)
			out.Text += fmt.Sprintf("\nThis is the outcome of the call %s %s", event.Tool, args)
		}
		return out
	})
}

// decide reads the request from the store, and has act decide on it.
func (d *decider) decide(ctx context.Context, act func(*decider, context.Context) Output) Output {
	limitedCtx, cancel := limitWait(ctx, unknownTool)
	defer cancel()
	err := d.reload(limitedCtx)
	switch {
	case errors.Is(err, casa.ErrInvalid):
		return unsent(err)
	case err != nil && !rulesFor(d.tool()).urgent:
		return undetermined(err)
	case !d.tool().Writes:
		return act(d, ctx) // the limit on waiting is only for writes
	}
	return act(d, limitedCtx)
}

func (d *decider) tool() *spec.Tool { return toolNamed(d.stored.Request.Tool) }

func (d *decider) reload(ctx context.Context) error {
	ctx, cancel := d.storeContext(ctx, d.tool(), d.decidedAt)
	defer cancel()
	stored, err := d.load(ctx, d.stored.Request)
	if err == nil {
		d.stored = stored
	}
	return err
}

// trySave stores changed in place of the request, and reports whether it did.
// If someone else has changed the request meanwhile, it reads the request again instead.
func (d *decider) trySave(ctx context.Context, changed storedRequest) (bool, error) {
	saved, err := d.save(ctx, &changed)
	switch {
	case saved:
		d.stored = &changed
		return true, nil
	case err != nil:
		return false, err
	}
	return false, d.reload(ctx)
}
