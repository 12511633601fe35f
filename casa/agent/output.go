package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// Why a call was not sent, for [errors.Is] on [Output].Err. Their texts are meant for the model.
var (
	// ErrNotOffered is a call of a tool that the toolset does not have.
	ErrNotOffered = errors.New("that tool is not on offer")
	// ErrDeclined is a person's no.
	ErrDeclined = errors.New("the person declined this call; do not try it again unless they ask")
	// ErrWithdrawn is a request that was closed with no answer from a person, as by [Toolset.Withdraw].
	ErrWithdrawn = errors.New("the request was withdrawn; make the call anew only if the user still wants it")
	// ErrPending is a call that awaits a person, under [WithDeferredApproval].
	ErrPending = errors.New("this call awaits a person's approval; do not repeat it, and do not say that it is done")
	// ErrExpired is a request that is too old to approve, or that the account's store does not have.
	ErrExpired = errors.New("the request has expired")
	// ErrOtherAccount is a request that was made for another Casa account.
	ErrOtherAccount = errors.New("the request was made for another account, or with another API key on a client that has no store")
	// ErrAlreadyRun is a request that has run, and whose outcome the store no longer has.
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

func notOffered(name string) error { return fmt.Errorf("%.80q: %w", name, ErrNotOffered) }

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

func (out Output) asRepeat(note string) Output {
	out.Text, out.Repeat = note+"\n"+out.Text, true
	return out
}

// adviceRoom is what a cut answer leaves for the toolset's own sentences.
const adviceRoom = 1 << 10

func (ts *Toolset) answered(tool *spec.Tool, res *casa.Result) Output {
	text := res.Text
	if text == "" {
		text = string(res.Raw)
	}
	if room := ts.maxOutput - adviceRoom; len(text) > room {
		shown := cutAtLine(text, room)
		text = fmt.Sprintf("%s\n[The answer was cut after %d of its %d bytes, so do not take it for complete. %s]", shown, len(shown), len(text), narrowing(tool))
	}
	switch {
	case !res.OK:
		return Output{Text: "Casa refused: " + text + "\nNothing was changed. Do not retry the same call.", Status: StatusRefused, Result: res, Err: res.Err()}
	case res.Text == "":
		text = "Casa answered: " + text
	}
	if res.Created != nil && res.Created.ID != "" {
		text += fmt.Sprintf("\nThe new %.40s has the id %.200s.", res.Created.EntityType, res.Created.ID)
	}
	return Output{Text: text, Status: StatusDone, Result: res}
}

// recorded is the outcome that an earlier click left in the ledger. The error is why w could not be awaited.
func (ts *Toolset) recorded(name string, w ledger.Write, err error) Output {
	tool := toolNamed(name)
	if w.State == ledger.NotSent && err == nil {
		return Output{Text: fmt.Sprint("Not sent again: ", ErrAlreadyRun), Status: StatusUnknown, Repeat: true, Err: ErrAlreadyRun}
	}
	var answer struct {
		gen.ToolAnswer
		Recorded *bool
	}
	_ = json.Unmarshal(w.Answer, &answer) // the client has read it before
	if answer.Recorded != nil {
		answer.Result = suggestionText(*answer.Recorded)
	}
	if w.State == ledger.Done || w.State == ledger.Refused {
		return ts.answered(tool, &casa.Result{
			OK: w.State == ledger.Done, Tool: name, Text: answer.Result, Created: answer.Created,
			CorrelationID: w.CorrelationID, Replayed: true, Raw: w.Answer,
		}).asRepeat(clickNote)
	}
	if err == nil {
		err = errors.New("no answer came")
	}
	return ts.failed(tool, &casa.CallError{Tool: name, CorrelationID: w.CorrelationID, OutcomeUnknown: true, Err: err}).asRepeat(clickNote)
}

// cut returns at most n bytes of text, in whole characters.
func cut(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "")
}

// cutAtLine ends on a whole line if one is near, so that no id or amount is cut in two.
func cutAtLine(text string, n int) string {
	text = cut(text, n)
	for _, end := range []string{"\n", " "} {
		if at := strings.LastIndex(text, end); at > n/2 {
			return text[:at]
		}
	}
	return text
}
