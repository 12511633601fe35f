package pgtest_test

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/casasql"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/casastore/storetest"
	"github.com/casa-sdk/casa-go/internal/pgtest"
)

// drivers lists each way in which the two common drivers can send a statement.
var drivers = []struct{ name, driver, parameter, value string }{
	{"pgx", "pgx", "default_query_exec_mode", "cache_statement"},
	{"pgx cache_describe", "pgx", "default_query_exec_mode", "cache_describe"},
	{"pgx describe_exec", "pgx", "default_query_exec_mode", "describe_exec"},
	{"pgx exec", "pgx", "default_query_exec_mode", "exec"},
	{"pgx simple_protocol", "pgx", "default_query_exec_mode", "simple_protocol"},
	{"pq", "postgres", "binary_parameters", "no"},
	{"pq binary_parameters", "postgres", "binary_parameters", "yes"},
}

// onEachDriver runs test with a new database behind PgBouncer for each of the drivers.
func onEachDriver(t *testing.T, test func(*testing.T, pgtest.Database)) {
	for _, d := range drivers {
		t.Run(d.name, func(t *testing.T) {
			database := pgtest.PgBouncer(t).With(t, d.parameter, d.value)
			database.Driver = d.driver
			database.Store(t) // An earlier run of the program has left its statements on the server.
			test(t, database)
		})
	}
}

func TestPgBouncerConforms(t *testing.T) {
	onEachDriver(t, func(t *testing.T, database pgtest.Database) {
		require.NoError(t, storetest.TestStore(t.Context(), database.Store(t)))
	})
}

// Get and List take the same number of parameters, so the server accepts one's arguments for the other's statement.
func TestPgBouncerGivesEachReadItsOwnAnswer(t *testing.T) {
	onEachDriver(t, func(t *testing.T, database pgtest.Database) {
		ctx, db := t.Context(), database.Open(t)
		db.SetMaxIdleConns(8) // Reconnecting would space the reads out.
		store, err := casasql.New(ctx, db)
		require.NoError(t, err)
		_, err = store.Put(ctx, account, casastore.Entry{Key: "key", Version: "1", Group: "group"}, "")
		require.NoError(t, err)

		var wrong, failed atomic.Int64
		count := func(found bool, err error) {
			if err != nil {
				failed.Add(1)
			} else if !found {
				wrong.Add(1)
			}
		}
		var readers sync.WaitGroup
		for range 4 {
			readers.Go(func() {
				for range 50 {
					entry, err := store.Get(ctx, account, "key")
					count(entry.Version == "1", err)
				}
			})
			readers.Go(func() {
				for range 50 {
					entries, err := store.List(ctx, account, "group")
					count(len(entries) == 1, err)
				}
			})
		}
		readers.Wait()
		assert.Zero(t, wrong.Load(), "reads of 400 that missed the entry and gave no error")
		assert.Zero(t, failed.Load(), "reads of 400 that failed")
	})
}

func TestPgBouncerLosesNoChange(t *testing.T) { onEachDriver(t, countInProcesses) }

func TestPgBouncerStillWorksAfterCallsAreCancelled(t *testing.T) {
	onEachDriver(t, func(t *testing.T, database pgtest.Database) {
		store := database.Store(t)
		for i := range 100 {
			entry := casastore.Entry{Key: strconv.Itoa(i), Version: "1"}
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*20*time.Microsecond)
			_, _ = store.Put(ctx, "cancelled", entry, "")
			cancel()

			stored, err := store.Put(t.Context(), account, entry, "")
			require.NoError(t, err)
			assert.True(t, stored)
		}
	})
}

func TestPgBouncerStillWorksAfterAStatementCouldNotBePrepared(t *testing.T) {
	onEachDriver(t, func(t *testing.T, database pgtest.Database) {
		store, admin := database.Store(t), database.Open(t)
		entry := casastore.Entry{Key: "key", Version: "1"}

		_, err := admin.Exec(`ALTER TABLE casa_entries RENAME TO moved_away`)
		require.NoError(t, err)
		_, err = store.Put(t.Context(), account, entry, "")
		require.ErrorContains(t, err, "does not exist")

		_, err = admin.Exec(`ALTER TABLE moved_away RENAME TO casa_entries`)
		require.NoError(t, err)
		stored, err := store.Put(t.Context(), account, entry, "")
		require.NoError(t, err)
		assert.True(t, stored)
	})
}
