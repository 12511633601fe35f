package transport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptrace"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// exchange is the state of one call of [Client.Do]. Each of its attempts goes through
// startAttempt, then the HTTP client, then endAttempt.
type exchange struct {
	Outcome
	client  *Client
	req     *Request
	tickets []ticket // one for each of req.Queues

	waitCtx   context.Context // the caller's context, which cancels waiting in the queues
	parentCtx context.Context // req.AttemptContext, or else the caller's context
	ctx       context.Context // the context of the HTTP requests: a child of parentCtx that cancel ends
	cancel    context.CancelCauseFunc

	timeout time.Duration

	attempt    *attempt    // the latest one, or nil before the first
	stallTimer *time.Timer // cancels that attempt if it makes no progress

	errorStatus       *Status // the response that the call's error reports, if any
	rateLimitedCount  int
	connectionRetries int
}

// Do sends req. It retries after a 429 or a failed connection, but only if
// that cannot make the request take effect twice.
func (c *Client) Do(ctx context.Context, req *Request) Outcome {
	ex := c.newExchange(ctx, req)
	// This is deferred so that the queues stop counting the attempt as in flight even if a caller's transport
	// panics.
	defer func() {
		ex.endTurns(attemptResult{})
		if !ex.IsStream() {
			ex.close()
		}
	}()

	err := ex.run()
	switch {
	case ex.errorStatus == nil:
		ex.Err = err
	case err == nil:
		ex.Err = req.StatusError(*ex.errorStatus)
	default:
		ex.Err = fmt.Errorf("%w; %w", req.StatusError(*ex.errorStatus), err)
	}
	return ex.Outcome
}

func (c *Client) newExchange(ctx context.Context, req *Request) *exchange {
	ex := &exchange{
		client:    c,
		req:       req,
		tickets:   newTickets(ctx, req),
		waitCtx:   ctx,
		parentCtx: cmp.Or(req.AttemptContext, ctx),
		timeout:   c.Timeout(req.Slow),
	}
	ex.ctx, ex.cancel = context.WithCancelCause(ex.parentCtx)
	if last := ex.lastTicket(); last.isUpload() {
		// If reading the body blocks on a stalled disk, Do may not return even after its timeout. The slots are
		// released as soon as the context ends, so that other uploads need not wait for that read.
		context.AfterFunc(ex.ctx, last.releaseUploadSlots)
	}
	return ex
}

// lastTicket returns the ticket of the last queue, which is the one that limits uploads.
func (ex *exchange) lastTicket() *ticket { return &ex.tickets[len(ex.tickets)-1] }

// run makes attempts until one is final.
func (ex *exchange) run() error {
	httpReq := &http.Request{
		Method: ex.req.Method,
		URL:    new(*ex.req.URL),
		Host:   ex.req.URL.Host,
		// Without a protocol version, net/http does not wait for a 100 Continue.
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
	}
	if err := ex.startAttempt(httpReq); err != nil {
		return err
	}
	retrier := retryablehttp.Client{
		HTTPClient:   &ex.client.http,
		RetryMax:     math.MaxInt, // endAttempt has separate limits for 429s and failed connections
		CheckRetry:   ex.endAttempt,
		PrepareRetry: ex.startAttempt,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
		// There is no backoff here, because startAttempt waits in the queues.
		Backoff: func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return 0 },
	}
	// retryablehttp is not given the body, because it would set GetBody, which lets net/http replay a write.
	_, err := retrier.Do(&retryablehttp.Request{Request: httpReq}) //nolint:bodyclose // endAttempt handles the body
	return err
}

// startAttempt waits for the next attempt's turn, fills in httpReq and starts the stall timer.
func (ex *exchange) startAttempt(httpReq *http.Request) error {
	if err := ex.waitForTurns(); err != nil {
		return err
	}
	ex.errorStatus = nil
	ex.RetryAfter = 0
	if ex.req.BeforeSend != nil {
		if err := ex.req.BeforeSend(); err != nil {
			return err
		}
	}
	next, err := ex.newAttempt(httpReq)
	if err != nil {
		return err
	}
	ex.attempt = next
	ex.StatusCode = 0
	ex.Attempts++
	ex.stallTimer = time.AfterFunc(ex.timeout, func() {
		ex.cancel(stalled("timed out after %s without progress", ex.timeout))
	})
	return nil
}

