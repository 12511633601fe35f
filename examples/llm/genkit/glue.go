package main

import (
	"context"
	"errors"

	"github.com/firebase/genkit/go/ai"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/examples/llm/internal/callid"
)

// genkitTools describes the toolset's tools to Genkit. Use them with ai.WithReturnToolRequests(true), and run the
// calls with a [turn]. Genkit itself would run a reply's calls all at once, and end the run on an invalid one.
func genkitTools(tools *agent.Toolset) (refs []ai.ToolRef) {
	refuse := func(*ai.ToolContext, any) (string, error) {
		return "", errors.New("these tools need ai.WithReturnToolRequests(true)")
	}
	for _, tool := range tools.Tools() {
		refs = append(refs, ai.NewTool(tool.Name, tool.Description, refuse, ai.WithInputSchema(tool.SchemaMap())))
	}
	return refs
}

// A turn is the calls of one reply, and the results that they have so far.
// To pause for an approval, store it as JSON beside the history.
type turn struct {
	Calls   []*ai.ToolRequest `json:"calls"`
	Results []*ai.Part        `json:"results"`
}

// newTurn returns the calls of the history's last message. It first gives each call in the history a unique ID.
func newTurn(history []*ai.Message) *turn {
	callIDs := callid.Set{}
	var calls []*ai.ToolRequest
	for _, message := range history {
		calls = nil
		for _, part := range message.Content {
			if part.IsToolRequest() {
				part.ToolRequest.Ref = callIDs.Add(part.ToolRequest.Ref)
				calls = append(calls, part.ToolRequest)
			}
		}
	}
	return &turn{Calls: calls}
}

// run runs the remaining calls in order. If one needs approval, run stops there and returns its request's ID.
// Pass the outcome of the person's decision to [turn.addResult], and then call run again.
func (t *turn) run(ctx context.Context, tools *agent.Toolset) (requestID string, _ error) {
	for _, call := range t.Calls[len(t.Results):] {
		out, err := tools.CallDecoded(ctx, call.Name, call.Input)
		if err != nil {
			return "", err
		}
		if out.Pending != nil {
			return out.Pending.ID, nil
		}
		t.addResult(out)
	}
	return "", nil
}

// addResult records the result of the first call that has none.
func (t *turn) addResult(out agent.Output) {
	call := t.Calls[len(t.Results)]
	result := &ai.ToolResponse{Name: call.Name, Ref: call.Ref, Output: out.Text}
	t.Results = append(t.Results, ai.NewToolResponsePart(result))
}

// message returns the results as the history's next message.
func (t *turn) message() *ai.Message { return &ai.Message{Role: ai.RoleTool, Content: t.Results} }
