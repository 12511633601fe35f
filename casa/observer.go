package casa

import "github.com/casa-sdk/casa-go/internal/transport"

// Observer sees a client's calls, for tracing, metrics or an audit log. It is
// the same type as nosso's. Its fields are all optional:
//
//	Begin       func(context.Context, CallEvent) context.Context // may return the call's context
//	RateLimited func(context.Context, CallEvent)                 // after each 429
//	End         func(context.Context, CallEvent)                 // with the context that Begin returned
//	Contents    bool                                             // also show arguments, answers and errors
//
// The functions run on the calling goroutine, and must be safe for concurrent calls.
type Observer = transport.Observer

// CallEvent describes a call to an [Observer]. It has Service, Tool,
// CorrelationID and Writes from the start. At the end it also has Outcome,
// ErrorKind, StatusCode, Attempts, Duration, Waited, RetryAfter and Replayed.
// Args, Answer and Err are set only if the observer asks for Contents.
type CallEvent = transport.CallEvent

// CallOutcome is how a call ended, in a [CallEvent].
type CallOutcome = transport.CallOutcome

// The outcomes of a call.
const (
	OutcomeOK      = transport.OutcomeOK      // "ok"
	OutcomeRefused = transport.OutcomeRefused // "refused": Casa answered ok:false
	OutcomeFailed  = transport.OutcomeFailed  // "failed": an error, and nothing was written
	OutcomeUnknown = transport.OutcomeUnknown // "unknown": a write that may have happened
)

// WithObserver shows every call to o, including those that are never sent. Give it again to add another observer.
func WithObserver(o Observer) Option {
	return func(c *config) { c.Observers = append(c.Observers, o) }
}
