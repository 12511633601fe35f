package casa_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// countingStore counts the entries that are listed.
type countingStore struct {
	casa.Store
	listed atomic.Int64
}

func (s *countingStore) List(ctx context.Context, account, group string) ([]casastore.Entry, error) {
	entries, err := s.Store.List(ctx, account, group)
	s.listed.Add(int64(len(entries)))
	return entries, err
}

func adoptService(ctx context.Context, client *casa.Client, key, id string) error {
	return casa.Adopt(ctx, client, key, id, casa.CreateServiceArgs{Home: client.Home()})
}

// adoptMany gives the account enough records for a client to reuse their owners.
func (f *fleet) adoptMany(client *casa.Client) {
	for i := range 210 {
		require.NoError(f.t, adoptService(f.t.Context(), client, fmt.Sprint("many/", i), fmt.Sprint("many-", i)))
	}
}

func TestAKeyedWriteCommitsTwice(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		client, link := f.linked()
		mustID(t)(f.ensureService(client, "Gas")) // the account's first write also stores its address
		for name, write := range map[string]func() (*casa.Result, error){
			"a key":  func() (*casa.Result, error) { return f.keyedTask(client) },
			"Ensure": func() (*casa.Result, error) { return f.ensureService(client, "Water") },
		} {
			before := len(link.seen.all())
			mustID(t)(write())
			require.NoError(t, client.Wait(t.Context()))
			assert.Len(t, link.seen.all()[before:], 2, name)
		}
	})
}

func TestGivingManyIDsIsNotQuadratic(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		store := &countingStore{Store: f.store}
		client := f.Client(casa.WithStore(store, storeAccount))
		for range 2 { // a program may run its loop again
			for i := range 500 {
				require.NoError(t, adoptService(t.Context(), client, fmt.Sprint("a", i), fmt.Sprint("a-", i)))
				past := casa.KeyedWrite{
					Key:      fmt.Sprint("b", i),
					Tool:     "create_task",
					Done:     true,
					RecordID: fmt.Sprint("b-", i),
				}
				require.NoError(t, client.RememberWrite(t.Context(), past))
			}
		}
		assert.Less(t, store.listed.Load(), int64(50_000), "reading all the keys each time would list 1,000,000")
	})
}

func TestOnlyOneOfTwoRacingAdoptionsSucceeds(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		slow := casa.WithStore(slowListStore{f.store}, storeAccount)
		shared := f.Client(slow)
		var adopted atomic.Int32
		var wg sync.WaitGroup
		for i, client := range []*casa.Client{shared, shared, f.Client(slow), f.Client(slow)} {
			wg.Go(func() {
				if err := adoptService(t.Context(), client, fmt.Sprint("key", i), "service-1"); err != nil {
					assert.ErrorContains(t, err, "belongs to the key")
					return
				}
				adopted.Add(1)
			})
		}
		wg.Wait()
		assert.EqualValues(t, 1, adopted.Load())
	})
}

// slowListStore returns each list a second after it was made.
type slowListStore struct{ casa.Store }

func (s slowListStore) List(ctx context.Context, account, group string) ([]casastore.Entry, error) {
	defer time.Sleep(time.Second)
	return s.Store.List(ctx, account, group)
}

func TestReusedOwnersFollowChanges(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, client, other := t.Context(), f.replica(), f.replica()
		f.adoptMany(client)
		require.ErrorContains(t, adoptService(ctx, client, "a", "MANY-209"), `the key "many/209"`)

		require.NoError(t, adoptService(ctx, client, "b", "service-b"))
		require.NoError(t, adoptService(ctx, other, "c", "service-c"))
		require.ErrorContains(t, adoptService(ctx, client, "d", "service-c"), `the key "c"`)

		require.NoError(t, adoptService(ctx, client, "e", "service-e"))
		require.NoError(t, other.Forget(ctx, "e"))
		require.NoError(t, adoptService(ctx, client, "f", "service-e"))

		id := mustID(t)(f.ensureBill(waterBill(1)))
		time.Sleep(5 * time.Second)
		require.ErrorContains(t, adoptService(ctx, client, "g", strings.ToUpper(id)), `the key "bill"`)
	})
}

func TestAnAdoptionThatDiesBlocksOthersOnlyBriefly(t *testing.T) {
	for step := 1; step <= 8; step++ {
		withFleet(t, func(t *testing.T, f *fleet) {
			client, link := f.linked()
			link.cut(step, 0)
			_ = adoptService(t.Context(), client, "a", "service-a")
			time.Sleep(29 * time.Second)
			require.NoError(t, adoptService(within(t, 2*time.Second), f.replica(), "a", "service-a"))
			require.NoError(t, adoptService(within(t, 2*time.Second), f.replica(), "b", "service-b"))
		})
	}
}

