package pgtest_test

import (
	"context"
	"fmt"
	"strings"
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

func schemaOf(t *testing.T, database pgtest.Database) (schema string) {
	require.NoError(t, database.Open(t).QueryRow(`SELECT current_schema()`).Scan(&schema))
	return schema
}

// secondInSearchPath returns a database whose tables hold the key "k", and come after an empty schema.
func secondInSearchPath(t *testing.T) pgtest.Database {
	empty, used := pgtest.Postgres(t), pgtest.Postgres(t)
	_, err := used.Store(t).Put(t.Context(), account, casastore.Entry{Key: "k", Version: "1"}, "")
	require.NoError(t, err)
	return used.With(t, "search_path", schemaOf(t, empty)+","+schemaOf(t, used))
}

func assertKeyIsKnown(t *testing.T, database pgtest.Database) {
	e, err := database.Store(t).Get(t.Context(), account, "k")
	require.NoError(t, err)
	assert.Equal(t, "1", e.Version)
}

// cutter loses the answer to the first query of casa_schema.
type cutter struct{ done bool }

func (c *cutter) TraceQueryStart(ctx context.Context, conn *pgx.Conn, query pgx.TraceQueryStartData) context.Context {
	if !c.done && strings.Contains(query.SQL, "FROM casa_schema") {
		c.done = true
		_ = conn.PgConn().Conn().SetReadDeadline(time.Unix(1, 0)) // the query goes out, and no answer comes
	}
	return ctx
}

func (*cutter) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func TestACutConnectionIsNotTakenForMissingTables(t *testing.T) {
	database := secondInSearchPath(t)
	config, err := pgx.ParseConfig(database.DSN)
	require.NoError(t, err)
	config.Tracer = &cutter{}
	db := stdlib.OpenDB(*config)
	defer db.Close()

	_, err = casasql.New(t.Context(), db)
	require.ErrorContains(t, err, "reading the tables' version")
	assertKeyIsKnown(t, database)
}

// statementCounter counts the statements that pgx sends.
type statementCounter struct{ count int }

func (c *statementCounter) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	c.count++
	return ctx
}

func (*statementCounter) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}

func TestPgxByDefaultNeedsNoTransaction(t *testing.T) {
	config, err := pgx.ParseConfig(pgtest.Postgres(t).DSN)
	require.NoError(t, err)
	statements := &statementCounter{}
	config.Tracer = statements
	db := stdlib.OpenDB(*config)
	defer db.Close()
	store, err := casasql.New(t.Context(), db)
	require.NoError(t, err)

	statements.count = 0
	_, err = store.Get(t.Context(), account, "k")
	require.NoError(t, err)
	assert.Equal(t, 1, statements.count)
}

func TestNewTablesNeverHideTheEntries(t *testing.T) {
	for _, damage := range []string{`DROP TABLE casa_schema`, `DELETE FROM casa_schema`} {
		database := secondInSearchPath(t)
		_, err := database.Open(t).Exec(damage)
		require.NoError(t, err)
		assertKeyIsKnown(t, database)
	}
}

func TestASweepSparesAnEntryThatIsRenewedUnderIt(t *testing.T) {
	ctx, database := t.Context(), pgtest.Postgres(t)
	store, db := database.Store(t), database.Open(t)
	_, err := store.Put(ctx, account, casastore.Entry{Key: "k", Version: "0", Expires: time.Unix(1, 0)}, "")
	require.NoError(t, err)
	renewal, err := db.BeginTx(ctx, nil)
	require.NoError(t, err)
	var pid int
	require.NoError(
		t,
		renewal.QueryRow(`UPDATE casa_entries SET version = '1', expires_ms = NULL RETURNING pg_backend_pid()`).Scan(&pid),
	)

	swept := make(chan error, 1)
	go func() { swept <- store.DeleteExpired(ctx, time.Now()) }()
	require.Eventually(t, func() bool {
		return db.QueryRow(
			fmt.Sprintf(`SELECT 1 FROM pg_stat_activity WHERE %d = ANY (pg_blocking_pids(pid))`, pid),
		).Scan(
			new(int),
		) == nil
	}, time.Minute, 5*time.Millisecond)
	require.NoError(t, renewal.Commit())
	require.NoError(t, <-swept)
	assertKeyIsKnown(t, database)
}
