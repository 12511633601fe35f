package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/toolcall"
)

// These are the reasons why a call was not sent. Test [Output].Err for them with [errors.Is].
// Their texts are meant for the model.
var (
	// ErrNotOffered is a call of a tool that the toolset does not have.
	ErrNotOffered = toolcall.ErrNotOffered
	// ErrDeclined is a call that a person has denied. To pass on their reason,
	// an approver returns an error that wraps ErrDeclined.
	ErrDeclined = toolcall.ErrDeclined
	// ErrWithdrawn is a request that was closed without a person's decision, as by [Toolset.Withdraw].
	ErrWithdrawn = errors.New("the request was withdrawn; make the call again only if the user still wants it")
	// ErrPending is a call that awaits a person, under [WithDeferredApproval].
	ErrPending = errors.New("this call awaits a person's approval; do not repeat it, and do not say that it is done")
	// ErrExpired is a request that is too old to approve, or that the account's store does not have.
	ErrExpired = errors.New("the request has expired")
	// ErrOtherAccount is a request that was made for another Casa account.
	ErrOtherAccount = errors.New(
		"the request was made for another account, or with another API key on a client that has no store")
	// ErrAlreadyRun is a request that v0.2.0 ran, and whose outcome the store no longer has.
	ErrAlreadyRun = errors.New("this request has been run before, and is not sent twice")
)

// Status says whether a call happened.
type Status string

// The statuses of an [Output].
const (
	StatusDone    Status = "done"     // Casa carried it out
	StatusRefused Status = "refused"  // Casa refused it, and changed nothing
	StatusNotSent Status = "not sent" // it did not happen: it was invalid, declined or expired, or it failed
	StatusPending Status = "pending"  // it awaits a person's approval
	StatusUnknown Status = "unknown"  // it is a write that may have happened
)

// Output is the outcome of a call, or of a decision on a request.
type Output struct {
	Text    string // for the model: what happened, and what to do next
	IsError bool   // for the model: the status is neither done nor pending

	// The rest is for the host.
	Status  Status
	Repeat  bool         // nothing was sent, and this is the outcome of an earlier call or decision
	Result  *casa.Result // Casa's whole answer, if it gave one
	Err     error        // why the status is not done, such as a [*casa.Refusal] or [ErrPending]
	Pending *Request     // what to ask a person, if the status is pending
}

// invalid wraps err so that it matches [casa.ErrInvalid]. It returns nil for nil.
func invalid(err error) error {
	if err == nil || errors.Is(err, casa.ErrInvalid) {
		return err
	}
	return fmt.Errorf("%w: %w", casa.ErrInvalid, err)
}

// unsent returns the output for a call that err kept from being sent.
func unsent(err error) Output {
	if errors.Is(err, casa.ErrStore) {
		return Output{Text: "Not sent: " + storeFailed, Status: StatusNotSent, Err: err}
	}
	return Output{Text: fmt.Sprint("Not sent: ", err), Status: StatusNotSent, Err: err}
}

// pending returns the output for a request that awaits a person's approval.
func pending(req Request) Output {
	text := "Not sent yet: " + ErrPending.Error() + "."
	return Output{Text: text, Status: StatusPending, Err: ErrPending, Pending: &req}
}

// answered returns the output for a call that Casa has carried out or refused.
func (ts *Toolset) answered(tool *spec.Tool, res *casa.Result) Output {
	text := toolcall.FitAnswer(cmp.Or(res.Text, string(res.Raw)), ts.maxOutput, adviceForShorterAnswer(tool))
	if !res.OK {
		text = "Casa refused: " + text + "\nNothing was changed. Do not retry the same call."
		return Output{Text: text, Status: StatusRefused, Result: res, Err: res.Err()}
	}
	if res.Text == "" {
		text = "Casa answered: " + text // the text is the raw body
	}
	if res.Created != nil && res.Created.ID != "" {
		text += fmt.Sprintf("\nThe new %.40s has the id %.200s.", res.Created.EntityType, res.Created.ID)
	}
	if res.Advice != "" {
		text += "\n" + res.Advice
	}
	return Output{Text: text, Status: StatusDone, Result: res}
}

var errNoAnswer = errors.New("no answer came")

// earlierOutcome returns the output for a write that an earlier call or approval made. Its text starts
// with note, which tells the model so. If waiting for that write failed, waitErr says why.
func (ts *Toolset) earlierOutcome(write ledger.Write, waitErr error, note string) Output {
	tool := toolNamed(write.Tool)
	var out Output
	if write.State == ledger.Done || write.State == ledger.Refused {
		out = ts.answered(tool, storedResult(write))
	} else {
		out = ts.failed(tool, &casa.CallError{
			Tool:           write.Tool,
			CorrelationID:  write.CorrelationID,
			OutcomeUnknown: true,
			Err:            cmp.Or(waitErr, errNoAnswer),
		})
	}
	out.Text = note + "\n" + out.Text
	out.Repeat = true
	return out
}

// storedResult rebuilds the result of a write from the answer that was stored with it.
func storedResult(write ledger.Write) *casa.Result {
	var answer struct {
		gen.ToolAnswer
		Recorded *bool // only a memory suggestion has it
	}
	_ = json.Unmarshal(write.Answer, &answer) // the client decoded it before storing it
	if answer.Recorded != nil {
		answer.Result = suggestionText(*answer.Recorded)
	}
	return &casa.Result{
		OK:            write.State == ledger.Done,
		Tool:          write.Tool,
		Text:          answer.Result,
		Created:       answer.Created,
		CorrelationID: write.CorrelationID,
		Replayed:      true,
		Raw:           write.Answer,
	}
}
