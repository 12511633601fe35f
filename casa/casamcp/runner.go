package casamcp

import (
	"context"
	"encoding/json"

	"github.com/casa-sdk/casa-go/casa/agent"
)

// A runner passes the calls of one tool, and their approvals, to the toolset.
// It drops the toolset's errors, because the text of each Output reports them too.
type runner interface {
	// call runs a call, or returns a pending request if the call needs approval.
	call(ctx context.Context, args json.RawMessage) agent.Output
	// find returns the pending request that a form's answer is for. The host delivers that answer by making the call
	// again, and id and args come from that second call.
	find(ctx context.Context, id string, args json.RawMessage) (pending agent.Request, found bool)
	// approve runs a request that a person has approved.
	approve(ctx context.Context, pending agent.Request) agent.Output
	// notSent tells the model that a call was not sent, and why.
	notSent(why string) agent.Output
}

// storeRunner is the runner of most tools. Its pending requests are in the toolset's store.
type storeRunner struct {
	tools *agent.Toolset
	tool  agent.Tool
}

func (r storeRunner) call(ctx context.Context, args json.RawMessage) agent.Output {
	out, _ := r.tools.Call(ctx, r.tool.Name, args)
	return out
}

// find reads nothing, because the toolset looks the ID up when it gets the decision.
func (storeRunner) find(_ context.Context, id string, _ json.RawMessage) (agent.Request, bool) {
	return agent.Request{ID: id}, true
}

func (r storeRunner) approve(ctx context.Context, pending agent.Request) agent.Output {
	out, _ := r.tools.Approve(ctx, pending.ID)
	return out
}

func (storeRunner) notSent(why string) agent.Output {
	return agent.Output{Text: "Not sent: " + why, IsError: true}
}
