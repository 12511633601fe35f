package casamcp

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa/agent"
)

const (
	// maxWait is how long a write may wait to be sent. Hosts give up after about a minute, and then retry.
	maxWait = 40 * time.Second
	// progressInterval is the time between the progress notifications of a slow call.
	progressInterval = 5 * time.Second
)

// handler serves the calls of one tool.
type handler struct {
	tools         *agent.Toolset
	tool          agent.Tool
	runner        runner
	noFormsAdvice string
}

func (h handler) serve(ctx context.Context, req *mcp.CallToolRequest) (res *mcp.CallToolResult, _ error) {
	// go-sdk does not recover from panics, so one in the program's approver or file system would end the process.
	defer func() {
		if recover() != nil {
			const text = "The server failed. If this was a write it may have happened, so do not repeat it. " +
				"Tell the user."
			res = result(agent.Output{Text: text, IsError: true})
		}
	}()
	stopReporting := reportProgress(ctx, req)
	defer stopReporting()

	ctx = agent.ContextWithMaxWait(ctx, maxWait)
	if req.Params.RequestState != "" {
		return h.resume(ctx, req), nil
	}
	if why := h.whyNoForm(req); h.tool.Deferred && why != "" {
		return h.notSent("this call needs a person's approval, and " + why + " Do not retry."), nil
	}
	out := h.runner.call(ctx, req.Params.Arguments)
	if out.Pending != nil {
		return h.ask(ctx, req, *out.Pending), nil
	}
	return result(out), nil
}

// reportProgress sends progress notifications until stop is called, if the host has asked for them.
func reportProgress(ctx context.Context, req *mcp.CallToolRequest) (stop func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for waited := progressInterval; ; waited += progressInterval {
			select {
			case <-ctx.Done():
				return
			case <-time.After(progressInterval):
			}
			// The call continues even if the notification cannot be delivered.
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: waited.Seconds(), Message: "Still waiting after " + waited.String(),
			})
		}
	})
	return func() {
		cancel()
		reporter.Wait() // MCP allows no notification after the call's result.
	}
}

func result(out agent.Output) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: out.Text}}, IsError: out.IsError}
}

func (h handler) notSent(why string) *mcp.CallToolResult { return result(h.runner.notSent(why)) }
