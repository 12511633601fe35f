package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// senderPoll is how often a click looks whether an earlier yes has sent its write.
const senderPoll = 100 * time.Millisecond

// click acts on a request that is still open. It returns false if it must look at the request again.
type click func(context.Context, *storedRequest) (Output, bool)

// decide loads the request, or takes the given one if the store has none, and has act decide it.
func (ts *Toolset) decide(ctx context.Context, e *Event, given *Request, act click) Output {
	waiting, cancel := limitWait(ctx, unknownTool)
	defer cancel()
	loading, cancelLoad := limitForStop(waiting, toolNamed(e.Tool)) // only Run knows the tool yet
	defer cancelLoad()
	stored, err := ts.load(loading, e.RequestID, given)
	if err != nil {
		return unread(err)
	}
	e.Tool, e.Args = stored.Request.Tool, stored.Request.Args
	tool := toolNamed(e.Tool)
	if !tool.Writes {
		waiting = ctx
	}
	ts.sweep(waiting, tool)
	out := ts.follow(waiting, stored, act)
	// A host passes this text on in a message of its own, perhaps hours after the call.
	out.Text += fmt.Sprintf("\nThis is the outcome of the call %s %s", e.Tool, shorten(string(e.Args), maxQuotedBytes))
	return out
}

// follow reloads the request until it has an outcome, or act has had its way.
func (ts *Toolset) follow(ctx context.Context, stored storedRequest, act click) Output {
	for req := stored.Request; ; {
		out, ok := ts.earlierOutcome(ctx, &stored)
		if !ok {
			out, ok = act(ctx, &stored)
		}
		if ok {
			return out
		}
		var err error
		if stored, err = ts.load(ctx, req.ID, &req); err != nil {
			return ts.underWay(req, err)
		}
	}
}

// unread is the outcome of a click that could not load its request.
func unread(err error) Output {
	if isAny(err, ErrExpired, casa.ErrInvalid) {
		return unsent(err)
	}
	return Output{
		Text: "Nothing was sent just now, because the application could not read the request. If a person approved it earlier, " +
			"it may have happened then. Do not make the call anew: tell the user, who can answer the same request again later.",
		Status: StatusUnknown, Err: fmt.Errorf("%w: %w", casa.ErrOutcomeUnknown, err),
	}
}

// underWay is the outcome of a click that could not wait for another, which has got ahead of it.
func (ts *Toolset) underWay(req Request, err error) Output {
	return ts.recorded(req.Tool, ledger.Write{State: ledger.Sending}, err)
}

// earlierOutcome returns what an earlier click has made of the request, waiting for a write that is under way.
func (ts *Toolset) earlierOutcome(ctx context.Context, stored *storedRequest) (_ Output, found bool) {
	if stored.State == undecided {
		return Output{}, false
	}
	if why := closedBecause[stored.State]; why != nil {
		out := unsent(why)
		out.Repeat = true
		return out, true
	}
	w, err := ts.ledger.Await(ctx, stored.ledgerKey().ID)
	if err == nil && stored.State != finished {
		if w.State == ledger.NotSent || blocks(w.Answer) {
			return Output{}, false
		}
		ts.saveAfterSending(ctx, stored, finished) // its sender may have died before it could say so
	}
	return ts.recorded(stored.Request.Tool, w, err), true
}

// awaitSender is the step of a click that came after a yes whose write has yet to leave.
func (ts *Toolset) awaitSender(ctx context.Context, stored *storedRequest) (Output, bool) {
	select {
	case <-time.After(senderPoll):
		return Output{}, false
	case <-ctx.Done():
		return ts.underWay(stored.Request, transport.ContextError(ctx)), true
	}
}
