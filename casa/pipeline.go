package casa

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/casa-sdk/casa-go/casa/internal/breaker"
	"github.com/casa-sdk/casa-go/casa/internal/finish"
	"github.com/casa-sdk/casa-go/casa/internal/idempotency"
	"github.com/casa-sdk/casa-go/casa/internal/irrigation"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/casa/internal/send"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// newPipeline lists the steps that every call goes through, in order.
func (c *Client) newPipeline() pipeline.Handler {
	tasks := &c.ledger.Tasks
	steps := []pipeline.Step{
		// A write with an idempotency key is sent at most once.
		idempotency.Step{Ledger: c.ledger},
		// A write in flight finishes after its caller has gone.
		finish.Step{Tasks: tasks},
		// A home's starts and stops of the water take effect in the order of their calls.
		irrigation.New(irrigation.Config{Store: c.ledger, Tasks: tasks, Key: c.transport.Key, SendStop: c.sendStop}),
		// In a dry run, a write goes into the plan and no further.
		dryRunStep{plan: c.plan, secret: c.transport.Key},
		// The circuit breaker holds back writes while Casa is failing, since they would be left in doubt.
		breaker.New(c.newProbes),
	}
	return pipeline.Chain(steps, send.Through(c.transport))
}

// sendStop is the call with which the irrigation step sends a stop again, through the steps that follow it.
func (c *Client) sendStop(
	ctx context.Context, args json.RawMessage, correlationID string, next pipeline.Handler,
) pipeline.Reply {
	stop := c.newToolCall(ctx, spec.Lookup("stop_irrigation_zone"), []CallOption{WithCorrelationID(correlationID)})
	stop.handler = next
	_, _ = observe(ctx, stop, args, func(ctx context.Context) (*Result, error) { return stop.runTool(ctx, args) })
	return stop.reply
}

// newProbes returns the reads with which the circuit breaker finds out whether Casa answers at all.
// They go to different endpoints. A refusal or a missing scope is an answer too.
func (c *Client) newProbes() []*pipeline.Request {
	ctx := context.Background()
	catalog := c.newCall(ctx, catalogTool, http.MethodGet, c.toolsURL, nil)
	list := c.newToolCall(ctx, spec.Lookup("list_floors"), nil)
	_ = list.setToolBody(json.RawMessage("{}")) // it fails only for bad arguments or files
	catalog.request.Priority = transport.High
	list.request.Priority = transport.High
	return []*pipeline.Request{&catalog.request, &list.request}
}
