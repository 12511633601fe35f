package main

import (
	"context"
	"encoding/json"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/schema"
	"github.com/eino-contrib/jsonschema"

	"github.com/casa-sdk/casa-go/casa/agent"
)

// casaTool adapts one of the toolset's tools to Eino. A call that needs approval interrupts the run, with the ID of
// its request as the interrupt's Info. Resume it with the Text of the decision's outcome.
type casaTool struct {
	agent.Tool
	tools *agent.Toolset
}

func (t casaTool) Info(context.Context) (*schema.ToolInfo, error) {
	var params jsonschema.Schema
	err := json.Unmarshal(t.InputSchema, &params)
	oneOf := schema.NewParamsOneOfByJSONSchema(&params)
	return &schema.ToolInfo{Name: t.Name, Desc: t.Description, ParamsOneOf: oneOf}, err
}

func (t casaTool) InvokableRun(ctx context.Context, args string, _ ...tool.Option) (string, error) {
	if _, decided, outcome := tool.GetResumeContext[string](ctx); decided {
		return outcome, nil
	}
	if _, pending, id := tool.GetInterruptState[string](ctx); pending {
		return "", tool.StatefulInterrupt(ctx, id, id) // Calling again would make a second request.
	}
	out, err := t.tools.Call(ctx, t.Name, json.RawMessage(args))
	if out.Pending != nil {
		return "", tool.StatefulInterrupt(ctx, out.Pending.ID, out.Pending.ID)
	}
	return out.Text, err
}
