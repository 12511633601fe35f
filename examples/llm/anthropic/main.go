// Anthropic is an agent loop on anthropic-sdk-go for both Casa and O nosso app. It asks at the terminal
// before it records an expense, turns on water or sends a message to the household.
//
//	ANTHROPIC_API_KEY=... go -C examples/llm/anthropic run . "Record 240 dollars for the boiler service"
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/examples/llm/internal/callid"
	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
	"github.com/casa-sdk/casa-go/nosso"
	"github.com/casa-sdk/casa-go/nosso/nossotest"
)

var program = host.Program{
	Name: "anthropic", KeyVariable: "ANTHROPIC_API_KEY", Model: anthropic.ModelClaudeSonnet5_5, Loop: loop,
}

func main() { program.Main() }

func loop(ctx context.Context, chat *host.Chat) error {
	nossoServer := nossotest.NewServer(nossotest.WithInMemory())
	defer nossoServer.Close()
	nossoTools, err := nosso.NewToolset(ctx, nossoServer.Client(), nosso.WithApprover(chat.ApproveMessage))
	if err != nil {
		return err
	}
	tools := toolsets{casa: chat.Tools, nosso: nossoTools}
	params := anthropic.MessageNewParams{
		Model:     chat.Model,
		MaxTokens: 16000, // The model's thinking counts too.
		System:    []anthropic.TextBlockParam{{Text: tools.nosso.Instructions()}, {Text: tools.casa.Instructions()}},
		Messages:  []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(chat.Request))},
		Tools:     tools.definitions(),
	}

	client := anthropic.NewClient(option.WithAPIKey(chat.Key))
	callIDs := callid.Set{}
	for range host.MaxTurns {
		reply, err := client.Messages.New(ctx, params)
		if err != nil {
			return err
		}
		err = host.CheckStop(reply.StopReason, anthropic.StopReasonToolUse, anthropic.StopReasonEndTurn)
		if err != nil {
			return err
		}
		// The API rejects some of its own replies as history, so the blocks that go back are rebuilt here.
		var blocks, results []anthropic.ContentBlockParamUnion
		for _, block := range reply.Content {
			switch content := block.AsAny().(type) {
			case anthropic.TextBlock:
				if strings.TrimSpace(content.Text) != "" {
					chat.Say(content.Text)
					blocks = append(blocks, block.ToParam())
				}
			case anthropic.ToolUseBlock:
				content.ID = callIDs.Add(content.ID)
				result, err := tools.call(ctx, reply.ID, content)
				if err != nil {
					return err
				}
				blocks, results = append(blocks, callForHistory(content)), append(results, result)
			default:
				blocks = append(blocks, block.ToParam())
			}
		}
		if results == nil {
			return nil
		}
		params.Messages = append(params.Messages,
			anthropic.NewAssistantMessage(blocks...), anthropic.NewUserMessage(results...))
	}
	return host.ErrUnfinished
}

// callForHistory returns a call as the API accepts it in a history, where its input must be an object.
func callForHistory(call anthropic.ToolUseBlock) anthropic.ContentBlockParamUnion {
	if !bytes.HasPrefix(call.Input, []byte("{")) {
		call.Input = json.RawMessage("{}")
	}
	return anthropic.ContentBlockParamUnion{OfToolUse: new(call.ToParam())}
}

// toolsets offers the tools of both services to one model.
type toolsets struct {
	casa  *agent.Toolset
	nosso *nosso.Toolset
}

func (t toolsets) definitions() (definitions []anthropic.ToolUnionParam) {
	add := func(name, description string, schema json.RawMessage) {
		definitions = append(definitions, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name:        name,
			Description: anthropic.String(description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](schema),
		}})
	}
	for _, tool := range t.casa.Tools() {
		add(tool.Name, tool.Description, tool.InputSchema)
	}
	for _, tool := range t.nosso.Tools() {
		add(tool.Name, tool.Description, tool.InputSchema)
	}
	return definitions
}

func (t toolsets) call(
	ctx context.Context, replyID string, call anthropic.ToolUseBlock,
) (anthropic.ContentBlockParamUnion, error) {
	if t.nosso.Offers(call.Name) {
		// nosso takes a call ID that it has seen for a retry. The reply's ID keeps it unique across conversations.
		out, err := t.nosso.Call(ctx, replyID+"/"+call.ID, call.Name, call.Input)
		return anthropic.NewToolResultBlock(call.ID, out.Text, out.IsError), err
	}
	out, err := t.casa.Call(ctx, call.Name, call.Input)
	return anthropic.NewToolResultBlock(call.ID, out.Text, out.IsError), err
}
