package pgtest_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casasql"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/internal/pgtest"
)

// onPgxAndPq runs test with a new database for each driver. With pgx, the store sends a statement and its commit
// together. With lib/pq, it uses a transaction.
func onPgxAndPq(t *testing.T, test func(*testing.T, pgtest.Database)) {
	for _, driver := range []string{"pgx", "postgres"} {
		t.Run(driver, func(t *testing.T) {
			database := pgtest.Postgres(t)
			database.Driver = driver
			test(t, database)
		})
	}
}

// poolWithoutPings returns a pool in which pgx treats each connection as it does one that was used in the last second.
// lib/pq never pings.
func poolWithoutPings(t *testing.T, database pgtest.Database) *sql.DB {
	if database.Driver != "pgx" {
		return database.Open(t)
	}
	config, err := pgx.ParseConfig(database.DSN)
	require.NoError(t, err)
	never := func(context.Context, stdlib.ShouldPingParams) bool { return false }
	db := stdlib.OpenDB(*config, stdlib.OptionShouldPing(never))
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func storeWithoutPings(t *testing.T, database pgtest.Database) *casasql.Store {
	store, err := casasql.New(t.Context(), poolWithoutPings(t, database))
	require.NoError(t, err)
	return store
}

// fillPool leaves that many idle connections in the pool, and returns the IDs of their server processes.
func fillPool(t *testing.T, db *sql.DB, count int) []int {
	db.SetMaxIdleConns(count)
	pids := make([]int, count)
	for i := range pids {
		conn, err := db.Conn(t.Context())
		require.NoError(t, err)
		defer conn.Close()
		require.NoError(t, conn.QueryRowContext(t.Context(), `SELECT pg_backend_pid()`).Scan(&pids[i]))
	}
	return pids
}

// endSessions fills the pool with connections that the server has closed, as it does when it restarts.
func endSessions(t *testing.T, db, admin *sql.DB, count int) {
	pids := fillPool(t, db, count)
	_, err := admin.Exec(`SELECT pg_terminate_backend(pid) FROM unnest($1::int[]) AS pid`, pids)
	require.NoError(t, err)
	awaitEndOfSessions(t, admin, pids)
}

func awaitEndOfSessions(t *testing.T, admin *sql.DB, pids []int) {
	require.Eventually(t, func() bool {
		var left int
		err := admin.QueryRow(`SELECT count(*) FROM pg_stat_activity WHERE pid = ANY ($1)`, pids).Scan(&left)
		return err == nil && left == 0
	}, time.Minute, time.Millisecond)
}

func TestTheFirstCallAfterARestartSucceeds(t *testing.T) {
	database := pgtest.Postgres(t)
	db, admin := poolWithoutPings(t, database), database.Open(t)
	endSessions(t, db, admin, 2)
	store, err := casasql.New(t.Context(), db)
	require.NoError(t, err)

	srv := casatest.NewServer(casatest.WithInMemory())
	defer srv.Close()
	client := srv.Client(casa.WithStore(store, account))
	endSessions(t, db, admin, 12)
	_, err = store.Get(t.Context(), account, "k")
	require.NoError(t, err)
	_, err = client.CreateTask(t.Context(), casa.CreateTaskArgs{Title: "Reseal the deck"}, casa.WithIdempotencyKey("k"))
	require.NoError(t, err)
	require.NoError(t, client.Wait(t.Context()))
	assert.Len(t, srv.Calls(), 1)
}

func TestAChangeInATransactionSucceedsAfterARestart(t *testing.T) {
	database := pgtest.Postgres(t)
	db := poolWithoutPings(t, database.With(t, "default_query_exec_mode", "exec"))
	store, err := casasql.New(t.Context(), db)
	require.NoError(t, err)
	endSessions(t, db, database.Open(t), 2)
	require.NoError(t, putNewEntry(t.Context(), store))
}

func TestAChangeSucceedsAfterItsSessionTimedOut(t *testing.T) {
	database := pgtest.Postgres(t)
	db := poolWithoutPings(t, database)
	store, err := casasql.New(t.Context(), db)
	require.NoError(t, err)
	pids := fillPool(t, db, 1)
	_, err = db.Exec(`SET idle_session_timeout = '1ms'`)
	require.NoError(t, err)
	awaitEndOfSessions(t, database.Open(t), pids)
	require.NoError(t, putNewEntry(t.Context(), store))
}

// pgx closes a connection when a context ends during a statement, and the pool passes it on to the next call.
// database/sql gives up after three of those in a row.
func TestAChangeSucceedsAfterManyConnectionsThatOtherCallsClosed(t *testing.T) {
	config, err := pgx.ParseConfig(pgtest.Postgres(t).DSN)
	require.NoError(t, err)
	closedLeft := 0
	closeSome := func(ctx context.Context, conn *pgx.Conn) error {
		if closedLeft == 0 {
			return nil
		}
		closedLeft--
		return conn.Close(ctx)
	}
	db := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(closeSome))
	defer db.Close()
	store, err := casasql.New(t.Context(), db)
	require.NoError(t, err)

	db.SetMaxIdleConns(0)
	closedLeft = 4
	require.NoError(t, putNewEntry(t.Context(), store))
	assert.Zero(t, closedLeft)
}