// newAttempt gives httpReq a fresh header, body and context, and returns the attempt that tracks them.
func (ex *exchange) newAttempt(httpReq *http.Request) (*attempt, error) {
	authorization := "Bearer " + ex.client.Key.reveal()
	httpReq.Header = http.Header{}
	maps.Copy(httpReq.Header, ex.req.Header)
	httpReq.Header["Authorization"] = []string{authorization}
	httpReq.Header["User-Agent"] = []string{ex.client.userAgent}

	next := &attempt{}
	if ex.req.Body != nil {
		source, err := ex.req.Body()
		if err != nil {
			return nil, err
		}
		next.body = &requestBody{
			source:         source,
			length:         ex.req.Length,
			onProgress:     ex.onBodyProgress,
			beforeLastByte: ex.req.BeforeLastByte,
		}
		httpReq.Body = next.body
		httpReq.ContentLength = ex.req.Length
	}

	trace := next.newTrace()
	if ex.req.Effect == Writes {
		trace.WroteHeaderField = next.duplicateGuard(authorization, ex.cancel)
	}
	ctx := httptrace.WithClientTrace(ex.ctx, trace)
	if ex.req.Length > uploadThreshold && !ex.client.expectUnsupported.Load() {
		ctx = next.expectContinue(ctx, httpReq)
		if ex.Attempts == 0 {
			ctx = context.WithValue(ctx, firstAttemptKey{}, next)
		}
	}
	*httpReq = *httpReq.WithContext(ctx)
	return next, nil
}

// waitForTurns waits for a turn in each queue, in order. If it gives up while a queue is paused or failing fast
// because of a 429, the call's error reports that 429, even if another call received it.
func (ex *exchange) waitForTurns() error {
	began := time.Now()
	defer func() { ex.Waited += time.Since(began) }()
	for i := range ex.tickets {
		ticket := &ex.tickets[i]
		remaining, err := ticket.waitForTurn(ex.waitCtx)
		if err == nil {
			continue
		}
		status, retryAfter := ticket.queue.activeRateLimit()
		ex.RetryAfter = max(remaining, retryAfter)
		if ex.errorStatus == nil && status != nil {
			ex.errorStatus = new(*status)
			ex.errorStatus.RetryAfter = ex.RetryAfter
		}
		return err
	}
	return nil
}

// endTurns tells the queues that the attempt has ended. Only the first learns of a 429 or of the response time.
func (ex *exchange) endTurns(result attemptResult) {
	for i := 1; i < len(ex.tickets); i++ {
		ex.tickets[i].endTurn(attemptResult{usedQuota: result.usedQuota})
	}
	ex.tickets[0].endTurn(result)
}

func (ex *exchange) resetStallTimer() { ex.stallTimer.Reset(ex.timeout) }

// onBodyProgress runs just before the HTTP transport gets more of the body.
func (ex *exchange) onBodyProgress(sent int64) {
	ex.resetStallTimer()
	if ex.req.Progress != nil {
		ex.req.Progress(sent, ex.req.Length)
	}
	if sent == ex.req.Length && ex.lastTicket().isUpload() {
		// The next upload can use the link while this one waits for its response.
		ex.lastTicket().releaseUploadSlots()
	}
}

// causeOf returns the real cause of an error from net/http, with the key redacted.
func (ex *exchange) causeOf(err error) error {
	if ex.parentCtx.Err() != nil {
		return ContextError(ex.parentCtx)
	}
	if cause := context.Cause(ex.ctx); cause != nil && !errors.Is(cause, context.Canceled) {
		return cause
	}
	return ex.client.Key.Error(err)
}

// close releases the exchange's request body, timer and context.
func (ex *exchange) close() {
	if ex.attempt != nil {
		_, _ = ex.attempt.body.finish()
		ex.stallTimer.Stop()
	}
	ex.cancel(nil)
}
