package transport

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// The kinds of failure that both services share.
var (
	ErrInvalid        = errors.New("invalid request")
	ErrUnauthorized   = errors.New("unauthorized")
	ErrForbidden      = errors.New("forbidden")
	ErrRateLimited    = errors.New("rate limited")
	ErrOutcomeUnknown = errors.New("outcome unknown")
)

// Invalid returns an error that matches [ErrInvalid].
func Invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}

// timeoutError is a deadline of ours. It reads as net/http's own timeouts do.
type timeoutError string

func (e timeoutError) Error() string      { return string(e) }
func (timeoutError) Timeout() bool        { return true }
func (timeoutError) Is(target error) bool { return target == context.DeadlineExceeded }

// lateError is a wait that was not begun because it could only end in the context's deadline.
type lateError time.Duration

func (e lateError) Error() string {
	return fmt.Sprintf("the rate limit's wait of %s would pass the context's deadline", time.Duration(e).Round(time.Millisecond))
}

func (lateError) Is(target error) bool {
	return target == ErrRateLimited || target == context.DeadlineExceeded
}

// ContextError returns why ctx ended, matching both its Err and its Cause.
func ContextError(ctx context.Context) error {
	err, cause := ctx.Err(), context.Cause(ctx)
	if errors.Is(cause, err) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}
