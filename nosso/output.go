package nosso

import (
	"errors"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/internal/toolcall"
)

// Status says whether a model's call happened.
type Status string

// The statuses of an [Output].
const (
	StatusDone    Status = "done"     // The server carried it out.
	StatusRefused Status = "refused"  // The server refused it.
	StatusNotSent Status = "not sent" // It did not happen: it was invalid or declined, or it failed.
	StatusUnknown Status = "unknown"  // It is a message that the server may have recorded.
)

// Output is the outcome of a model's call.
type Output struct {
	// Pass these two to the model.
	Text    string // what happened, and what to do next
	IsError bool   // whether the status is other than StatusDone

	// The rest is for the host.
	Status Status
	Repeat bool    // whether the call was a retry, and this is the answer to the earlier message
	Result *Result // the server's whole answer, if it gave one
	Err    error   // why the status is not StatusDone, such as a [*Refusal] or [ErrDeclined]
}

const doNotRepeatForRest = "Do not repeat the call to see the rest."

// adviceForLongAnswer tells a model, for each tool, what to do about an answer that was too long.
var adviceForLongAnswer = map[string]string{
	weekTool:      "Tell the user that the rest of this week is in the app.",
	questionsTool: "Narrow the call with: week.",
	listTool:      "Narrow the call with: place.",
	tellTool:      doNotRepeatForRest,
}

// answered returns the output for a call that the server carried out or refused.
func (ts *Toolset) answered(res *Result) Output {
	if !res.OK {
		text := toolcall.FitAnswer(res.Text, ts.maxOutput, doNotRepeatForRest)
		return Output{Text: "O nosso app refused: " + text, Status: StatusRefused, Result: res, Err: res.Err()}
	}
	text := toolcall.FitAnswer(string(res.Raw), ts.maxOutput, adviceForLongAnswer[res.Tool])
	return Output{Text: text, Status: StatusDone, Result: res}
}

// notSent returns the output for a call that the toolset did not pass to the client.
func notSent(err error) Output {
	return Output{Text: "Not sent: " + err.Error(), Status: StatusNotSent, Err: err}
}

func declined(denial error) Output {
	return Output{Text: "Not sent: " + toolcall.Declined(denial), Status: StatusNotSent, Err: denial}
}

func approverFailed(err error) Output {
	err = toolcall.HostError{Err: fmt.Errorf("nosso: asking for approval: %w", err)}
	return Output{Text: toolcall.ApproverFailed, Status: StatusNotSent, Err: err}
}

// outcomeUnknown returns the output for a message that the server may have recorded. It
// tells the model not to retry, because the retry could reach a process that lacks the history.
func outcomeUnknown(err error) Output {
	const text = "No answer came, so the house may have been told. Do not say that it was. " +
		"Do not repeat the message, or send a variant of it: tell the user, who can look in the app."
	return Output{Text: text, Status: StatusUnknown, Err: err}
}

// tooLateToRetry returns the output for a retry of a message that was sent on an earlier day and got no answer.
func tooLateToRetry(day string) Output {
	text := "This call retries a message of " + day + " that got no answer, so the house may have been told then. " +
		"It was not sent again, because the date in São Paulo has changed. Ask the user to look in the app. " +
		"If the message is missing and they still want it sent, make a new call that names the day it is about."
	cause := fmt.Errorf("the message of %s was not resent, because the date in São Paulo has changed", day)
	return Output{Text: text, Status: StatusUnknown, Err: &CallError{Tool: tellTool, OutcomeUnknown: true, Err: cause}}
}

// failed returns the output for a call that changed nothing. The error is the client's, so it is a [*CallError].
func failed(err error) Output {
	callErr, _ := errors.AsType[*CallError](err)
	advice := "Nothing was changed, so it is safe to try again. If it fails the same way, tell the user."
	switch {
	case errors.Is(err, ErrRateLimited):
		wait := max(callErr.RetryAfter.Round(time.Second), time.Second)
		advice = fmt.Sprintf("It is safe to try again in %s.", wait)
	case errors.Is(err, ErrInvalid):
		advice = "Correct the call before you try again."
	case errors.Is(err, ErrAnswerTooLarge):
		advice = "Do not retry the same call. " + adviceForLongAnswer[callErr.Tool]
	case errors.Is(err, ErrUnauthorized), errors.Is(err, ErrForbidden), errors.Is(err, ErrClosed):
		advice = "Do not retry. Tell the user."
	}
	text := fmt.Sprintf("Not done: %.500s. %s", callErr.Err.Error(), advice)
	return Output{Text: text, Status: StatusNotSent, Err: err}
}

// asRepeat marks out as the answer to the earlier message that a call retried.
func (out Output) asRepeat() Output {
	const note = "This call was a retry of an identical earlier message, so the house was not told a second time. " +
		"Only if the user wants it said again, make a new call. The answer to the earlier message was:\n"
	out.Text = note + out.Text
	out.Repeat = true
	return out
}
