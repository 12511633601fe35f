package transport

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptrace"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// exchange is the state of one call. Its methods are retryablehttp's hooks.
type exchange struct {
	client  *Client
	req     *Request
	caller  context.Context
	ctx     context.Context // the caller's, which the watchdog can also cancel
	cancel  context.CancelCauseFunc
	timeout time.Duration
	tickets []ticket

	watch  watchdog
	body   *requestBody // of the latest attempt
	status *Status      // of the latest attempt, if outside 2xx
}

// Do sends req, and again after each 429. It returns a 2xx answer, whose body
// the caller must close, or an error.
func (c *Client) Do(ctx context.Context, req *Request) (*http.Response, error) {
	x := &exchange{client: c, req: req, caller: ctx, timeout: c.Timeout(req.Slow), tickets: make([]ticket, len(req.Queues))}
	deadline, _ := ctx.Deadline()
	if req.Graceful {
		ctx = context.WithoutCancel(ctx)
	}
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	for i, q := range req.Queues {
		x.tickets[i] = ticket{q: q, urgent: req.Urgent, deadline: deadline, place: q.arrived.Add(1)}
	}

	// Deferred, so that a panic in a caller's transport costs the queue no turn.
	answered := false
	defer func() {
		if !answered {
			for i := range x.tickets {
				x.tickets[i].abandon()
			}
			x.end()
		}
	}()

	resp, err := x.run()
	switch {
	case x.status == nil && err == nil:
		answered = true
		return resp, nil
	case x.status == nil:
		return nil, err
	case err == nil:
		return nil, req.StatusError(*x.status)
	}
	return nil, fmt.Errorf("%w; %w", req.StatusError(*x.status), err)
}

func (x *exchange) run() (*http.Response, error) {
	first := (&http.Request{
		Method: x.req.Method, URL: new(*x.req.URL), Host: x.req.URL.Host,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, // without these net/http does not wait for a 100 Continue
	}).WithContext(x.ctx)
	if err := x.prepare(first); err != nil {
		return nil, err
	}
	retrier := retryablehttp.Client{
		HTTPClient:   x.client.http,
		RetryMax:     *x.client.config.MaxRetries,
		CheckRetry:   x.check,
		PrepareRetry: x.prepare,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		// The wait is in prepare, so that the call keeps its place in the queue.
		Backoff: func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return 0 },
	}
	// retryablehttp is not given the body, because it would set GetBody, which lets net/http replay a write.
	return retrier.Do(&retryablehttp.Request{Request: first})
}

// prepare waits for the attempt's turn, then readies r and starts the clock.
func (x *exchange) prepare(r *http.Request) error {
	if err := x.wait(); err != nil {
		return err
	}
	x.status, x.body = nil, nil
	if x.req.BeforeSend != nil {
		if err := x.req.BeforeSend(); err != nil {
			return err
		}
	}
	r.Header = make(http.Header, len(x.req.Header)+3)
	maps.Copy(r.Header, x.req.Header)
	r.Header["Authorization"] = []string{"Bearer " + x.client.Key.reveal()}
	r.Header["User-Agent"] = []string{x.client.userAgent}
	if x.req.Body != nil {
		src, err := x.req.Body()
		if err != nil {
			return err
		}
		x.body = &requestBody{req: x.req, watch: &x.watch, src: src}
		x.attach(r)
	}
	x.req.Attempts++
	x.req.StatusCode, x.req.RetryAfter = 0, 0
	x.watch.start(x.timeout, x.cancel)
	return nil
}

// attach gives r its body, in the way that suits HTTP/1.1 for that size.
func (x *exchange) attach(r *http.Request) {
	r.Body, r.ContentLength = x.body, x.req.Length
	ctx := x.ctx
	switch {
	case x.client.http2.Load():
	case r.ContentLength > expectContinueAbove:
		r.Header["Expect"] = []string{"100-continue"}
		r.Body, ctx = askFirst(ctx, x.body)
	case x.client.own != nil:
		// A copy, because httptrace folds the caller's own hooks into it.
		ctx = httptrace.WithClientTrace(ctx, new(joinHeader))
	}
	*r = *r.WithContext(ctx)
}

func (x *exchange) wait() error {
	began := time.Now()
	defer func() { x.req.Waited += time.Since(began) }()
	for i := range x.tickets {
		left, pausedBy, err := x.tickets[i].wait(x.caller)
		if err == nil {
			continue
		}
		if x.status == nil && pausedBy != nil {
			x.status = new(*pausedBy)
			x.status.RetryAfter = left
		}
		x.req.RetryAfter = left
		return err
	}
	return nil
}

// check settles an attempt, and reports whether to make another.
func (x *exchange) check(_ context.Context, resp *http.Response, err error) (bool, error) {
	if err != nil {
		x.finish(nil, 0, false)
		return false, x.explain(err)
	}
	x.watch.feed()
	x.req.StatusCode = resp.StatusCode
	x.client.http2.Store(resp.ProtoMajor == 2)
	if resp.StatusCode/100 == 2 {
		x.finish(nil, 0, false)
		resp.Body = &answerBody{src: resp.Body, x: x, began: time.Now()}
		return false, nil
	}

	// A body that stalls must neither hide a 429 from the other calls nor cost this one its retry.
	body := resp.Body
	impatience := time.AfterFunc(min(x.timeout/2, 5*time.Second), func() { _ = body.Close() })
	x.status = new(x.client.Key.ReadStatus(resp))
	impatience.Stop()
	resp.Body = http.NoBody
	x.endAttempt()
	if resp.StatusCode != http.StatusTooManyRequests {
		x.finish(nil, 0, false)
		return false, nil
	}
	wait := backoff(x.status.RetryAfter, x.req.Attempts)
	x.req.RetryAfter = wait
	if wait > maxWait {
		x.finish(nil, 0, false)
		return false, nil
	}
	again := x.finish(x.status, wait, x.req.Attempts <= *x.client.config.MaxRetries)
	if x.req.NotSent != nil {
		x.req.NotSent()
	}
	x.client.log(x.caller, x.req, slog.LevelWarn, "rate limited", slog.Duration("wait", wait))
	return again, nil
}

// finish tells the queues that an attempt was made, and reports whether there may be another.
func (x *exchange) finish(limited *Status, pause time.Duration, again bool) bool {
	for i := 1; i < len(x.tickets); i++ {
		x.tickets[i].finish(nil, 0, false)
	}
	return x.tickets[0].finish(limited, pause, again)
}

// explain turns what net/http reported into the failure's real cause.
func (x *exchange) explain(err error) error {
	if _, failure := x.body.seal(); failure != nil {
		return failure
	}
	if x.caller.Err() != nil && !x.req.Graceful {
		return ContextError(x.caller)
	}
	if stalled, ok := errors.AsType[timeoutError](context.Cause(x.ctx)); ok {
		return stalled
	}
	return x.client.Key.Error(err)
}

func (x *exchange) endAttempt() {
	whole, _ := x.body.seal()
	x.watch.stop()
	x.req.Delivered = whole && (x.status == nil || !declined(x.status.Code))
}

func (x *exchange) end() {
	x.endAttempt()
	x.cancel(nil)
}
