package casa_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

var lawn = casa.RunIrrigationZoneArgs{Zone: "Front lawn", Minutes: 60}

// withGarden has the first start take that long to be carried out.
func withGarden(t *testing.T, startTakes time.Duration, test func(*testing.T, *fleet)) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.AddZone("", lawn.Zone)
		f.Inject(casatest.Fault{Tool: "run_irrigation_zone", Delay: startTakes})
		test(t, f)
	})
}

func TestAStopIsSentAgainAfterAStartInFlight(t *testing.T) {
	for _, callerLeaves := range []bool{false, true} {
		withGarden(t, 12*time.Second, func(t *testing.T, f *fleet) {
			client, began := f.Client(), time.Now()
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			if callerLeaves {
				time.AfterFunc(time.Second, cancel)
			}
			go func() {
				if res, err := client.RunIrrigationZone(ctx, lawn); callerLeaves {
					assert.ErrorIs(t, err, casa.ErrOutcomeUnknown)
				} else {
					assert.Contains(t, res.Advice, "that stop is sent again")
				}
			}()
			time.Sleep(2 * time.Second)
			time.AfterFunc(time.Millisecond, func() { assert.Len(t, f.Activity(), 1, "the stop leaves at once") })
			require.NoError(t, stopWater(t.Context(), client))
			assert.Equal(t, 12*time.Second, time.Since(began))
			assert.Empty(t, f.Watering())
			synctest.Wait() // for the start to return before its context is cancelled
		})
	}
}

func TestAStopThatCannotWaitForAStartIsNotDone(t *testing.T) {
	withGarden(t, time.Minute, func(t *testing.T, f *fleet) {
		client := f.Client()
		go water(t.Context(), client) //nolint:errcheck // the garden shows its outcome
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
		defer cancel()
		require.ErrorIs(t, stopWater(ctx, client), casa.ErrOutcomeUnknown)
		require.NoError(t, client.Wait(t.Context()))
		assert.Empty(t, f.Watering())
	})
}

func TestALaterStartIsNotUndone(t *testing.T) {
	withGarden(t, 12*time.Second, func(t *testing.T, f *fleet) {
		client := f.replica()
		var calls sync.WaitGroup
		for _, call := range []func(context.Context, *casa.Client, ...casa.CallOption) error{water, stopWater, water} {
			calls.Go(func() { assert.NoError(t, call(t.Context(), client)) })
			synctest.Wait()
		}
		calls.Wait()
		assert.NotEmpty(t, f.Watering())

		require.NoError(t, stopWater(t.Context(), client))
		require.NoError(t, water(t.Context(), f.replica()))
		assert.NotEmpty(t, f.Watering(), "nor is one on another replica, in the same instant")
	})
}

func TestAStartSendsAnotherReplicasStopAgain(t *testing.T) {
	withGarden(t, 12*time.Second, func(t *testing.T, f *fleet) {
		time.AfterFunc(time.Second, func() { assert.NoError(t, stopWater(t.Context(), f.replica())) })
		require.NoError(t, water(t.Context(), f.replica()))
		assert.Empty(t, f.Watering())
	})
}

// deafStore takes half an hour over each change, whatever its context says.
type deafStore struct{ casa.Store }

func (s deafStore) Put(ctx context.Context, account string, e casastore.Entry, ifVersion string) (bool, error) {
	time.Sleep(30 * time.Minute)
	return s.Store.Put(ctx, account, e, ifVersion)
}

func TestAStopWaitsASecondForAStore(t *testing.T) {
	for _, opts := range [][]casa.CallOption{nil, {casa.WithIdempotencyKey("stop")}} {
		withGarden(t, 0, func(t *testing.T, f *fleet) {
			require.NoError(t, water(t.Context(), f.Client()))
			began := time.Now()
			res, err := f.Client(casa.WithStore(deafStore{f.store}, storeAccount)).StopIrrigationZone(t.Context(), casa.StopIrrigationZoneArgs{}, opts...)
			require.NoError(t, err)
			assert.Equal(t, time.Second, time.Since(began))
			assert.Contains(t, res.Advice, "could not be told")
			assert.Empty(t, f.Watering())
		})
	}
}

func TestAStopIsSentUnderAGracefulContextThatHasEnded(t *testing.T) {
	withGarden(t, 0, func(t *testing.T, f *fleet) {
		ctx, cancel := context.WithCancel(t.Context())
		require.NoError(t, water(ctx, f.replica()))
		cancel()
		require.ErrorIs(t, stopWater(ctx, f.replica()), context.Canceled)
		require.NoError(t, stopWater(casa.ContextWithGracefulCancel(ctx), f.replica()))
		assert.Empty(t, f.Watering())
	})
}

