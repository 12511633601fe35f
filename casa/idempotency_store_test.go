package casa_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// hookedStore passes each change through a function, which makes it by calling commit.
type hookedStore struct {
	casa.Store
	change func(ctx context.Context, commit func()) error
}

func (s hookedStore) Put(ctx context.Context, account string, entry casastore.Entry, ifVersion string) (bool, error) {
	return s.run(ctx, func() (bool, error) { return s.Store.Put(ctx, account, entry, ifVersion) })
}

func (s hookedStore) Delete(ctx context.Context, account, key, ifVersion string) (bool, error) {
	return s.run(ctx, func() (bool, error) { return s.Store.Delete(ctx, account, key, ifVersion) })
}

func (s hookedStore) run(ctx context.Context, operation func() (bool, error)) (bool, error) {
	var changed bool
	var operationErr error
	if err := s.change(ctx, func() { changed, operationErr = operation() }); err != nil {
		return false, err
	}
	return changed, operationErr
}

// storeOutage gives a client a store that has an outage of that length, starting in half a second.
// During the outage, each change returns what fail returns.
func storeOutage(store casa.Store, length time.Duration, fail func(context.Context) error) casa.Option {
	begins := time.Now().Add(time.Second / 2)
	return casa.WithStore(hookedStore{store, func(ctx context.Context, commit func()) error {
		elapsed := time.Since(begins)
		if elapsed >= 0 && elapsed < length {
			return fail(ctx)
		}
		commit()
		return nil
	}}, storeAccount)
}

var storeFailures = map[string]func(context.Context) error{
	"it refuses": func(context.Context) error { return errStoreDown },
	"it hangs": func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	},
}

func TestAnAnswerIsStoredWhenTheStoreIsBack(t *testing.T) {
	for name, fail := range storeFailures {
		t.Run(name, func(t *testing.T) {
			withFleet(t, func(t *testing.T, f *fleet) {
				f.Inject(casatest.Fault{Delay: time.Second})
				client := f.Client(storeOutage(f.store, 30*time.Second, fail))
				began := time.Now()
				id := mustID(t)(f.keyedTask(client))
				assert.Equal(t, 6*time.Second, time.Since(began), "the call waits 5 seconds for the store")

				assert.Len(t, f.doubts(), 1, "another replica sees the lease expire")
				require.NoError(t, client.Wait(t.Context()))
				assert.Empty(t, f.doubts())
				assert.Equal(t, id, mustID(t)(f.keyedTask(f.replica())))
				assert.Len(t, f.Calls(), 1)
			})
		})
	}
}

func TestARejectedWriteFreesItsKeyWhenTheStoreIsBack(t *testing.T) {
	for name, fail := range storeFailures {
		t.Run(name, func(t *testing.T) {
			withFleet(t, func(t *testing.T, f *fleet) {
				f.Inject(casatest.Fault{Delay: time.Second, Status: http.StatusForbidden})
				client := f.Client(storeOutage(f.store, 30*time.Second, fail))
				require.ErrorIs(t, errOf(f.keyedTask(client)), casa.ErrForbidden)

				require.NoError(t, client.Wait(t.Context()))
				assert.Empty(t, f.doubts())
				mustID(t)(f.keyedTask(f.replica()))
				assert.Len(t, f.Records("task"), 1)
			})
		})
	}
}

func TestWaitReportsAnAnswerThatCouldNotBeStored(t *testing.T) {
	failures := map[string]func(context.Context) error{
		"it refuses": storeFailures["it refuses"],
		"it hangs":   storeFailures["it hangs"],
		"it ignores its context": func(context.Context) error {
			time.Sleep(20 * time.Minute)
			return errStoreDown
		},
	}
	for name, fail := range failures {
		t.Run(name, func(t *testing.T) {
			withFleet(t, func(t *testing.T, f *fleet) {
				f.Inject(casatest.Fault{Delay: time.Second})
				client := f.Client(storeOutage(f.store, time.Hour, fail))
				began := time.Now()
				mustID(t)(f.keyedTask(client))

				err := client.Wait(t.Context())
				require.ErrorIs(t, err, casa.ErrStore)
				require.ErrorContains(t, err, `the idempotency key "deck" is done, but that could not be stored`)
				assert.WithinRange(t, time.Now(), began.Add(5*time.Minute), began.Add(7*time.Minute))
				require.NoError(t, client.Wait(t.Context()), "a failure is reported once")
				require.ErrorIs(t, errOf(f.keyedTask(f.replica())), casa.ErrOutcomeUnknown)
			})
		})
	}
}

func TestAClaimThatIsCommittedAfterItsTimeoutIsRemoved(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		var changes atomic.Int32
		store := hookedStore{f.store, func(ctx context.Context, commit func()) error {
			if changes.Add(1) > 1 {
				commit()
				return nil
			}
			<-ctx.Done()
			time.AfterFunc(50*time.Millisecond, commit)
			return ctx.Err()
		}}
		client := f.Client(casa.WithStore(store, storeAccount))
		require.ErrorIs(t, errOf(f.keyedTask(client)), casa.ErrStore)
		require.NoError(t, client.Wait(t.Context()))
		time.Sleep(time.Minute)
		assert.Empty(t, f.doubts())
		assert.Empty(t, f.Calls())
	})
}

