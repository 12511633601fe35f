package casa_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func TestCallTooFarBackInTheQueueForItsDeadlineFailsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arrivals := newTimeline()
		client := arrivals.client(t, nil, casa.WithRateLimit(1, time.Minute))
		arrivals.start(t, client, "a", write)
		arrivals.start(t, client, "b", write)
		ctx, cancel := context.WithTimeout(t.Context(), 110*time.Second)
		defer cancel()
		err := write(ctx, client)
		require.ErrorIs(t, err, casa.ErrRateLimited)
		assert.Zero(t, time.Since(arrivals.began))
		assert.Equal(t, 2*time.Minute, as[*casa.CallError](t, err).RetryAfter)
		arrivals.finished()
	})
}

// crowd starts a write every 200 ms for five minutes, each with that deadline, and counts how they ended.
func crowd(t *testing.T, deadline, responseTime time.Duration) (done, unknown int) {
	client := through(t, func(r *http.Request) (*http.Response, error) {
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-time.After(responseTime):
			return respond(200, okAnswer), nil
		case <-r.Context().Done():
			return nil, r.Context().Err()
		}
	})
	var errs list[error]
	var calls sync.WaitGroup
	for range 1500 {
		calls.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), deadline)
			defer cancel()
			errs.add(write(ctx, client))
		})
		time.Sleep(200 * time.Millisecond)
	}
	calls.Wait()
	for _, err := range errs.all() {
		switch {
		case err == nil:
			done++
		case errors.Is(err, casa.ErrOutcomeUnknown):
			unknown++
		default:
			require.ErrorIs(t, err, casa.ErrRateLimited)
		}
	}
	return done, unknown
}

func TestFullQueueLeavesNoWriteInDoubt(t *testing.T) {
	for _, tc := range []struct{ deadline, responseTime time.Duration }{
		{30 * time.Second, time.Second},
		{30 * time.Second, 8 * time.Second},
		{2 * time.Second, 1500 * time.Millisecond},
		{3 * time.Minute, time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			done, unknown := crowd(t, tc.deadline, tc.responseTime)
			assert.Zero(t, unknown, tc)
			assert.GreaterOrEqual(t, done, 5*59, tc)
		})
	}
}

func TestOnlyAWriteThatCanBeCancelledNeedsTimeForItsResponse(t *testing.T) {
	graceful := func(ctx context.Context, c *casa.Client, opts ...casa.CallOption) error {
		return write(casa.ContextWithGracefulCancel(ctx), c, opts...)
	}
	for _, tc := range []struct {
		call     func(context.Context, *casa.Client, ...casa.CallOption) error
		deadline time.Duration
		want     error
	}{
		{write, 66 * time.Second, nil},
		{write, 64 * time.Second, casa.ErrRateLimited},
		{read, 62 * time.Second, nil},
		{graceful, 60500 * time.Millisecond, nil},
		{graceful, 59 * time.Second, casa.ErrRateLimited},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := newTimeline().client(t, nil, casa.WithRateLimit(1, time.Minute))
			require.NoError(t, write(t.Context(), client))
			ctx, cancel := context.WithTimeout(t.Context(), tc.deadline)
			defer cancel()
			require.ErrorIs(t, tc.call(ctx, client), tc.want, tc.deadline)
		})
	}
}

func TestRetryAfterOfALongQueueIsAccurate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := recording(t, casa.WithRateLimit(59, time.Minute))
		var calls sync.WaitGroup
		for range 600 {
			calls.Go(func() { assert.NoError(t, write(t.Context(), client)) })
		}
		synctest.Wait()
		began := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
		defer cancel()
		wait := as[*casa.CallError](t, write(ctx, client)).RetryAfter
		assert.Zero(t, time.Since(began))
		require.NoError(t, write(t.Context(), client))
		assert.Equal(t, time.Since(began), wait)
		calls.Wait()
	})
}

func TestOneSlowResponseDoesNotFailWritesThatWaitBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t, casatest.WithInMemory())
		srv.Inject(casatest.Fault{Delay: 100 * time.Second})
		client := srv.Client(casa.WithRateLimit(59, time.Minute))
		require.NoError(t, write(t.Context(), client))
		for range 20 {
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			require.NoError(t, write(ctx, client, casa.WithLowPriority()))
			cancel()
		}
	})
}
