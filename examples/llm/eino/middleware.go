package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components/tool"

	"github.com/casa-sdk/casa-go/examples/llm/internal/callid"
)

// pausedCallKey names the value that holds the ID of the call that has paused or failed the run.
// It is "" if none has. Eino saves it in the checkpoint.
const pausedCallKey = "casa.pausedCall"

// middleware checks each reply of the model, and keeps its calls in order.
type middleware struct {
	adk.BaseChatModelAgentMiddleware
}

// AfterModelRewriteState ends the run on a reply that was cut or refused, whose calls Eino would run.
// It also repairs the calls that the provider would reject in the history.
func (*middleware) AfterModelRewriteState(
	ctx context.Context, state *adk.ChatModelAgentState, _ *adk.ModelContext,
) (context.Context, *adk.ChatModelAgentState, error) {
	reason := state.Messages[len(state.Messages)-1].ResponseMeta.FinishReason
	if reason != "tool_calls" && reason != "stop" {
		return ctx, nil, fmt.Errorf("the model stopped with the reason %q, so its calls were not run", reason)
	}
	callIDs := callid.Set{}
	for _, message := range state.Messages {
		for i := range message.ToolCalls {
			call := &message.ToolCalls[i]
			call.ID = callIDs.Add(call.ID)
			// Eino would leave empty arguments out of the next request, and OpenAI requires the field.
			call.Function.Arguments = cmp.Or(call.Function.Arguments, "{}")
		}
	}
	return ctx, state, nil
}

// WrapInvokableToolCall holds back the calls that follow one that has paused the run, until that one has its result.
// Even with ExecuteSequentially, Eino goes on to the next call after an interrupt.
func (*middleware) WrapInvokableToolCall(
	_ context.Context, run adk.InvokableToolCallEndpoint, call *adk.ToolContext,
) (adk.InvokableToolCallEndpoint, error) {
	return func(ctx context.Context, args string, opts ...tool.Option) (string, error) {
		pausedCall, found, err := adk.GetRunLocalValue(ctx, pausedCallKey)
		if err != nil {
			return "", err
		}
		behindPausedCall := found && pausedCall != "" && pausedCall != call.CallID
		if behindPausedCall {
			return "", tool.Interrupt(ctx, nil) // Eino tries this call again when the run resumes.
		}

		result, callErr := run(ctx, args, opts...)
		pausedCall = ""
		if callErr != nil {
			pausedCall = call.CallID
		}
		if err := adk.SetRunLocalValue(ctx, pausedCallKey, pausedCall); err != nil {
			return "", err
		}
		return result, callErr
	}, nil
}
