package casa_test

import (
	"context"
	"math"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
)

// limitedOnce returns a client whose first request gets a 429 with that header.
func limitedOnce(t *testing.T, header ...string) (*casa.Client, *list[sent]) {
	seen := &list[sent]{}
	return fake(t, func(s sent) *http.Response {
		if seen.add(s) == 1 {
			return respond(429, `{"error":"slow down"}`, header...)
		}
		return respond(200, okAnswer)
	}), seen
}

func TestRetryAfter(t *testing.T) {
	// synctest's clock starts at midnight on 2000-01-01.
	for _, tc := range []struct {
		header      []string
		least, most time.Duration
	}{
		{[]string{"Retry-After", "7"}, 7 * time.Second, 7 * time.Second},
		{[]string{"Retry-After", " 1.5 "}, 1500 * time.Millisecond, 1500 * time.Millisecond},
		{[]string{"Retry-After", "300"}, 5 * time.Minute, 5 * time.Minute},
		{[]string{"Retry-After", "Sat, 01 Jan 2000 00:00:20 GMT"}, 20 * time.Second, 20 * time.Second},
		{
			[]string{"Retry-After", "Fri, 31 Dec 1999 10:00:45 GMT", "Date", "Fri, 31 Dec 1999 10:00:00 GMT"},
			45 * time.Second, 45 * time.Second,
		},
		{nil, time.Second / 2, time.Second},
		{[]string{"Retry-After", "0"}, time.Second / 2, time.Second},
		{[]string{"Retry-After", "-5"}, time.Second / 2, time.Second},
		{[]string{"Retry-After", "soon"}, time.Second / 2, time.Second},
		{[]string{"Retry-After", "Fri, 31 Dec 1999 10:00:00 GMT"}, time.Second / 2, time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, seen := limitedOnce(t, tc.header...)
			began := time.Now()
			require.NoError(t, write(t.Context(), client))
			assert.WithinRange(t, time.Now(), began.Add(tc.least), began.Add(tc.most), tc.header)
			assert.Equal(t, seen.all()[0].body, seen.all()[1].body, "the same bytes, correlation ID included")
		})
	}
}

func TestExcessiveRetryAfterFailsCallsUnsentForAWhile(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"3600": time.Hour, "9223372037": math.MaxInt64, "99999999999999999999999": math.MaxInt64,
	} {
		synctest.Test(t, func(t *testing.T) {
			client, seen := limitedOnce(t, "Retry-After", value)
			began := time.Now()
			for _, elapsed := range []time.Duration{0, 0, 179 * time.Second} {
				time.Sleep(elapsed)
				err := write(t.Context(), client)
				require.ErrorIs(t, err, casa.ErrRateLimited)
				assert.Equal(t, want-elapsed, as[*casa.APIError](t, err).RetryAfter)
				assert.Equal(t, want-elapsed, as[*casa.CallError](t, err).RetryAfter)
				assert.Equal(t, elapsed, time.Since(began))
			}
			assert.Len(t, seen.all(), 1)
			require.NoError(t, stopWater(t.Context(), client), "a stop is always worth a try")
			time.Sleep(time.Second)
			require.NoError(t, write(t.Context(), client))
		})
	}
}

func TestWaitPastTheDeadlineFailsAtOnceAndStillPauses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, seen := limitedOnce(t, "Retry-After", "30")
		began := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		for _, id := range []string{"got the 429", "came after it"} {
			err := write(ctx, client, casa.WithCorrelationID(id))
			require.ErrorIs(t, err, casa.ErrRateLimited)
			require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
			api := as[*casa.APIError](t, err)
			assert.Equal(t, 30*time.Second, api.RetryAfter)
			assert.Equal(t, id, api.CorrelationID)
		}
		assert.Zero(t, time.Since(began))
		require.NoError(t, write(t.Context(), client))
		assert.Equal(t, 30*time.Second, time.Since(began))
		assert.Len(t, seen.all(), 2)
	})
}

func TestPacingPastTheDeadlineFailsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := recording(t, casa.WithRateLimit(1, time.Minute))
		require.NoError(t, write(t.Context(), client))
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		err := write(ctx, client)
		require.ErrorIs(t, err, casa.ErrRateLimited)
		require.NoError(t, ctx.Err())
		assert.Equal(t, time.Minute, as[*casa.CallError](t, err).RetryAfter)
	})
}

func TestCancelledWaitReportsThe429(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := limitedOnce(t, "Retry-After", "30")
		for range 2 {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Second, cancel)
			err := write(ctx, client)
			require.ErrorIs(t, err, context.Canceled)
			require.ErrorIs(t, err, casa.ErrRateLimited)
			require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
			assert.Equal(t, "slow down", as[*casa.APIError](t, err).Message)
		}
	})
}

func TestRetriesRunOut(t *testing.T) {
	for attempts, opts := range map[int][]casa.Option{
		17: nil, 1: {casa.WithMaxRetries(0)}, 3: {casa.WithMaxRetries(2)},
	} {
		synctest.Test(t, func(t *testing.T) {
			var seen list[sent]
			err := write(t.Context(), fake(t, func(s sent) *http.Response {
				seen.add(s)
				return respond(429, "slow down")
			}, opts...))
			require.ErrorIs(t, err, casa.ErrRateLimited)
			assert.Equal(t, "slow down", as[*casa.APIError](t, err).Message)
			assert.Len(t, seen.all(), attempts)
		})
	}
}
