// Genai is an agent loop on google.golang.org/genai. It asks at the terminal
// before it records an expense or turns on water.
//
//	GEMINI_API_KEY=... go -C examples/llm/genai run . "Record 240 dollars for the boiler service"
package main

import (
	"context"
	"slices"

	"google.golang.org/genai"

	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
)

var program = host.Program{Name: "genai", KeyVariable: "GEMINI_API_KEY", Model: "gemini-3.8-flash", Loop: loop}

func main() { program.Main() }

func loop(ctx context.Context, chat *host.Chat) error {
	client, err := genai.NewClient(ctx, &genai.ClientConfig{Backend: genai.BackendGeminiAPI, APIKey: chat.Key})
	if err != nil {
		return err
	}
	config := configFor(chat.Tools)
	history := genai.Text(chat.Request)
	for range host.MaxTurns {
		reply, err := client.Models.GenerateContent(ctx, chat.Model, history, config)
		if err != nil {
			return err
		}
		if len(reply.Candidates) == 0 {
			return host.ErrCutShort // The prompt was blocked.
		}
		if err := host.CheckStop(reply.Candidates[0].FinishReason, genai.FinishReasonStop); err != nil {
			return err
		}
		content := reply.Candidates[0].Content
		if content == nil {
			return nil
		}
		var results []*genai.Part
		for _, part := range content.Parts {
			chat.Say(part.Text)
			if part.FunctionCall != nil {
				result, err := respond(ctx, chat.Tools, part.FunctionCall)
				if err != nil {
					return err
				}
				results = append(results, result)
			}
		}
		if results == nil {
			return nil
		}
		// The model's own parts go back, because Gemini requires the thought signatures of its calls.
		content.Parts = slices.DeleteFunc(content.Parts, isEmpty)
		history = append(history, content, genai.NewContentFromParts(results, genai.RoleUser))
	}
	return host.ErrUnfinished
}
