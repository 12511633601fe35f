package casa_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func TestAnHourOfFailuresLeavesFewDoubts(t *testing.T) {
	for name, c := range map[string]struct {
		failing  string
		doubts   int
		recovery time.Duration
	}{
		"every call":  {"", 3, 20 * time.Second},
		"only writes": {"create_task", 15, 5*time.Minute + 20*time.Second},
	} {
		withFleet(t, func(t *testing.T, f *fleet) {
			client, n := f.replica(), 0
			next := func() error {
				time.Sleep(10 * time.Second)
				n++
				return write(t.Context(), client, casa.WithIdempotencyKey(fmt.Sprint(n)))
			}
			f.Inject(casatest.Fault{Tool: c.failing, Status: 503, Times: casatest.Always})
			for range 360 {
				err := next()
				require.NotEqual(t, errors.Is(err, casa.ErrOutcomeUnknown), errors.Is(err, casa.ErrUnavailable), name)
			}
			assert.Len(t, f.doubts(), c.doubts, name)

			f.ClearFaults()
			for began := time.Now(); next() != nil; {
				require.Less(t, time.Since(began), c.recovery, name)
			}
			require.NoError(t, next(), name)
		})
	}
}

func TestAnOutageHoldsBackOnlyNewWrites(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.AddZone("", "Lawn")
		client := f.replica(casa.WithRateLimit(1, time.Second))
		id := mustID(t)(f.keyedTask(client))
		f.Inject(casatest.Fault{Tool: "create_task", Status: 503, Times: casatest.Always})
		var calls sync.WaitGroup
		var unknown list[error]
		for range 20 {
			calls.Go(func() {
				if err := write(t.Context(), client); !errors.Is(err, casa.ErrUnavailable) {
					unknown.add(err)
				}
			})
		}
		calls.Wait()
		assert.Len(t, unknown.all(), 3, "the rest were waiting in line")
		assert.Equal(t, id, mustID(t)(f.keyedTask(client)))
		require.NoError(t, read(t.Context(), client))
		require.NoError(t, stopWater(t.Context(), client))
	})
}

func TestRecordsThatAlwaysFailDoNotHoldUpASync(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		night := func(cost float64) (done int) {
			client := f.replica()
			for i := range 10 {
				if errOf(casa.Ensure(t.Context(), client, fmt.Sprint(i), waterBill(cost), casa.WithCorrelationID(fmt.Sprint("fails ", i < 3)))) == nil {
					done++
				}
			}
			time.Sleep(24 * time.Hour)
			return done
		}
		night(1)
		f.Inject(casatest.Fault{CorrelationID: "fails true", Status: 500, Times: casatest.Always})
		assert.Equal(t, []int{0, 7, 7}, []int{night(2), night(2), night(3)})
	})
}

func TestWritesThatAreCutOffTogetherAreNoOutage(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Delay: time.Second, LoseReply: true, Times: 8})
		client := f.replica()
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() { assert.ErrorIs(t, write(t.Context(), client), casa.ErrOutcomeUnknown) })
		}
		calls.Wait()
		require.NoError(t, write(t.Context(), client))
	})
}

func TestOneBrokenToolHoldsBackNoOther(t *testing.T) {
	for tool, broken := range map[string]func(context.Context, *casa.Client) error{
		"create_note": func(ctx context.Context, client *casa.Client) error {
			return errOf(client.CreateNote(ctx, casa.CreateNoteArgs{Body: "Started"}))
		},
		"suggest_memory": func(ctx context.Context, client *casa.Client) error { return suggest(ctx, client) },
	} {
		withFleet(t, func(t *testing.T, f *fleet) {
			f.AddZone("", lawn.Zone)
			f.Inject(casatest.Fault{Tool: tool, Status: 500, Times: casatest.Always})
			client := f.replica()
			for range 60 {
				require.Error(t, broken(t.Context(), client))
				require.NoError(t, write(t.Context(), client), tool)
				time.Sleep(time.Minute)
			}
			require.NoError(t, water(t.Context(), client), tool)
		})
	}
}

