package nosso

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/casa-sdk/casa-go/internal/transport"
)

// streamGrace is how long a stream may stay open after it has delivered its answer.
// A stream that ends by itself leaves its connection free for reuse.
const streamGrace = time.Second

var errNoAnswer = errors.New("the server's reply held no answer to the request")

// tracker follows the HTTP requests of one go-sdk operation, which is a
// handshake or a tool call. It travels in the requests' context, and finds out
// what go-sdk does not report: why a request failed, and whether it may have
// reached the server.
//
// A tracker is in one of three states:
//
//   - A request is in flight. The transport's timeout applies.
//   - Between requests. go-sdk may still resume a stream or try an older kind of
//     handshake. If it does nothing for a whole timeout, the operation is canceled.
//   - Finished. go-sdk has returned, and later requests are not recorded. A
//     stream that is still open is canceled after [streamGrace].
type tracker struct {
	call    *call
	effect  transport.Effect
	ctx     context.Context // the operation's context, which holds the tracker
	cancel  context.CancelCauseFunc
	release func() // cancels ctx, and stops watching for the client's Close

	mu             sync.Mutex
	finished       bool
	firstSuccess   time.Time // when the first 2xx response came
	inFlight       int       // how many requests have begun and not ended
	timer          *time.Timer
	err            error // the error of the latest request
	maybeDelivered bool  // whether the server may have carried out any of the requests
}

type trackerKey struct{}

func (c *call) newTracker(ctx context.Context, effect transport.Effect) *tracker {
	t := &tracker{call: c, effect: effect}
	t.ctx, t.cancel = context.WithCancelCause(context.WithValue(ctx, trackerKey{}, t))
	stopWatching := context.AfterFunc(c.client.lifetime, func() { t.cancel(ErrClosed) })
	t.release = func() {
		stopWatching()
		t.cancel(nil)
	}
	return t
}

// untracked returns a tracker that records nothing, for a request that is not part of a running operation.
func untracked() *tracker {
	return &tracker{call: &call{}, effect: transport.Harmless, finished: true, inFlight: 1, release: func() {}}
}

// beginRequest records the start of req and returns its tracker. An error means that req must not be sent.
func beginRequest(req *http.Request) (*tracker, error) {
	t, ok := req.Context().Value(trackerKey{}).(*tracker)
	closesSession := req.Method == http.MethodDelete
	if !ok || closesSession {
		return untracked(), nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.finished {
		return untracked(), nil
	}
	// If the server/discover handshake fails, go-sdk falls back to the older initialize handshake.
	isFallback := t.err != nil && req.Method == http.MethodPost
	if isFallback && !fallbackMayHelp(t.err) {
		return nil, t.err
	}
	if t.answerIsOverdue() {
		t.cancel(errNoAnswer)
		return nil, errNoAnswer
	}
	t.err = nil
	t.inFlight++
	t.stopTimer()
	return t, nil
}

// fallbackMayHelp reports whether err is a status that another kind of handshake might not get.
func fallbackMayHelp(err error) bool {
	_, isStatus := errors.AsType[*APIError](err)
	return isStatus && !rejectsCaller(err)
}

// answerIsOverdue reports whether the server has been responding for too long
// without an answer, as when it asks again and again for its stream to be resumed.
func (t *tracker) answerIsOverdue() bool {
	if t.firstSuccess.IsZero() {
		return false
	}
	// The limit is AnswerTimeouts times the timeout. That product could overflow, so the elapsed time is divided
	// instead.
	return time.Since(t.firstSuccess)/transport.AnswerTimeouts > t.timeout()
}

func (t *tracker) timeout() time.Duration { return t.call.client.transport.Timeout(false) }

// record notes how a request has gone so far, and adds it to the call's report.
func (t *tracker) record(outcome transport.Outcome) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.finished {
		return
	}
	succeeded := outcome.Response != nil
	if succeeded && t.firstSuccess.IsZero() {
		t.firstSuccess = time.Now()
	}
	t.err = outcome.Err
	t.maybeDelivered = t.maybeDelivered || outcome.Delivered || succeeded

	report := &t.call.report
	if outcome.Attempts > 0 || outcome.RetryAfter > 0 {
		report.StatusCode, report.RetryAfter = outcome.StatusCode, outcome.RetryAfter
	}
	report.Attempts += outcome.Attempts
	report.Waited += outcome.Waited
}

// rateLimited tells the observers of a 429, unless they may already have seen the call end.
func (t *tracker) rateLimited(report transport.Report) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.finished {
		t.call.observation.RateLimited(report)
	}
}

// endRequest records the end of a request.
func (t *tracker) endRequest() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inFlight--
	if t.inFlight > 0 {
		return
	}
	if t.finished {
		t.stopTimer()
		t.release()
		return
	}
	// Without this timer, go-sdk would wait for ever after a response with the wrong JSON-RPC id.
	t.timer = time.AfterFunc(t.timeout(), func() { t.cancel(errNoAnswer) })
}

func (t *tracker) stopTimer() {
	if t.timer != nil {
		t.timer.Stop()
	}
}

// finish records that go-sdk has returned err, and returns the real cause of that error.
func (t *tracker) finish(err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.finished = true
	t.stopTimer()
	t.maybeDelivered = t.maybeDelivered || t.inFlight > 0
	if err == nil && t.inFlight > 0 {
		t.timer = time.AfterFunc(streamGrace, t.release)
		return nil
	}

	defer t.release()
	switch {
	case err == nil:
		return nil
	case errors.Is(context.Cause(t.ctx), errNoAnswer):
		err = errNoAnswer
	case t.ctx.Err() != nil:
		err = transport.ContextError(t.ctx)
	}
	return cmp.Or(t.err, err)
}

// wasCutOff reports whether a finished operation failed with err because a
// response ended before its answer. That is how it looks when a server ends the
// session during a call. The response may even have been another call's, since
// go-sdk then fails every call of the session.
//
// go-sdk has no error value for this case, so it is recognized by ruling out the others.
func (t *tracker) wasCutOff(err error) bool {
	neverResponded := t.err != nil && t.firstSuccess.IsZero()
	_, isRPCError := errors.AsType[*jsonrpc.Error](err)
	_, isStatus := errors.AsType[*APIError](err)
	hitALimit := errors.Is(err, errNoAnswer) ||
		errors.Is(err, ErrAnswerTooLarge) ||
		errors.Is(err, context.DeadlineExceeded)
	return !neverResponded && !isRPCError && !isStatus && !hitALimit
}
