package casasql_test

import (
	"context"
	"database/sql"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casasql"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// documented is what ExampleNew puts after the path.
const documented = "?_pragma=journal_mode(WAL)&_pragma=fullfsync(1)"

// openCursor leaves an application in the middle of reading a table of its own.
func openCursor(t *testing.T, db *sql.DB) *sql.Rows {
	_, err := db.Exec(`CREATE TABLE bills (name); INSERT INTO bills VALUES ('water'), ('gas')`)
	require.NoError(t, err)
	rows, err := db.Query(`SELECT name FROM bills`)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, rows.Close()) })
	require.True(t, rows.Next())
	return rows
}

func TestTheDocumentedSetupWritesBesideAnOpenCursor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, srv := openDB(t, newPath(t)+documented), casatest.NewServer(casatest.WithInMemory())
		defer srv.Close()
		rows := openCursor(t, db)
		client := srv.Client(casa.WithStore(newStore(t, db), "family-17"))
		for more := true; more; more = rows.Next() {
			var name string
			require.NoError(t, rows.Scan(&name))
			_, err := casa.Ensure(t.Context(), client, "bill/"+name, casa.CreateServiceArgs{Name: name})
			require.NoError(t, err)
		}
		assert.Len(t, srv.Records("service"), 2)
	})
}

func TestABlockedChangeFailsByItsDeadlineWithTheCause(t *testing.T) {
	for name, test := range map[string]struct {
		options string
		block   func(*testing.T, *sql.DB)
		cause   string
	}{
		"a cursor":                    {"", func(t *testing.T, db *sql.DB) { openCursor(t, db) }, "journal_mode(WAL)"},
		"a cursor, with busy_timeout": {"?_pragma=busy_timeout(600000)", func(t *testing.T, db *sql.DB) { openCursor(t, db) }, "journal_mode(WAL)"},
		"a cursor on the only connection": {documented, func(t *testing.T, db *sql.DB) {
			db.SetMaxOpenConns(1)
			openCursor(t, db)
		}, "SetMaxOpenConns"},
		"a cursor in a shared cache": {"?cache=shared", func(t *testing.T, db *sql.DB) {
			rows, err := db.Query(`SELECT 1 FROM casa_schema LEFT JOIN casa_entries`)
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, rows.Close()) })
			require.True(t, rows.Next())
		}, "cache=shared"},
		"a transaction in a shared cache": {"?cache=shared", func(t *testing.T, db *sql.DB) {
			tx, err := db.Begin()
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, tx.Rollback()) })
			_, err = tx.Exec(`CREATE TABLE bills (name)`)
			require.NoError(t, err)
		}, "cache=shared"},
	} {
		// A wait inside the driver does not let virtual time pass.
		t.Run(name, func(t *testing.T) {
			db := openDB(t, "file:"+newPath(t)+test.options)
			store := newStore(t, db)
			t.Run("blocked", func(t *testing.T) {
				test.block(t, db)
				ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
				defer cancel()
				_, err := store.Put(ctx, "a", casastore.Entry{Key: "k", Version: "1"}, "")
				require.ErrorIs(t, err, context.DeadlineExceeded)
				assert.ErrorContains(t, err, test.cause)
			})
			ok, err := store.Put(t.Context(), "a", casastore.Entry{Key: "k", Version: "2"}, "")
			require.NoError(t, err)
			assert.True(t, ok, "the blocked change was not made")
		})
	}
}

func TestNewInASharedCacheFailsByItsDeadline(t *testing.T) {
	db := openDB(t, "file:"+newPath(t)+"?cache=shared")
	openCursor(t, db)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := casasql.New(ctx, db)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.ErrorContains(t, err, "cache=shared")
}

func TestABlockedChangeWithNoDeadlineEndsAndHoldsUpNoRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, began := openDB(t, newPath(t)), time.Now()
		store := newStore(t, db)
		openCursor(t, db)
		failed := make(chan error)
		go func() {
			_, err := store.Put(t.Context(), "a", casastore.Entry{Key: "k", Version: "1"}, "")
			failed <- err
		}()
		synctest.Wait()
		_, err := store.Get(t.Context(), "a", "k")
		require.NoError(t, err)
		assert.Zero(t, time.Since(began))
		require.ErrorContains(t, <-failed, "journal_mode(WAL)")
		assert.WithinDuration(t, began.Add(30*time.Second), time.Now(), time.Second)
	})
}

func TestAWaitForAConnectionEndsWithTheCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := openDB(t, newPath(t)+documented)
		db.SetMaxOpenConns(1)
		store := newStore(t, db)
		openCursor(t, db)
		_, err := store.Get(t.Context(), "a", "k")
		require.ErrorContains(t, err, "SetMaxOpenConns")

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = casasql.New(ctx, db)
		assert.ErrorContains(t, err, "SetMaxOpenConns")
	})
}

func TestABlockedWriteTellsItsCallerTheCause(t *testing.T) {
	// A client stores its claim under a deadline of its own, so a caller with a shorter one leaves before the store has spoken.
	for timeout, cause := range map[time.Duration]string{time.Second: "cursor", time.Hour: "journal_mode(WAL)"} {
		synctest.Test(t, func(t *testing.T) {
			db, srv := openDB(t, newPath(t)), casatest.NewServer(casatest.WithInMemory())
			defer srv.Close()
			client := srv.Client(casa.WithStore(newStore(t, db), "family-17"))
			task := casa.CreateTaskArgs{Title: "Reseal the deck"}
			_, err := client.CreateTask(t.Context(), task, casa.WithIdempotencyKey("before"))
			require.NoError(t, err)
			openCursor(t, db)

			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			defer cancel()
			began := time.Now()
			_, err = client.CreateTask(ctx, task, casa.WithIdempotencyKey("blocked"))
			assert.LessOrEqual(t, time.Since(began), timeout)
			require.NoError(t, client.Wait(t.Context()))
			require.ErrorIs(t, err, casa.ErrStore)
			require.ErrorContains(t, err, cause)
			assert.Len(t, srv.Calls(), 1)
		})
	}
}
