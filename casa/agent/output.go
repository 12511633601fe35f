package agent

import (
	"errors"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa"
)

// Why a call was not sent, for [errors.Is] on [Output].Err. Their texts are meant for the model.
var (
	// ErrNotOffered is a call of a tool that the toolset does not have.
	ErrNotOffered = errors.New("that tool is not on offer")
	// ErrDeclined is a person's no.
	ErrDeclined = errors.New("the person declined this call; do not try it again unless they ask")
	// ErrPending is a call that awaits a person, under [WithDeferredApproval].
	ErrPending = errors.New("this call awaits a person's approval; do not repeat it, and do not say that it is done")
	// ErrAlreadyRun is a second [Toolset.Run] of one write.
	ErrAlreadyRun = errors.New("this request has been run before, and is not sent twice")
)

// Output is how a call went.
type Output struct {
	Text    string // for the model: what happened, and what to do next
	IsError bool   // for the model: the call was not done, or may not have been

	Result  *casa.Result // for the host: a tool's answer, if Casa gave one
	Err     error        // for the host: the cause of IsError, such as a [*casa.Refusal]
	Pending *Request     // for the host: what to ask a person, with [ErrPending]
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
	return Output{Text: "Not sent: " + err.Error(), IsError: true, Err: err}
}

func answered(res *casa.Result) Output {
	out := Output{Text: res.Text, IsError: !res.OK, Result: res, Err: res.Err()}
	switch {
	case !res.OK:
		out.Text = "Casa refused: " + res.Text + "\nNothing was changed. Do not retry the same call."
	case res.Created != nil && res.Created.ID != "":
		out.Text += fmt.Sprintf("\nThe new %s has the id %s.", res.Created.EntityType, res.Created.ID)
	case res.Text == "":
		out.Text = "Casa answered: " + string(res.Raw)
	}
	return out
}

func suggested(answer *casa.Suggestion) Output {
	if answer.Recorded {
		return Output{Text: "Casa has recorded it."}
	}
	return Output{Text: "Casa read it and chose not to keep it. Do not suggest it again."}
}

func failed(err error) Output {
	out := Output{IsError: true, Err: err}
	call, _ := errors.AsType[*casa.CallError](err)
	api, _ := errors.AsType[*casa.APIError](err)
	switch {
	case call.OutcomeUnknown:
		out.Text = fmt.Sprintf("No answer came, so this write may have happened. Do not repeat it until you have looked it up, "+
			"in its list, in list_recent_activity (correlation ID %q) or, for a memory, in read_mind_index. If you cannot tell, ask the user.", call.CorrelationID)
	case api != nil && api.RequiredScope != "":
		out.Text = fmt.Sprintf("Not done: the key lacks the scope %q. Do not retry. Tell the user, who can make a key with it.", api.RequiredScope)
	case errors.Is(err, casa.ErrRateLimited):
		out.Text = fmt.Sprintf("Not done: Casa's rate limit was reached. It is safe to try again in %s.", call.RetryAfter.Round(time.Second))
	case errors.Is(err, casa.ErrInvalid):
		out.Text = fmt.Sprintf("Not done: %v. Mend the call before you try again.", call.Err)
	case api != nil && api.StatusCode < 500:
		out.Text = fmt.Sprintf("Not done: %v. Do not retry. Tell the user.", call.Err)
	default:
		out.Text = fmt.Sprintf("Not done: %v. Nothing was changed, so it is safe to try again.", call.Err)
	}
	return out
}