func TestAStartDoesNotLeaveLateOrWithoutItsStore(t *testing.T) {
	withGarden(t, 0, func(t *testing.T, f *fleet) {
		client, link := f.linked(casa.WithRateLimit(1, 3*time.Minute))
		require.NoError(t, read(t.Context(), client))
		require.ErrorIs(t, water(t.Context(), client), casa.ErrRateLimited)
		time.Sleep(3 * time.Minute)
		link.cut(1, 0)
		require.ErrorIs(t, water(t.Context(), client), casa.ErrStore)
		assert.Empty(t, f.Activity())
	})
}

func TestAStopSaysThatAStartWasLost(t *testing.T) {
	withGarden(t, 0, func(t *testing.T, f *fleet) {
		client := f.Client()
		f.ClearFaults()
		f.Inject(casatest.Fault{Status: 504})
		require.ErrorIs(t, water(t.Context(), client), casa.ErrOutcomeUnknown)
		res, err := client.StopIrrigationZone(t.Context(), casa.StopIrrigationZoneArgs{})
		require.NoError(t, err)
		assert.Contains(t, res.Advice, "got no answer")
	})
}

func TestAStopFromAClockThatWasWrongBlocksNoStart(t *testing.T) {
	withGarden(t, 0, func(t *testing.T, f *fleet) {
		future := casastore.Entry{Key: "water/last-stop", Version: "1", Value: []byte(`{"time":"2031-01-01T00:00:00Z","serial":1}`)}
		require.NoError(t, errOf(f.store.Put(t.Context(), storeAccount, future, "")))
		require.NoError(t, water(t.Context(), f.replica()))
		assert.NotEmpty(t, f.Watering())
	})
}

func TestAStartThatCannotReadTheStoreAfterwardsIsNotTurnedOff(t *testing.T) {
	for failures, reported := range map[int]bool{4: false, 0: true} {
		withGarden(t, time.Second, func(t *testing.T, f *fleet) {
			client, link := f.linked()
			time.AfterFunc(time.Second/2, func() { link.cut(1, failures) })
			require.NoError(t, water(t.Context(), client))
			assert.NotEmpty(t, f.Watering())
			assert.Equal(t, reported, errors.Is(client.Wait(t.Context()), casa.ErrStore))
		})
	}
}

// onOneAndTwoClients runs test with the start and the stop on the same client, and then on two replicas.
// Maple has the controllers "front" (Lawn) and "back" (Roses), and Cabin has a Meadow. A start takes 12 seconds.
func onOneAndTwoClients(t *testing.T, test func(t *testing.T, f *fleet, starter, stopper *casa.Client)) {
	for _, name := range []string{"one client", "two replicas"} {
		t.Run(name, func(t *testing.T) {
			withFleet(t, func(t *testing.T, f *fleet) {
				f.AddController("Maple", "front", casatest.Zone{Name: "Lawn"})
				f.AddController("Maple", "back", casatest.Zone{Name: "Roses"})
				f.AddZone("Cabin", "Meadow")
				f.Inject(casatest.Fault{Tool: "run_irrigation_zone", Delay: 12 * time.Second})
				starter := f.replica()
				stopper := starter
				if name == "two replicas" {
					stopper = f.replica()
				}
				test(t, f, starter, stopper)
			}, casatest.WithHomes("Maple", "Cabin"))
		})
	}
}

var (
	startLawn = casa.RunIrrigationZoneArgs{Home: "Maple", Zone: "Lawn", Minutes: 60}
	stopLawn  = casa.StopIrrigationZoneArgs{Home: "Maple", Zone: "Lawn"}
)

// stopDuringStart calls the stop a second after the start of the lawn, and returns when all work has ended.
func stopDuringStart(t *testing.T, starter, stopper *casa.Client, stop casa.StopIrrigationZoneArgs) (waitErr error) {
	var calls sync.WaitGroup
	calls.Go(func() { assert.NoError(t, errOf(casa.Check(starter.RunIrrigationZone(t.Context(), startLawn)))) })
	time.Sleep(time.Second)
	_, _ = stopper.StopIrrigationZone(t.Context(), stop) // the sandbox shows its effect
	calls.Wait()
	return errors.Join(starter.Wait(t.Context()), stopper.Wait(t.Context()))
}

