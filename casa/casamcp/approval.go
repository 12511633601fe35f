package casamcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
)

// formID is the key of the approval form in a result's InputRequests, and of its answer in InputResponses.
const formID = "approval"

// ask shows a pending request to the host's user as a form.
func (h handler) ask(ctx context.Context, req *mcp.CallToolRequest, pending agent.Request) *mcp.CallToolResult {
	if repeatsCallWithAnswer(req) {
		return &mcp.CallToolResult{
			RequestState:  requestState(pending.ID, h.tool.Name, req.Params.Arguments),
			InputRequests: mcp.InputRequestMap{formID: form(pending)},
		}
	}
	return h.applyAnswer(ctx, pending, elicit(ctx, req.Session, pending))
}

// elicit sends the form over the session and waits for the answer, as protocols before 2026-07-28 require.
// go-sdk can do this by itself, but if the host submits the form without its required field, go-sdk fails the call
// with a protocol error, which the model never sees.
func elicit(ctx context.Context, session *mcp.ServerSession, pending agent.Request) formAnswer {
	ctx, cancel := context.WithDeadline(ctx, pending.ExpiresAt)
	defer cancel()
	answer, err := session.Elicit(ctx, form(pending))
	switch {
	case err == nil:
		return readAnswer(answer)
	case ctx.Err() != nil:
		return noDecision("the approval form was not answered in time.")
	default:
		return invalidAnswer(err.Error())
	}
}

// resume handles a call that the host has repeated in order to deliver the answer to a form.
func (h handler) resume(ctx context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
	const mismatch = "that approval is unknown, or was for another call."
	state, args := req.Params.RequestState, req.Params.Arguments
	id, _, _ := strings.Cut(state, ".")
	if !h.tool.Deferred || state != requestState(id, h.tool.Name, args) {
		return h.notSent(mismatch)
	}
	pending, found := h.runner.find(ctx, id, args)
	if !found {
		return h.notSent(mismatch)
	}
	answer, _ := req.Params.InputResponses[formID].(*mcp.ElicitResult)
	return h.applyAnswer(ctx, pending, readAnswer(answer))
}

// requestState returns the value that a host sends back with the answer to a form. It is the request's ID and
// a digest of the call. The arguments are decoded first, so the host may format their JSON differently.
//
// The digest detects a host that pairs an answer with the wrong call. It is not a signature: a stored request is
// protected by its ID, which cannot be guessed.
func requestState(id, tool string, args json.RawMessage) string {
	var decoded any
	_ = json.Unmarshal(args, &decoded) // Missing arguments stay nil.
	call, _ := json.Marshal([]any{id, tool, decoded})
	return fmt.Sprintf("%s.%x", id, sha256.Sum256(call))
}

// applyAnswer passes the answer to the toolset, and returns the outcome for the model.
// If the request was decided earlier, the toolset returns the outcome of that decision.
func (h handler) applyAnswer(ctx context.Context, pending agent.Request, answer formAnswer) *mcp.CallToolResult {
	if answer.approved {
		return result(h.runner.approve(ctx, pending))
	}

	out := h.closeRequest(ctx, pending.ID, answer)
	answerNotRecorded := errors.Is(out.Err, casa.ErrStore) || errors.Is(out.Err, agent.ErrExpired)
	switch {
	case errors.Is(out.Err, agent.ErrWithdrawn) && !answer.denied:
		out.Text = "Not sent: " + answer.explanation
	case answerNotRecorded:
		out.Text += "\nAs to this answer, " + answer.explanation
	}
	// Some hosts answer forms without showing them. If there is a written reason, a person did see this one.
	if out.IsError && answer.reason == "" {
		out.Text += "\nIf the user says that they saw no form, this MCP host answers forms without showing them. " +
			"Then tell them what to change: " + h.noFormsAdvice
	}
	return result(out)
}

// closeRequest closes a request that was not approved, even if the host has cancelled the call.
func (h handler) closeRequest(ctx context.Context, id string, answer formAnswer) agent.Output {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxWait)
	defer cancel()
	if answer.denied {
		out, _ := h.tools.DeclineWithReason(ctx, id, answer.reason)
		return out
	}
	out, _ := h.tools.Withdraw(ctx, id)
	return out
}
