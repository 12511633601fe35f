package casasql_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casasql"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

const family = "family-17"

func emptyStore(t *testing.T) *casasql.Store { return newStore(t, openDB(t, newPath(t)+documented)) }

// household makes keyed writes in one sandbox, through whichever store a test names.
type household struct {
	t   *testing.T
	srv *casatest.Server
}

func newHousehold(t *testing.T) household {
	srv := casatest.NewServer(casatest.WithInMemory())
	t.Cleanup(srv.Close)
	return household{t, srv}
}

func (h household) client(store casa.Store) *casa.Client {
	return h.srv.Client(casa.WithStore(store, family), casa.WithoutRateLimit())
}

func (h household) tryTask(store casa.Store, key string) error {
	client := h.client(store)
	_, err := client.CreateTask(h.t.Context(), casa.CreateTaskArgs{Title: "Reseal the deck"}, casa.WithIdempotencyKey(key))
	return errors.Join(err, client.Wait(h.t.Context()))
}

func (h household) createTasks(store casa.Store, keys ...string) {
	for _, key := range keys {
		require.NoError(h.t, h.tryTask(store, key))
	}
}

func (h household) assertRemembers(store casa.Store, keys ...string) {
	calls := len(h.srv.Calls())
	h.createTasks(store, keys...)
	assert.Len(h.t, h.srv.Calls(), calls, "a write was sent again")
}

// set changes an entry as a client would.
func set(t *testing.T, store casa.Store, key, value string) {
	old, err := store.Get(t.Context(), family, key)
	require.NoError(t, err)
	entry := casastore.Entry{Key: key, Version: "version of " + value, Value: []byte(value)}
	stored, err := store.Put(t.Context(), family, entry, old.Version)
	require.NoError(t, err)
	require.True(t, stored)
}

func valueOf(t *testing.T, store casa.Store, key string) string {
	entry, err := store.Get(t.Context(), family, key)
	require.NoError(t, err)
	return string(entry.Value)
}

// watched calls beforePut ahead of each Put, and fails the Put with its error.
type watched struct {
	casa.Store
	beforePut func(casastore.Entry) error
}

func (w watched) Put(ctx context.Context, account string, entry casastore.Entry, ifVersion string) (bool, error) {
	if err := w.beforePut(entry); err != nil {
		return false, err
	}
	return w.Store.Put(ctx, account, entry, ifVersion)
}

func TestACopyHasEveryEntryOfAVersion1Database(t *testing.T) {
	ctx, path := t.Context(), newPath(t)
	frozen, err := os.ReadFile("testdata/store-v1.db")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, frozen, 0o600))
	source, copyPath := newStore(t, openDB(t, "file:"+path+"?mode=ro")), newPath(t)
	require.NoError(t, source.CopyAccount(ctx, family, newStore(t, openDB(t, copyPath))))

	dump := func(path string) (text string) {
		const query = `SELECT group_concat(concat_ws(' ', entry_key, quote(entry_group), quote(expires_ms), hex(value)),
			char(10) ORDER BY entry_key) FROM casa_entries WHERE account = $1`
		require.NoError(t, openDB(t, path).QueryRow(query, family).Scan(&text))
		return text
	}
	assert.Contains(t, dump(path), "key/invoice-4471")
	assert.Equal(t, dump(path), dump(copyPath))
}

func TestACopyKeepsWritesDoneAndInDoubtAndLeavesOtherAccounts(t *testing.T) {
	ctx, home, source, target := t.Context(), newHousehold(t), emptyStore(t), emptyStore(t)
	home.createTasks(source, "done")
	home.srv.Inject(casatest.Fault{LoseReply: true})
	require.ErrorIs(t, home.tryTask(source, "lost"), casa.ErrOutcomeUnknown)
	for _, account := range []string{"another", "casa-go: sweep"} {
		_, err := source.Put(ctx, account, casastore.Entry{Key: "k", Version: "1"}, "")
		require.NoError(t, err)
	}

	require.NoError(t, source.CopyAccount(ctx, family, target))
	home.assertRemembers(target, "done")
	require.ErrorIs(t, home.tryTask(target, "lost"), casa.ErrOutcomeUnknown)
	assert.Len(t, home.srv.Calls(), 2)

	for store, want := range map[*casasql.Store][]string{source: {"another", family}, target: {family}} {
		accounts, err := store.Accounts(ctx)
		require.NoError(t, err)
		assert.Equal(t, want, accounts)
	}
}

