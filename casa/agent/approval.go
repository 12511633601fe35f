package agent

import (
	"context"
)

// postpone stores the call for a person to decide on later.
func (ts *Toolset) postpone(ctx context.Context, c *checked) Output {
	req, err := ts.request(ctx, c)
	if err == nil {
		err = ts.storePending(ctx, req, c)
	}
	if err == nil {
		return pending(req)
	}
	out := unsent(err)
	if c.StopsWater {
		out.Text += " " + stopByHand
	}
	return out
}

// Request returns the stored request with that ID, decided or not, to show its
// card again. If the account has none, the error matches [ErrExpired].
func (ts *Toolset) Request(ctx context.Context, id string) (Request, error) {
	stored, err := ts.load(ctx, id, nil)
	return stored.Request, err
}

// Approve is a person's yes to the pending request with that ID, and sends it.
// It works on any toolset whose client has the same store and account.
//
// Of any number of calls to Approve and [Toolset.Decline], the first decides,
// and the others get its outcome. If that was [StatusNotSent], as when Casa
// could not be reached, a later Approve tries again. A click that cannot read
// the request is [StatusUnknown]. The error is as for [Toolset.Call].
func (ts *Toolset) Approve(ctx context.Context, id string) (Output, error) {
	return ts.perform(ctx, Event{Action: ActionApprove, RequestID: id}, func(ctx context.Context, e *Event) Output {
		return ts.decideYes(ctx, e, nil)
	})
}

// Decline is a person's no to the pending request with that ID. It never sends
// anything. If the request was approved first, it returns that outcome.
func (ts *Toolset) Decline(ctx context.Context, id string) (Output, error) {
	return ts.perform(ctx, Event{Action: ActionDecline, RequestID: id}, func(ctx context.Context, e *Event) Output {
		return ts.decide(ctx, e, nil, ts.closeAs(declined))
	})
}

// Withdraw closes the pending request with that ID when nobody has said no, as
// when its card was dismissed. It is [Toolset.Decline] with [ErrWithdrawn] as the reason.
func (ts *Toolset) Withdraw(ctx context.Context, id string) (Output, error) {
	return ts.perform(ctx, Event{Action: ActionWithdraw, RequestID: id}, func(ctx context.Context, e *Event) Output {
		return ts.decide(ctx, e, nil, ts.closeAs(withdrawn))
	})
}

// Run is [Toolset.Approve] for a request that the host has stored itself, and
// has the same guarantees. It asks nobody: for a request with Confirm, calling
// Run says that a person agreed. It refuses a request that was altered, that is
// another account's, or whose files have changed. A stop of the water is
// sent even if the store has failed.
func (ts *Toolset) Run(ctx context.Context, req Request) (Output, error) {
	return ts.perform(ctx, Event{Action: ActionApprove, RequestID: req.ID, Tool: req.Tool}, func(ctx context.Context, e *Event) Output {
		switch c, err := ts.restore(req); {
		case err != nil:
			return unsent(invalid(err))
		case !c.Writes && !c.confirm:
			return ts.send(ctx, c)
		}
		return ts.decideYes(ctx, e, &req)
	})
}
