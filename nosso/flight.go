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

var errNoAnswer = errors.New("the server's reply held no answer to the request")

// flight follows one use of go-sdk, a handshake or a tool call, through its
// HTTP requests, in whose context it travels. It learns what go-sdk does not
// tell: why a request failed, and whether it may have arrived.
//
// A flight is in one of three states:
//
//   - Requesting: open is above zero, and the transport's timeout applies.
//   - Between requests: go-sdk may yet resume a stream or try an older
//     handshake. If it does nothing for a whole timeout, timer cancels ctx.
//   - Finished: go-sdk has returned, and later requests are not recorded. A
//     stream that is still open gets a second to end before ctx is cancelled.
type flight struct {
	call    *call
	effect  transport.Effect
	ctx     context.Context
	cancel  context.CancelCauseFunc
	release func()

	mu        sync.Mutex
	finished  bool
	answering time.Time // since the server's first 2xx
	open      int       // requests
	timer     *time.Timer
	err       error
	delivered bool
}

type flightKey struct{}

func (c *call) newFlight(ctx context.Context, effect transport.Effect) *flight {
	f := &flight{call: c, effect: effect}
	f.ctx, f.cancel = context.WithCancelCause(context.WithValue(ctx, flightKey{}, f))
	stop := context.AfterFunc(c.client.life, func() { f.cancel(ErrClosed) })
	f.release = func() {
		stop()
		f.cancel(nil)
	}
	return f
}

// beginRequest notes the start of r, and returns its flight. The request that
// closes a session, and any that comes late, gets one that has already finished.
func beginRequest(r *http.Request) (*flight, error) {
	untracked := &flight{call: &call{}, effect: transport.Harmless, finished: true, open: 1, release: func() {}}
	f, ok := r.Context().Value(flightKey{}).(*flight)
	if !ok || r.Method == http.MethodDelete {
		return untracked, nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.finished {
		return untracked, nil
	}
	// After a failed handshake go-sdk tries an older one. That can only help
	// if the server answered, and not about the token or the rate.
	if f.err != nil && r.Method == http.MethodPost {
		if api, ok := errors.AsType[*APIError](f.err); !ok || api.aboutTheCaller() {
			return nil, f.err
		}
	}
	if !f.answering.IsZero() && time.Since(f.answering)/transport.AnswerTimeouts > f.call.client.transport.Timeout(false) {
		// The server keeps asking for its stream to be resumed.
		f.cancel(errNoAnswer)
		return nil, errNoAnswer
	}
	f.err = nil
	f.open++
	f.stopTimer()
	return f, nil
}

// record notes how a request has gone so far.
func (f *flight) record(o transport.Outcome) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.finished {
		return
	}
	f.err = o.Err
	if f.answering.IsZero() && o.Response != nil {
		f.answering = time.Now()
	}
	f.delivered = f.delivered || o.Delivered || o.Response != nil
	total := &f.call.report
	if o.Attempts > 0 || o.RetryAfter > 0 {
		total.StatusCode, total.RetryAfter = o.StatusCode, o.RetryAfter
	}
	total.Attempts += o.Attempts
	total.Waited += o.Waited
}

// rateLimited tells the observers of a 429, unless they may have seen the call end.
func (f *flight) rateLimited(r transport.Report) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.finished {
		f.call.observation.RateLimited(r)
	}
}

// endRequest notes the end of a request.
func (f *flight) endRequest() {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch f.open--; {
	case f.open > 0:
	case f.finished:
		f.stopTimer()
		f.release()
	default:
		// go-sdk would wait for ever after a reply with the wrong id.
		f.timer = time.AfterFunc(f.call.client.transport.Timeout(false), func() { f.cancel(errNoAnswer) })
	}
}

func (f *flight) stopTimer() {
	if f.timer != nil {
		f.timer.Stop()
	}
}

// finish ends the flight, and returns the real cause of go-sdk's error.
func (f *flight) finish(err error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.finished = true
	f.stopTimer()
	f.delivered = f.delivered || f.open > 0
	if err == nil {
		if f.open == 0 {
			f.release()
		} else {
			// A stream gets a moment to end by itself, which keeps the connection.
			f.timer = time.AfterFunc(time.Second, f.release)
		}
		return nil
	}
	defer f.release()
	switch {
	case errors.Is(context.Cause(f.ctx), errNoAnswer):
		err = errNoAnswer
	case f.ctx.Err() != nil:
		err = transport.ContextError(f.ctx)
	}
	return cmp.Or(f.err, err)
}

// cutOff reports whether a finished flight failed because a reply ended with no
// answer in it. It may have been another call's, which fails the whole session.
func (f *flight) cutOff(err error) bool {
	if f.err != nil && f.answering.IsZero() || errors.As(err, new(*jsonrpc.Error)) || errors.As(err, new(*APIError)) {
		return false
	}
	return !errors.Is(err, errNoAnswer) && !errors.Is(err, ErrAnswerTooLarge) && !errors.Is(err, context.DeadlineExceeded)
}
