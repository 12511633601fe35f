package casa_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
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

// timeline records when each request arrived, by its correlation ID.
type timeline struct {
	began time.Time
	list[string]
	calls sync.WaitGroup
}

func newTimeline() *timeline { return &timeline{began: time.Now()} }

// client takes a second to answer, with the nth of script or else an OK.
func (l *timeline) client(t *testing.T, script map[int]*http.Response, opts ...casa.Option) *casa.Client {
	return fake(t, func(s sent) *http.Response {
		n := l.add(fmt.Sprint(s.CorrelationID, "@", time.Since(l.began)))
		time.Sleep(time.Second)
		if resp := script[n]; resp != nil {
			return resp
		}
		return respond(200, `{"ok":true,"recorded":true}`)
	}, opts...)
}

// start begins a call that must succeed, and returns once it is waiting.
func (l *timeline) start(t *testing.T, c *casa.Client, id string, call func(context.Context, *casa.Client, ...casa.CallOption) error) {
	l.calls.Go(func() { assert.NoError(t, call(t.Context(), c, casa.WithCorrelationID(id))) })
	synctest.Wait()
}

func (l *timeline) finished() []string {
	l.calls.Wait()
	return l.all()
}

func water(ctx context.Context, c *casa.Client, opts ...casa.CallOption) error {
	return errOf(c.RunIrrigationZone(ctx, casa.RunIrrigationZoneArgs{Zone: "Front lawn", Minutes: 5}, opts...))
}

func stopWater(ctx context.Context, c *casa.Client, opts ...casa.CallOption) error {
	return errOf(c.Call(ctx, "stop_irrigation_zone", nil, opts...))
}

func TestFirstFiftyNineGoAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTimeline()
		client := l.client(t, nil)
		for range 60 {
			l.start(t, client, "w", write)
		}
		assert.Equal(t, append(slices.Repeat([]string{"w@0s"}, 59), "w@1m1s"), l.finished())
	})
}

func TestIrrigationGoesAheadAndOthersKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTimeline()
		client := l.client(t, nil, casa.WithRateLimit(1, 9*time.Second))
		l.start(t, client, "a", write)
		l.start(t, client, "b", read)
		l.start(t, client, "run", water)
		l.start(t, client, "c", write)
		assert.Equal(t, []string{"a@0s", "run@10s", "b@20s", "c@30s"}, l.finished())
	})
}

func TestStopNeverOvertakesItsStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTimeline()
		client := l.client(t, map[int]*http.Response{1: respond(429, "", "Retry-After", "5")})
		l.start(t, client, "run", water)
		l.start(t, client, "stop", stopWater)
		assert.Equal(t, []string{"run@0s", "run@6s", "stop@7s"}, l.finished())
	})
}

func TestStopDoesNotWaitLongForAHungStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fake(t, func(s sent) *http.Response {
			if s.Tool == "run_irrigation_zone" {
				time.Sleep(time.Minute)
			}
			return respond(200, okAnswer)
		})
		l := newTimeline()
		l.start(t, client, "run", water)
		require.NoError(t, stopWater(t.Context(), client))
		assert.Equal(t, 10*time.Second, time.Since(l.began))
		l.finished()
	})
}

func TestA429PausesEveryCallAndTheRetryKeepsItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTimeline()
		client := l.client(t, map[int]*http.Response{1: respond(429, "", "Retry-After", "30")})
		l.start(t, client, "a", write)
		time.Sleep(2 * time.Second)
		l.start(t, client, "b", write)
		l.start(t, client, "c", read)
		assert.Equal(t, []string{"a@0s", "a@31s", "b@32s", "c@33s"}, l.finished())
	})
}

func TestRetriesCountAsCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTimeline()
		l.start(t, l.client(t, map[int]*http.Response{1: respond(429, "", "Retry-After", "1")}, casa.WithRateLimit(1, time.Minute)), "a", write)
		assert.Equal(t, []string{"a@0s", "a@1m1s"}, l.finished())
	})
}

func TestSuggestionsHaveTheirOwnQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTimeline()
		client := l.client(t, nil)
		var want []string
		for i := range 11 {
			l.start(t, client, "s", suggest)
			want = append(want, fmt.Sprintf("s@%ds", i))
		}
		l.start(t, client, "w", write)
		want[10] = "s@1m1s"
		assert.Equal(t, slices.Insert(want, 1, "w@0s"), l.finished())
	})
}

func TestASuggestions429HoldsUpNoOtherCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTimeline()
		client := l.client(t, map[int]*http.Response{1: respond(429, "", "Retry-After", "40")})
		l.start(t, client, "s", suggest)
		time.Sleep(2 * time.Second)
		l.start(t, client, "w", write)
		assert.Equal(t, []string{"s@0s", "w@2s", "s@41s"}, l.finished())
	})
}

func TestSuggestionsCountAsCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTimeline()
		client := l.client(t, nil, casa.WithRateLimit(1, 9*time.Second))
		l.start(t, client, "s", suggest)
		l.start(t, client, "w", write)
		assert.Equal(t, []string{"s@0s", "w@10s"}, l.finished())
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
		l := newTimeline()
		client := l.client(t, nil, casa.WithRateLimit(1, time.Minute))
		l.start(t, client, "first", write)
		ctx, cancel := context.WithCancel(t.Context())
		var errs list[error]
		for range 10000 {
			l.calls.Go(func() { errs.add(write(ctx, client)) })
		}
		// Virtual time would stand still if any of them were spinning.
		time.Sleep(30 * time.Second)
		cancel()
		l.start(t, client, "next", write)
		assert.Equal(t, []string{"first@0s", "next@1m1s"}, l.finished())
		for _, err := range errs.all() {
			require.ErrorIs(t, err, context.Canceled)
			require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
		}
	})
}

func TestStartIsNotRetriedAfterALaterStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen list[string]
		client := fake(t, func(s sent) *http.Response {
			if seen.add(s.Tool) == 1 {
				time.Sleep(11 * time.Second)
				return respond(429, "", "Retry-After", "30")
			}
			return respond(200, okAnswer)
		})
		started := make(chan error)
		go func() { started <- water(t.Context(), client) }()
		synctest.Wait()
		require.NoError(t, stopWater(t.Context(), client))
		require.ErrorIs(t, <-started, casa.ErrRateLimited)
		assert.Equal(t, []string{"run_irrigation_zone", "stop_irrigation_zone"}, seen.all())
	})
}

func TestWaitingSuggestionKeepsItsPlaceAmongCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTimeline()
		client := l.client(t, nil, casa.WithRateLimit(1, 9*time.Second))
		l.start(t, client, "s", suggest)
		l.start(t, client, "s", suggest)
		l.start(t, client, "w", write)
		assert.Equal(t, []string{"s@0s", "s@10s", "w@20s"}, l.finished())
	})
}

func TestPlaceInLineThatRulesOutTheDeadlineFailsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTimeline()
		client := l.client(t, nil, casa.WithRateLimit(1, time.Minute))
		l.start(t, client, "a", write)
		l.start(t, client, "b", write)
		ctx, cancel := context.WithTimeout(t.Context(), 110*time.Second)
		defer cancel()
		err := write(ctx, client)
		require.ErrorIs(t, err, casa.ErrRateLimited)
		assert.Zero(t, time.Since(l.began))
		assert.Equal(t, 2*time.Minute, as[*casa.CallError](t, err).RetryAfter)
		l.finished()
	})
}
