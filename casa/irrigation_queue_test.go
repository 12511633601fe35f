package casa_test

import (
	"context"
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

func water(ctx context.Context, c *casa.Client, opts ...casa.CallOption) error {
	return errOf(c.RunIrrigationZone(ctx, casa.RunIrrigationZoneArgs{Zone: "Front lawn", Minutes: 5}, opts...))
}

func stopWater(ctx context.Context, c *casa.Client, opts ...casa.CallOption) error {
	return errOf(c.Call(ctx, "stop_irrigation_zone", nil, opts...))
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
		err := <-started
		require.NotErrorIs(t, err, casa.ErrRateLimited, "or a loop that retries those would undo the stop")
		require.ErrorIs(t, err, casa.ErrStartWithdrawn)
		assert.Equal(t, []string{"run_irrigation_zone", "stop_irrigation_zone"}, seen.all())
	})
}

func TestStopWaitsForNoPacingAndDrawsNo429(t *testing.T) {
	for _, delay := range []time.Duration{0, 4 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			srv := sandbox(t, casatest.WithInMemory(), casatest.WithRateLimit())
			srv.Inject(casatest.Fault{Tool: "read_document", Delay: delay, Times: casatest.Always})
			client := srv.Client()
			var calls sync.WaitGroup
			for range 100 {
				calls.Go(func() {
					assert.NoError(t, errOf(client.ReadDocument(t.Context(), casa.ReadDocumentArgs{FileID: "f", Question: "?"})))
				})
			}
			time.Sleep(2 * time.Second)
			began := time.Now()
			require.NoError(t, stopWater(t.Context(), client))
			assert.Zero(t, time.Since(began))
			calls.Wait()
		})
	}
}

func TestStopWithdrawsAStartThatWaitsForQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTimeline()
		client := l.client(t, nil, casa.WithRateLimit(1, 9*time.Second))
		l.start(t, client, "a", write)
		var withdrawn error
		l.calls.Go(func() { withdrawn = water(t.Context(), client) })
		synctest.Wait()
		l.start(t, client, "stop", stopWater)
		l.start(t, client, "later run", water)
		assert.Equal(t, []string{"a@0s", "stop@0s", "later run@10s"}, l.finished())
		require.ErrorIs(t, withdrawn, casa.ErrStartWithdrawn)
		require.ErrorContains(t, withdrawn, "only if it is still wanted")
		require.NotErrorIs(t, withdrawn, casa.ErrOutcomeUnknown)
	})
}

func TestStartThatHasNotLeftStaysUnsentAfterAStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var dials, arrived list[string]
		client := through(t, func(r *http.Request) (*http.Response, error) {
			if dials.add("") == 1 {
				time.Sleep(20 * time.Second)
			}
			body, err := io.ReadAll(r.Body)
			if err != nil {
				return nil, err
			}
			arrived.add(string(body))
			return respond(200, okAnswer), nil
		})
		started := make(chan error)
		go func() { started <- water(t.Context(), client) }()
		synctest.Wait()
		require.NoError(t, stopWater(t.Context(), client))
		require.ErrorIs(t, <-started, casa.ErrStartWithdrawn)
		require.Len(t, arrived.all(), 1)
		assert.Contains(t, arrived.all()[0], "stop_irrigation_zone")
	})
}

func TestALaterStartWaitsForTheStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen list[string]
		client := fake(t, func(s sent) *http.Response {
			if seen.add(s.CorrelationID) == 1 {
				time.Sleep(11 * time.Second)
				return respond(429, "", "Retry-After", "30")
			}
			return respond(200, okAnswer)
		})
		l := newTimeline()
		l.start(t, client, "stop", stopWater)
		l.start(t, client, "run", water)
		l.finished()
		assert.Equal(t, []string{"stop", "stop", "run"}, seen.all())
	})
}

func TestStartThatWaitsForTheStoreStaysUnsentAfterAStop(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.AddZone(casatest.DefaultHome, "Front lawn")
		client := f.Client(casa.WithStore(slowStore{f.store}, storeAccount))
		started := make(chan error)
		go func() { started <- water(t.Context(), client, casa.WithIdempotencyKey("lawn")) }()
		synctest.Wait()
		require.NoError(t, stopWater(t.Context(), client))
		require.ErrorIs(t, <-started, casa.ErrStartWithdrawn)
		assert.Empty(t, f.Watering())
		assert.Empty(t, f.doubts())
	})
}

func TestStopThatCannotWaitOutAPauseStillWithdrawsItsStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTimeline()
		client := l.client(t, map[int]*http.Response{1: respond(429, "", "Retry-After", "30")})
		l.calls.Go(func() {
			assert.ErrorIs(t, water(t.Context(), client, casa.WithCorrelationID("run")), casa.ErrStartWithdrawn)
		})
		time.Sleep(2 * time.Second)
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		require.ErrorIs(t, stopWater(ctx, client), casa.ErrRateLimited)
		assert.Equal(t, []string{"run@0s"}, l.finished())
	})
}