func TestOneBrokenRecordAfterPassingFailuresHoldsUpNoOther(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		client := f.replica()
		syncAll := func(cost float64) (done int) {
			for i := range 20 {
				id := fmt.Sprint(i)
				if errOf(casa.Ensure(t.Context(), client, id, waterBill(cost), casa.WithCorrelationID(id))) == nil {
					done++
				}
			}
			time.Sleep(time.Hour)
			return done
		}
		require.Equal(t, 20, syncAll(1))
		f.Inject(casatest.Fault{CorrelationID: "2", Status: 500, Times: casatest.Always})
		f.Inject(casatest.Fault{Tool: "update_service", Status: 502, Times: 2})
		syncAll(2)
		assert.Equal(t, 19, syncAll(2))
	})
}

func TestACallersDeadlineIsNoEvidence(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Delay: 3 * time.Second, Times: casatest.Always})
		client := f.replica()
		for range 10 {
			require.ErrorIs(t, write(within(t, 2*time.Second), client), casa.ErrOutcomeUnknown)
		}
		began := time.Now()
		require.NoError(t, write(t.Context(), client))
		assert.Equal(t, 3*time.Second, time.Since(began))
	})
}

func TestABrokenCatalogHoldsBackNoWrite(t *testing.T) {
	for _, fault := range []casatest.Fault{{Status: 500}, {Delay: 10 * time.Minute}} {
		withFleet(t, func(t *testing.T, f *fleet) {
			fault.Tool, fault.Times = "catalog", casatest.Always
			f.Inject(fault)
			f.Inject(casatest.Fault{Tool: "create_task", Status: 502, Times: 3})
			client := f.replica()
			for range 3 {
				require.ErrorIs(t, write(t.Context(), client), casa.ErrOutcomeUnknown)
			}
			time.Sleep(30 * time.Second)
			require.NoError(t, write(t.Context(), client))
		})
	}
}

func TestAWriteFailsAtOnceWhileATrialHangs(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Tool: "create_task", Status: 502, Times: 3})
		f.Inject(casatest.Fault{Tool: "create_task", Delay: 10 * time.Minute})
		client := f.replica()
		for range 3 {
			require.ErrorIs(t, write(t.Context(), client), casa.ErrOutcomeUnknown)
		}
		time.Sleep(30 * time.Second)
		go func() { assert.ErrorIs(t, write(t.Context(), client), casa.ErrOutcomeUnknown) }()
		time.Sleep(time.Second)

		began := time.Now()
		err := write(t.Context(), client)
		require.ErrorIs(t, err, casa.ErrUnavailable)
		assert.Zero(t, time.Since(began))
		assert.Positive(t, as[*casa.CallError](t, err).RetryAfter)
	})
}

func TestAnHourOfHangingLeavesLittleMoreThanTheWritesInFlightInDoubt(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Delay: 10 * time.Minute, LoseRequest: true, Times: casatest.Always})
		time.AfterFunc(time.Hour, f.ClearFaults)
		client, began := f.replica(), time.Now()
		var doubts list[error]
		var firstDone list[time.Duration]
		var workers sync.WaitGroup
		for range 59 {
			workers.Go(func() {
				for len(firstDone.all()) == 0 {
					err := write(t.Context(), client)
					if errors.Is(err, casa.ErrOutcomeUnknown) {
						doubts.add(err)
					} else if err == nil {
						firstDone.add(time.Since(began))
					}
					time.Sleep(10 * time.Second)
				}
			})
		}
		workers.Wait()
		assert.Len(t, doubts.all(), 59)
		assert.Less(t, firstDone.all()[0], time.Hour+time.Minute)
	})
}

func TestALongSyncAgainstABrokenToolLeavesFewDoubts(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Tool: "create_service", Status: 500, Times: casatest.Always})
		client := f.replica()
		for i := range 600 {
			require.Error(t, errOf(casa.Ensure(t.Context(), client, fmt.Sprint(i), waterBill(1))))
			time.Sleep(time.Second)
		}
		assert.Len(t, f.doubts(), 5)
	})
}
