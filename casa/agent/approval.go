package agent

import (
	"cmp"
	"context"
	"strings"

	"github.com/casa-sdk/casa-go/internal/toolcall"
)

// maxReasonBytes is how much of a person's reason for a denial is stored.
const maxReasonBytes = 1000

// Request returns the stored request with that ID, decided or not, to show its
// card again. If the account has none, the error matches [ErrExpired].
func (ts *Toolset) Request(ctx context.Context, id string) (Request, error) {
	stored, err := ts.load(ctx, Request{ID: id})
	if err != nil || stored.Request.Tool == "" {
		return Request{}, cmp.Or(err, errNoRequest)
	}
	return stored.Request, nil
}

// Approve records a person's approval of the pending request with that ID, and sends the request.
// It works on any toolset whose client has the same store and account.
//
// The first decision on a request stands, whether it came from Approve, [Toolset.Run],
// [Toolset.Decline] or an approver. Later ones wait for it and get its outcome. If the
// request was approved and then not sent, as when Casa could not be reached or its write was
// settled as not done, a later Approve tries again and a later Decline closes the request.
// If the outcome cannot be found out, it is [StatusUnknown], and Approve is safe to repeat.
//
// A stop of the water is the exception: every approval of it sends it again.
//
// The store forgets a request about a day after its approval, or an hour after it expires
// if that is later. Its outcome is then [StatusUnknown], with an Err that matches [ErrExpired].
// The returned error is as for [Toolset.Call].
func (ts *Toolset) Approve(ctx context.Context, id string) (Output, error) {
	return ts.decideForHost(ctx, ActionApprove, Request{ID: id}, (*decider).approve)
}

// Decline records a person's denial of the request with that ID. It never sends anything.
//
// If the request was approved first, Decline waits for that outcome and returns it. There is one exception: if the
// request is still waiting in the client's queue two minutes after its approval, Decline cancels it. If the store
// does not have the request, the outcome is [StatusUnknown], and the denial is kept for ever, so that a later
// [Toolset.Run] does not send it.
func (ts *Toolset) Decline(ctx context.Context, id string) (Output, error) {
	return ts.DeclineWithReason(ctx, id, "")
}

// DeclineWithReason is like [Toolset.Decline], and also tells the model the person's reason in their own words, such
// as "the amount was $204".
func (ts *Toolset) DeclineWithReason(ctx context.Context, id, reason string) (Output, error) {
	return ts.decideForHost(ctx, ActionDecline, Request{ID: id}, func(d *decider, ctx context.Context) Output {
		return d.close(ctx, declined, ts.storableReason(reason))
	})
}

func (ts *Toolset) storableReason(reason string) string {
	return toolcall.Shorten(ts.internals.Redact(strings.TrimSpace(reason)), maxReasonBytes)
}

// Withdraw closes the request with that ID when nobody has denied it, as when its
// card was dismissed. It is [Toolset.Decline] with [ErrWithdrawn] as the reason.
func (ts *Toolset) Withdraw(ctx context.Context, id string) (Output, error) {
	return ts.decideForHost(ctx, ActionWithdraw, Request{ID: id}, func(d *decider, ctx context.Context) Output {
		return d.close(ctx, withdrawn, "")
	})
}

// Run is [Toolset.Approve] for a request that the host has stored itself, and
// has the same guarantees. It asks nobody: for a request with Confirm, calling
// Run says that a person has approved it. It refuses a request that was altered,
// that is another account's, or whose files have changed. A stop of the water is
// sent even if the store has failed.
//
// A request from v0.1.0, with Version 1, names no account and no time. It can
// run once on any account and never expires, but it cannot start the water.
func (ts *Toolset) Run(ctx context.Context, req Request) (Output, error) {
	// This toolset's options are not checked here. Even if they forbid the request, another toolset may have sent it
	// already, and the caller must then get that outcome.
	if _, err := ts.verify(req); err != nil {
		event := Event{Action: ActionApprove, RequestID: req.ID, Tool: req.Tool}
		return ts.perform(ctx, event, func(context.Context, *Event) Output { return unsent(invalid(err)) })
	}
	return ts.decideForHost(ctx, ActionApprove, req, (*decider).approve)
}
