package agent

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/casa-sdk/casa-go/casa"
)

// Observer sees everything that a toolset is asked to do, including the calls
// that never reach Casa. Each function is optional, runs on the calling
// goroutine, and must be safe for concurrent calls.
type Observer struct {
	// Begin runs first. If it returns a context, the action uses that context, so
	// the client's own observer gets it for each call to Casa. It may return nil.
	Begin func(context.Context, Event) context.Context
	// End runs once for each Begin, with the context that Begin returned.
	End func(context.Context, Event)
	// Contents fills in Args and Output, which hold the household's private data.
	Contents bool
}

// Action is what a toolset was asked to do.
type Action string

// The actions of an [Event].
const (
	ActionCall     Action = "call"
	ActionPrepare  Action = "prepare"
	ActionApprove  Action = "approve" // [Toolset.Approve] or [Toolset.Run]
	ActionDecline  Action = "decline"
	ActionWithdraw Action = "withdraw"
)

// Event describes one action, with what is known about it so far.
type Event struct {
	Action Action
	// Tool is empty for a name that no tool has, since a model can write anything
	// there. For a request that is given by its ID, it is known only at the end.
	Tool      string
	RequestID string // the request that was made or decided on, if any

	// These are set at the end.
	Status Status
	// Reason is why the status is not sent: invalid, not_offered, declined,
	// withdrawn, expired, other_account, rate_limited, unavailable or failed.
	Reason        string
	Repeat        bool
	CorrelationID string // identifies the call to Casa, if one was made
	Duration      time.Duration

	// These are set only for an observer that asks for Contents.
	Args   json.RawMessage
	Output *Output // nil until the end
}

// WithObserver shows every action to o. Use the option again to add another observer.
func WithObserver(o Observer) Option {
	return func(c *config) { c.observers = append(c.observers, o) }
}

// view returns as much of the event as the observer may see.
func (o Observer) view(event Event) Event {
	event.Tool = toolNamed(event.Tool).Name
	if !o.Contents {
		event.Args, event.Output = nil, nil
	}
	return event
}

// ended returns the event with the action's outcome filled in.
func (e Event) ended(out Output, duration time.Duration) Event {
	e.Status = out.Status
	e.Repeat = out.Repeat
	e.Duration = duration
	e.Output = &out
	if out.Pending != nil {
		e.RequestID = out.Pending.ID
	}
	if callErr, ok := errors.AsType[*casa.CallError](out.Err); ok {
		e.CorrelationID = callErr.CorrelationID
	} else if out.Result != nil {
		e.CorrelationID = out.Result.CorrelationID
	}
	if out.Status == StatusNotSent {
		e.Reason = reasonFor(out.Err)
	}
	return e
}

// reasons has the values of [Event].Reason. An error can match several, so the most specific come first.
var reasons = []struct {
	err  error
	name string
}{
	{ErrNotOffered, "not_offered"},
	{ErrOtherAccount, "other_account"},
	{ErrDeclined, "declined"},
	{ErrWithdrawn, "withdrawn"},
	{casa.ErrStartWithdrawn, "withdrawn"},
	{ErrExpired, "expired"},
	{casa.ErrInvalid, "invalid"},
	{casa.ErrRateLimited, "rate_limited"},
	{casa.ErrUnavailable, "unavailable"},
}

func reasonFor(err error) string {
	for _, reason := range reasons {
		if errors.Is(err, reason.err) {
			return reason.name
		}
	}
	return "failed"
}
