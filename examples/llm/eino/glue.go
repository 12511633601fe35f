package main

import (
	"context"
	"encoding/json"

	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/schema"
	"github.com/eino-contrib/jsonschema"

	"github.com/casa-sdk/casa-go/casa/agent"
)

// casaTool is one of the toolset's tools as Eino's. A call that needs a person
// interrupts the run with its request's ID, and is resumed with the outcome's text.
type casaTool struct {
	agent.Tool
	tools *agent.Toolset
}

func (t casaTool) Info(context.Context) (*schema.ToolInfo, error) {
	var params jsonschema.Schema
	err := json.Unmarshal(t.InputSchema, &params)
	return &schema.ToolInfo{Name: t.Name, Desc: t.Description, ParamsOneOf: schema.NewParamsOneOfByJSONSchema(&params)}, err
}

func (t casaTool) InvokableRun(ctx context.Context, args string, _ ...tool.Option) (string, error) {
	if _, decided, outcome := tool.GetResumeContext[string](ctx); decided {
		return outcome, nil
	}
	if waiting, _, id := tool.GetInterruptState[string](ctx); waiting {
		return "", tool.StatefulInterrupt(ctx, id, id) // calling again would make a second request
	}
	out, err := t.tools.Call(ctx, t.Name, json.RawMessage(args))
	if out.Pending != nil {
		return "", tool.StatefulInterrupt(ctx, out.Pending.ID, out.Pending.ID)
	}
	return out.Text, err
}
