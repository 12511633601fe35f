// Openai is an agent loop on openai-go. It asks at the terminal before it records an expense or turns on water.
//
//	OPENAI_API_KEY=... go -C examples/llm/openai run . "Record 240 dollars for the boiler service"
package main

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/sjson"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/examples/llm/internal/callid"
	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
)

var program = host.Program{
	Name: "openai", KeyVariable: "OPENAI_API_KEY", Model: openai.ChatModelGPT6_1Terra, Loop: loop,
}

func main() { program.Main() }

func loop(ctx context.Context, chat *host.Chat) error {
	params := responses.ResponseNewParams{
		Model:        chat.Model,
		Instructions: openai.String(chat.Tools.Instructions()),
	}
	for _, tool := range chat.Tools.Tools() {
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &responses.FunctionToolParam{
			Name: tool.Name, Description: openai.String(tool.Description), Parameters: tool.SchemaMap(),
			Strict: openai.Bool(false), // Strict mode would make the model fill in every optional field.
		}})
	}

	client := openai.NewClient(option.WithAPIKey(chat.Key))
	// The loop keeps the history itself. With PreviousResponseID, it could not give a call another ID.
	history := responses.ResponseInputParam{
		responses.ResponseInputItemParamOfMessage(chat.Request, responses.EasyInputMessageRoleUser),
	}
	callIDs := callid.Set{}
	for range host.MaxTurns {
		params.Input.OfInputItemList = history
		reply, err := client.Responses.New(ctx, params)
		if err != nil {
			return err
		}
		if err := host.CheckStop(stopReason(reply), "completed"); err != nil {
			return err
		}
		chat.Say(reply.OutputText())

		var results responses.ResponseInputParam
		for _, item := range reply.Output {
			itemJSON := item.RawJSON()
			if call, ok := item.AsAny().(responses.ResponseFunctionToolCall); ok {
				call.CallID = callIDs.Add(call.CallID)
				itemJSON, err = sjson.Set(itemJSON, "call_id", call.CallID)
				if err != nil {
					return err
				}
				result, err := respond(ctx, chat.Tools, call)
				if err != nil {
					return err
				}
				results = append(results, result)
			}
			history = append(history, param.Override[responses.ResponseInputItemUnionParam](json.RawMessage(itemJSON)))
		}
		if results == nil {
			return nil
		}
		history = append(history, results...)
	}
	return host.ErrUnfinished
}

// respond runs a call, and returns its result as an item of the history.
func respond(
	ctx context.Context, tools *agent.Toolset, call responses.ResponseFunctionToolCall,
) (responses.ResponseInputItemUnionParam, error) {
	out, err := tools.Call(ctx, call.Name, json.RawMessage(call.Arguments))
	result := responses.ResponseInputItemParamOfFunctionCallOutput(out.Text)
	result.OfFunctionCallOutput.CallID = openai.String(call.CallID)
	return result, err
}

// stopReason returns why the model stopped. It checks the content, because a refusal has the status "completed".
func stopReason(reply *responses.Response) string {
	for _, item := range reply.Output {
		for _, part := range item.Content {
			if part.Type == "refusal" {
				return "refusal: " + part.Refusal
			}
		}
	}
	return cmp.Or(reply.IncompleteDetails.Reason, string(reply.Status))
}