func TestACopyThatFailsAtAnyPointRepeatsNoWriteAndCanBeFinished(t *testing.T) {
	home, source, diskFull := newHousehold(t), emptyStore(t), errors.New("the disk is full")
	home.createTasks(source, "a", "b", "c")
	for allowed := 1; ; allowed++ {
		target, puts := casa.NewMemoryStore(), 0
		err := source.CopyAccount(t.Context(), family, watched{target, func(casastore.Entry) error {
			puts++
			if puts > allowed {
				return diskFull
			}
			return nil
		}})
		if err == nil {
			require.Greater(t, allowed, 3)
			return
		}
		require.ErrorIs(t, err, diskFull)
		require.ErrorContains(t, home.tryTask(target, "c"), "CopyAccount has not finished")
		require.Len(t, home.srv.Calls(), 3)

		require.NoError(t, source.CopyAccount(t.Context(), family, target))
		home.assertRemembers(target, "a", "b", "c")
	}
}

func TestAnUnfinishedCopyIsNoSource(t *testing.T) {
	source, partial := emptyStore(t), emptyStore(t)
	set(t, source, "k", "1")
	require.Error(t, source.CopyAccount(t.Context(), family, watched{partial, func(entry casastore.Entry) error {
		if entry.Key == "k" {
			return errors.New("the disk is full")
		}
		return nil
	}}))
	assert.ErrorContains(t, partial.CopyAccount(t.Context(), family, casa.NewMemoryStore()), "unfinished copy")
}

func TestARepeatedBackupWritesOnlyChangesAndKeepsEntriesThatAreNoKeys(t *testing.T) {
	ctx, source, backup := t.Context(), emptyStore(t), casa.NewMemoryStore()
	for _, key := range []string{"same", "changed", "deleted"} {
		set(t, source, key, "old")
	}
	require.NoError(t, source.CopyAccount(ctx, family, backup))
	set(t, source, "changed", "new")
	set(t, source, "added", "new")
	_, err := source.Delete(ctx, family, "deleted", "version of old")
	require.NoError(t, err)

	require.NoError(t, source.CopyAccount(ctx, family, watched{backup, func(entry casastore.Entry) error {
		assert.NotEqual(t, "same", entry.Key)
		return nil
	}}))
	for key, want := range map[string]string{"same": "old", "changed": "new", "added": "new", "deleted": "old"} {
		assert.Equal(t, want, valueOf(t, backup, key), key)
	}
}

func TestACopyNeverReplacesANewerEntry(t *testing.T) {
	// Each case gets a store in which the entry is "old", and returns a source with that and a target with "new".
	type arrange func(t *testing.T, first *casasql.Store) (source, target *casasql.Store)
	copyOf := func(t *testing.T, source *casasql.Store) *casasql.Store {
		target := emptyStore(t)
		require.NoError(t, source.CopyAccount(t.Context(), family, target))
		return target
	}
	for name, arrange := range map[string]arrange{
		"a move is repeated after clients used the target": func(t *testing.T, first *casasql.Store) (_, _ *casasql.Store) {
			moved := copyOf(t, first)
			set(t, moved, "k", "new")
			return first, moved
		},
		"a backup is restored over the live store": func(t *testing.T, first *casasql.Store) (_, _ *casasql.Store) {
			backup := copyOf(t, first)
			set(t, first, "k", "new")
			return backup, first
		},
		"a retired store is copied to its successor's backup": func(t *testing.T, first *casasql.Store) (_, _ *casasql.Store) {
			moved := copyOf(t, first)
			set(t, moved, "k", "new")
			return first, copyOf(t, moved)
		},
		"a store restored from an old backup is copied to a newer one": func(t *testing.T, first *casasql.Store) (_, _ *casasql.Store) {
			older := copyOf(t, first)
			set(t, first, "k", "new")
			newer := copyOf(t, first)
			require.NoError(t, first.DeleteAccount(t.Context(), family))
			require.NoError(t, older.CopyAccount(t.Context(), family, first))
			return first, newer
		},
	} {
		t.Run(name, func(t *testing.T) {
			first := emptyStore(t)
			set(t, first, "k", "old")
			source, target := arrange(t, first)
			set(t, source, "added", "1")

			require.ErrorIs(t, source.CopyAccount(t.Context(), family, target), casasql.ErrCopyConflict)
			assert.Equal(t, "new", valueOf(t, target, "k"))
			assert.Empty(t, valueOf(t, target, "added"), "a conflict changes nothing")
			assert.Empty(t, valueOf(t, target, "address"))
		})
	}
}

