// Openai is an agent loop on openai-go that asks at the terminal before it spends or waters.
//
//	OPENAI_API_KEY=... go -C examples/llm run ./openai "Record 240 dollars for the boiler service"
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
)

func main() {
	connect.Main(func(ctx context.Context, args []string, out io.Writer) error {
		return host.Run(ctx, loop, "OPENAI_API_KEY", args, os.Stdin, out)
	})
}

func loop(ctx context.Context, tools *agent.Toolset, request string, out io.Writer) error {
	params := responses.ResponseNewParams{
		Model:        openai.ChatModelGPT6_1Terra,
		Instructions: openai.String(host.Instructions()),
		Input:        responses.ResponseNewParamsInputUnion{OfString: openai.String(request)},
	}
	for _, t := range tools.Tools() {
		// Strict mode would make the model fill in every optional field.
		tool := responses.FunctionToolParam{Name: t.Name, Description: openai.String(t.Description), Strict: openai.Bool(false)}
		if err := json.Unmarshal(t.InputSchema, &tool.Parameters); err != nil {
			return err
		}
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &tool})
	}

	client := openai.NewClient()
	for range host.MaxTurns {
		reply, err := client.Responses.New(ctx, params)
		if err != nil {
			return err
		}
		if reply.Status != responses.ResponseStatusCompleted {
			return errors.New("the model's reply was cut short, so its calls were not run")
		}
		host.Say(out, reply.OutputText())
		var results responses.ResponseInputParam
		for _, item := range reply.Output {
			if call, ok := item.AsAny().(responses.ResponseFunctionToolCall); ok {
				output, err := tools.Call(ctx, call.Name, json.RawMessage(call.Arguments))
				if err != nil {
					return err
				}
				result := responses.ResponseInputItemParamOfFunctionCallOutput(output.Text)
				result.OfFunctionCallOutput.CallID = openai.String(call.CallID)
				results = append(results, result)
			}
		}
		if results == nil {
			return nil
		}
		params.PreviousResponseID = openai.String(reply.ID)
		params.Input = responses.ResponseNewParamsInputUnion{OfInputItemList: results}
	}
	return errors.New("the model did not finish")
}
