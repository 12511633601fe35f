package transport

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"time"
)

// Observer is an alias of an unnamed struct type. That lets packages casa and nosso
// each declare and document an identical type, and the compiler checks that all three agree.
type Observer = struct {
	Begin            func(context.Context, CallEvent) context.Context
	RateLimited, End func(context.Context, CallEvent)
	Contents         bool
}

// CallEvent describes a call to an [Observer]. It is an alias for the same reason.
type CallEvent = struct {
	Service, Tool, CorrelationID string
	Writes                       bool
	Outcome                      CallOutcome
	ErrorKind                    string
	StatusCode, Attempts         int
	Duration, Waited, RetryAfter time.Duration
	Replayed                     bool
	Args                         json.RawMessage
	Answer                       []byte
	Err                          error
}

// CallOutcome is how a call ended.
type CallOutcome string

// The four outcomes.
const (
	OutcomeOK      CallOutcome = "ok"
	OutcomeRefused CallOutcome = "refused"
	OutcomeFailed  CallOutcome = "failed"
	OutcomeUnknown CallOutcome = "unknown"
)

// CallEnd is what package casa or nosso reports about a finished call.
type CallEnd struct {
	Report
	CorrelationID string // if Replayed is set, the ID of the original call
	Refused       bool   // the server responded, but declined to carry out the call
	Replayed      bool   // the call repeated an earlier one, and got that call's result without being sent
	Answer        []byte
	Err           error // with the key already redacted
}

// outcome classifies the call, and names the kind of its error if it has one.
func (end CallEnd) outcome() (outcome CallOutcome, errorKind string) {
	switch {
	case errors.Is(end.Err, ErrOutcomeUnknown):
		return OutcomeUnknown, end.errorKind()
	case end.Refused:
		return OutcomeRefused, ""
	case end.Err != nil:
		return OutcomeFailed, end.errorKind()
	}
	return OutcomeOK, ""
}

// errorKinds lists the values of CallEvent.ErrorKind. An error can match several entries, and gets the name of the
// first.
var errorKinds = []struct {
	err  error
	name string
}{
	{ErrInvalid, "invalid"},
	{ErrUnauthorized, "unauthorized"},
	{ErrForbidden, "forbidden"},
	{ErrAnswerTooLarge, "answer_too_large"},
	{ErrUnavailable, "unavailable"},
	{context.Canceled, "canceled"},
	{ErrRateLimited, "rate_limited"},
	{context.DeadlineExceeded, "timeout"},
}

func (end CallEnd) errorKind() string {
	for _, kind := range errorKinds {
		if errors.Is(end.Err, kind.err) {
			return kind.name
		}
	}
	if end.StatusCode >= 300 {
		return "status"
	}
	if _, ok := errors.AsType[net.Error](end.Err); ok {
		return "network"
	}
	return "other"
}
