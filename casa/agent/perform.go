package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/toolcall"
)

var errPanicked = errors.New("the action panicked")

// perform runs every action of a toolset. It reports the action to the observers, and limits the size of its Output.
func (ts *Toolset) perform(ctx context.Context, event Event, act func(context.Context, *Event) Output) (Output, error) {
	began := time.Now()
	ts.ledger.Sweep(ctx)
	if len(ts.observers) > 0 && event.Args != nil {
		event.Args = []byte(ts.internals.Redact(string(event.Args)))
	}
	contexts := make([]context.Context, len(ts.observers))
	for i, observer := range ts.observers {
		if observer.Begin != nil {
			if next := observer.Begin(ctx, observer.view(event)); next != nil {
				ctx = next
			}
		}
		contexts[i] = ctx
	}

	// Deferred, so that the observers see the end of an action that panics too.
	out := Output{Status: StatusUnknown, IsError: true, Err: errPanicked}
	defer func() {
		for i, observer := range slices.Backward(ts.observers) {
			if observer.End != nil {
				observer.End(contexts[i], observer.view(event.ended(out, time.Since(began))))
			}
		}
	}()

	out = act(ctx, &event)
	out.IsError = out.Status != StatusDone && out.Status != StatusPending
	out.Text = toolcall.Cap(ts.internals.Redact(out.Text), ts.maxOutput)
	return out, toolcall.ForHost(ctx, out.Err, casa.ErrUnauthorized, casa.ErrStore)
}

type maxWaitKey struct{}

// ContextWithMaxWait is for a host that gives up on a call after a while. Under
// it, a write that cannot start within d is not sent, and the model is told when
// to try again. The time that an approver takes does not count. If a write is in
// flight when ctx ends, the call still waits for the response, so that a retry gets its outcome.
func ContextWithMaxWait(ctx context.Context, d time.Duration) context.Context {
	return context.WithValue(casa.ContextWithGracefulCancel(ctx), maxWaitKey{}, d)
}

// limitWait applies the limit of [ContextWithMaxWait] to a write.
func limitWait(ctx context.Context, tool *spec.Tool) (context.Context, context.CancelFunc) {
	if d, ok := ctx.Value(maxWaitKey{}).(time.Duration); ok && tool.Writes {
		return context.WithTimeout(ctx, d)
	}
	return ctx, func() {}
}
