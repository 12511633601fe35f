// Anthropic is an agent loop on anthropic-sdk-go that asks at the terminal before it spends or waters.
//
//	ANTHROPIC_API_KEY=... go -C examples/llm/anthropic run . "Record 240 dollars for the boiler service"
package main

import (
	"context"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
)

var program = host.Program{Name: "anthropic", KeyVariable: "ANTHROPIC_API_KEY", Model: anthropic.ModelClaudeSonnet5_5, Loop: loop}

func main() { program.Main() }

func loop(ctx context.Context, chat *host.Chat) error {
	params := anthropic.MessageNewParams{
		Model:     chat.Model,
		MaxTokens: 4096,
		System:    []anthropic.TextBlockParam{{Text: chat.Tools.Instructions()}},
		Messages:  []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(chat.Request))},
	}
	for _, t := range chat.Tools.Tools() {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: t.Name, Description: anthropic.String(t.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](t.InputSchema),
		}})
	}

	client := anthropic.NewClient(option.WithAPIKey(chat.Key))
	for range host.MaxTurns {
		reply, err := client.Messages.New(ctx, params)
		if err != nil {
			return err
		}
		if reply.StopReason == anthropic.StopReasonMaxTokens {
			return host.ErrCutShort
		}
		var results []anthropic.ContentBlockParamUnion
		for _, block := range reply.Content {
			switch block := block.AsAny().(type) {
			case anthropic.TextBlock:
				chat.Say(block.Text)
			case anthropic.ToolUseBlock:
				output, err := chat.Tools.Call(ctx, block.Name, block.Input)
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
	return host.ErrUnfinished
}
