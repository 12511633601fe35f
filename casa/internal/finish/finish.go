// Package finish is the step that lets a write finish after its caller's context has ended.
//
// Cancelling a request that is in flight does not undo the write. It only loses
// the response. So if the client needs that response, the request runs as a
// background task, which goes on when the caller returns.
package finish

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/casa-sdk/casa-go/casa/internal/background"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// Step lets writes finish after their callers have returned. It runs them in Tasks.
type Step struct {
	Tasks *background.Group
}

// Handle implements [pipeline.Step].
func (s Step) Handle(ctx context.Context, req *pipeline.Request, next pipeline.Handler) pipeline.Reply {
	switch {
	case req.Graceful:
		return s.sendAndWait(ctx, *req, next)
	case req.NeedsResponse:
		return s.sendInBackground(ctx, *req, next)
	}
	return next(ctx, req)
}

// sendAndWait sends a call that was made under casa.ContextWithGracefulCancel. If ctx ends while the request waits in
// a queue, the request is not sent. Once an attempt has begun, sendAndWait waits for its response whatever happens to
// ctx. It runs as a task only so that Client.Wait waits for it too.
func (s Step) sendAndWait(ctx context.Context, req pipeline.Request, next pipeline.Handler) (reply pipeline.Reply) {
	req.AttemptContext = context.WithoutCancel(ctx)
	req.LateAnswerCounts = true
	task := s.Tasks.Start(func() { reply = next(ctx, &req) })
	task.Wait(req.AttemptContext)
	return reply
}

// sendInBackground returns when the request or ctx ends. If ctx ends before the last byte is sent, it
// aborts the request. If ctx ends later, the request goes on, and the reply's AwaitFinal waits for it.
func (s Step) sendInBackground(ctx context.Context, req pipeline.Request, next pipeline.Handler) pipeline.Reply {
	attemptCtx, abort := context.WithCancelCause(context.WithoutCancel(ctx))
	req.AttemptContext = attemptCtx

	var inFlight atomic.Bool
	req.BeforeLastByte = pipeline.JoinHooks(req.BeforeLastByte, func() error {
		// The flag is set before ctx is checked. So if ctx ends at this very moment,
		// either the last byte is held back, or the code below sees that the request is in flight.
		inFlight.Store(true)
		if ctx.Err() != nil {
			inFlight.Store(false)
			return transport.ContextError(ctx)
		}
		return nil
	})
	earlierNotSent := req.NotSent
	req.NotSent = func() {
		inFlight.Store(false)
		if earlierNotSent != nil {
			earlierNotSent()
		}
	}
	observer := &rateLimitObserver{observe: req.RateLimited}
	req.RateLimited = observer.notify
	defer observer.stop()

	reply := pipeline.Reply{State: ledger.InDoubt} // It stays so if a later step panics.
	task := s.Tasks.Start(func() {
		defer abort(nil)
		reply = next(ctx, &req)
	})
	if task.Wait(ctx) {
		return reply
	}
	if !inFlight.Load() {
		abort(transport.ContextError(ctx))
		task.Wait(context.WithoutCancel(ctx))
		return reply
	}
	unknown := pipeline.Failure(ledger.InDoubt, transport.ContextError(ctx))
	unknown.AwaitFinal = func() pipeline.Reply {
		<-task.Done()
		return reply
	}
	return unknown
}

// rateLimitObserver tells the client's observers of a call's 429s until the call returns.
// They are promised that no event follows the end of a call.
type rateLimitObserver struct {
	mu      sync.Mutex
	observe func(transport.Report)
}

func (o *rateLimitObserver) notify(report transport.Report) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.observe != nil {
		o.observe(report)
	}
}

func (o *rateLimitObserver) stop() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.observe = nil
}
