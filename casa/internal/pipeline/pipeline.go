// Package pipeline defines the middleware chain that every call passes through. Each middleware is a [Step], which
// takes a [Request] and returns a [Reply].
//
// Steps do not depend on each other. Whatever a step needs to know about a call is a field of the request. The
// function newPipeline in package casa lists the steps in order.
package pipeline

import (
	"context"
	"slices"
)

// Handler carries out a request.
type Handler func(context.Context, *Request) Reply

// Step is a middleware that applies one rule to a request, and usually passes the request on to next. A step that
// needs to change the request must change a copy, because an earlier step may use the original again.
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

// JoinHooks combines two hooks of a transport.Request, such as two BeforeSend functions. The result calls first, and
// then calls second unless first returned an error. Either may be nil.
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
