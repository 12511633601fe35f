package casa_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/internal/quotasim"
)

func TestQuotaLosesNoCall(t *testing.T) {
	for _, tc := range []struct {
		clients, most429s int
		slack             float64
	}{{1, 0, 1.02}, {3, 249, 1.25}} {
		for _, window := range quotasim.Windows {
			for seed := range uint64(4) {
				t.Run(fmt.Sprintf("%d clients/%s/%d", tc.clients, window, seed), func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						report := quotasim.Run(window, seed, tc.clients, func(hc *http.Client) func() error {
							client := through(t, hc.Transport.RoundTrip)
							return func() error { return write(t.Context(), client) }
						})
						assert.Zero(t, report.Failed)
						assert.Equal(t, quotasim.Calls, report.Stored)
						assert.LessOrEqual(t, report.Rejected, tc.most429s)
						assert.LessOrEqual(t, report.Took.Minutes(), 9*tc.slack)
					})
				})
			}
		}
	}
}

func TestFirstFiftyNineGoAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arrivals := newTimeline()
		client := arrivals.client(t, nil)
		for range 60 {
			arrivals.start(t, client, "w", write)
		}
		assert.Equal(t, append(slices.Repeat([]string{"w@0s"}, 59), "w@1m1s"), arrivals.finished())
	})
}

func TestRetriesCountAsCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arrivals := newTimeline()
		script := map[int]*http.Response{1: respond(429, "", "Retry-After", "1")}
		arrivals.start(t, arrivals.client(t, script, casa.WithRateLimit(1, time.Minute)), "a", write)
		assert.Equal(t, []string{"a@0s", "a@1m1s"}, arrivals.finished())
	})
}

func TestSuggestionsHaveTheirOwnQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arrivals := newTimeline()
		client := arrivals.client(t, nil)
		var want []string
		for i := range 11 {
			arrivals.start(t, client, "s", suggest)
			want = append(want, fmt.Sprintf("s@%ds", i))
		}
		arrivals.start(t, client, "w", write)
		want[10] = "s@1m1s"
		assert.Equal(t, slices.Insert(want, 1, "w@0s"), arrivals.finished())
	})
}

func TestSuggestionsCountAsCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arrivals := newTimeline()
		client := arrivals.client(t, nil, casa.WithRateLimit(1, 9*time.Second))
		arrivals.start(t, client, "s", suggest)
		arrivals.start(t, client, "w", write)
		assert.Equal(t, []string{"s@0s", "w@10s"}, arrivals.finished())
	})
}

func TestWaitingCountsAgainstNoTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t, casatest.WithInMemory(), casatest.WithRateLimit())
		srv.Inject(casatest.Fault{Status: 429, RetryAfter: 10 * time.Second})
		impatient := &http.Client{Transport: srv.HTTPClient().Transport, Timeout: time.Second}
		client := srv.Client(casa.WithTimeout(time.Second), casa.WithHTTPClient(impatient))
		for range 70 {
			require.NoError(t, write(t.Context(), client))
		}
		assert.Len(t, srv.Records("task"), 70)
	})
}

func TestTenThousandWaitingCallsEndOnCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arrivals := newTimeline()
		client := arrivals.client(t, nil, casa.WithRateLimit(1, time.Minute))
		arrivals.start(t, client, "first", write)
		ctx, cancel := context.WithCancel(t.Context())
		var errs list[error]
		for range 10000 {
			arrivals.calls.Go(func() { errs.add(write(ctx, client)) })
		}
		// Virtual time would stand still if any of them were spinning.
		time.Sleep(30 * time.Second)
		cancel()
		arrivals.start(t, client, "next", write)
		assert.Equal(t, []string{"first@0s", "next@1m1s"}, arrivals.finished())
		for _, err := range errs.all() {
			require.ErrorIs(t, err, context.Canceled)
			require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
		}
	})
}

func TestWaitingSuggestionKeepsItsPlaceAmongCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arrivals := newTimeline()
		client := arrivals.client(t, nil, casa.WithRateLimit(1, 9*time.Second))
		arrivals.start(t, client, "s", suggest)
		arrivals.start(t, client, "s", suggest)
		arrivals.start(t, client, "w", write)
		assert.Equal(t, []string{"s@0s", "s@10s", "w@20s"}, arrivals.finished())
	})
}

func TestLowPriorityLeavesRoom(t *testing.T) {
	for _, chatAt := range []time.Duration{0, 30 * time.Second, 59 * time.Second, 200 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			arrivals := newTimeline()
			client := arrivals.client(t, nil)
			for range 600 {
				arrivals.calls.Go(func() { assert.NoError(t, write(t.Context(), client, casa.WithLowPriority())) })
			}
			time.Sleep(chatAt)
			for range 10 {
				began := time.Now()
				require.NoError(t, read(t.Context(), client))
				assert.Less(t, time.Since(began), 3*time.Second)
			}
			calls := len(arrivals.finished())
			assert.GreaterOrEqual(t, float64(calls)/time.Since(arrivals.began).Minutes(), 0.85*60)
		})
	}
}
