package casamcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"reflect"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa/agent"
)

const (
	inputID      = "approval"
	questionLife = time.Hour
	maxQuestions = 1000
)

type handler struct {
	tools *agent.Toolset

	mu    sync.Mutex
	asked map[string]question // by request state
}

// question is an approval that was asked for. An answer counts only with its
// unguessable state, for the same call, and once.
type question struct {
	request agent.Request
	args    any // as the client sent them
	expires time.Time
}

// ask returns an input request, which go-sdk turns into an elicitation for older clients.
func (h *handler) ask(req *mcp.CallToolRequest, pending agent.Request) *mcp.CallToolResult {
	if caps := req.ClientCapabilities(); caps == nil || caps.Elicitation == nil || caps.Elicitation.Form == nil && caps.Elicitation.URL != nil {
		return failure("Not sent: this call needs a person's approval, and this MCP client cannot ask for it (no form elicitation). Do not retry. Tell the user.")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(h.asked, func(_ string, q question) bool { return now.After(q.expires) })
	if len(h.asked) >= maxQuestions {
		return failure("Not sent: too many approvals are still unanswered.")
	}
	state := rand.Text()
	h.asked[state] = question{pending, decoded(req.Params.Arguments), now.Add(questionLife)}
	return &mcp.CallToolResult{RequestState: state, InputRequests: mcp.InputRequestMap{inputID: &mcp.ElicitParams{
		Mode:            "form",
		Message:         "Allow this in Casa?\n\n" + pending.Summary,
		RequestedSchema: json.RawMessage(`{"type":"object","properties":{}}`),
	}}}
}

func (h *handler) resume(ctx context.Context, req *mcp.CallToolRequest) *mcp.CallToolResult {
	q, open := h.take(req.Params.RequestState)
	if !open {
		return failure("Not sent: that approval is unknown, expired or already used. If it was used, the call has run: look it up before you repeat it.")
	}
	if req.Params.Name != q.request.Tool || !reflect.DeepEqual(decoded(req.Params.Arguments), q.args) {
		return failure("Not sent: that approval was for another call.")
	}
	if answer, _ := req.Params.InputResponses[inputID].(*mcp.ElicitResult); answer == nil || answer.Action != "accept" {
		return failure("Not sent: " + agent.ErrDeclined.Error())
	}
	out, _ := h.tools.Run(ctx, q.request)
	return result(out)
}

func (h *handler) take(state string) (question, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	q, ok := h.asked[state]
	delete(h.asked, state)
	return q, ok && !time.Now().After(q.expires)
}

// decoded lets two spellings of the same JSON compare equal.
func decoded(raw json.RawMessage) (value any) {
	_ = json.Unmarshal(raw, &value)
	return value
}
