// Anthropic is an agent loop on anthropic-sdk-go that asks at the terminal before it spends or waters.
//
//	ANTHROPIC_API_KEY=... go -C examples/llm run ./anthropic "Record 240 dollars for the boiler service"
package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/examples/internal/connect"
	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
)

func main() {
	connect.Main(func(ctx context.Context, args []string, out io.Writer) error {
		return host.Run(ctx, loop, "ANTHROPIC_API_KEY", args, os.Stdin, out)
	})
}

func loop(ctx context.Context, tools *agent.Toolset, request string, out io.Writer) error {
	params := anthropic.MessageNewParams{
		Model:     anthropic.ModelClaudeSonnet5_5,
		MaxTokens: 4096,
		System:    []anthropic.TextBlockParam{{Text: host.Instructions()}},
		Messages:  []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(request))},
	}
	for _, t := range tools.Tools() {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: t.Name, Description: anthropic.String(t.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](t.InputSchema),
		}})
	}

	client := anthropic.NewClient()
	for range host.MaxTurns {
		reply, err := client.Messages.New(ctx, params)
		if err != nil {
			return err
		}
		if reply.StopReason == anthropic.StopReasonMaxTokens {
			return errors.New("the model's reply was cut short, so its calls were not run")
		}
		var results []anthropic.ContentBlockParamUnion
		for _, block := range reply.Content {
			switch block := block.AsAny().(type) {
			case anthropic.TextBlock:
				host.Say(out, block.Text)
			case anthropic.ToolUseBlock:
				output, err := tools.Call(ctx, block.Name, block.Input)
				if err != nil {
					return err
				}
				results = append(results, anthropic.NewToolResultBlock(block.ID, output.Text, output.IsError))
			}
		}
		if results == nil {
			return nil
		}
		params.Messages = append(params.Messages, reply.ToParam(), anthropic.NewUserMessage(results...))
	}
	return errors.New("the model did not finish")
}