func BenchmarkAdopt(b *testing.B) {
	for _, records := range []int{1_000, 10_000} {
		b.Run(fmt.Sprint(records), func(b *testing.B) {
			for b.Loop() {
				client, _ := recording(b, casa.WithStore(casa.NewMemoryStore(), storeAccount))
				for i := range records {
					require.NoError(b, adoptService(b.Context(), client, fmt.Sprint("key", i), fmt.Sprint("id-", i)))
				}
			}
		})
	}
}

// interruptedStore lets a test act just before and just after the first listing of the finished keys.
type interruptedStore struct {
	casa.Store
	before, after func()
	interrupted   atomic.Bool
}

func (s *interruptedStore) List(ctx context.Context, account, group string) ([]casastore.Entry, error) {
	if group == "key/" && !s.interrupted.Swap(true) {
		s.before()
		defer s.after()
	}
	return s.Store.List(ctx, account, group)
}

func TestAKeyThatIsUpdatedWhileTheKeysAreListedStillOwnsItsRecord(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		owner := f.replica()
		id := mustID(t)(casa.Ensure(t.Context(), owner, "water", casa.CreateServiceArgs{Name: "Water"}))
		f.Inject(casatest.Fault{Tool: "update_service", Delay: 2 * time.Second})
		var updating sync.WaitGroup
		beginUpdate := func() {
			updating.Go(func() {
				_, err := casa.Check(casa.Ensure(t.Context(), owner, "water", casa.CreateServiceArgs{Name: "City water"}))
				assert.NoError(t, err)
			})
			time.Sleep(time.Second)
		}

		store := &interruptedStore{Store: f.store, before: beginUpdate, after: updating.Wait}
		err := adoptService(t.Context(), f.Client(casa.WithStore(store, storeAccount)), "other", id)
		require.ErrorContains(t, err, `belongs to the key "water"`)
		assert.True(t, store.interrupted.Load())
	})
}

func TestAnOldVerdictDoesNotUndoTheAdoptionOfAReplacement(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, client := t.Context(), f.replica()
		f.Inject(casatest.Fault{Tool: "create_service", LoseRequest: true})
		_, err := casa.Ensure(ctx, client, "water", casa.CreateServiceArgs{Name: "Water"})
		require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
		doubt := f.doubts()[0]
		require.NoError(t, client.SettleAsDone(ctx, doubt, "service-1"))
		require.NoError(t, adoptService(ctx, client, "water", "service-2"))

		require.ErrorIs(t, client.SettleAsDone(ctx, doubt, "service-1"), casa.ErrInvalid)
		writes, err := client.KeyedWrites(ctx, "water")
		require.NoError(t, err)
		assert.Equal(t, "service-2", writes[0].RecordID)
	})
}

// delayedStore changes how long the store takes over the Put of one key.
type delayedStore struct {
	casa.Store
	key          string
	commitsAfter time.Duration // even if its caller has given up by then
	answersAfter time.Duration
}

func (s delayedStore) Put(ctx context.Context, account string, entry casastore.Entry, ifVersion string) (bool, error) {
	if entry.Key == s.key {
		time.Sleep(s.commitsAfter)
		defer time.Sleep(s.answersAfter)
	}
	return s.Store.Put(context.WithoutCancel(ctx), account, entry, ifVersion)
}

func (f *fleet) ownersOf(id string) (keys []string) {
	writes, err := f.replica().KeyedWrites(f.t.Context(), "")
	require.NoError(f.t, err)
	for _, write := range writes {
		if write.RecordID == id {
			keys = append(keys, write.Key)
		}
	}
	return keys
}

func TestAnAdoptionThatCommitsJustAfterItsCallerHasGoneStillExcludesOthers(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		slow := delayedStore{Store: f.store, key: "key/a", commitsAfter: 500 * time.Millisecond}
		impatient := within(t, 100*time.Millisecond)
		require.Error(t, adoptService(impatient, f.Client(casa.WithStore(slow, storeAccount)), "a", "service-1"))
		require.ErrorIs(t, adoptService(t.Context(), f.replica(), "b", "service-1"), casa.ErrInvalid)
		assert.Equal(t, []string{"a"}, f.ownersOf("service-1"))
	})
}

func TestAnAdoptionDoesNotRelyOnALockThatItLearnsOfTooLate(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		slow := delayedStore{Store: f.store, key: "lock/owners", answersAfter: time.Minute}
		err := adoptService(t.Context(), f.Client(casa.WithStore(slow, storeAccount)), "a", "service-1")
		require.ErrorIs(t, err, casa.ErrStore)
		assert.Empty(t, f.ownersOf("service-1"))
	})
}
