package nosso

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/casa-sdk/casa-go/internal/transport"
)

var errNoAnswer = errors.New("the server's reply held no answer to the request")

// flight follows one use of go-sdk, a handshake or a tool call, through its
// HTTP requests, in whose context it travels. It learns what go-sdk does not
// tell: why a request failed, and whether it may have arrived.
type flight struct {
	call    *call
	ctx     context.Context
	cancel  context.CancelCauseFunc
	release func()

	mu        sync.Mutex
	landed    bool
	answering time.Time // since the server's first 2xx
	open      int       // requests
	timer     *time.Timer
	err       error
	delivered bool
}

type flightKey struct{}

func (c *call) newFlight(ctx context.Context) *flight {
	f := &flight{call: c}
	f.ctx, f.cancel = context.WithCancelCause(context.WithValue(ctx, flightKey{}, f))
	stop := context.AfterFunc(c.client.life, func() { f.cancel(ErrClosed) })
	f.release = func() {
		stop()
		f.cancel(nil)
	}
	return f
}

// depart notes the start of r, and returns its flight. The goodbye, and any request
// that comes after the flight, gets one that nobody follows.
func depart(r *http.Request) (*flight, error) {
	stray := &flight{call: &call{}, landed: true, open: 1, release: func() {}}
	f, ok := r.Context().Value(flightKey{}).(*flight)
	if !ok || r.Method == http.MethodDelete {
		return stray, nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.landed {
		return stray, nil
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

// report notes how a request has gone so far.
func (f *flight) report(r transport.Report, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.landed {
		return
	}
	f.err = err
	if f.answering.IsZero() && r.StatusCode/100 == 2 {
		f.answering = time.Now()
	}
	f.delivered = f.delivered || r.Delivered || r.StatusCode/100 == 2
	if r.Attempts > 0 || r.RetryAfter > 0 {
		f.call.StatusCode, f.call.RetryAfter = r.StatusCode, r.RetryAfter
	}
	f.call.Attempts += r.Attempts
	f.call.Waited += r.Waited
}

// arrive notes the end of a request.
func (f *flight) arrive() {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch f.open--; {
	case f.open > 0:
	case f.landed:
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

// land ends the flight, and returns the real cause of go-sdk's error.
func (f *flight) land(err error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.landed = true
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
