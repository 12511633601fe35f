package pipeline

import (
	"fmt"

	"github.com/casa-sdk/casa-go/casa/internal/answer"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// Reply is what became of a request. The zero value is a request that was not sent.
type Reply struct {
	transport.Outcome // its Body is set only for a response with status 200

	// State is NotSent, Withdrawn, InDoubt, Done or Refused.
	State  ledger.State
	Answer answer.Answer
	// Advice is what the client has to add to Casa's answer, for a person.
	Advice string
	// Earlier is set if nothing was sent because the request's idempotency key had already been used for this write.
	// It is the ledger's entry for that earlier write.
	Earlier *ledger.Write
	// AwaitFinal is set if the reply is provisional, as when the caller stopped waiting while the request was in
	// flight. It waits for the next reply, which may be provisional too. Only the final reply is stored.
	AwaitFinal func() Reply
}

// Failure returns the reply for a request that ended in that state with err.
func Failure(state ledger.State, err error) Reply {
	return Reply{State: state, Outcome: transport.Outcome{Err: err}}
}

// Answered returns the reply for an answer that came from the store or from a dry run.
func Answered(state ledger.State, body []byte) Reply {
	return Reply{State: state, Answer: answer.Decode(body), Outcome: transport.Outcome{Body: body}}
}

// Replayed reports whether the reply is the stored answer to an earlier call.
func (r Reply) Replayed() bool { return r.Earlier != nil && r.Err == nil }

// MayHaveHappened reports whether the write was done or is in doubt.
func (r Reply) MayHaveHappened() bool { return r.State == ledger.Done || r.State == ledger.InDoubt }

// Lacks returns the error for a response that has status 200, but whose body is missing something that the endpoint
// should always return. The argument describes what is missing.
func (r Reply) Lacks(what string) error {
	return fmt.Errorf("HTTP 200 without %s: %q", what, transport.Excerpt(string(r.Body)))
}
