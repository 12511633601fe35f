package nosso

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/casa-sdk/casa-go/internal/toolcall"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// These are the kinds of failure, for [errors.Is]. Where package casa or agent
// has an error of the same name, it is the same value.
var (
	// ErrInvalid means that the request is malformed. The client or the server may have found that.
	ErrInvalid = transport.ErrInvalid
	// ErrUnauthorized means HTTP 401: the token is wrong or has been revoked.
	ErrUnauthorized = transport.ErrUnauthorized
	// ErrForbidden means HTTP 403.
	ErrForbidden = transport.ErrForbidden
	// ErrRateLimited means that the server responded with HTTP 429, and the client gave up before the rate limit
	// allowed the call.
	ErrRateLimited = transport.ErrRateLimited
	// ErrOutcomeUnknown means that the server may or may not have recorded a
	// message. Pass [CallError].Repeat to [Client.Tell] to finish the call safely.
	ErrOutcomeUnknown = transport.ErrOutcomeUnknown
	// ErrAnswerTooLarge means that the response is larger than 16 MiB.
	ErrAnswerTooLarge = transport.ErrAnswerTooLarge
	// ErrClosed means that [Client.Close] has been called.
	ErrClosed = errors.New("the client is closed")
	// ErrNotOffered means that a model called a tool that the [Toolset] does not have.
	ErrNotOffered = toolcall.ErrNotOffered
	// ErrDeclined means that a person denied approval for a message. See [WithApprover].
	ErrDeclined = toolcall.ErrDeclined
)

// CallError is the error of a call that failed. It wraps the cause.
type CallError struct {
	Tool           string
	OutcomeUnknown bool          // whether the error matches [ErrOutcomeUnknown]
	RetryAfter     time.Duration // what is left of the wait that a 429 asked for, or zero
	// Repeat is the message to resend after [Client.Tell] has failed, with its ID and time filled in. Sending it
	// again is always safe. It is nil if the client found the message invalid, or if a [Toolset] did not resend it
	// because the date has changed.
	Repeat *TellArgs
	Err    error
}

// Error returns the cause. If a message's outcome is unknown, it also says how to resend it.
func (e *CallError) Error() string {
	if e.OutcomeUnknown && e.Repeat != nil {
		return fmt.Sprintf("nosso: the house may have been told: repeat it only with clientMessageId %s and at %s: %v",
			e.Repeat.ClientMessageID, e.Repeat.At.Format(time.RFC3339Nano), e.Err)
	}
	return fmt.Sprintf("nosso: %s: %v", e.Tool, e.Err)
}

// Unwrap returns the cause.
func (e *CallError) Unwrap() error { return e.Err }

// Is matches [ErrOutcomeUnknown] for a message that the server may have recorded.
func (e *CallError) Is(target error) bool { return e.OutcomeUnknown && target == ErrOutcomeUnknown }

// APIError is an HTTP status outside 2xx. Use [errors.As] to get it. Depending on its
// status, it matches [ErrInvalid], [ErrUnauthorized], [ErrForbidden] or [ErrRateLimited].
type APIError struct {
	StatusCode int
	Message    string        // the server's message, or the start of the body
	RetryAfter time.Duration // zero if the server gave none
	Header     http.Header
	Body       []byte // up to 64 KiB

	redirectTarget string // the Location header as an absolute URL, if there is one
}

// Error returns the status, the server's message, and advice.
func (e *APIError) Error() string {
	text := transport.Describe(e.StatusCode, e.Message, e.RetryAfter)
	switch {
	case e.StatusCode == http.StatusUnauthorized:
		return text + ": the token is wrong or has been revoked"
	case e.StatusCode == http.StatusNotFound, e.StatusCode == http.StatusMethodNotAllowed:
		return text + ": check that the endpoint is the MCP server's full URL"
	case e.redirectTarget != "":
		return fmt.Sprintf("%s: the server redirects to %.300q", text, e.redirectTarget)
	}
	return text
}

// Is matches the kind of failure that the status stands for.
func (e *APIError) Is(target error) bool { return target == transport.Kind(e.StatusCode) }

// statusError returns the error for a response to req with a status outside 2xx.
func statusError(req *http.Request, status transport.Status) error {
	err := &APIError{
		StatusCode: status.Code,
		Message:    status.Message,
		RetryAfter: status.RetryAfter,
		Header:     status.Header,
		Body:       status.Body,
	}
	if status.Code/100 == 3 {
		redirect := http.Response{Header: status.Header, Request: req}
		if target, parseErr := redirect.Location(); parseErr == nil {
			err.redirectTarget = target.Redacted()
		}
	}
	if req.Header.Get("Mcp-Session-Id") == "" {
		return err
	}
	// The protocol's status for an expired session is 404, but servers use the others too.
	switch status.Code {
	case http.StatusNotFound, http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden:
		return expiredSessionError{err}
	}
	return err
}

// expiredSessionError marks a status which may mean that the server no longer knows the session.
type expiredSessionError struct{ error }

func (e expiredSessionError) Unwrap() error { return e.error }

func isExpiredSession(err error) bool {
	_, ok := errors.AsType[expiredSessionError](err)
	return ok
}

// rejectsCaller reports whether err is a status that is about the caller's token or rate, and not about the request.
func rejectsCaller(err error) bool {
	status, ok := errors.AsType[*APIError](err)
	return ok && (status.Is(ErrUnauthorized) || status.Is(ErrForbidden) || status.Is(ErrRateLimited))
}
