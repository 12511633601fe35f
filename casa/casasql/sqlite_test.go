package casasql_test

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite"

	"github.com/casa-sdk/casa-go/casa/casasql"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/casastore/storetest"
)

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "casa.db") }

func openDB(t *testing.T, dsn string) *sql.DB {
	db, err := sql.Open("sqlite", dsn)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func newStore(t *testing.T, db *sql.DB) *casasql.Store {
	store, err := casasql.New(t.Context(), db)
	require.NoError(t, err)
	return store
}

func TestConformsWithNoPragmas(t *testing.T) {
	require.NoError(t, storetest.TestStore(t.Context(), newStore(t, openDB(t, newPath(t)))))
}

func TestManyStoresStartAndWriteAtOnce(t *testing.T) {
	for _, pragmas := range []string{"", documented, "?_pragma=busy_timeout(50)"} {
		dsn := newPath(t) + pragmas
		var wg sync.WaitGroup
		for i := range 6 {
			db := openDB(t, dsn)
			wg.Go(func() {
				store, err := casasql.New(t.Context(), db)
				for j := 0; err == nil && j < 5; j++ {
					_, err = store.Put(t.Context(), "a", casastore.Entry{Key: fmt.Sprint(i, j), Version: "1", Group: "g"}, "")
				}
				assert.NoError(t, err, pragmas)
			})
		}
		wg.Wait()
		entries, err := newStore(t, openDB(t, dsn)).List(t.Context(), "a", "g")
		require.NoError(t, err)
		assert.Len(t, entries, 30)
	}
}

func TestInMemoryNeedsOneConnection(t *testing.T) {
	db := openDB(t, ":memory:")
	_, err := casasql.New(t.Context(), db)
	require.ErrorContains(t, err, "SetMaxOpenConns(1)")

	db.SetMaxOpenConns(1)
	ok, err := newStore(t, db).Put(t.Context(), "a", casastore.Entry{Key: "k", Version: "1"}, "")
	require.NoError(t, err)
	assert.True(t, ok)
}

func TestTheCallersSettingsAreLeftAsTheyWere(t *testing.T) {
	const settings = `SELECT synchronous || ' ' || fullfsync || ' ' || secure_delete FROM pragma_synchronous, pragma_fullfsync, pragma_secure_delete`
	for options, want := range map[string]string{
		"?_pragma=synchronous(OFF)&_pragma=secure_delete(OFF)":                       "0 0 0",
		"?_pragma=synchronous(NORMAL)&_pragma=secure_delete(FAST)":                   "1 0 2",
		"?_pragma=synchronous(EXTRA)&_pragma=fullfsync(1)&_pragma=secure_delete(ON)": "3 1 1",
	} {
		db := openDB(t, newPath(t)+options)
		db.SetMaxOpenConns(1)
		store := newStore(t, db)
		_, err := db.Exec(`CREATE TABLE seen (settings);
			CREATE TRIGGER note AFTER INSERT ON casa_entries BEGIN INSERT INTO seen ` + settings + `; END`)
		require.NoError(t, err)
		_, err = store.Put(t.Context(), "a", casastore.Entry{Key: "k", Version: "1"}, "")
		require.NoError(t, err)

		var during, after string
		require.NoError(t, db.QueryRow(`SELECT settings, (`+settings+`) FROM seen`).Scan(&during, &after))
		assert.Equal(t, "3 1 1", during, "EXTRA, ON and ON")
		assert.Equal(t, want, after)
	}
}

func TestACreationThatWasCutShortIsFinished(t *testing.T) {
	db := openDB(t, newPath(t))
	newStore(t, db)
	_, err := db.Exec(`DELETE FROM casa_schema`)
	require.NoError(t, err)
	newStore(t, db)
	var version int
	require.NoError(t, db.QueryRow(`SELECT version FROM casa_schema`).Scan(&version))
	assert.Equal(t, 1, version)
}

func TestALockedDatabaseIsAwaited(t *testing.T) {
	path := newPath(t)
	store := newStore(t, openDB(t, path))
	holder, err := openDB(t, path+"?_txlock=exclusive").Begin()
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = store.Get(ctx, "a", "k")
	require.ErrorIs(t, err, context.DeadlineExceeded)

	time.AfterFunc(20*time.Millisecond, func() { _ = holder.Rollback() })
	ok, err := store.Put(t.Context(), "a", casastore.Entry{Key: "k", Version: "1"}, "")
	require.NoError(t, err)
	assert.True(t, ok)
}

func TestNewNamesWhatIsWrong(t *testing.T) {
	newer, text := openDB(t, newPath(t)), newPath(t)
	newStore(t, newer)
	_, err := newer.Exec(`INSERT INTO casa_schema VALUES (2)`)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(text, []byte("This is a letter, and no database."), 0o600))

	for want, db := range map[string]*sql.DB{
		"is nil":          nil,
		"have version 2":  newer,
		"not a database":  openDB(t, text),
		"unable to open ": openDB(t, filepath.Join(newPath(t), "missing", "casa.db")),
	} {
		_, err := casasql.New(t.Context(), db)
		assert.ErrorContains(t, err, want)
	}
}

func TestWhatIsDeletedLeavesTheFile(t *testing.T) {
	for _, pragmas := range []string{"", documented} {
		path := newPath(t)
		db := openDB(t, path+pragmas)
		store := newStore(t, db)
		for _, account := range []string{"erased", "kept"} {
			for _, size := range []int{1, 10_000} {
				entry := casastore.Entry{
					Key:     fmt.Sprint(size),
					Version: "1",
					Value:   bytes.Repeat([]byte(account+" photo"), size),
				}
				_, err := store.Put(t.Context(), account, entry, "")
				require.NoError(t, err)
			}
		}
		require.NoError(t, store.DeleteAccount(t.Context(), "erased"))
		require.NoError(t, db.Close())
		file, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Zero(t, bytes.Count(file, []byte("erased")))
		assert.Positive(t, bytes.Count(file, []byte("kept photo")))
	}
}
