// Package pipeline defines what the steps of a call have in common: the
// [Request] that goes down through them, and the [Reply] that comes back up.
//
// A step knows no other step. What it needs to know about a call is a field of
// the request. The function newPipeline in package casa lists the steps in order.
package pipeline

import (
	"context"
	"slices"
)

// Handler carries out a request.
type Handler func(context.Context, *Request) Reply

// Step applies one rule to a request, and as a rule passes it on to next.
// A step that changes the request changes a copy, because an earlier step may use the original again.
type Step interface {
	Handle(ctx context.Context, req *Request, next Handler) Reply
}

// Chain returns the handler that takes a request through steps, in order, and then to last.
func Chain(steps []Step, last Handler) Handler {
	handler := last
	for _, step := range slices.Backward(steps) {
		next := handler
		handler = func(ctx context.Context, req *Request) Reply { return step.Handle(ctx, req, next) }
	}
	return handler
}

// JoinHooks returns a transport hook that runs first, and then second unless first has failed. Either may be nil.
func JoinHooks(first, second func() error) func() error {
	if first == nil {
		return second
	}
	if second == nil {
		return first
	}
	return func() error {
		if err := first(); err != nil {
			return err
		}
		return second()
	}
}
