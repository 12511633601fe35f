package transport

import (
	"context"
	"encoding/json"
	"slices"
	"time"
)

// Observation reports the events of one call to the client's observers. A nil Observation does nothing.
type Observation struct {
	client   *Client
	event    CallEvent
	began    time.Time
	contexts []context.Context // for each observer, the call's context after its Begin hook ran
}

// Observe tells the observers that a call begins, and returns the context for the call.
func (c *Client) Observe(ctx context.Context, event CallEvent, args any) (context.Context, *Observation) {
	if len(c.observers) == 0 {
		return ctx, nil
	}
	event.Tool = c.Key.Text(event.Tool)
	event.CorrelationID = c.Key.Text(event.CorrelationID)
	contentsWanted := slices.ContainsFunc(c.observers, func(observer Observer) bool { return observer.Contents })
	if args != nil && contentsWanted {
		encoded, _ := json.Marshal(args) // if they do not encode, the call's error will say so
		event.Args = c.Key.Bytes(encoded)
	}

	observation := &Observation{client: c, event: event, began: time.Now()}
	for _, observer := range c.observers {
		if observer.Begin != nil {
			if next := observer.Begin(ctx, visibleTo(observer, event)); next != nil {
				ctx = next
			}
		}
		observation.contexts = append(observation.contexts, ctx)
	}
	return ctx, observation
}

// visibleTo removes the call's contents from event, unless the observer has asked for them.
func visibleTo(observer Observer, event CallEvent) CallEvent {
	if !observer.Contents {
		// The error counts as contents, because a server may repeat private arguments in it.
		event.Args, event.Answer, event.Err = nil, nil, nil
	}
	return event
}

// RateLimited reports a 429.
func (o *Observation) RateLimited(report Report) {
	if o == nil {
		return
	}
	o.notify(report, func(observer Observer) hook { return observer.RateLimited })
}

// End reports the end of the call.
func (o *Observation) End(end CallEnd) {
	if o == nil {
		return
	}
	o.event.CorrelationID = o.client.Key.Text(end.CorrelationID)
	o.event.Replayed = end.Replayed
	o.event.Answer = end.Answer
	o.event.Err = end.Err
	o.event.Outcome, o.event.ErrorKind = end.outcome()
	o.notify(end.Report, func(observer Observer) hook { return observer.End })
}

type hook = func(context.Context, CallEvent)

// notify calls one hook of each observer. It goes in reverse order, so that their spans nest.
func (o *Observation) notify(report Report, hookOf func(Observer) hook) {
	event := o.event
	event.StatusCode = report.StatusCode
	event.Attempts = report.Attempts
	event.Waited = report.Waited
	event.RetryAfter = report.RetryAfter
	event.Duration = time.Since(o.began)
	for i, observer := range slices.Backward(o.client.observers) {
		if call := hookOf(observer); call != nil {
			call(o.contexts[i], visibleTo(observer, event))
		}
	}
}
