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

// approve says yes to one interrupt, resumes, and returns the interrupts that remain.
func approve(ctx context.Context, t *testing.T, runner *adk.Runner, chat *host.Chat, interrupt *adk.InterruptCtx) []*adk.InterruptCtx {
	out, err := chat.Decide(ctx, interrupt.Info.(string))
	require.NoError(t, err)
	events, err := runner.ResumeWithParams(ctx, checkpointID, &adk.ResumeParams{Targets: map[string]any{interrupt.ID: out.Text}})
	require.NoError(t, err)
	remaining, err := follow(events, chat)
	require.NoError(t, err)
	return remaining
}

// whenInterrupted is the program, with the test in charge from its first interruption.
func whenInterrupted(t *testing.T, then func(context.Context, *adk.Runner, *host.Chat, []*adk.InterruptCtx)) host.Program {
	p := program
	p.Loop = func(ctx context.Context, chat *host.Chat) error {
		runner, err := newRunner(ctx, chat)
		require.NoError(t, err)
		interrupts, err := follow(start(ctx, runner, chat), chat)
		require.NoError(t, err)
		then(ctx, runner, chat, interrupts)
		return nil
	}
	return p
}

func TestResumingTwiceWritesOnce(t *testing.T) {
	twice := whenInterrupted(t, func(ctx context.Context, runner *adk.Runner, chat *host.Chat, interrupts []*adk.InterruptCtx) {
		require.Len(t, interrupts, 1)
		assert.Empty(t, approve(ctx, t, runner, chat, interrupts[0]))
		assert.Empty(t, approve(ctx, t, runner, chat, interrupts[0]))
	})
	stage := scripted.NewStage(t, twice, api, api.Calls(scripted.Task("task"), scripted.Water("water", 10)), api.Text("Once."), api.Text("Twice."))
	assert.Contains(t, stage.MustRun("y\ny\n"), "Twice.")
	assert.Len(t, stage.Casa.Activity(), 2)
	assert.Contains(t, stage.Result("water"), "not sent again")
}

func TestAnUndecidedCallKeepsItsRequest(t *testing.T) {
	oneByOne := whenInterrupted(t, func(ctx context.Context, runner *adk.Runner, chat *host.Chat, interrupts []*adk.InterruptCtx) {
		require.Len(t, interrupts, 2)
		remaining := approve(ctx, t, runner, chat, interrupts[0])
		require.Len(t, remaining, 1)
		assert.Equal(t, interrupts[1].Info, remaining[0].Info)
	})
	stage := scripted.NewStage(t, oneByOne, api, api.Calls(scripted.Water("a", 10), scripted.Water("b", 20)))
	stage.MustRun("y\n")
	assert.Len(t, stage.Casa.Activity(), 1)
}

func TestBrokenArgumentsGoBackToTheModel(t *testing.T) {
	stage := scripted.NewStage(t, program, api, api.Calls(scripted.Call{ID: "cut", Name: "create_task", Args: `{"title":"Mo`}), api.Text("Sorry."))
	stage.MustRun("")
	assert.Contains(t, stage.Result("cut"), "must be one JSON object")
	assert.Empty(t, stage.Casa.Calls())
}
