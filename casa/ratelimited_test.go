package casa_test

import (
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
)

func TestA429PausesEveryCallAndTheRetryKeepsItsPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arrivals := newTimeline()
		client := arrivals.client(t, map[int]*http.Response{1: respond(429, "", "Retry-After", "30")})
		arrivals.start(t, client, "a", write)
		time.Sleep(2 * time.Second)
		arrivals.start(t, client, "b", write)
		arrivals.start(t, client, "c", read)
		assert.Equal(t, []string{"a@0s", "a@31s", "b@32s", "c@33s"}, arrivals.finished())
	})
}

func TestASuggestions429HoldsUpNoOtherCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arrivals := newTimeline()
		client := arrivals.client(t, map[int]*http.Response{1: respond(429, "", "Retry-After", "40")})
		arrivals.start(t, client, "s", suggest)
		time.Sleep(2 * time.Second)
		arrivals.start(t, client, "w", write)
		assert.Equal(t, []string{"s@0s", "w@2s", "s@41s"}, arrivals.finished())
	})
}

func TestLongRetryAfterFailsQueuedCallsAndThenTriesOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arrivals := newTimeline()
		script := map[int]*http.Response{
			1: respond(429, "", "Retry-After", "3600"),
			2: respond(429, "", "Retry-After", "3000"),
		}
		client := arrivals.client(t, script, casa.WithRateLimit(3, time.Minute))
		require.ErrorIs(t, write(t.Context(), client, casa.WithCorrelationID("first")), casa.ErrRateLimited)
		time.Sleep(3 * time.Minute)
		for range 10 {
			arrivals.calls.Go(func() {
				assert.ErrorIs(t, write(t.Context(), client, casa.WithCorrelationID("later")), casa.ErrRateLimited)
			})
		}
		assert.Equal(t, []string{"first@0s", "later@3m1s"}, arrivals.finished())
	})
}

func TestOneCallIsTriedForAsLongAsALongRetryAfterLasts(t *testing.T) {
	for _, later := range []time.Duration{4 * time.Minute, 50 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			var seen list[string]
			client := fake(t, func(sent) *http.Response {
				n := seen.add("")
				if n > 1 && n <= 50 {
					// These responses arrive after the 429, but do not show that the limit has ended.
					time.Sleep(2 * time.Second)
					return respond(200, okAnswer)
				}
				time.Sleep(time.Second)
				return respond(429, "", "Retry-After", "3600")
			})
			var calls sync.WaitGroup
			for range 2 {
				for range 50 {
					calls.Go(func() { _ = write(t.Context(), client) })
				}
				calls.Wait()
				time.Sleep(later)
			}
			assert.Len(t, seen.all(), 51)
		})
	}
}

func TestStopSkipsTheQuotaAndTheRampButNotAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arrivals := newTimeline()
		script := map[int]*http.Response{1: respond(429, "", "Retry-After", "10")}
		client := arrivals.client(t, script, casa.WithRateLimit(1, time.Minute))
		arrivals.start(t, client, "w", write)
		time.Sleep(2 * time.Second)
		arrivals.start(t, client, "stop", stopWater)
		arrivals.start(t, client, "stop", stopWater)
		assert.Equal(t, []string{"w@0s", "stop@11s", "stop@11s", "w@1m12s"}, arrivals.finished())
	})
}