func stopsSent(f *fleet) (count int) {
	for _, call := range f.Calls() {
		if call.Tool == "stop_irrigation_zone" {
			count++
		}
	}
	return count
}

func TestAStopEndsOnlyWhatItWouldHaveEndedInOrder(t *testing.T) {
	for name, c := range map[string]struct {
		stop     casa.StopIrrigationZoneArgs
		watering bool
		sent     int
	}{
		"the same zone":      {stopLawn, false, 2},
		"another controller": {casa.StopIrrigationZoneArgs{Home: "Maple", Zone: "Roses"}, true, 2},
		"another home":       {casa.StopIrrigationZoneArgs{Home: "Cabin"}, true, 1},
		"a refused stop":     {casa.StopIrrigationZoneArgs{Home: "Maple", Zone: "Orchard"}, true, 1},
	} {
		onOneAndTwoClients(t, func(t *testing.T, f *fleet, starter, stopper *casa.Client) {
			require.NoError(t, stopDuringStart(t, starter, stopper, c.stop), name)
			assert.Equal(t, c.watering, len(f.Watering()) == 1, name)
			assert.Equal(t, c.sent, stopsSent(f), name)
		})
	}
}

func TestAForbiddenStopChangesNothing(t *testing.T) {
	onOneAndTwoClients(t, func(t *testing.T, f *fleet, starter, stopper *casa.Client) {
		f.Inject(casatest.Fault{Tool: "stop_irrigation_zone", Status: 403})
		require.NoError(t, stopDuringStart(t, starter, stopper, stopLawn))
		assert.NotEmpty(t, f.Watering())
		assert.Equal(t, 1, stopsSent(f))
	})
}

func TestAStopWithdrawsAWaitingStartOnlyIfItCounts(t *testing.T) {
	for stop, withdraws := range map[casa.StopIrrigationZoneArgs]bool{
		stopLawn:                         true,
		{Home: "Cabin"}:                  false,
		{Home: "Maple", Zone: "Orchard"}: false, // Casa refuses it
	} {
		onOneAndTwoClients(t, func(t *testing.T, f *fleet, starter, stopper *casa.Client) {
			f.ClearFaults()
			f.Inject(casatest.Fault{Status: 429, RetryAfter: 30 * time.Second})
			time.AfterFunc(time.Second, func() { assert.NoError(t, errOf(stopper.StopIrrigationZone(t.Context(), stop))) })
			_, err := starter.RunIrrigationZone(t.Context(), startLawn, casa.WithIdempotencyKey("monday"))
			assert.Equal(t, withdraws, errors.Is(err, casa.ErrStartWithdrawn), stop)

			// A job queue calls it again.
			_, err = f.replica().RunIrrigationZone(t.Context(), startLawn, casa.WithIdempotencyKey("monday"))
			assert.Equal(t, withdraws, errors.Is(err, casa.ErrStartWithdrawn), stop)
			assert.Equal(t, withdraws, len(f.Watering()) == 0, stop)
			assert.Empty(t, f.doubts())
		})
	}
}

func TestAStopWithAKeyIsSentEachTime(t *testing.T) {
	withGarden(t, 0, func(t *testing.T, f *fleet) {
		client := f.replica()
		for range 2 {
			require.NoError(t, water(t.Context(), client))
			res, err := client.StopIrrigationZone(t.Context(), casa.StopIrrigationZoneArgs{}, casa.WithIdempotencyKey("stop"))
			require.NoError(t, err)
			assert.False(t, res.Replayed)
			assert.Empty(t, f.Watering())
		}
	})
}

func TestAStopThatIsSentAgainOutlastsAMinuteOfFailures(t *testing.T) {
	onOneAndTwoClients(t, func(t *testing.T, f *fleet, starter, stopper *casa.Client) {
		time.AfterFunc(2*time.Second, func() { f.Inject(casatest.Fault{Status: 503, Times: casatest.Always}) })
		time.AfterFunc(time.Minute, f.ClearFaults)
		require.NoError(t, stopDuringStart(t, starter, stopper, stopLawn))
		assert.Empty(t, f.Watering())
	})
}

