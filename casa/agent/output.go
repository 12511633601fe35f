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

// Why a call was not sent, for [errors.Is] on [Output].Err. Their texts are meant for the model.
var (
	// ErrNotOffered is a call of a tool that the toolset does not have.
	ErrNotOffered = toolcall.ErrNotOffered
	// ErrDeclined is a person's no. An approver gives their reason by returning an error that wraps it.
	ErrDeclined = toolcall.ErrDeclined
	// ErrWithdrawn is a request that was closed with no answer from a person, as by [Toolset.Withdraw].
	ErrWithdrawn = errors.New("the request was withdrawn; make the call anew only if the user still wants it")
	// ErrPending is a call that awaits a person, under [WithDeferredApproval].
	ErrPending = errors.New("this call awaits a person's approval; do not repeat it, and do not say that it is done")
	// ErrExpired is a request that is too old to approve, or that the account's store does not have.
	ErrExpired = errors.New("the request has expired")
	// ErrOtherAccount is a request that was made for another Casa account.
	ErrOtherAccount = errors.New("the request was made for another account, or with another API key on a client that has no store")
	// ErrAlreadyRun is a request that v0.2.0 ran, and whose outcome the store no longer has.
	ErrAlreadyRun = errors.New("this request has been run before, and is not sent twice")
)

// Status is whether a call happened.
type Status string

// The statuses of an [Output].
const (
	StatusDone    Status = "done"     // Casa carried it out
	StatusRefused Status = "refused"  // Casa answered no, and changed nothing
	StatusNotSent Status = "not sent" // it did not happen: it was invalid, declined or expired, or it failed
	StatusPending Status = "pending"  // it awaits a person
	StatusUnknown Status = "unknown"  // it is a write that may have happened
)

// Output is how a call went.
type Output struct {
	Text    string // for the model: what happened, and what to do next
	IsError bool   // for the model: the status is neither done nor pending

	// The rest is for the host.
	Status  Status
	Repeat  bool         // nothing was sent, and this is the outcome of an earlier call or click
	Result  *casa.Result // Casa's whole answer, if it gave one
	Err     error        // why the status is not done, such as a [*casa.Refusal] or [ErrPending]
	Pending *Request     // what to ask a person, if the status is pending
}

// invalid makes err match [casa.ErrInvalid], and leaves nil alone.
func invalid(err error) error {
	if err == nil || errors.Is(err, casa.ErrInvalid) {
		return err
	}
	return fmt.Errorf("%w: %w", casa.ErrInvalid, err)
}

func unsent(err error) Output {
	if errors.Is(err, casa.ErrStore) { // whose text may name the host's database
		return Output{Text: "Not sent: " + storeFailed, Status: StatusNotSent, Err: err}
	}
	return Output{Text: fmt.Sprint("Not sent: ", err), Status: StatusNotSent, Err: err}
}

func pending(req Request) Output {
	return Output{Text: "Not sent yet: " + ErrPending.Error() + ".", Status: StatusPending, Err: ErrPending, Pending: &req}
}

func (ts *Toolset) answered(tool *spec.Tool, res *casa.Result) Output {
	text := toolcall.FitAnswer(cmp.Or(res.Text, string(res.Raw)), ts.maxOutput, narrowing(tool))
	switch {
	case !res.OK:
		return Output{Text: "Casa refused: " + text + "\nNothing was changed. Do not retry the same call.", Status: StatusRefused, Result: res, Err: res.Err()}
	case res.Text == "":
		text = "Casa answered: " + text
	}
	if res.Created != nil && res.Created.ID != "" {
		text += fmt.Sprintf("\nThe new %.40s has the id %.200s.", res.Created.EntityType, res.Created.ID)
	}
	if res.Advice != "" {
		text += "\n" + res.Advice
	}
	return Output{Text: text, Status: StatusDone, Result: res}
}

// earlier is the outcome of a write that an earlier call or click made, after a note that says so.
// The error is why it could not be awaited.
func (ts *Toolset) earlier(w ledger.Write, err error, note string) (out Output) {
	tool := toolNamed(w.Tool)
	if w.State == ledger.Done || w.State == ledger.Refused {
		var answer struct {
			gen.ToolAnswer
			Recorded *bool
		}
		_ = json.Unmarshal(w.Answer, &answer) // the client has read it before
		if answer.Recorded != nil {
			answer.Result = suggestionText(*answer.Recorded)
		}
		out = ts.answered(tool, &casa.Result{
			OK: w.State == ledger.Done, Tool: w.Tool, Text: answer.Result, Created: answer.Created,
			CorrelationID: w.CorrelationID, Replayed: true, Raw: w.Answer,
		})
	} else {
		out = ts.failed(tool, &casa.CallError{Tool: w.Tool, CorrelationID: w.CorrelationID, OutcomeUnknown: true, Err: cmp.Or(err, errNoAnswer)})
	}
	out.Text, out.Repeat = note+"\n"+out.Text, true
	return out
}

var errNoAnswer = errors.New("no answer came")
