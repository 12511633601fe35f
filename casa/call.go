package casa

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

var postHeader = http.Header{"Content-Type": {"application/json"}}

var errPanicked = errors.New("the call panicked")

// call is one request to any endpoint. It turns the caller's options and arguments
// into a request for the pipeline, and the pipeline's reply into a result or an error.
type call struct {
	options
	client  *Client
	handler pipeline.Handler

	// record is set if the call is one of the writes of [Ensure].
	record *recordLabel

	request pipeline.Request
	reply   pipeline.Reply
}

func (c *Client) newToolCall(ctx context.Context, tool *spec.Tool, opts []CallOption) *call {
	return c.newCall(ctx, tool, http.MethodPost, c.toolsURL, opts)
}

func (c *Client) newCall(ctx context.Context, tool *spec.Tool, method string, to *url.URL, opts []CallOption) *call {
	cl := &call{client: c, handler: c.pipeline}
	for _, opt := range opts {
		opt(cl)
	}
	now := pipeline.Now()
	cl.request = pipeline.Request{
		Request: transport.Request{
			Method:      method,
			URL:         to,
			Queues:      c.callQueues,
			Progress:    cl.progress,
			StatusError: cl.statusError,
		},
		Tool:          tool,
		CorrelationID: cl.correlationID,
		CalledAt:      now,
		FirstCalledAt: now,
		Graceful:      tool.Writes && isGraceful(ctx),
	}
	if method == http.MethodPost {
		cl.request.Header = postHeader
		if cl.correlationID == "" {
			cl.request.CorrelationID = newCorrelationID(ctx)
		}
	}
	if cl.lowPriority {
		cl.request.Priority = transport.Low
	}
	setToolTraits(&cl.request)
	return cl
}

// observe wraps every call. It shows the call to the client's observers,
// runs do, and turns an error into a [*CallError]. The args are those that the caller gave.
func observe[T any](ctx context.Context, cl *call, args any, do func(context.Context) (*T, error)) (*T, error) {
	tool := cl.request.Tool
	event := CallEvent{Service: "casa", Tool: tool.Name, CorrelationID: cl.request.CorrelationID, Writes: tool.Writes}
	ctx, observation := cl.client.transport.Observe(ctx, event, args)
	if observation != nil {
		cl.request.RateLimited = observation.RateLimited
	}

	// Deferred, so that the observers see the end of a call that panics too.
	err := errPanicked
	defer func() {
		if errors.Is(err, errPanicked) {
			err = cl.callError(err)
		}
		observation.End(transport.CallEnd{
			Report:        cl.reply.Report,
			CorrelationID: cl.reportedCorrelationID(),
			Refused:       cl.reply.State == ledger.Refused,
			Replayed:      cl.reply.Replayed(),
			Answer:        cl.reply.Body,
			Err:           err,
		})
	}()

	value, err := do(ctx)
	if err != nil {
		err = cl.callError(err)
		return nil, err
	}
	return value, nil
}

// send takes the call through the pipeline, and keeps the reply. The call's body must have been set.
func (cl *call) send(ctx context.Context) error {
	if problem := spec.TextProblem(cl.request.CorrelationID, spec.MaxCorrelationID); problem != "" {
		return transport.Invalid("correlationId %s", problem)
	}
	if err := cl.setIdempotencyKey(); err != nil {
		return err
	}
	if cl.client.plan != nil && cl.request.Tool.Writes {
		if err := cl.setPreview(); err != nil {
			return err
		}
	}
	if cl.request.Tool.Writes {
		cl.reply.State = ledger.InDoubt // it stays so if a step panics
	}
	cl.reply = cl.handler(ctx, &cl.request)
	return cl.reply.Err
}

// sendUnlessRefused makes a refusal an error, for the endpoints that return no [Result].
func (cl *call) sendUnlessRefused(ctx context.Context) error {
	if err := cl.send(ctx); err != nil {
		return err
	}
	if cl.reply.State == ledger.Refused {
		return cl.result().Err()
	}
	return nil
}

// reportedCorrelationID returns the ID of the write that the call repeats, or else its own.
func (cl *call) reportedCorrelationID() string {
	if cl.reply.Earlier != nil {
		return cl.reply.Earlier.CorrelationID
	}
	return cl.request.CorrelationID
}

// result returns the Result of a call that Casa has carried out or refused.
func (cl *call) result() *Result {
	return &Result{
		OK:            cl.reply.State == ledger.Done,
		Tool:          cl.request.Tool.Name,
		Text:          cl.client.transport.Key.Text(cl.reply.Answer.Result),
		Created:       cl.reply.Answer.Created,
		CorrelationID: cl.reportedCorrelationID(),
		Replayed:      cl.reply.Replayed(),
		Planned:       cl.client.plan != nil && cl.reply.Answer.Result == plannedText,
		Advice:        cl.reply.Advice,
		Raw:           cl.reply.Body,
	}
}

// callError wraps cause, and redacts the API key.
func (cl *call) callError(cause error) *CallError {
	key := cl.client.transport.Key
	return &CallError{
		Tool:           key.Text(cl.request.Tool.Name),
		CorrelationID:  key.Text(cl.reportedCorrelationID()),
		OutcomeUnknown: cl.reply.State == ledger.InDoubt,
		RetryAfter:     cl.reply.RetryAfter,
		Body:           cl.reply.Body,
		Err:            key.Error(cause),
	}
}
