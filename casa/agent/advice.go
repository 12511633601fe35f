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

// This file holds the texts that tell a model what to do after a call has failed.

// storeFailed replaces the text of a store's error, which may name the host's database.
const storeFailed = "the application's own storage failed. Tell the user, who can try again later."

// failed returns the output for an error of the client.
func (ts *Toolset) failed(tool *spec.Tool, err error) Output {
	if refusal, ok := errors.AsType[*casa.Refusal](err); ok {
		result := &casa.Result{Tool: tool.Name, Text: refusal.Text, CorrelationID: refusal.CorrelationID}
		out := ts.answered(tool, result)
		out.Err = err
		return out
	}
	if errors.Is(err, casa.ErrOutcomeUnknown) {
		text := "No answer came, so this write may have happened. " + ts.adviceAfterNoAnswer(tool)
		return Output{Text: text, Status: StatusUnknown, Err: err}
	}
	return Output{Text: "Not done: " + adviceWhenNotDone(tool, err), Status: StatusNotSent, Err: err}
}

// adviceAfterNoAnswer says what to do about a write that may have happened.
func (ts *Toolset) adviceAfterNoAnswer(tool *spec.Tool) string {
	if advice := waterAdviceAfterNoAnswer(tool); advice != "" {
		return advice
	}
	if tool.Updates() {
		return "Sending the same change again makes no second record, so you may try once more."
	}
	listTool, _ := spec.ListerOf(tool.Record)
	if tool == spec.Suggest {
		listTool = spec.Mind
	}
	advice := "Do not repeat it, or send a variant of it."
	if listTool != nil && ts.offers(listTool.Name) {
		advice += " If " + listTool.Name + " shows it, it happened."
	}
	return advice + " Finding nothing is no proof that it failed: a slow write can land later, " +
		"and lists leave out some records, such as paused services and small expenses. " +
		"Tell the user, and let them decide."
}

// adviceWhenNotDone says why a call certainly changed nothing, and whether to try it again.
func adviceWhenNotDone(tool *spec.Tool, err error) string {
	cause, wait := err, time.Duration(0)
	if callErr, ok := errors.AsType[*casa.CallError](err); ok {
		cause, wait = callErr.Err, callErr.RetryAfter
	}
	wait = max(wait.Round(time.Second), time.Second)
	if advice := waterAdviceWhenNotStarted(tool, err, wait); advice != "" {
		return advice
	}
	status, missingScope := 0, ""
	if apiErr, ok := errors.AsType[*casa.APIError](err); ok {
		status, missingScope = apiErr.StatusCode, apiErr.RequiredScope
	}

	switch {
	case errors.Is(err, casa.ErrStore):
		return storeFailed
	case missingScope != "":
		return fmt.Sprintf("the key lacks the scope %.60q. Do not retry. "+
			"Tell the user, who can make a key with it.", missingScope)
	case errors.Is(err, casa.ErrUnavailable):
		return "Casa is failing at present, at least for this tool, so the write was not sent. " +
			"Tell the user, who can try again in a few minutes."
	case errors.Is(err, casa.ErrRateLimited):
		return fmt.Sprintf("Casa's rate limit was reached, so the call was not sent. "+
			"It is safe to try again in %s.", wait)
	case errors.Is(err, casa.ErrAnswerTooLarge):
		return "Casa's answer was too large to read, and would be again. Do not retry the same call. " +
			adviceForShorterAnswer(tool)
	case errors.Is(err, casa.ErrInvalid):
		return fmt.Sprintf("%v. Correct the call before you try again.", cause)
	case status == http.StatusRequestEntityTooLarge:
		return "the request was too large. Do not retry the same call: send fewer or smaller files."
	case isPermanent(status):
		return fmt.Sprintf("%v. Do not retry. Tell the user.", cause)
	}
	return fmt.Sprintf("%v. Nothing was changed, so it is safe to try again. "+
		"If it fails the same way, tell the user.", cause)
}

// transientStatuses are the statuses under 500 after which the same call may well succeed.
var transientStatuses = []int{
	http.StatusRequestTimeout, http.StatusMisdirectedRequest, http.StatusTooEarly, http.StatusTooManyRequests,
}

// isPermanent reports whether a retry would get the same status. A status of zero means that no response came.
func isPermanent(status int) bool {
	return status != 0 && status < http.StatusInternalServerError && !slices.Contains(transientStatuses, status)
}

// adviceForShorterAnswer says how to get less from a tool whose answer was too long.
func adviceForShorterAnswer(tool *spec.Tool) string {
	var filters []string
	for _, param := range tool.Params {
		isRequiredID := param.Required && param.RefersTo != ""
		if param.Name != "home" && !isRequiredID {
			filters = append(filters, param.Name)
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
