package main

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/firebase/genkit/go/ai"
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

func TestLoop(t *testing.T) { scripted.Test(t, program, offline(t)) }

func TestResumingAStoredTurnTwiceWritesOnce(t *testing.T) {
	api := offline(t)
	type paused struct {
		History []*ai.Message
		Turn    *turn
	}
	twice := program
	twice.Loop = func(ctx context.Context, chat *host.Chat) error {
		framework := newGenkit(ctx, chat)
		reply, err := generate(ctx, framework, chat, []*ai.Message{ai.NewUserTextMessage(chat.Request)})
		require.NoError(t, err)
		history := reply.History()
		current := newTurn(history)
		requestID, err := current.run(ctx, chat.Tools)
		require.NoError(t, err)
		stored, err := json.Marshal(paused{history, current})
		require.NoError(t, err)

		for range 2 {
			var resumed paused
			require.NoError(t, json.Unmarshal(stored, &resumed))
			out, err := chat.Decide(ctx, requestID)
			require.NoError(t, err)
			resumed.Turn.addResult(out)
			require.NoError(t, finish(ctx, chat, resumed.Turn))
			_, err = generate(ctx, framework, chat, append(resumed.History, resumed.Turn.message()))
			require.NoError(t, err)
		}
		return nil
	}
	note := scripted.Call{ID: "note", Name: "create_note", Args: `{"body":"Watered"}`}
	calls := api.Calls(scripted.Task("task"), scripted.Water("water", 10), note)
	stage := scripted.NewStage(t, twice, api, calls, api.Text("Once."), api.Text("Twice."))
	stage.MustRun("y\ny\n")
	assert.Len(t, stage.Requests(), 3)
	assert.Len(t, stage.Casa.Activity(), 3)
	assert.Contains(t, stage.Result("water"), "not sent again")
}

func TestBrokenArgumentsGoBackToTheModel(t *testing.T) {
	api := offline(t)
	calls := api.Calls(
		scripted.Call{ID: "cut", Name: "create_task", Args: `{"title":"Mo`},
		scripted.Call{ID: "list", Name: "list_tasks", Args: `["open"]`})
	stage := scripted.NewStage(t, program, api, calls, api.Text("Sorry."))
	stage.MustRun("")
	assert.Contains(t, stage.Result("cut"), "not_a_json_object")
	assert.Contains(t, stage.Result("list"), "not_a_json_object")
	assert.Empty(t, stage.Casa.Calls())
}
