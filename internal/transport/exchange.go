package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// How often a call is sent again at once, after faults of the connection.
const maxResends = 6

// arrivals numbers the calls, so that each has the same place in every queue that it passes.
var arrivals atomic.Uint64

// exchange is the state of one call. Its methods prepare and check are retryablehttp's hooks.
type exchange struct {
	Outcome
	client  *Client
	req     *Request
	caller  context.Context // ends the waits
	parent  context.Context // ends the attempts
	ctx     context.Context // parent, which a timeout ends too
	cancel  context.CancelCauseFunc
	timeout time.Duration
	stalled *time.Timer // ends an attempt that makes no progress; stopped between attempts
	tickets []ticket

	attempt          *attempt // the latest
	status           *Status  // that the call's error reports
	limited, resends int
}

// Do sends req. It sends it again after a 429, and after a fault of the
// connection if that is certain to do no harm.
func (c *Client) Do(ctx context.Context, req *Request) Outcome {
	x := &exchange{client: c, req: req, caller: ctx, parent: cmp.Or(req.AttemptContext, ctx), timeout: c.Timeout(req.Slow), attempt: &attempt{}}
	x.ctx, x.cancel = context.WithCancelCause(x.parent)
	x.stalled = time.AfterFunc(math.MaxInt64, func() {
		x.cancel(stalled("timed out after %s without progress", x.timeout))
	})
	x.takeTickets()

	// Deferred, so that a panic in a caller's transport costs the queue no turn.
	defer func() {
		x.finish(attemptEnd{})
		if !x.IsStream() {
			x.end()
		}
	}()

	switch x.Err = x.run(); {
	case x.status != nil && x.Err != nil:
		x.Err = fmt.Errorf("%w; %w", req.StatusError(*x.status), x.Err)
	case x.status != nil:
		x.Err = req.StatusError(*x.status)
	}
	return x.Outcome
}

func (x *exchange) takeTickets() {
	t := ticket{priority: x.req.Priority, arrival: arrivals.Add(1)}
	if x.req.SkipPacing {
		t.priority = unpaced
	}
	t.deadline, _ = x.caller.Deadline()
	if !t.deadline.IsZero() && x.req.Effect == Writes && !x.req.LateAnswerCounts && !x.req.SkipPacing {
		t.timeGiven = time.Until(t.deadline)
	}
	for _, q := range x.req.Queues {
		t.q = q
		x.tickets = append(x.tickets, t)
	}
	if x.req.Length > uploadAbove && !x.req.SkipPacing {
		x.last().lanes = 1
		if x.req.Length > largeUploadAbove {
			x.last().lanes = largeUploadLanes
		}
		// A read from a stalled disk can outlast the timeout, but must not keep the lanes.
		context.AfterFunc(x.ctx, x.last().freeLanes)
	}
}

func (x *exchange) last() *ticket { return &x.tickets[len(x.tickets)-1] }

func (x *exchange) run() error {
	first := &http.Request{
		Method: x.req.Method, URL: new(*x.req.URL), Host: x.req.URL.Host,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, // without these net/http does not wait for a 100 Continue
	}
	if err := x.prepare(first); err != nil {
		return err
	}
	retrier := retryablehttp.Client{
		HTTPClient:   &x.client.http,
		RetryMax:     math.MaxInt, // check counts 429s and resends apart
		CheckRetry:   x.check,
		PrepareRetry: x.prepare,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		// The wait is in prepare, where the queue decides it.
		Backoff: func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return 0 },
	}
	// retryablehttp is not given the body, because it would set GetBody, which lets net/http replay a write.
	_, err := retrier.Do(&retryablehttp.Request{Request: first}) //nolint:bodyclose // check has dealt with the body
	return err
}

// prepare waits for the next attempt's turn, then readies r and starts the clock.
func (x *exchange) prepare(r *http.Request) error {
	if err := x.wait(); err != nil {
		return err
	}
	x.status, x.RetryAfter = nil, 0
	if x.req.BeforeSend != nil {
		if err := x.req.BeforeSend(); err != nil {
			return err
		}
	}

	a := &attempt{}
	r.Header = make(http.Header, len(x.req.Header)+3)
	maps.Copy(r.Header, x.req.Header)
	r.Header["Authorization"] = []string{"Bearer " + x.client.Key.reveal()}
	r.Header["User-Agent"] = []string{x.client.userAgent}
	if x.req.Body != nil {
		src, err := x.req.Body()
		if err != nil {
			return err
		}
		a.body = &requestBody{src: src, length: x.req.Length, moved: x.moved, beforeLast: x.req.BeforeLastByte}
		r.Body, r.ContentLength = a.body, x.req.Length
	}
	ctx := httptrace.WithClientTrace(x.ctx, a.trace(r, x.req.Effect, x.cancel))
	if x.req.Length > uploadAbove && !x.client.noExpect.Load() {
		ctx = a.askFirst(ctx, r)
	}
	*r = *r.WithContext(ctx)

	x.attempt, x.StatusCode = a, 0
	x.Attempts++
	x.progressed()
	return nil
}

