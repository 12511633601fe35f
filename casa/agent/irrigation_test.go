package agent_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

const stop = `{"zone":"Lawn"}`

func TestTheWaterDoesNotStartLongAfterItsApproval(t *testing.T) {
	for _, tc := range []struct {
		life, wait time.Duration
		want       agent.Status
	}{
		{time.Hour, 90 * time.Second, agent.StatusDone},
		{time.Hour, 4 * time.Minute, agent.StatusNotSent},
		{time.Minute, 90 * time.Second, agent.StatusNotSent},
	} {
		for _, deferred := range []bool{true, false} {
			synctest.Test(t, func(t *testing.T) {
				srv := sandbox(t)
				srv.AddZone("", "Lawn")
				srv.Inject(casatest.Fault{Status: 429, RetryAfter: tc.wait})
				var out agent.Output
				if life := agent.WithWaterExpiry(tc.life); deferred {
					ts := toolset(t, srv.Client(), life, agent.WithDeferredApproval())
					out = approve(t, ts, ask(t, ts, "run_irrigation_zone", water).ID)
				} else {
					owner := &person{approves: true}
					out = call(t, toolset(t, srv.Client(), life, owner.option()), "run_irrigation_zone", water)
				}
				assert.Equal(t, tc.want, out.Status, tc)
				assert.Equal(t, tc.want == agent.StatusDone, len(srv.Activity()) == 1, tc)
			})
		}
	}
}

func TestAStartInFlightFinishesAfterItsRequestExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		srv.AddZone("", "Lawn")
		ts := toolset(t, srv.Client(), agent.WithDeferredApproval())
		id := ask(t, ts, "run_irrigation_zone", water).ID
		time.Sleep(agent.DefaultWaterExpiry - time.Second)
		srv.Inject(casatest.Fault{Delay: 10 * time.Second})
		assert.Equal(t, agent.StatusDone, approve(t, ts, id).Status)
	})
}

func TestADoubleClickDoesNotStartTheWaterAfterAStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t)
		srv.AddZone("", "Lawn")
		ts := toolset(t, srv.Client(casa.WithRateLimit(1, time.Minute)), agent.WithDeferredApproval())
		call(t, ts, "list_tasks", "") // spends the quota
		start, end := ask(t, ts, "run_irrigation_zone", water).ID, ask(t, ts, "stop_irrigation_zone", stop).ID
		outs := together(3, func(i int) agent.Output {
			time.Sleep(time.Duration(i) * time.Second)
			return approve(t, ts, []string{start, start, end}[i])
		})
		assert.Empty(t, srv.Watering())
		for _, out := range outs[:2] {
			assert.Equal(t, agent.StatusNotSent, out.Status)
			assert.Contains(t, out.Text, "still want")
		}
		assert.Contains(t, outs[0].Text, "a stop was asked for afterwards")
	})
}

func TestAnApprovedStopIsSentWhateverTheStoreDoes(t *testing.T) {
	for name, fail := range map[string]func(*watchedStore){
		"takes no writes": func(s *watchedStore) { s.broken.Store(true) },
		"is down":         func(s *watchedStore) { s.broken.Store(true); s.unreadable.Store(true) },
		"hangs":           func(s *watchedStore) { s.delay.Store(int64(time.Hour)) },
	} {
		synctest.Test(t, func(t *testing.T) {
			srv, store := sandbox(t), newWatchedStore()
			srv.AddZone("", "Lawn")
			ts := replicas(t, srv, store)()
			start, before := ask(t, ts, "run_irrigation_zone", water), ask(t, ts, "stop_irrigation_zone", stop)
			time.Sleep(2 * time.Minute) // so that a sweep is due
			fail(store)

			began := time.Now()
			assert.Equal(t, agent.StatusDone, call(t, ts, "list_irrigation_zones", "").Status, name)
			for _, req := range []agent.Request{
				before,
				must(ts.Prepare(t.Context(), "stop_irrigation_zone", []byte(stop))),
			} {
				assert.Equal(t, agent.StatusDone, run(t, ts, req).Status, name)
			}
			assert.Less(t, time.Since(began), 5*time.Second, name)
			assert.True(t, srv.Activity()[0].OwnerConfirmed, name)

			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			_, err := ts.Run(ctx, start)
			require.ErrorIs(t, err, casa.ErrStore, name)
			time.Sleep(agent.DefaultWaterExpiry)
			_, _ = ts.Run(t.Context(), before)
			assert.Len(t, srv.Activity(), 2, "neither a start nor an expired stop does without the store")
		})
	}
}

func TestAStopsCardAndAStoreThatIsSlowOrFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, store := sandbox(t), newWatchedStore()
		srv.AddZone("", "Lawn")
		ts := replicas(t, srv, store)()
		store.delay.Store(int64(3 * time.Second))
		id := ask(t, ts, "stop_irrigation_zone", stop).ID
		store.broken.Store(true)
		assert.Equal(t, agent.StatusDone, approve(t, ts, id).Status)

		out, err := ts.Call(t.Context(), "stop_irrigation_zone", []byte(stop))
		require.ErrorIs(t, err, casa.ErrStore)
		assert.Contains(t, out.Text, "turn it off in the Casa app")
		time.Sleep(time.Minute) // for the sweep
	})
}

func TestAStartThatAStopWithdrewStaysWithdrawn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, store := sandbox(t), newWatchedStore()
		srv.AddZone("", "Lawn")
		client := srv.Client(casa.WithStore(store, "family"))
		ts := toolset(t, client, agent.WithDeferredApproval())
		id := ask(t, ts, "run_irrigation_zone", water).ID
		store.delay.Store(int64(5 * time.Millisecond))
		time.AfterFunc(time.Millisecond, func() {
			_, err := client.StopIrrigationZone(t.Context(), casa.StopIrrigationZoneArgs{})
			assert.NoError(t, err)
		})
		require.ErrorIs(t, approve(t, ts, id).Err, casa.ErrStartWithdrawn)
		require.ErrorIs(t, approve(t, replicas(t, srv, store)(), id).Err, agent.ErrWithdrawn)
		assert.Len(t, srv.Activity(), 1)
		time.Sleep(time.Second) // for the sweep
	})
}

func TestAnApprovedStopIsSentUnderAGracefulContextThatHasEnded(t *testing.T) {
	srv := sandbox(t)
	srv.AddZone("", "Lawn")
	ts := toolset(t, srv.Client(), agent.WithDeferredApproval())
	start, end := ask(t, ts, "run_irrigation_zone", water).ID, ask(t, ts, "stop_irrigation_zone", stop).ID
	ctx, cancel := context.WithCancel(casa.ContextWithGracefulCancel(t.Context()))
	cancel()
	_, err := ts.Approve(ctx, start)
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, agent.StatusDone, must(ts.Approve(ctx, end)).Status)
	assert.Len(t, srv.Activity(), 1)
}

func TestAStopThatCouldNotWaitForTheStoreIsStillRemembered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, store := sandbox(t), newWatchedStore()
		srv.AddZone("", "Lawn")
		ts := replicas(t, srv, store)()
		id := ask(t, ts, "stop_irrigation_zone", stop).ID
		store.delay.Store(int64(150 * time.Millisecond))
		require.Equal(t, agent.StatusDone, approve(t, ts, id).Status)
		time.Sleep(30 * time.Second)
		assert.Equal(t, agent.StatusUnknown, decline(t, ts, id).Status, "it is too late to say that it was not sent")
	})
}
