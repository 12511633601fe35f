package agent_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/agent"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// watchedStore can show what it holds, and can fail.
type watchedStore struct {
	casa.Store
	keys       sync.Map
	broken     atomic.Bool // for changes
	unreadable atomic.Bool
	delay      atomic.Int64 // of each call, as a time.Duration
	sweeps     atomic.Int64
}

func newWatchedStore() *watchedStore { return &watchedStore{Store: casa.NewMemoryStore()} }

var errDatabase = errors.New("db.internal:5432 is down")

func (s *watchedStore) reach(ctx context.Context, fails *atomic.Bool) error {
	select {
	case <-time.After(time.Duration(s.delay.Load())):
	case <-ctx.Done():
		return ctx.Err()
	}
	if fails.Load() {
		return errDatabase
	}
	return nil
}

func (s *watchedStore) Get(ctx context.Context, account, key string) (casastore.Entry, error) {
	if err := s.reach(ctx, &s.unreadable); err != nil {
		return casastore.Entry{}, err
	}
	return s.Store.Get(ctx, account, key)
}

func (s *watchedStore) DeleteExpired(ctx context.Context, now time.Time) error {
	if err := s.reach(ctx, &s.broken); err != nil {
		return err
	}
	s.sweeps.Add(1)
	return s.Store.DeleteExpired(ctx, now)
}

func (s *watchedStore) Put(ctx context.Context, account string, e casastore.Entry, ifVersion string) (bool, error) {
	if err := s.reach(ctx, &s.broken); err != nil {
		return false, err
	}
	s.keys.Store(e.Key, nil)
	return s.Store.Put(ctx, account, e, ifVersion)
}

func (s *watchedStore) entries(t *testing.T) (entries []casastore.Entry) {
	for key := range s.keys.Range {
		if e := must(s.Get(t.Context(), "family", key.(string))); e.Version != "" && e.Key != "address" {
			entries = append(entries, e)
		}
	}
	return entries
}

func (s *watchedStore) holds(t *testing.T, text string) bool {
	return strings.Contains(fmt.Sprintf("%s", s.entries(t)), text)
}

func TestFileBytesLastOnlyUntilTheDecision(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, store := sandbox(t), newWatchedStore()
		replica := replicas(t, srv, store)
		upload := func(content string) string {
			ts := replica(agent.WithAttachments(photo("leak.jpg", content)))
			id := ask(t, ts, "upload_to_files", `{"files":["leak.jpg"]}`).ID
			require.True(t, store.holds(t, content))
			return id
		}
		approvedID, deniedID, _ := upload("first photo"), upload("second photo"), upload("third photo")

		require.NoError(t, approve(t, replica(agent.WithAttachments(photo("leak.jpg", "a later turn's"))), approvedID).Err)
		assert.Equal(t, "first photo", string(srv.Files()[0].Data))
		assert.False(t, store.holds(t, "first photo"))
		assert.True(t, approve(t, replica(), approvedID).Repeat)

		decline(t, replica(), deniedID)
		assert.False(t, store.holds(t, "second photo"))

		require.NoError(t, approve(t, replica(), upload("fourth photo")).Err, "a toolset with no files can approve")
		time.Sleep(agent.DefaultExpiry)
		call(t, replica(), "list_tasks", "")
		synctest.Wait() // for the sweep
		assert.False(t, store.holds(t, "third photo"))
		assert.False(t, store.holds(t, srv.Key))
	})
}

func TestNothingIsKeptForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, store := sandbox(t), newWatchedStore()
		ts := replicas(t, srv, store)()
		call(t, ts, "create_task", task)
		run(t, ts, must(ts.Prepare(t.Context(), "create_note", []byte(`{"body":"a"}`))))
		approve(t, ts, ask(t, ts, "create_expense", expense).ID)
		decline(t, ts, ask(t, ts, "create_expense", expense).ID)
		ask(t, ts, "create_expense", expense)
		srv.Inject(casatest.Fault{LoseReply: true})
		call(t, ts, "create_task", `{"title":"lost"}`)

		time.Sleep(26 * time.Hour)
		call(t, ts, "list_tasks", "")
		synctest.Wait() // for the sweep
		assert.Len(t, store.entries(t), 1, "the write in doubt")
		time.Sleep(30 * 24 * time.Hour)
		call(t, ts, "list_tasks", "")
		synctest.Wait() // for the sweep
		assert.Empty(t, store.entries(t))
	})
}

func TestAStoreThatFailsIsTheHostsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, store := sandbox(t), newWatchedStore()
		ts := replicas(t, srv, store)()
		id := ask(t, ts, "create_expense", expense).ID
		store.broken.Store(true)
		for _, act := range []func() (agent.Output, error){
			func() (agent.Output, error) { return ts.Call(t.Context(), "create_task", []byte(task)) },
			func() (agent.Output, error) { return ts.Call(t.Context(), "create_expense", []byte(expense)) },
			func() (agent.Output, error) { return ts.Approve(t.Context(), id) },
			func() (agent.Output, error) { return ts.Decline(t.Context(), id) },
		} {
			out, err := act()
			require.ErrorIs(t, err, errDatabase)
			assert.Equal(t, agent.StatusNotSent, out.Status)
			assert.NotContains(t, out.Text, "db.internal")
		}
		assert.Empty(t, srv.Calls())

		store.broken.Store(false)
		srv.Inject(casatest.Fault{Delay: time.Second})
		time.AfterFunc(time.Second/2, func() { store.broken.Store(true) })
		assert.Equal(t, agent.StatusDone, approve(t, ts, id).Status, "a failure after the send hides nothing")
		store.broken.Store(false)
		assert.Equal(t, agent.StatusDone, approve(t, ts, id).Status, "the answer is stored when the store is back")
		assert.Len(t, srv.Calls(), 1)
	})
}

func TestADecisionThatCannotReadItsRequestDoesNotSayNotSent(t *testing.T) {
	srv, store := sandbox(t), newWatchedStore()
	ts := replicas(t, srv, store)()
	id := ask(t, ts, "create_expense", expense).ID
	approve(t, ts, id)
	store.unreadable.Store(true)
	for _, decide := range []func(context.Context, string) (agent.Output, error){ts.Approve, ts.Decline} {
		out, err := decide(t.Context(), id)
		require.ErrorIs(t, err, errDatabase)
		require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
		assert.Equal(t, agent.StatusUnknown, out.Status)
		assert.NotContains(t, out.Text, "db.internal")
	}
}

func TestASlowStoreCountsTowardsTheMaxWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, store := sandbox(t), newWatchedStore()
		ts := replicas(t, srv, store)()
		id := ask(t, ts, "create_expense", expense).ID
		time.Sleep(time.Minute) // so that a sweep is due
		store.delay.Store(int64(time.Hour))
		ctx := agent.ContextWithMaxWait(t.Context(), 5*time.Second)
		for _, act := range []func() (agent.Output, error){
			func() (agent.Output, error) { return ts.Call(ctx, "create_task", []byte(task)) },
			func() (agent.Output, error) { return ts.Call(ctx, "create_expense", []byte(expense)) },
			func() (agent.Output, error) { return ts.Approve(ctx, id) },
		} {
			began := time.Now()
			_, err := act()
			require.ErrorIs(t, err, casa.ErrStore)
			assert.Equal(t, 5*time.Second, time.Since(began))
		}
		assert.Empty(t, srv.Calls())

		time.Sleep(time.Minute)
		began := time.Now()
		assert.Equal(t, agent.StatusDone, call(t, ts, "list_tasks", "").Status)
		assert.Zero(t, time.Since(began), "no call waits for the sweep")
		time.Sleep(time.Minute)
	})
}

func TestARequestWhoseFileHasLeftTheStoreIsNotSent(t *testing.T) {
	srv, store := sandbox(t), newWatchedStore()
	replica := replicas(t, srv, store)
	req := ask(t, replica(agent.WithAttachments(photo("leak.jpg", "drip"))), "upload_to_files", `{"files":["leak.jpg"]}`)
	for _, entry := range store.entries(t) {
		if string(entry.Value) == "drip" {
			require.True(t, must(store.Delete(t.Context(), "family", entry.Key, entry.Version)))
		}
	}
	require.ErrorIs(t, approve(t, replica(), req.ID).Err, agent.ErrExpired)
	assert.Empty(t, srv.Calls())
}

func TestTheModelIsToldOfAStopThatTheStoreDidNotRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, store := sandbox(t), newWatchedStore()
		srv.AddZone("", "Roses")
		store.broken.Store(true)
		ts := toolset(t, srv.Client(casa.WithStore(store, "family")), agent.WithoutApproval())

		out := call(t, ts, "stop_irrigation_zone", `{"zone":"roses"}`)
		require.Equal(t, agent.StatusDone, out.Status)
		require.NotEmpty(t, out.Result.Advice)
		assert.Contains(t, out.Text, out.Result.Advice)
		time.Sleep(time.Hour) // for the client's retries of the store
	})
}

func TestTheModelDoesNotSeeTheStoresErrorWhenAStartFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv, store := sandbox(t), newWatchedStore()
		store.unreadable.Store(true)
		ts := toolset(t, srv.Client(casa.WithStore(store, "family")), agent.WithoutApproval())

		out, err := ts.Call(t.Context(), "run_irrigation_zone", []byte(water))
		require.ErrorIs(t, err, errDatabase)
		assert.Equal(t, agent.StatusNotSent, out.Status)
		assert.Contains(t, out.Text, "storage failed")
		assert.NotContains(t, out.Text, "db.internal")
		assert.Empty(t, srv.Calls())
		time.Sleep(time.Hour) // for the work that goes on after the call
	})
}
