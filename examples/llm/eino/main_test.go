package main

import (
	"context"
	"testing"

	"github.com/cloudwego/eino/adk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
	"github.com/casa-sdk/casa-go/examples/llm/internal/scripted"
)

var api = scripted.ChatCompletions

func TestLoop(t *testing.T) { scripted.Test(t, program, api) }

// pausedRun is a run at its first interrupt.
type pausedRun struct {
	t         *testing.T
	runner    *adk.Runner
	chat      *host.Chat
	interrupt *adk.InterruptCtx
}

// whenPaused returns the program, with the test in charge from the first interrupt on.
func whenPaused(t *testing.T, then func(pausedRun)) host.Program {
	paused := program
	paused.Loop = func(ctx context.Context, chat *host.Chat) error {
		runner, err := newRunner(ctx, chat)
		require.NoError(t, err)
		interrupts, err := follow(start(ctx, runner, chat), chat)
		require.NoError(t, err)
		require.Len(t, interrupts, 1)
		then(pausedRun{t, runner, chat, interrupts[0]})
		return nil
	}
	return paused
}

// resume continues the run with these outcomes, and returns the interrupts that remain.
func (r pausedRun) resume(outcomes map[string]any) []*adk.InterruptCtx {
	events, err := r.runner.ResumeWithParams(r.t.Context(), checkpointID, &adk.ResumeParams{Targets: outcomes})
	require.NoError(r.t, err)
	remaining, err := follow(events, r.chat)
	require.NoError(r.t, err)
	return remaining
}

func TestResumingTwiceWritesOnce(t *testing.T) {
	twice := whenPaused(t, func(run pausedRun) {
		for range 2 {
			out, err := run.chat.Decide(t.Context(), run.interrupt.Info.(string))
			require.NoError(t, err)
			assert.Empty(t, run.resume(map[string]any{run.interrupt.ID: out.Text}))
		}
	})
	note := scripted.Call{ID: "note", Name: "create_note", Args: `{"body":"Watered"}`}
	calls := api.Calls(scripted.Task("task"), scripted.Water("water", 10), note)
	stage := scripted.NewStage(t, twice, api, calls, api.Text("Once."), api.Text("Twice."))
	assert.Contains(t, stage.MustRun("y\ny\n"), "Twice.")
	assert.Len(t, stage.Casa.Activity(), 3)
	assert.Contains(t, stage.Result("water"), "not sent again")
}

func TestAnUndecidedCallKeepsItsRequestAndHoldsBackTheNext(t *testing.T) {
	undecided := whenPaused(t, func(run pausedRun) {
		remaining := run.resume(nil)
		require.Len(t, remaining, 1)
		assert.Equal(t, run.interrupt.Info, remaining[0].Info)
	})
	stage := scripted.NewStage(t, undecided, api, api.Calls(scripted.Water("water", 10), scripted.Task("task")))
	stage.MustRun("")
	assert.Empty(t, stage.Casa.Activity())
}

func TestBrokenArgumentsGoBackToTheModel(t *testing.T) {
	cut := scripted.Call{ID: "cut", Name: "create_task", Args: `{"title":"Mo`}
	stage := scripted.NewStage(t, program, api, api.Calls(cut), api.Text("Sorry."))
	stage.MustRun("")
	assert.Contains(t, stage.Result("cut"), "must be one JSON object")
	assert.Empty(t, stage.Casa.Calls())
}