func (x *exchange) wait() error {
	began := time.Now()
	defer func() { x.Waited += time.Since(began) }()
	for i := range x.tickets {
		if left, err := x.tickets[i].wait(x.caller); err != nil {
			status, asked := x.tickets[i].q.heldBy()
			x.RetryAfter = max(left, asked)
			if x.status == nil && status != nil {
				x.status = new(*status)
				x.status.RetryAfter = x.RetryAfter
			}
			return err
		}
	}
	return nil
}

func (x *exchange) progressed() { x.stalled.Reset(x.timeout) }

// moved runs just before the transport gets more of the body.
func (x *exchange) moved(taken int64) {
	x.progressed()
	if x.req.Progress != nil {
		x.req.Progress(taken, x.req.Length)
	}
	if taken == x.req.Length && x.last().lanes > 0 {
		x.last().freeLanes()
	}
}

// check reads an attempt's answer, settles the attempt, and reports whether to make another.
func (x *exchange) check(_ context.Context, resp *http.Response, wireErr error) (again bool, err error) {
	if wireErr != nil {
		err = x.explain(wireErr)
	} else {
		err = x.receive(resp)
	}
	if x.IsStream() {
		// It has begun to answer, and may still be reading.
		x.Delivered = true
		x.finish(attemptEnd{counted: true})
		return false, nil
	}

	x.Delivered, again = x.attempt.delivery(x.req, x.StatusCode, wireErr)
	x.stalled.Stop()
	if x.attempt.awaits100.Load() && (x.Response != nil || x.StatusCode == http.StatusExpectationFailed) {
		x.client.noExpect.Store(true)
	}
	end := attemptEnd{counted: !turnedAway(wireErr), timed: x.Response != nil && x.req.Effect == Writes && x.last().lanes == 0}
	if x.StatusCode == http.StatusTooManyRequests {
		x.limited++
		x.RetryAfter = backoff(x.status.RetryAfter, x.limited)
		end.limited, end.wait = x.status, x.RetryAfter
		again = !x.Delivered && end.wait <= maxWait && x.limited <= x.client.maxRetries
	} else if again {
		x.resends++
		again = x.resends <= maxResends && x.ctx.Err() == nil
	}
	if _, bodyErr := x.attempt.body.seal(); bodyErr != nil {
		// That is the cause of any other error, and no answer can be to the whole request.
		x.Response, again, err = nil, false, bodyErr
	}
	x.finish(end)
	if again && x.req.NotSent != nil {
		x.req.NotSent()
	}
	if end.limited != nil && x.req.RateLimited != nil {
		x.req.RateLimited(x.Report)
	}
	return again, err
}

// receive takes in an answer, and leaves only an event stream unread.
func (x *exchange) receive(resp *http.Response) error {
	body := resp.Body
	x.progressed()
	x.StatusCode, resp.Body = resp.StatusCode, http.NoBody
	if resp.StatusCode/100 != 2 {
		// A body that stalls must neither hide a 429 from the other calls nor cost this one its retry.
		cutOff := time.AfterFunc(min(x.timeout/2, 5*time.Second), func() { _ = body.Close() })
		text, _ := io.ReadAll(io.LimitReader(body, maxErrorBody)) // the status stands even if its body is cut short
		cutOff.Stop()
		_ = body.Close()
		x.status = new(x.client.Key.Status(resp, text))
		return nil
	}

	x.Response = resp
	answer := &answerBody{src: body, x: x, began: time.Now()}
	if x.req.TakesStream && strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream") {
		resp.Body = answer
		return nil
	}
	text, err := io.ReadAll(answer)
	_ = body.Close()
	x.Body = x.client.Key.Bytes(text)
	if err != nil {
		return fmt.Errorf("reading the answer: %w", err)
	}
	return nil
}

// finish tells the queues that an attempt has ended.
func (x *exchange) finish(end attemptEnd) {
	for i := 1; i < len(x.tickets); i++ {
		x.tickets[i].finish(attemptEnd{counted: end.counted})
	}
	x.tickets[0].finish(end)
}

// explain turns what net/http reported into the failure's real cause.
func (x *exchange) explain(err error) error {
	if x.parent.Err() != nil {
		return ContextError(x.parent)
	}
	if cause := context.Cause(x.ctx); cause != nil && !errors.Is(cause, context.Canceled) {
		return cause
	}
	return x.client.Key.Error(err)
}

func (x *exchange) end() {
	_, _ = x.attempt.body.seal()
	x.stalled.Stop()
	x.cancel(nil)
}
