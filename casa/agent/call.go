package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// Call checks a model's tool call, asks a person if need be, and sends it.
//
// Whatever the model can act on is in the Output. The error is only for what
// the host must handle: a key that Casa rejects, a context that has ended, or
// an approver or store that failed. Even then the Output says whether the call happened.
func (ts *Toolset) Call(ctx context.Context, name string, args json.RawMessage) (Output, error) {
	return ts.perform(ctx, Event{Action: ActionCall, Tool: name, Args: args}, func(ctx context.Context, _ *Event) Output {
		c, err := ts.check(name, args)
		if err != nil {
			return unsent(err)
		}
		waiting, cancel := limitWait(ctx, c.Tool)
		defer cancel()
		ts.sweep(waiting, c.Tool)
		switch {
		case !c.confirm:
			return ts.sendUnasked(waiting, c)
		case ts.deferred:
			return ts.postpone(waiting, c)
		}
		return ts.askAndSend(ctx, c)
	})
}

// sweep lets the store drop what has expired, unless that would hold up a valve, or the search for its zone.
func (ts *Toolset) sweep(ctx context.Context, tool *spec.Tool) {
	if tool.Physical || tool.Record == "zone" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, storeTime)
	defer cancel()
	ts.ledger.Sweep(ctx)
}

func (ts *Toolset) askAndSend(ctx context.Context, c *checked) Output {
	if err := c.holdFiles(); err != nil {
		return unsent(err)
	}
	req, err := ts.request(ctx, c)
	if err != nil {
		return unsent(err)
	}
	yes, err := ts.approver(ctx, req.clone())
	switch {
	case err != nil:
		out := unsent(hostError{fmt.Errorf("agent: asking for approval: %w", err)})
		out.Text = "Not sent: nobody could be asked."
		return out
	case !yes:
		return unsent(ErrDeclined)
	case req.expired():
		return unsent(ErrExpired)
	case !c.Adds():
		c.expires = req.ExpiresAt
		return ts.send(ctx, c) // nobody can click this yes a second time
	}
	return ts.sendOnce(ctx, c, req.ledgerKey())
}

// Prepare checks a call and returns it as a request, for a host that stores
// requests itself and later calls [Toolset.Run], or [Toolset.Decline] with its ID.
// It writes nothing to Casa. If the call is at fault, the error matches
// [casa.ErrInvalid], and its text is meant for the model.
func (ts *Toolset) Prepare(ctx context.Context, name string, args json.RawMessage) (req Request, _ error) {
	out, _ := ts.perform(ctx, Event{Action: ActionPrepare, Tool: name, Args: args}, func(ctx context.Context, _ *Event) Output {
		c, err := ts.check(name, args)
		if err == nil {
			req, err = ts.prepare(ctx, c)
		}
		if err != nil {
			return unsent(err)
		}
		return pending(req)
	})
	if out.Pending == nil {
		return Request{}, out.Err
	}
	return req, nil
}

// prepare stores a request that a person will be asked about, so that their no holds against a later Run.
func (ts *Toolset) prepare(ctx context.Context, c *checked) (Request, error) {
	req, err := ts.request(ctx, c)
	if err != nil || !c.confirm {
		return req, err
	}
	ts.sweep(ctx, c.Tool)
	ctx, cancel := limitForStop(ctx, c.Tool)
	defer cancel()
	if _, err = ts.save(ctx, newStored(req), undecided); c.StopsWater {
		err = nil // Run can stop the water without the store
	}
	return req, err
}

// hostError marks a failure of something that the host supplies.
type hostError struct{ error }

func (e hostError) Unwrap() error { return e.error }

// forHost returns the error of an Output if it is one that the host must handle.
func forHost(ctx context.Context, out Output) error {
	_, hosts := errors.AsType[hostError](out.Err)
	if hosts || isAny(out.Err, casa.ErrUnauthorized, casa.ErrStore) || ctx.Err() != nil && errors.Is(out.Err, ctx.Err()) {
		return out.Err
	}
	return nil
}

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}
