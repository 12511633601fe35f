// Eino is an agent on CloudWeGo Eino. It interrupts its run to ask at the terminal
// before it records an expense or turns on water.
//
//	OPENAI_API_KEY=... go -C examples/llm/eino run . "Record 240 dollars for the boiler service"
package main

import (
	"context"
	"os"

	"github.com/cloudwego/eino-ext/components/model/openai"
	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/schema"

	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/examples/llm/internal/host"
)

// This OpenAI component uses the Chat Completions API. Of the GPT-6 models, only gpt-6-sol and
// gpt-6-luna take tools there, and only with the reasoning effort "none".
var program = host.Program{
	Name: "eino", KeyVariable: "OPENAI_API_KEY", Model: "gpt-6-sol", Interrupts: true, Loop: loop,
}

func main() { program.Main() }

const checkpointID = "chat"

func loop(ctx context.Context, chat *host.Chat) error {
	runner, err := newRunner(ctx, chat)
	if err != nil {
		return err
	}
	events := start(ctx, runner, chat)
	for {
		interrupts, err := follow(events, chat)
		if err != nil || interrupts == nil {
			return err
		}
		outcomes := map[string]any{}
		for _, interrupt := range interrupts {
			out, err := chat.Decide(ctx, interrupt.Info.(string))
			if err != nil {
				return err
			}
			outcomes[interrupt.ID] = out.Text
		}
		events, err = runner.ResumeWithParams(ctx, checkpointID, &adk.ResumeParams{Targets: outcomes})
		if err != nil {
			return err
		}
	}
}

func newRunner(ctx context.Context, chat *host.Chat) (*adk.Runner, error) {
	model, err := openai.NewChatModel(ctx, &openai.ChatModelConfig{
		APIKey: chat.Key, Model: chat.Model, ReasoningEffort: "none", BaseURL: os.Getenv("OPENAI_BASE_URL"),
	})
	if err != nil {
		return nil, err
	}
	var tools adk.ToolsConfig
	tools.ExecuteSequentially = true // A later call may depend on an earlier one.
	for _, tool := range chat.Tools.Tools() {
		tools.Tools = append(tools.Tools, casaTool{tool, chat.Tools})
	}
	// Without this, a name that the model made up would end the run.
	tools.UnknownToolsHandler = func(ctx context.Context, name, args string) (string, error) {
		return casaTool{agent.Tool{Name: name}, chat.Tools}.InvokableRun(ctx, args)
	}
	assistant, err := adk.NewChatModelAgent(ctx, &adk.ChatModelAgentConfig{
		Name: "casa", Model: model, ToolsConfig: tools, MaxIterations: host.MaxTurns,
		Handlers: []adk.ChatModelAgentMiddleware{&middleware{}},
	})
	if err != nil {
		return nil, err
	}
	return adk.NewRunner(ctx, adk.RunnerConfig{Agent: assistant, CheckPointStore: checkpoints{}}), nil
}

// start begins the run. The instructions go in a message, because they contain the user's file names
// and Eino can read an agent's Instruction as a template.
func start(ctx context.Context, runner *adk.Runner, chat *host.Chat) *adk.AsyncIterator[*adk.AgentEvent] {
	messages := []adk.Message{schema.SystemMessage(chat.Tools.Instructions()), schema.UserMessage(chat.Request)}
	return runner.Run(ctx, messages, adk.WithCheckPointID(checkpointID))
}

// follow prints what the model says until the run stops, and returns the interrupts that await approval.
func follow(events *adk.AsyncIterator[*adk.AgentEvent], chat *host.Chat) ([]*adk.InterruptCtx, error) {
	var interrupts []*adk.InterruptCtx
	for event, ok := events.Next(); ok; event, ok = events.Next() {
		switch {
		case event.Err != nil:
			return nil, event.Err
		case event.Action != nil && event.Action.Interrupted != nil:
			for _, interrupt := range event.Action.Interrupted.InterruptContexts {
				if interrupt.Info != nil { // An interrupt without a request's ID only waits for an earlier call.
					interrupts = append(interrupts, interrupt)
				}
			}
		case event.Output != nil && event.Output.MessageOutput.Role == schema.Assistant:
			chat.Say(event.Output.MessageOutput.Message.Content)
		}
	}
	return interrupts, nil
}

// checkpoints keeps one chat's paused run. A service would keep it in its database.
type checkpoints map[string][]byte

func (c checkpoints) Get(_ context.Context, id string) ([]byte, bool, error) {
	checkpoint, ok := c[id]
	return checkpoint, ok, nil
}

func (c checkpoints) Set(_ context.Context, id string, checkpoint []byte) error {
	c[id] = checkpoint
	return nil
}
