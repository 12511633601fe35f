package nosso

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/internal/toolcall"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// serviceName is the Service of this package's events.
const serviceName = "nosso"

// Observer sees a client's calls, for tracing, metrics or an audit log. It is
// the same type as casa's, so one value serves both clients. Each function is
// optional, and must be safe for concurrent use.
type Observer = struct {
	// Begin runs before anything is sent. Unless it returns nil, its context is
	// used for the call, and is passed to the other two functions.
	Begin func(context.Context, CallEvent) context.Context
	// RateLimited runs after each 429. It may run on another goroutine, but never after End.
	RateLimited func(context.Context, CallEvent)
	// End runs once for each Begin, just before the call returns, even if the call panics.
	End func(context.Context, CallEvent)
	// Contents asks for the event's Args, Answer and Err, which hold the household's private data.
	Contents bool
}

// CallEvent describes a call so far to an [Observer]. It never holds the token.
type CallEvent = struct {
	Service       string // "casa" or "nosso"
	Tool          string // empty if a model called a tool that the service does not have
	CorrelationID string // the ClientMessageID of a message that is passed to [Client.Tell]
	Writes        bool   // whether the tool changes anything

	Outcome CallOutcome // empty until the end
	// ErrorKind is empty, or one of invalid, unauthorized, forbidden, rate_limited,
	// unavailable, answer_too_large, canceled, timeout, status, network and other.
	ErrorKind  string
	StatusCode int           // the HTTP status of the latest attempt; zero if it got none
	Attempts   int           // how many HTTP requests were sent, including those of a handshake
	Duration   time.Duration // the time since the call began
	Waited     time.Duration // how much of Duration was spent waiting because of the rate limit
	RetryAfter time.Duration // how long the rate limit asks the client to wait
	Replayed   bool          // whether a [Toolset] returned the stored answer to an earlier message

	// These are set only for an observer that asks for Contents.
	Args   json.RawMessage // the call's arguments
	Answer []byte          // the Text of the [Result]
	Err    error
}

// CallOutcome is how a call ended: "ok", "refused", "failed" or "unknown".
type CallOutcome = transport.CallOutcome

// WithObserver shows every call to o, including the calls of a [Toolset] and
// those that are never sent. Use it again to add another observer.
func WithObserver(o Observer) Option {
	return func(c *config) { c.Observers = append(c.Observers, o) }
}

// observeUnsent reports a model's call that the toolset handled without the
// client: one that was invalid or declined, or a retry whose answer was stored.
func (c *modelCall) observeUnsent(ctx context.Context, out Output) {
	event := CallEvent{Service: serviceName, Writes: c.name == tellTool}
	// A model can write anything as a name, and observers use the name in logs and as a metric's label.
	if slices.Contains(toolNames, c.name) {
		event.Tool = c.name
	}
	var args any
	if len(c.args) <= toolcall.MaxArgumentBytes && json.Valid(c.args) {
		args = c.args
	}

	sender := c.toolset.client.transport
	end := transport.CallEnd{Replayed: out.Repeat}
	if out.Result != nil {
		end.Answer = []byte(out.Result.Text)
	}
	if out.Err != nil {
		end.Err = &CallError{
			Tool:           event.Tool,
			OutcomeUnknown: out.Status == StatusUnknown,
			Err:            sender.Key.Error(out.Err),
		}
	}
	_, observation := sender.Observe(ctx, event, args)
	observation.End(end)
}