func TestAStopThatCannotBeSentAgainIsReported(t *testing.T) {
	withGarden(t, 12*time.Second, func(t *testing.T, f *fleet) {
		var log strings.Builder
		client := f.replica(casa.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		time.AfterFunc(time.Second, func() {
			assert.NoError(t, stopWater(t.Context(), f.replica()))
		})
		time.AfterFunc(2*time.Second, func() { f.Inject(casatest.Fault{Status: 503, Times: casatest.Always}) })
		res, err := client.RunIrrigationZone(t.Context(), lawn)
		require.NoError(t, err)
		assert.Contains(t, res.Advice, "keeps trying")

		require.ErrorContains(t, client.Wait(t.Context()), "the water may still be on")
		assert.Contains(t, log.String(), "the water may still be on")
		require.NoError(t, client.Wait(t.Context()), "a failure is reported once")
	})
}

func TestALaterStartWaitsUntilAnotherReplicasStopHasBeenSentAgain(t *testing.T) {
	onOneAndTwoClients(t, func(t *testing.T, f *fleet, starter, stopper *casa.Client) {
		time.AfterFunc(2*time.Second, func() { assert.NoError(t, errOf(starter.RunIrrigationZone(t.Context(), startLawn))) })
		require.NoError(t, stopDuringStart(t, starter, stopper, stopLawn))
		time.Sleep(time.Second)
		assert.NotEmpty(t, f.Watering())
	})
}

func TestALaterStartWaitsForAResendAlthoughANewerStopHasReplacedThatStopInTheStore(t *testing.T) {
	withGarden(t, 5*time.Second, func(t *testing.T, f *fleet) {
		client := f.replica()
		var starting sync.WaitGroup
		starting.Go(func() { assert.NoError(t, water(t.Context(), client)) })
		time.Sleep(time.Second)
		require.NoError(t, stopWater(t.Context(), f.replica()))
		f.Inject(casatest.Fault{Tool: "stop_irrigation_zone", Delay: 20 * time.Second})
		time.Sleep(15 * time.Second) // The client is now sending that stop again, which takes a while.

		require.NoError(t, stopWater(t.Context(), client))
		require.NoError(t, water(t.Context(), client))
		starting.Wait()
		require.NoError(t, client.Wait(t.Context()))
		assert.NotEmpty(t, f.Watering())
	})
}

func TestTheDocumentedJobStopsOnlyItsOwnWater(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.AddZone("", "Lawn")
		f.Inject(casatest.Fault{Tool: "run_irrigation_zone", Refusal: "The zone is disabled."})
		require.Error(t, waterTheLawn(t.Context(), f.Client()))
		assert.Zero(t, stopsSent(f))

		f.Inject(casatest.Fault{Tool: "stop_irrigation_zone", Status: 503, Times: 3})
		require.NoError(t, waterTheLawn(within(t, time.Minute), f.Client()))
		assert.Empty(t, f.Watering())
	})
}

func TestAKeyedStartThatGaveUpAfterAStopStaysWithdrawn(t *testing.T) {
	onOneAndTwoClients(t, func(t *testing.T, f *fleet, starter, stopper *casa.Client) {
		f.ClearFaults()
		f.Inject(casatest.Fault{Status: 429, RetryAfter: 30 * time.Second})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		time.AfterFunc(time.Second, func() { assert.NoError(t, errOf(stopper.StopIrrigationZone(t.Context(), stopLawn))) })
		time.AfterFunc(25*time.Second, cancel)
		key := casa.WithIdempotencyKey("monday")
		require.Error(t, errOf(starter.RunIrrigationZone(ctx, startLawn, key)))
		require.NoError(t, starter.Wait(t.Context()))
		require.ErrorIs(t, errOf(f.replica().RunIrrigationZone(t.Context(), startLawn, key)), casa.ErrStartWithdrawn)
	})
}

func TestALaterStartWaitsForAStopWhoseCallerHasGivenUp(t *testing.T) {
	withGarden(t, 0, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Tool: "stop_irrigation_zone", Delay: 5 * time.Second})
		client := f.replica()
		require.ErrorIs(t, stopWater(within(t, time.Second), client), casa.ErrOutcomeUnknown)
		require.NoError(t, water(t.Context(), client))
		time.Sleep(10 * time.Second)
		assert.NotEmpty(t, f.Watering())
	})
}

func TestAStopThatIsRepeatedOftenHidesNoOther(t *testing.T) {
	onOneAndTwoClients(t, func(t *testing.T, f *fleet, starter, stopper *casa.Client) {
		time.AfterFunc(2*time.Second, func() {
			for range 55 {
				assert.NoError(t, errOf(stopper.StopIrrigationZone(t.Context(), casa.StopIrrigationZoneArgs{Home: "Cabin"})))
			}
		})
		require.NoError(t, stopDuringStart(t, starter, stopper, stopLawn))
		assert.Empty(t, f.Watering())
	})
}