// serialStore commits one change at a time, in 5 ms each.
func serialStore(store casa.Store, ignoresContext bool) casa.Store {
	turn := make(chan struct{}, 1)
	return hookedStore{store, func(ctx context.Context, commit func()) error {
		if ignoresContext {
			ctx = context.WithoutCancel(ctx)
		}
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
		case <-ctx.Done():
			return ctx.Err()
		}
		time.Sleep(5 * time.Millisecond)
		commit()
		return nil
	}}
}

func TestAnOverloadedStoreLeavesNoWriteInDoubt(t *testing.T) {
	t.Run("it honours its context", func(t *testing.T) { overloadStore(t, 10_000, false) })
	t.Run("it ignores its context", func(t *testing.T) { overloadStore(t, 3_000, true) })
}

// overloadStore has that many accounts make one keyed write each, all at once.
func overloadStore(t *testing.T, accounts int, ignoresContext bool) {
	synctest.Test(t, func(t *testing.T) {
		var received, done, unsent atomic.Int64
		serve := func(r *http.Request) (*http.Response, error) {
			if _, err := io.Copy(io.Discard, r.Body); err != nil {
				return nil, err
			}
			received.Add(1)
			time.Sleep(200 * time.Millisecond)
			return respond(http.StatusOK, okAnswer), nil
		}
		memory := casa.NewMemoryStore()
		store := serialStore(memory, ignoresContext)
		began := time.Now()
		var running sync.WaitGroup
		for account := range accounts {
			client := through(t, serve, casa.WithStore(store, strconv.Itoa(account)))
			running.Go(func() {
				err := write(t.Context(), client, casa.WithIdempotencyKey("deck"))
				switch {
				case err == nil:
					done.Add(1)
				case errors.Is(err, casa.ErrStore) && !errors.Is(err, casa.ErrOutcomeUnknown):
					unsent.Add(1)
				}
				assert.NoError(t, client.Wait(t.Context()))
			})
		}
		running.Wait()
		t.Logf("%d done and %d unsent in %s", done.Load(), unsent.Load(), time.Since(began))
		time.Sleep(time.Hour) // A change that is still queued would be made now.

		doubts := 0
		for account := range accounts {
			client := through(t, serve, casa.WithStore(memory, strconv.Itoa(account)))
			listed, err := client.WritesInDoubt(t.Context())
			require.NoError(t, err)
			doubts += len(listed)
		}
		assert.Zero(t, doubts)
		assert.EqualValues(t, accounts, done.Load()+unsent.Load())
		assert.Equal(t, received.Load(), done.Load())
		assert.Greater(t, done.Load(), int64(900), "the claims that were committed within 5 seconds are sent")
	})
}

func panicInThisStore() { panic(errStoreDown) }

func TestAPanicInTheStoreReachesTheCallerWithItsStack(t *testing.T) {
	cases := map[string]struct {
		panicsAt int32 // which change panics
		records  int
		doubts   int
	}{
		"in the claim":   {panicsAt: 1},
		"in the outcome": {panicsAt: 2, records: 1, doubts: 1},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			withFleet(t, func(t *testing.T, f *fleet) {
				var changes atomic.Int32
				store := hookedStore{f.store, func(_ context.Context, commit func()) error {
					if changes.Add(1) == tc.panicsAt {
						panicInThisStore()
					}
					commit()
					return nil
				}}
				var events list[string]
				client := f.Client(casa.WithStore(store, storeAccount), casa.WithObserver(casa.Observer{
					Begin: func(ctx context.Context, _ casa.CallEvent) context.Context {
						events.add("begin")
						return ctx
					},
					End: func(_ context.Context, event casa.CallEvent) { events.add("end " + string(event.Outcome)) },
				}))

				var panicErr error
				func() {
					defer func() { panicErr, _ = recover().(error) }()
					_, _ = f.keyedTask(client)
				}()
				require.ErrorIs(t, panicErr, errStoreDown)
				require.ErrorContains(t, panicErr, "casa_test.panicInThisStore")
				assert.Equal(t, []string{"begin", "end unknown"}, events.all())
				assert.Len(t, f.Records("task"), tc.records)
				assert.Len(t, f.doubts(), tc.doubts)
				assert.Equal(t, tc.doubts > 0, errors.Is(client.Wait(t.Context()), casa.ErrStore))
			})
		})
	}
}

func TestAPanicInARenewalDoesNotEndTheProgram(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Delay: 4 * time.Second})
		client := f.Client(storeOutage(f.store, 2*time.Second, func(context.Context) error { panic("in a renewal") }))
		id := mustID(t)(f.keyedTask(client))
		assert.Equal(t, id, mustID(t)(f.keyedTask(f.replica())))
	})
}
