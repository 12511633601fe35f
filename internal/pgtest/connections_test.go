package pgtest_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/casasql"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/internal/pgtest"
)

// busyCalls is far more than the store's connections, and more than the 100 that the server allows.
const busyCalls = 500

// onEachDefaultPool runs test with each driver, on a pool that has the default settings of database/sql.
func onEachDefaultPool(t *testing.T, test func(*testing.T, *sql.DB, *casasql.Store)) {
	onPgxAndPq(t, func(t *testing.T, database pgtest.Database) {
		db := database.Open(t)
		store, err := casasql.New(t.Context(), db)
		require.NoError(t, err)
		test(t, db, store)
	})
}

func putNewEntry(ctx context.Context, store *casasql.Store) error {
	_, err := store.Put(ctx, account, casastore.Entry{Key: rand.Text(), Version: "1"}, "")
	return err
}

func TestPostgresServesMoreCallsAtOnceThanItHasConnections(t *testing.T) {
	onEachDefaultPool(t, func(t *testing.T, db *sql.DB, store *casasql.Store) {
		const putsPerCaller = 4
		require.NoError(t, inParallel(busyCalls, func(int) error {
			for range putsPerCaller {
				if err := putNewEntry(t.Context(), store); err != nil {
					return err
				}
			}
			return nil
		}))
		assert.Less(t, db.Stats().MaxIdleClosed, int64(busyCalls/5), "connections that were closed while calls waited")
	})
}

// lib/pq closes a connection if a context ends while its statement runs, even when the statement then succeeds.
func TestACallThatGivesUpFailsNoOtherCall(t *testing.T) {
	onEachDefaultPool(t, func(t *testing.T, db *sql.DB, store *casasql.Store) {
		require.NoError(t, inParallel(30, func(caller int) error {
			for i := range 40 {
				patience := time.Duration(caller*40+i) * 10 * time.Microsecond
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				_, _ = store.Get(ctx, account, strconv.Itoa(i))
				cancel()
				if err := putNewEntry(t.Context(), store); err != nil {
					return err
				}
			}
			return nil
		}))
		noneInUse := func() bool { return db.Stats().InUse == 0 }
		assert.Eventually(t, noneInUse, time.Minute, time.Millisecond, "a call that gave up has kept its connection")
	})
}

// A program sets a lifetime so that its connections follow a failover or a new password, however busy it is.
func TestABusyStoreKeepsToThePoolsConnectionLifetime(t *testing.T) {
	onEachDefaultPool(t, func(t *testing.T, db *sql.DB, store *casasql.Store) {
		const calls = 50
		db.SetConnMaxLifetime(time.Nanosecond)
		require.NoError(t, inParallel(calls, func(int) error { return putNewEntry(t.Context(), store) }))
		assert.GreaterOrEqual(t, db.Stats().MaxLifetimeClosed, int64(calls))
	})
}
