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

const inputID = "approval"

// ask puts a stored request to the host's user.
func (h handler) ask(ctx context.Context, req *mcp.CallToolRequest, pending *agent.Request) *mcp.CallToolResult {
	if answersInRetry(req) {
		return &mcp.CallToolResult{RequestState: requestState(pending.ID, req) + h.carry(pending), InputRequests: mcp.InputRequestMap{inputID: form(pending)}}
	}
	// go-sdk would do this for us, but turns a form that comes back empty into a protocol error, which the model never sees.
	open, cancel := context.WithDeadline(ctx, pending.ExpiresAt)
	defer cancel()
	answer, err := req.Session.Elicit(open, form(pending))
	switch {
	case err == nil:
		return h.settle(ctx, *pending, judge(answer))
	case open.Err() != nil:
		return h.settle(ctx, *pending, verdict{undecided: "the approval form was not answered in time." + askAgain})
	}
	return h.settle(ctx, *pending, unanswered(err.Error()))
}

// resume takes the answer that a host sends with its repeat of a call.
func (h handler) resume(ctx context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
	state, carried, _ := strings.Cut(req.Params.RequestState, carryMark)
	id, _, _ := strings.Cut(state, ".")
	pending, ok := h.uncarry(id, carried)
	if !ok || state != requestState(id, req) {
		return failure("Not sent: that approval is unknown, or was for another call.")
	}
	answer, _ := req.Params.InputResponses[inputID].(*mcp.ElicitResult)
	return h.settle(ctx, pending, judge(answer))
}

// requestState ties a request's ID to the call that made it, however a host respells the JSON.
// It needs no signature: the ID cannot be guessed, and a yes runs only what the store holds under it.
func requestState(id string, req *mcp.CallToolRequest) string {
	var args any
	_ = json.Unmarshal(req.Params.Arguments, &args) // missing arguments are nil
	call, _ := json.Marshal([]any{id, req.Params.Name, args})
	return fmt.Sprintf("%s.%x", id, sha256.Sum256(call))
}

// settle closes the request, of which only a stop needs more than its ID. If it was closed before, that outcome stands.
func (h handler) settle(ctx context.Context, pending agent.Request, v verdict) *mcp.CallToolResult {
	switch {
	case v.yes && h.stopsWater():
		out, _ := h.tools.Run(ctx, pending)
		return result(out)
	case v.yes:
		out, _ := h.tools.Approve(ctx, pending.ID)
		return result(out)
	}
	// Also for a call that the host has cancelled, which would otherwise stay open in the store.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), maxWait)
	defer cancel()
	closeRequest, why := h.tools.Withdraw, v.undecided
	if v.no {
		closeRequest, why = h.tools.Decline, agent.ErrDeclined.Error()+"."
	}
	out, _ := closeRequest(ctx, pending.ID)
	switch {
	case errors.Is(out.Err, agent.ErrWithdrawn) && !v.no:
		return failure("Not sent: " + why)
	case errors.Is(out.Err, casa.ErrStore), errors.Is(out.Err, agent.ErrExpired): // the store has no word of this answer
		out.Text += "\nAs to this answer, " + why
	}
	return result(out)
}