func TestACopyKeepsAnEntryThatIsWrittenToTheTargetMeanwhile(t *testing.T) {
	source, target := emptyStore(t), casa.NewMemoryStore()
	set(t, source, "k", "old")
	err := source.CopyAccount(t.Context(), family, watched{target, func(entry casastore.Entry) error {
		if entry.Key == "k" {
			set(t, target, "k", "new")
		}
		return nil
	}})
	require.ErrorIs(t, err, casasql.ErrCopyConflict)
	assert.Equal(t, "new", valueOf(t, target, "k"))
}

func TestACopyIncludesWritesAndRenamesMadeWhileItRuns(t *testing.T) {
	ctx, home, source, target := t.Context(), newHousehold(t), emptyStore(t), casa.NewMemoryStore()
	home.createTasks(source, "m", "z")
	require.NoError(t, source.CopyAccount(ctx, family, watched{target, func(entry casastore.Entry) error {
		if entry.Key != "key/m" {
			return nil
		}
		home.createTasks(source, "a")
		return home.client(source).RenameKey(ctx, "z", "b")
	}}))
	home.assertRemembers(target, "a", "b", "m")
}

func TestACopyOfAnAccountThatNeverRestsFails(t *testing.T) {
	source, changes := emptyStore(t), 0
	set(t, source, "k", "0")
	err := source.CopyAccount(t.Context(), family, watched{casa.NewMemoryStore(), func(casastore.Entry) error {
		changes++
		set(t, source, "k", fmt.Sprint(changes))
		return nil
	}})
	assert.ErrorContains(t, err, "stop its clients")
}

func TestCopyAccountNamesWhatIsWrong(t *testing.T) {
	ctx, source := t.Context(), emptyStore(t)
	set(t, source, "k", "1")
	require.ErrorIs(t, source.CopyAccount(ctx, "famly-17", casa.NewMemoryStore()), casasql.ErrNoAccount)
	require.ErrorContains(t, source.CopyAccount(ctx, family, nil), "is nil")

	expired, cancel := context.WithDeadline(ctx, time.Time{})
	defer cancel()
	require.ErrorIs(t, source.CopyAccount(expired, family, casa.NewMemoryStore()), context.DeadlineExceeded)

	require.NoError(t, source.CopyAccount(ctx, family, source), "a copy to itself has nothing to do")
	assert.Empty(t, valueOf(t, source, "address"))
}

func (h household) keysIn(store casa.Store) (keys []string) {
	writes, err := h.client(store).KeyedWrites(h.t.Context(), "")
	require.NoError(h.t, err)
	for _, write := range writes {
		keys = append(keys, write.Key)
	}
	return keys
}

func TestARepeatedBackupDropsRenamedAndForgottenKeys(t *testing.T) {
	for _, backup := range []casa.Store{emptyStore(t), casa.NewMemoryStore()} {
		ctx, home, source := t.Context(), newHousehold(t), emptyStore(t)
		client := home.client(source)
		home.createTasks(source, "kept", "typo", "forgotten")
		home.srv.Inject(casatest.Fault{LoseReply: true})
		require.Error(t, home.tryTask(source, "was in doubt"))
		require.NoError(t, source.CopyAccount(ctx, family, backup))
		home.createTasks(backup, "the target's own")

		doubts, err := client.WritesInDoubt(ctx)
		require.NoError(t, err)
		require.NoError(t, client.SettleAsDone(ctx, doubts[0], ""))
		require.NoError(t, client.Forget(ctx, "was in doubt"))
		require.NoError(t, client.Forget(ctx, "forgotten"))
		require.NoError(t, client.RenameKey(ctx, "typo", "renamed"))
		require.NoError(t, source.CopyAccount(ctx, family, backup))
		assert.Equal(t, []string{"kept", "renamed", "the target's own"}, home.keysIn(backup))
	}
}

func TestASourceThatHasLostItsDataRemovesNothingFromItsBackup(t *testing.T) {
	ctx, home, source, backup := t.Context(), newHousehold(t), emptyStore(t), casa.NewMemoryStore()
	home.createTasks(source, "a", "b")
	require.NoError(t, source.CopyAccount(ctx, family, backup))
	require.NoError(t, source.DeleteAccount(ctx, family))
	require.ErrorIs(t, source.CopyAccount(ctx, family, backup), casasql.ErrNoAccount)

	home.createTasks(source, "c")
	for range 2 {
		require.NoError(t, source.CopyAccount(ctx, family, backup))
		assert.Equal(t, []string{"a", "b", "c"}, home.keysIn(backup))
	}
}
