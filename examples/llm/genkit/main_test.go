package main

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/firebase/genkit/go/ai"
	"github.com/firebase/genkit/go/genkit"
	"github.com/firebase/genkit/go/plugins/compat_oai/openai"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
	"github.com/casa-sdk/casa-go/examples/llm/internal/scripted"
)

// offline keeps Genkit from starting its reflection server or sending traces, and returns its model's API.
func offline(t *testing.T) scripted.Provider {
	t.Setenv("GENKIT_ENV", "prod")
	t.Setenv("GENKIT_TELEMETRY_SERVER", "")
	api := scripted.ChatCompletions
	api.Decodes = true
	return api
}

func withLoop(loop func(context.Context, *genkit.Genkit, *host.Chat) error) host.Program {
	p := program
	p.Loop = func(ctx context.Context, chat *host.Chat) error {
		return loop(ctx, genkit.Init(ctx, genkit.WithPlugins(&openai.OpenAI{APIKey: chat.Key})), chat)
	}
	return p
}

func TestLoop(t *testing.T) { scripted.Test(t, program, offline(t)) }

func TestResumingAStoredHistoryTwiceWritesOnce(t *testing.T) {
	api := offline(t)
	twice := withLoop(func(ctx context.Context, g *genkit.Genkit, chat *host.Chat) error {
		paused, err := generate(ctx, g, chat, []*ai.Message{ai.NewUserTextMessage(chat.Request)}, nil)
		require.NoError(t, err)
		stored, err := json.Marshal(paused.History())
		require.NoError(t, err)
		require.Len(t, paused.Interrupts(), 1)
		interrupt := paused.Interrupts()[0]
		for range 2 {
			var history []*ai.Message
			require.NoError(t, json.Unmarshal(stored, &history))
			out, err := chat.Decide(ctx, requestID(interrupt))
			require.NoError(t, err)
			_, err = generate(ctx, g, chat, history, []*ai.Part{ai.NewResponseForToolRequest(interrupt, out.Text)})
			require.NoError(t, err)
		}
		return nil
	})
	stage := scripted.NewStage(t, twice, api, api.Calls(scripted.Task("task"), scripted.Water("water", 10)), api.Text("Once."), api.Text("Twice."))
	stage.MustRun("y\ny\n")
	assert.Len(t, stage.Requests(), 3)
	assert.Len(t, stage.Casa.Activity(), 2)
	assert.Contains(t, stage.Result("water"), "not sent again")
}

func TestTheHostsOwnToolsAreLeftAlone(t *testing.T) {
	api := offline(t)
	weather := ai.NewTool("weather", "", func(_ *ai.ToolContext, in struct{ Town string }) (string, error) { return "Rain in " + in.Town, nil })
	mixed := withLoop(func(ctx context.Context, g *genkit.Genkit, chat *host.Chat) error {
		_, err := genkit.Generate(ctx, g, ai.WithModelName("openai/"+chat.Model), ai.WithPrompt("Will it rain?"),
			ai.WithTools(append(genkitTools(chat.Tools), weather)...), ai.WithMiddleware(checkedByCasa(chat.Tools)))
		return err
	})
	stage := scripted.NewStage(t, mixed, api, api.Calls(scripted.Call{ID: "a", Name: "weather", Args: `{"Town":"Porto"}`}), api.Text("Yes."))
	stage.MustRun("")
	assert.Contains(t, stage.Requests()[0], `"Town":{"type":"string"}`)
	assert.Contains(t, stage.Result("a"), "Rain in Porto")
}
