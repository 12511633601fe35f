package finish_test

import (
	"cmp"
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/internal/background"
	"github.com/casa-sdk/casa-go/casa/internal/finish"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// send stands in for the transport. The body takes uploadTime, and the response takes a minute after that.
func send(uploadTime time.Duration) pipeline.Handler {
	return func(ctx context.Context, req *pipeline.Request) pipeline.Reply {
		attemptCtx := cmp.Or(req.AttemptContext, ctx)
		if err := sleep(attemptCtx, uploadTime); err != nil {
			return pipeline.Failure(ledger.NotSent, err)
		}
		if req.BeforeLastByte != nil {
			if err := req.BeforeLastByte(); err != nil {
				return pipeline.Failure(ledger.NotSent, err)
			}
		}
		if err := sleep(attemptCtx, time.Minute); err != nil {
			return pipeline.Failure(ledger.InDoubt, err)
		}
		return pipeline.Reply{State: ledger.Done}
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// handleWithin runs the step for a caller that allows timeout.
func handleWithin(timeout time.Duration, req *pipeline.Request, next pipeline.Handler) pipeline.Reply {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return finish.Step{Tasks: &background.Group{}}.Handle(ctx, req, next)
}

func TestWhatTheEndOfTheContextDoes(t *testing.T) {
	needsResponse := pipeline.Request{NeedsResponse: true}
	cases := map[string]struct {
		req        pipeline.Request
		timeout    time.Duration // The last byte is due after 10 seconds, and the response after 70.
		want       ledger.State
		wantAfter  time.Duration
		wantGoesOn bool
	}{
		"nothing, if the response comes first": {
			req: needsResponse, timeout: time.Hour, want: ledger.Done, wantAfter: 70 * time.Second,
		},
		"it aborts a request before its last byte": {
			req: needsResponse, timeout: time.Second, want: ledger.NotSent, wantAfter: time.Second,
		},
		"it leaves a request in flight to finish": {
			req: needsResponse, timeout: time.Minute, want: ledger.InDoubt, wantAfter: time.Minute, wantGoesOn: true,
		},
		"it cancels a request whose response nobody needs": {
			timeout: time.Minute, want: ledger.InDoubt, wantAfter: time.Minute,
		},
		"it does not end a graceful attempt": {
			req: pipeline.Request{Graceful: true}, timeout: time.Second, want: ledger.Done, wantAfter: 70 * time.Second,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				reply := handleWithin(tc.timeout, &tc.req, send(10*time.Second))
				assert.Equal(t, tc.want, reply.State)
				assert.Equal(t, tc.wantAfter, time.Since(began))
				assert.Equal(t, tc.want != ledger.Done, errors.Is(reply.Err, context.DeadlineExceeded))
				require.Equal(t, tc.wantGoesOn, reply.AwaitFinal != nil)
				if tc.wantGoesOn {
					assert.Equal(t, ledger.Done, reply.AwaitFinal().State)
				}
			})
		})
	}
}

func TestTheLastByteIsHeldBackOnceTheCallerHasGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slowHook := func() error {
			time.Sleep(2 * time.Second)
			return nil
		}
		req := &pipeline.Request{NeedsResponse: true, Request: transport.Request{BeforeLastByte: slowHook}}
		reply := handleWithin(time.Second, req, send(0))
		assert.Equal(t, ledger.NotSent, reply.State)
		require.ErrorIs(t, reply.Err, context.DeadlineExceeded)
	})
}

func TestARequestThatWaitsForARetryIsNotInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		toldNotSent := false
		req := &pipeline.Request{NeedsResponse: true}
		req.NotSent = func() { toldNotSent = true }
		reply := handleWithin(time.Second, req, func(ctx context.Context, req *pipeline.Request) pipeline.Reply {
			_ = req.BeforeLastByte()
			req.NotSent()
			return send(time.Minute)(ctx, req)
		})
		assert.Equal(t, ledger.NotSent, reply.State)
		assert.True(t, toldNotSent)
	})
}

func TestTheGroupWaitsForARequestThatReportsNothingAfterItsCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reports := 0
		req := &pipeline.Request{NeedsResponse: true}
		req.RateLimited = func(transport.Report) { reports++ }
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		var tasks background.Group
		began := time.Now()
		finish.Step{Tasks: &tasks}.Handle(ctx, req, func(ctx context.Context, req *pipeline.Request) pipeline.Reply {
			req.RateLimited(transport.Report{})
			defer req.RateLimited(transport.Report{})
			return send(0)(ctx, req)
		})
		require.NoError(t, tasks.Wait(t.Context()))
		assert.Equal(t, time.Minute, time.Since(began))
		assert.Equal(t, 1, reports)
	})
}

func TestAPanicAfterTheCallerHasGoneLeavesADoubt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		panicLate := func(ctx context.Context, req *pipeline.Request) pipeline.Reply {
			send(0)(ctx, req)
			panic("a bug")
		}
		reply := handleWithin(time.Second, &pipeline.Request{NeedsResponse: true}, panicLate)
		assert.Equal(t, ledger.InDoubt, reply.AwaitFinal().State)
	})
}
