package casa

import (
	"context"
	"encoding/json"
	"time"

	"github.com/casa-sdk/casa-go/internal/transport"
)

// Observer sees a client's calls, for tracing, metrics or an audit log. Each function is optional, and must be safe
// for concurrent calls.
//
// Package [github.com/casa-sdk/casa-go/nosso], the client of another household service, has the same Observer type,
// so one value serves both clients.
type Observer = struct {
	// Begin runs first, before the arguments are checked. If it returns a context, the
	// call uses that context, and passes it to RateLimited and End. It may return nil.
	Begin func(context.Context, CallEvent) context.Context
	// RateLimited runs after each 429. It may run on another goroutine, but never after End.
	RateLimited func(context.Context, CallEvent)
	// End runs once for each Begin, just before the call returns.
	End func(context.Context, CallEvent)
	// Contents fills in Args, Answer and Err, which hold the household's private data.
	Contents bool
}

// CallEvent describes a call to an [Observer], with what is known so far. It never holds the API key.
type CallEvent = struct {
	Service       string // "casa" or "nosso"
	Tool          string
	CorrelationID string // for nosso, a message's ClientMessageID
	Writes        bool   // whether the tool changes anything

	Outcome CallOutcome // empty until the end
	// ErrorKind is empty, or one of invalid, unauthorized, forbidden, rate_limited,
	// unavailable, answer_too_large, canceled, timeout, status, network and other.
	ErrorKind  string
	StatusCode int           // the latest attempt's status; zero if it got no response
	Attempts   int           // zero if nothing was sent
	Duration   time.Duration // since the call began
	Waited     time.Duration // the part of Duration that was spent in the client's queue
	RetryAfter time.Duration // the wait that the rate limit asks for
	Replayed   bool          // an earlier call with the same idempotency key made the write

	// These are set only for an observer that asks for Contents.
	Args   json.RawMessage // as the caller gave them, without files
	Answer []byte          // the body of Casa's answer, or the text of a nosso result
	Err    error
}

// CallOutcome is how a call ended, in a [CallEvent].
type CallOutcome = transport.CallOutcome

// The outcomes of a call.
const (
	OutcomeOK      = transport.OutcomeOK      // "ok"
	OutcomeRefused = transport.OutcomeRefused // "refused": Casa answered ok:false
	OutcomeFailed  = transport.OutcomeFailed  // "failed": an error, and nothing was written
	OutcomeUnknown = transport.OutcomeUnknown // "unknown": a write that may have happened
)

// WithObserver shows every call to o, including those that are never sent.
// Use the option again to add another observer.
func WithObserver(o Observer) Option {
	return func(c *config) { c.Observers = append(c.Observers, o) }
}
