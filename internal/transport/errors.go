package transport

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// The kinds of failure that the Casa and nosso clients share. Those packages document them.
var (
	ErrInvalid        = errors.New("invalid request")
	ErrUnauthorized   = errors.New("unauthorized")
	ErrForbidden      = errors.New("forbidden")
	ErrRateLimited    = errors.New("rate limited")
	ErrUnavailable    = errors.New("the service is failing")
	ErrOutcomeUnknown = errors.New("outcome unknown")
	ErrAnswerTooLarge = fmt.Errorf("the answer is larger than the limit of %d MiB", maxResponseBytes>>20)
)

// ErrStalled matches the client's own timeouts: an attempt that made no progress,
// and a response that trickled in for too long. It never matches a caller's
// deadline. An error that matches it also matches [context.DeadlineExceeded].
var ErrStalled = errors.New("the request stalled")

// errLongRetryAfter is the error of calls that fail fast after a Retry-After of more than maxRetryAfter.
var errLongRetryAfter = fmt.Errorf(
	"%w: the call was not sent, because the server has asked for a long wait", ErrRateLimited)

// Invalid returns an error that matches [ErrInvalid].
func Invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}

// timeoutError is a timeout that this package detected. Like the timeouts of
// net/http, it has a Timeout method and matches [context.DeadlineExceeded].
type timeoutError string

func (e timeoutError) Error() string      { return string(e) }
func (timeoutError) Timeout() bool        { return true }
func (timeoutError) Is(target error) bool { return target == context.DeadlineExceeded }

// stallError is a timeout that also matches [ErrStalled].
type stallError struct{ timeoutError }

func (e stallError) Is(target error) bool { return target == ErrStalled || e.timeoutError.Is(target) }

func stalled(format string, args ...any) error {
	return stallError{timeoutError(fmt.Sprintf(format, args...))}
}

// tooLateError is the error of a call that cannot wait for its turn and still
// get a response before its context's deadline. The turn is at least wait away.
func tooLateError(wait time.Duration) error {
	text := "the call was not sent: its turn would come too late for an answer before the context's deadline"
	if wait > 0 {
		text += fmt.Sprintf(" (it would have to wait at least %s)", wait.Round(time.Millisecond))
	}
	return fmt.Errorf("%w: %w", ErrRateLimited, timeoutError(text))
}

// ContextError returns why ctx ended, as an error that matches both ctx.Err() and [context.Cause].
func ContextError(ctx context.Context) error {
	err, cause := ctx.Err(), context.Cause(ctx)
	if errors.Is(cause, err) {
		return cause
	}
	return fmt.Errorf("%w: %w", err, cause)
}
