package pgtest_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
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

var errTracerBug = errors.New("a bug in the tracer")

// buggyTracer panics at the next statement after it is armed.
type buggyTracer struct{ armed atomic.Bool }

func (b *buggyTracer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	if b.armed.Swap(false) {
		panic(errTracerBug)
	}
	return ctx
}

func (*buggyTracer) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func TestAPanicInTheDriverReachesTheCallerWithItsStack(t *testing.T) {
	config, err := pgx.ParseConfig(pgtest.Postgres(t).DSN)
	require.NoError(t, err)
	tracer := &buggyTracer{}
	config.Tracer = tracer
	db := stdlib.OpenDB(*config)
	defer db.Close()
	store, err := casasql.New(t.Context(), db)
	require.NoError(t, err)

	var recovered error
	tracer.armed.Store(true)
	func() {
		defer func() { recovered, _ = recover().(error) }()
		_ = putNewEntry(t.Context(), store)
	}()
	require.ErrorIs(t, recovered, errTracerBug)
	require.ErrorContains(t, recovered, "TraceQueryStart")
	assert.NoError(t, putNewEntry(t.Context(), store))
}
