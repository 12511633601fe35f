package agent

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
)

const storeFailed = "the application's own storage failed. Tell the user, who can try again later."

// failed tells the model what to do about an error of the client.
func (ts *Toolset) failed(tool *spec.Tool, err error) Output {
	if refusal, ok := errors.AsType[*casa.Refusal](err); ok {
		out := ts.answered(tool, &casa.Result{Tool: tool.Name, Text: refusal.Text, CorrelationID: refusal.CorrelationID})
		out.Err = err
		return out
	}
	if errors.Is(err, casa.ErrOutcomeUnknown) {
		return Output{Text: "No answer came, so this write may have happened. " + ts.afterUnknown(tool), Status: StatusUnknown, Err: err}
	}
	return Output{Text: "Not done: " + notDone(tool, err), Status: StatusNotSent, Err: err}
}

func (ts *Toolset) afterUnknown(tool *spec.Tool) string {
	if advice := waterAdviceAfterNoAnswer(tool); advice != "" {
		return advice
	}
	if tool.Updates() {
		return "Sending the same change again makes no second record, so you may try once more."
	}
	look := ""
	lister, _ := spec.ListerOf(tool.Record)
	if tool == spec.Suggest {
		lister = spec.Mind
	}
	if lister != nil && ts.offers(lister.Name) {
		look = " If " + lister.Name + " shows it, it happened."
	}
	return "Do not repeat it, or send a variant of it." + look + " Finding nothing is no proof that it failed: a slow write can land later, " +
		"and lists leave out some records, such as paused services and small expenses. Tell the user, and let them decide."
}

func notDone(tool *spec.Tool, err error) string {
	cause, wait := err, time.Duration(0)
	if call, ok := errors.AsType[*casa.CallError](err); ok {
		cause, wait = call.Err, call.RetryAfter
	}
	wait = max(wait.Round(time.Second), time.Second)
	if advice := waterAdviceWhenNotStarted(tool, err, wait); advice != "" {
		return advice
	}
	api, _ := errors.AsType[*casa.APIError](err)
	if api == nil {
		api = &casa.APIError{}
	}
	switch code := api.StatusCode; {
	case errors.Is(err, casa.ErrStore):
		return storeFailed
	case api.RequiredScope != "":
		return fmt.Sprintf("the key lacks the scope %.60q. Do not retry. Tell the user, who can make a key with it.", api.RequiredScope)
	case errors.Is(err, casa.ErrUnavailable):
		return "Casa is failing at present, at least for this tool, so the write was not sent. Tell the user, who can try again in a few minutes."
	case errors.Is(err, casa.ErrRateLimited):
		return fmt.Sprintf("Casa's rate limit was reached, so the call was not sent. It is safe to try again in %s.", wait)
	case errors.Is(err, casa.ErrAnswerTooLarge):
		return "Casa's answer was too large to read, and would be again. Do not retry the same call. " + narrowing(tool)
	case errors.Is(err, casa.ErrInvalid):
		return fmt.Sprintf("%v. Mend the call before you try again.", cause)
	case code == http.StatusRequestEntityTooLarge:
		return "the request was too large. Do not retry the same call: send fewer or smaller files."
	case code != 0 && code < 500 && !slices.Contains(transientStatuses, code):
		return fmt.Sprintf("%v. Do not retry. Tell the user.", cause)
	}
	return fmt.Sprintf("%v. Nothing was changed, so it is safe to try again. If it fails the same way, tell the user.", cause)
}

// transientStatuses are the statuses under 500 that say nothing against the call itself.
var transientStatuses = []int{http.StatusRequestTimeout, http.StatusMisdirectedRequest, http.StatusTooEarly, http.StatusTooManyRequests}

// narrowing says how to get a shorter answer from the tool.
func narrowing(tool *spec.Tool) string {
	var filters []string
	for _, p := range tool.Params {
		if p.Name != "home" && (!p.Required || p.RefersTo == "") {
			filters = append(filters, p.Name)
		}
	}
	switch {
	case tool.Writes:
		return "Do not repeat the call to see the rest."
	case tool == spec.Mind:
		return "The index cannot be narrowed: read single pages with read_memory."
	case filters == nil:
		return "This call cannot be narrowed: tell the user that the rest is in the Casa app."
	}
	return "Narrow the call with: " + strings.Join(filters, ", ") + "."
}
