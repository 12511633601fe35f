package casamcp

import (
	"context"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/casa/agent"
)

const (
	// maxWait is how long a write may wait before it leaves. Hosts give up after about a minute, and then retry.
	maxWait       = 40 * time.Second
	progressEvery = 5 * time.Second
)

// handler serves one tool. It drops the toolset's errors, because each is in
// the Output too, and here the model's user is the only one to tell.
type handler struct {
	tools *agent.Toolset
	tool  agent.Tool
}

func (h handler) serve(ctx context.Context, req *mcp.CallToolRequest) (res *mcp.CallToolResult, _ error) {
	// go-sdk does not recover, so a panic in the host's approver or files would end the process.
	defer func() {
		if recover() != nil {
			res = failure("The server failed. If this was a write it may have happened, so do not repeat it. Tell the user.")
		}
	}()
	defer reportProgress(ctx, req)()

	ctx = agent.ContextWithMaxWait(ctx, maxWait)
	if req.Params.RequestState != "" {
		return h.resume(ctx, req), nil
	}
	if h.tool.Deferred {
		if why := cannotAsk(req); why != "" {
			return failure("Not sent: this call needs a person's approval, and " + why + " Do not retry. Tell the user."), nil
		}
		if h.stopsWater() {
			return h.askToStop(ctx, req), nil
		}
	}
	out, _ := h.tools.Call(ctx, h.tool.Name, req.Params.Arguments)
	if out.Pending != nil {
		return h.ask(ctx, req, out.Pending), nil
	}
	return result(out), nil
}

// reportProgress tells a host that has asked for progress that its call is alive, until stop is called.
func reportProgress(ctx context.Context, req *mcp.CallToolRequest) (stop func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for waited := progressEvery; ; waited += progressEvery {
			select {
			case <-ctx.Done():
				return
			case <-time.After(progressEvery):
			}
			// The call goes on whether or not the host hears this.
			_ = req.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: waited.Seconds(), Message: "Still waiting after " + waited.String(),
			})
		}
	}()
	return func() {
		cancel()
		<-stopped // no notification may follow the answer
	}
}

func result(out agent.Output) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: out.Text}}, IsError: out.IsError}
}

func failure(text string) *mcp.CallToolResult { return result(agent.Output{Text: text, IsError: true}) }
