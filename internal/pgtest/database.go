// Package pgtest holds the tests that need PostgreSQL or several real
// processes, and what they share. The script .ci/postgres runs them.
package pgtest

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"
	_ "github.com/lib/pq"              // the driver "postgres"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	_ "modernc.org/sqlite" // the driver "sqlite"

	"github.com/casa-sdk/casa-go/casa/casasql"
)

// URLVariable holds the URL of a PostgreSQL server on which tests may create databases, schemas and roles.
const URLVariable = "CASA_TEST_POSTGRES"

// PoolerVariable holds the URL of a PgBouncer in transaction mode, in front of every database of that server.
const PoolerVariable = "CASA_TEST_PGBOUNCER"

// Database says how to reach one test's database. It can be passed to a child process.
type Database struct{ Driver, DSN string }

// SQLite returns a new, empty database with no pragmas.
func SQLite(t testing.TB) Database { return Database{"sqlite", filepath.Join(t.TempDir(), "casa.db")} }

// Postgres returns a new, empty schema, which is dropped after the test.
// It skips the test if there is no server.
func Postgres(t testing.TB) Database {
	server := fromEnvironment(t, URLVariable)
	db, schema := server.Open(t), "test_"+strings.ToLower(rand.Text())
	_, err := db.Exec("CREATE SCHEMA " + schema)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := db.Exec("DROP SCHEMA " + schema + " CASCADE")
		assert.NoError(t, err)
	})
	return server.With(t, "search_path", schema)
}

// PgBouncer returns a new, empty database behind a pooler. A schema would not do, since the pooler does not forward
// search_path. It skips the test if there is no pooler.
func PgBouncer(t testing.TB) Database {
	pooler := fromEnvironment(t, PoolerVariable)
	db, name := fromEnvironment(t, URLVariable).Open(t), "test_"+strings.ToLower(rand.Text())
	_, err := db.Exec("CREATE DATABASE " + name)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := db.Exec("DROP DATABASE " + name + " WITH (FORCE)")
		assert.NoError(t, err)
	})
	return pooler.With(t, "dbname", name)
}

func fromEnvironment(t testing.TB, variable string) Database {
	dsn := os.Getenv(variable)
	if dsn == "" {
		t.Skip("run .ci/postgres, or set " + variable)
	}
	return Database{"pgx", dsn}
}

// OnEachEngine runs test with a new database on SQLite, and with one on PostgreSQL.
func OnEachEngine(t *testing.T, test func(*testing.T, Database)) {
	t.Run("SQLite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, Postgres(t)) })
}

// With returns d with a parameter of its URL set.
func (d Database) With(t testing.TB, name, value string) Database {
	u, err := url.Parse(d.DSN)
	require.NoError(t, err)
	query := u.Query()
	query.Set(name, value)
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20") // pgx takes a + literally
	return Database{d.Driver, u.String()}
}

// Open returns a pool of connections of its own, which is closed after the test.
func (d Database) Open(t testing.TB) *sql.DB {
	db, err := sql.Open(d.Driver, d.DSN)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

// Store returns a store on a pool of its own, as a replica would have.
func (d Database) Store(t testing.TB) *casasql.Store {
	store, err := casasql.New(t.Context(), d.Open(t))
	require.NoError(t, err)
	return store
}

// ChildStore is [Database.Store] for a child process, whose exit closes it.
func (d Database) ChildStore(ctx context.Context) (*casasql.Store, error) {
	db, err := sql.Open(d.Driver, d.DSN)
	if err != nil {
		return nil, err
	}
	return casasql.New(ctx, db)
}
