// Genkit is an agent on Genkit. It pauses to ask at the terminal before it records an expense or turns on water.
//
//	OPENAI_API_KEY=... go -C examples/llm/genkit run . "Record 240 dollars for the boiler service"
package main

import (
	"context"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"
	"github.com/firebase/genkit/go/plugins/compat_oai/openai"
	"github.com/openai/openai-go/option"

	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
)

// Genkit's OpenAI plugin uses the Chat Completions API. Of the GPT-6 models, only gpt-6-sol and
// gpt-6-luna take tools there, and only with the reasoning effort "none".
var program = host.Program{
	Name: "genkit", KeyVariable: "OPENAI_API_KEY", Model: "gpt-6-sol", Interrupts: true, Loop: loop,
}

func main() { program.Main() }

func loop(ctx context.Context, chat *host.Chat) error {
	framework := newGenkit(ctx, chat)
	// These are messages, because WithSystem and WithPrompt read a % in their text as a formatting verb.
	history := []*ai.Message{ai.NewSystemTextMessage(chat.Tools.Instructions()), ai.NewUserTextMessage(chat.Request)}
	for range host.MaxTurns {
		reply, err := generate(ctx, framework, chat, history)
		if err != nil {
			return err
		}
		if err := host.CheckStop(reply.FinishReason, ai.FinishReasonStop); err != nil {
			return err
		}
		chat.Say(reply.Text())

		history = append(history, reply.Message)
		current := newTurn(history)
		if len(current.Calls) == 0 {
			return nil
		}
		if err := finish(ctx, chat, current); err != nil {
			return err
		}
		history = append(history, current.message())
	}
	return host.ErrUnfinished
}

func newGenkit(ctx context.Context, chat *host.Chat) *genkit.Genkit {
	plugin := &openai.OpenAI{APIKey: chat.Key, Opts: []option.RequestOption{option.WithMiddleware(repairArguments)}}
	return genkit.Init(ctx, genkit.WithPlugins(plugin))
}

// generate returns the model's next reply, without running its calls.
func generate(
	ctx context.Context, framework *genkit.Genkit, chat *host.Chat, history []*ai.Message,
) (*ai.ModelResponse, error) {
	return genkit.Generate(ctx, framework,
		ai.WithModelName("openai/"+chat.Model),
		ai.WithConfig(map[string]any{"reasoning_effort": "none"}),
		ai.WithMessages(history...),
		ai.WithTools(genkitTools(chat.Tools)...),
		ai.WithReturnToolRequests(true),
		ai.WithMiddleware(sortTools),
	)
}

// finish runs a turn's calls, and asks the person about each one that needs approval.
func finish(ctx context.Context, chat *host.Chat, current *turn) error {
	for {
		requestID, err := current.run(ctx, chat.Tools)
		if err != nil || requestID == "" {
			return err
		}
		out, err := chat.Decide(ctx, requestID)
		if err != nil {
			return err
		}
		current.addResult(out)
	}
}
