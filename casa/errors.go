package casa

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// These are the kinds of failure. Test for them with [errors.Is].
var (
	// ErrInvalid is a call that the client rejected before sending it, or that Casa rejected with a 400.
	// The client rejects a required value that is missing or blank, a required number that is left at
	// zero, a value outside Casa's limits, NaN, text that is not UTF-8, and arguments over [MaxArgumentBytes].
	ErrInvalid = transport.ErrInvalid
	// ErrUnauthorized is a 401: the key is wrong or turned off.
	ErrUnauthorized = transport.ErrUnauthorized
	// ErrForbidden is a 403: the key lacks a scope, or the account's assistant is off.
	ErrForbidden = transport.ErrForbidden
	// ErrUnknownTool is a 404: there is no such tool, or the base URL is wrong.
	ErrUnknownTool = errors.New("unknown tool")
	// ErrRateLimited is a call that gave up waiting for the rate limit. If it gave up because its turn
	// would come after its context's deadline, it also matches [context.DeadlineExceeded]. A write that
	// has to wait gives up unless about 5 seconds will remain for its response.
	//
	// If Casa asks for a wait of over 5 minutes, the client does not wait. For the next
	// 3 minutes, every call except a stop of the water fails at once with this error.
	ErrRateLimited = transport.ErrRateLimited
	// ErrStartWithdrawn is a start of the water that was not sent, because a stop
	// for the same home was called after it. Retrying it would undo that stop, so
	// a call with the same idempotency key gets this error again.
	ErrStartWithdrawn = ledger.ErrWithdrawn
	// ErrUnavailable is a write that the client's circuit breaker did not send, because
	// it would most likely be left in doubt. [CallError].RetryAfter says when to try again.
	// The breaker holds a write back for one of two reasons:
	//
	//   - Its tool has failed 3 times in a row on Casa's side: with a 5xx status, a
	//     dropped connection or the client's own timeout. Failed updates of the same record
	//     count as one failure, and so do connections that drop at the same moment. One write
	//     of that tool is let through as a trial after 30 seconds, and then one every
	//     5 minutes, until one succeeds.
	//   - Casa does not even answer reads. After 3 writes in a row without an answer,
	//     the client checks that with two reads, at most every 15 seconds. Writes are
	//     sent again as soon as any call is answered.
	//
	// A caller's own deadline never counts as a failure. Reads, stops of the water, and
	// an update that [Ensure] sends again after it got no answer, are never held back.
	ErrUnavailable = transport.ErrUnavailable
	// ErrOutcomeUnknown is a write that may have happened, or may still happen. Such a write is
	// called "in doubt". After any other error, the write did not happen.
	//
	// If you find the record in Casa, the write happened. If you do not, it still may have:
	// a slow write can take effect later, and Casa's lists leave some records out.
	//
	// A write is in doubt if its whole request was sent, and one of these followed:
	//
	//   - the connection dropped, the attempt timed out, or the context ended
	//   - the status was 5xx, 302, 303, or a 2xx other than 200
	//   - the status was 200, but the body was cut short or had no "ok" field
	ErrOutcomeUnknown = transport.ErrOutcomeUnknown
	// ErrAnswerTooLarge is a response of over 16 MiB. The same call would get the
	// same response again, so ask for less.
	ErrAnswerTooLarge = transport.ErrAnswerTooLarge
)

// CallError is the error of every call. It wraps the cause, such as an
// [*APIError], a network error or the context's error.
type CallError struct {
	Tool           string
	CorrelationID  string
	OutcomeUnknown bool          // whether it matches [ErrOutcomeUnknown]
	RetryAfter     time.Duration // how long to wait before trying again, if that is known
	Body           []byte        // the response's body, if its status was 200
	Err            error
}

// Error returns the cause and what to do about it.
func (e *CallError) Error() string {
	text := fmt.Sprintf("casa: %s: %v", e.Tool, e.Err)
	if refusal, ok := errors.AsType[*Refusal](e.Err); ok {
		text = refusal.Error()
	}
	switch {
	case e.OutcomeUnknown:
		text = fmt.Sprintf("casa: %s may have happened: %v. %s", e.Tool, e.Err, doubtAdvice(e.Tool))
	case errors.Is(e.Err, ErrAnswerTooLarge):
		text += ": the same call would fail again, so ask for less"
	}
	if e.CorrelationID != "" {
		text += fmt.Sprintf(" (correlation ID %.200q)", e.CorrelationID)
	}
	return text
}

// Unwrap returns the cause.
func (e *CallError) Unwrap() error { return e.Err }

// Is matches [ErrOutcomeUnknown] for a write that may have happened.
func (e *CallError) Is(target error) bool { return e.OutcomeUnknown && target == ErrOutcomeUnknown }

// APIError is a response with any status other than 200. Get it from an error with [errors.As].
type APIError struct {
	StatusCode    int
	Message       string        // the server's message, or the start of the body
	RequiredScope string        // on a 403, the scope that the key lacks
	RetryAfter    time.Duration // zero if the server gave none
	CorrelationID string
	Header        http.Header
	Body          []byte // up to 64 KiB
}

// statusError turns a response with a status other than 200 into an [*APIError].
func (cl *call) statusError(status transport.Status) error {
	var body gen.ErrorBody
	_ = json.Unmarshal(status.Body, &body) // the body may be a proxy's HTML page, which names no scope
	secret := cl.client.transport.Key
	return &APIError{
		StatusCode:    status.Code,
		Message:       status.Message,
		RequiredScope: secret.Text(body.RequiredScope),
		RetryAfter:    status.RetryAfter,
		CorrelationID: secret.Text(cl.request.CorrelationID),
		Header:        status.Header,
		Body:          status.Body,
	}
}

// Error returns the status, the message, and what to do.
func (e *APIError) Error() string {
	text := transport.Describe(e.StatusCode, e.Message, e.RetryAfter)
	switch {
	case e.StatusCode == http.StatusUnauthorized:
		return text + ": the key is wrong or turned off; make one at " + keysURL
	case e.StatusCode == http.StatusForbidden && e.RequiredScope != "":
		return fmt.Sprintf("%s: the key lacks the scope %q; make one with it at %s", text, e.RequiredScope, keysURL)
	case e.StatusCode == http.StatusForbidden:
		return text + ": check the key's scopes, and that the account's assistant is on, at " + keysURL
	case e.StatusCode == http.StatusNotFound:
		return text + ": either the catalog has no such tool, or the base URL is wrong"
	case e.StatusCode == http.StatusRequestEntityTooLarge:
		return text + ": send fewer or smaller files"
	case e.StatusCode == http.StatusMethodNotAllowed:
		return text + ": check the base URL"
	}
	return text
}

// Is matches the kind of failure that the status stands for.
func (e *APIError) Is(target error) bool {
	if e.StatusCode == http.StatusNotFound {
		return target == ErrUnknownTool
	}
	return target == transport.Kind(e.StatusCode)
}