func TestAReadSurvivesALostAnswer(t *testing.T) {
	onPgxAndPq(t, func(t *testing.T, database pgtest.Database) {
		relay := newRelay(t, database)
		store := storeWithoutPings(t, relay.database)
		_, err := store.Put(t.Context(), account, casastore.Entry{Key: "k", Version: "1"}, "")
		require.NoError(t, err)
		read := func() {
			entry, err := store.Get(t.Context(), account, "k")
			require.NoError(t, err)
			assert.Equal(t, "1", entry.Version)
		}
		for _, resets := range []bool{false, true} {
			relay.resets.Store(resets)
			read() // The connection is now open, and has the statement prepared.
			relay.loseEachAnswer(t, func(whileLosingAnswer func(func())) { whileLosingAnswer(read) })
		}
	})
}

func TestAChangeWhoseAnswerIsLostIsNeverReportedAsNotMade(t *testing.T) {
	onPgxAndPq(t, func(t *testing.T, database pgtest.Database) {
		relay := newRelay(t, database)
		store, observer := storeWithoutPings(t, relay.database), database.Store(t)
		failures := 0
		relay.loseEachAnswer(t, func(whileLosingAnswer func(func())) {
			require.NoError(t, putNewEntry(t.Context(), store))
			entry := casastore.Entry{Key: rand.Text(), Version: "1"}
			whileLosingAnswer(func() {
				stored, err := store.Put(t.Context(), account, entry, "")
				assert.Equal(t, err == nil, stored)
				if err != nil {
					failures++
				}
			})
			current, err := observer.Get(t.Context(), account, entry.Key)
			require.NoError(t, err)
			assert.Equal(t, "1", current.Version)
		})
		assert.Equal(t, 1, failures, "only the loss of the commit's answer fails the call")
	})
}

func TestAKeyedWriteIsSentOnceWhicheverAnswerOfTheStoreIsLost(t *testing.T) {
	onPgxAndPq(t, func(t *testing.T, database pgtest.Database) {
		relay := newRelay(t, database)
		store := storeWithoutPings(t, relay.database)
		relay.loseEachAnswer(t, func(whileLosingAnswer func(func())) {
			srv := casatest.NewServer(casatest.WithInMemory())
			defer srv.Close()
			client := srv.Client(casa.WithStore(store, rand.Text()))
			write := func(key string) error {
				task := casa.CreateTaskArgs{Title: key}
				_, err := client.CreateTask(t.Context(), task, casa.WithIdempotencyKey(key))
				require.NoError(t, client.Wait(t.Context()))
				return err
			}
			require.NoError(t, write("first"))
			whileLosingAnswer(func() {
				if err := write("second"); err != nil {
					require.ErrorIs(t, err, casa.ErrStore)
					assert.Len(t, srv.Calls(), 1)
				}
			})
			require.NoError(t, write("second"))
			assert.Len(t, srv.Calls(), 2)
		})
	})
}

func TestAServerThatDropsEveryConnectionIsNotHammered(t *testing.T) {
	onPgxAndPq(t, func(t *testing.T, database pgtest.Database) {
		relay := newRelay(t, database)
		store := storeWithoutPings(t, relay.database)
		relay.losesAll.Store(true)
		_, err := store.Get(t.Context(), account, "k")
		require.Error(t, err)
		assert.Less(t, relay.cuts.Load(), int64(50))
	})
}

func TestACancelledCallReturnsItsContextsError(t *testing.T) {
	onPgxAndPq(t, func(t *testing.T, database pgtest.Database) {
		store, admin := database.Store(t), database.Open(t)
		blocker, err := admin.BeginTx(t.Context(), nil)
		require.NoError(t, err)
		defer func() { assert.NoError(t, blocker.Rollback()) }()
		_, err = blocker.Exec(`LOCK TABLE casa_entries`)
		require.NoError(t, err)
		var pid int
		require.NoError(t, blocker.QueryRow(`SELECT pg_backend_pid()`).Scan(&pid))

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		failed := make(chan error, 1)
		go func() { failed <- putNewEntry(ctx, store) }()
		findBlocked := fmt.Sprintf(`SELECT 1 FROM pg_stat_activity WHERE %d = ANY (pg_blocking_pids(pid))`, pid)
		isBlocked := func() bool { return admin.QueryRow(findBlocked).Scan(new(int)) == nil }
		require.Eventually(t, isBlocked, time.Minute, time.Millisecond)
		cancel()
		assert.ErrorIs(t, <-failed, context.Canceled)
	})
}
