package transport

import (
	"context"
	"net/http"
)

// maxConnectionRetries is the maximum number of times that a call is retried, without delay, after a failed
// connection.
const maxConnectionRetries = 6

// endAttempt reads an attempt's response, records its outcome, and decides whether to retry.
// The attempt ended with either resp or httpErr. The signature is that of retryablehttp.CheckRetry.
func (ex *exchange) endAttempt(_ context.Context, resp *http.Response, httpErr error) (retry bool, err error) {
	if httpErr != nil {
		err = ex.causeOf(httpErr)
	} else {
		err = ex.receive(resp)
	}
	if ex.IsStream() {
		// The server may still be reading the request while it streams, so the body stays open.
		ex.Delivered = true
		ex.endTurns(attemptResult{usedQuota: true})
		return false, nil
	}

	verdict := ex.attempt.judge(ex.req, ex.StatusCode, httpErr)
	ex.Delivered = verdict.delivered
	ex.stallTimer.Stop()
	ex.learnExpectSupport()

	result := attemptResult{
		usedQuota:      !isUnprocessedByHTTP2(httpErr),
		isTypicalWrite: ex.Response != nil && ex.req.Effect == Writes && !ex.lastTicket().isUpload(),
	}
	switch {
	case ex.StatusCode == http.StatusTooManyRequests:
		ex.rateLimitedCount++
		ex.RetryAfter = backoff(ex.errorStatus.RetryAfter, ex.rateLimitedCount)
		result.rateLimit = ex.errorStatus
		result.retryAfter = ex.RetryAfter
		withinLimits := ex.RetryAfter <= maxRetryAfter && ex.rateLimitedCount <= ex.client.maxRetries
		retry = withinLimits && !ex.Delivered
	case verdict.retryNow:
		ex.connectionRetries++
		retry = ex.connectionRetries <= maxConnectionRetries && ex.ctx.Err() == nil
	}
	if _, bodyErr := ex.attempt.body.finish(); bodyErr != nil {
		// The body's failure caused any other error, and any response was to an incomplete request.
		ex.Response = nil
		retry, err = false, bodyErr
	}

	ex.endTurns(result)
	if retry && ex.req.NotSent != nil {
		ex.req.NotSent()
	}
	if result.rateLimit != nil && ex.req.RateLimited != nil {
		ex.req.RateLimited(ex.Report)
	}
	return retry, err
}

// learnExpectSupport stops the client from sending "Expect: 100-continue" if the server
// has just rejected that header, or has succeeded without ever sending the 100.
func (ex *exchange) learnExpectSupport() {
	rejected := ex.StatusCode == http.StatusExpectationFailed
	succeeded := ex.Response != nil
	if ex.attempt.awaitingContinue.Load() && (rejected || succeeded) {
		ex.client.expectUnsupported.Store(true)
	}
}
