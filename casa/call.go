package casa

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

var postHeader = http.Header{"Content-Type": {"application/json"}}

// call is one request to any endpoint, from its options to its outcome.
type call struct {
	transport.Request
	keyed
	client *Client
	tool   *spec.Tool
	began  time.Time

	ownerConfirmed bool
	files          []Attachment

	answer []byte // the body of a 200
}

func (c *Client) newCall(ctx context.Context, tool *spec.Tool, method string, to *url.URL, opts []CallOption) *call {
	k := &call{client: c, tool: tool, began: time.Now()}
	k.Request = transport.Request{
		Tool: tool.Name, Method: method, URL: to, Queues: c.calls,
		Urgent: tool.Physical, Slow: tool.SpendsAI, StatusError: k.statusError,
		Graceful: tool.Writes && ctx.Value(gracefulKey{}) != nil,
	}
	for _, opt := range opts {
		opt(k)
	}
	if method == http.MethodPost {
		k.Header = postHeader
		if k.CorrelationID == "" {
			k.CorrelationID, _ = ctx.Value(correlationKey{}).(string)
		}
		if k.CorrelationID == "" {
			k.CorrelationID = uuid.NewString()
		}
	}
	return k
}

// send makes the request and keeps the body of its 200, whose header it returns.
func (k *call) send(ctx context.Context) (http.Header, error) {
	if problem := spec.TextProblem(k.CorrelationID, spec.MaxCorrelationID); problem != "" {
		return nil, transport.Invalid("correlationId %s", problem)
	}
	key := k.client.transport.Key
	resp, err := k.client.transport.Do(ctx, &k.Request)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		return nil, k.statusError(key.ReadStatus(resp))
	}
	body, err := io.ReadAll(resp.Body)
	_ = resp.Body.Close()
	k.answer = key.Bytes(body)
	if err != nil {
		return nil, fmt.Errorf("reading the answer: %w", err)
	}
	return resp.Header, nil
}

var errTooSoon = errors.New("the server claimed success before it had the whole request, so it cannot have carried it out")

// cutShort reports whether a write is known not to have left whole. A caller's
// transport may be a test's stub that reads no body, so there only files count.
func (k *call) cutShort() bool {
	return !k.replayed && !k.Delivered && (len(k.files) > 0 || k.tool.Writes && k.client.transport.OwnsTransport())
}

// mayHaveHappened reports whether a call that failed is in doubt.
func (k *call) mayHaveHappened() bool { return k.earlierDoubt || k.tool.Writes && k.Delivered }

// noAnswer is the error for a 200 that lacks what the endpoint promises.
func (k *call) noAnswer(lacks string) error {
	return fmt.Errorf("HTTP 200 without %s: %q", lacks, transport.Excerpt(string(k.answer)))
}

// succeed logs a call that Casa answered.
func (k *call) succeed(ctx context.Context, outcome string) {
	k.client.transport.Log(ctx, &k.Request, k.began, outcome, false)
}

// fail logs err and gives it the facts that every error carries.
func (k *call) fail(ctx context.Context, err error) error {
	key := k.client.transport.Key
	failure := &CallError{
		Tool: key.Text(k.tool.Name), CorrelationID: key.Text(k.CorrelationID),
		OutcomeUnknown: k.mayHaveHappened(), RetryAfter: k.RetryAfter, Body: k.answer, Err: key.Error(err),
	}
	outcome := "failed"
	if failure.OutcomeUnknown {
		outcome = "unknown"
	}
	k.client.transport.Log(ctx, &k.Request, k.began, outcome, true)
	return failure
}
