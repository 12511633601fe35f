package pgtest_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/pgtest"
)

var engines = []string{"memory", "SQLite-WAL", "PostgreSQL"}

const (
	createdAnswer = `{"ok":true,"tool":"create_task","result":"Created the task \"Reseal the deck\" in Maple House.",` +
		`"created":{"entityType":"task","id":"8f14e45f-ceea-467f-a0e6-%012x","homeId":"c9f0f895","name":"Reseal the deck"}}`
	updatedAnswer = `{"ok":true,"tool":"update_task","result":"Changed the task \"Reseal the deck\"."}`
)

var records atomic.Int64

// newClient returns a client of a server on loopback that answers at once.
func newClient(b *testing.B, opts ...casa.Option) *casa.Client {
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(r.URL.Path+string(body), "update_task") {
			_, _ = io.WriteString(w, updatedAnswer)
		} else {
			_, _ = fmt.Fprintf(w, createdAnswer, records.Add(1))
		}
	}))
	b.Cleanup(srv.Close)
	client, err := casa.NewClient("benchmark-key", append(opts, casa.WithBaseURL(srv.URL), casa.WithoutRateLimit())...)
	require.NoError(b, err)
	return client
}

func write(b *testing.B, client *casa.Client, replayed bool, opts ...casa.CallOption) {
	if res, err := client.CreateTask(
		b.Context(),
		casa.CreateTaskArgs{Title: "Reseal the deck"},
		opts...); err != nil ||
		res.Replayed != replayed {
		b.Fatal(res, err)
	}
}

// onEachStore runs bench on a new store of each engine, at each size.
func onEachStore(
	b *testing.B,
	unit string,
	sizes []int,
	bench func(b *testing.B, store casa.Store, database pgtest.Database, size int),
) {
	for _, engine := range engines {
		for _, size := range sizes {
			b.Run(fmt.Sprintf("store=%s/%s=%d", engine, unit, size), func(b *testing.B) {
				store, database := openStore(b, engine)
				bench(b, store, database, size)
			})
		}
	}
}

// openStore returns the zero Database for the store in memory.
func openStore(t testing.TB, engine string) (casa.Store, pgtest.Database) {
	database := pgtest.SQLite(t)
	switch engine {
	case "memory":
		return casa.NewMemoryStore(), pgtest.Database{}
	case "SQLite-WAL":
		database.DSN += "?_pragma=journal_mode(WAL)&_pragma=fullfsync(1)"
	case "PostgreSQL":
		database = pgtest.Postgres(t)
	case "PgBouncer":
		database = pgtest.PgBouncer(t)
		database.Store(t) // a store that is the pooler's only client would never notice it
	case "PgBouncer-exec":
		database = pgtest.PgBouncer(t).With(t, "default_query_exec_mode", "exec")
	}
	return database.Store(t), database
}

// copyEntry copies the entry whose key ends in 0 to the keys that end in 1 to
// count-1. One statement spares a database as many commits.
func copyEntry(b *testing.B, store casa.Store, database pgtest.Database, key string, count int) {
	prefix := strings.TrimSuffix(key, "0")
	entry, err := store.Get(b.Context(), account, key)
	require.NoError(b, err)
	require.Equal(b, key, entry.Key)
	if database.Driver != "" {
		_, err := database.Open(
			b,
		).Exec(
			fmt.Sprintf(`WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < %d)
			INSERT INTO casa_entries (account, entry_key, version, entry_group, expires_ms, value)
			SELECT account, '%s' || n, version, entry_group, expires_ms, value FROM numbers, casa_entries WHERE entry_key = '%s'`, count, prefix, key),
		)
		require.NoError(b, err)
		return
	}
	for n := 1; n < count && err == nil; n++ {
		entry.Key = fmt.Sprint(prefix, n)
		_, err = store.Put(b.Context(), account, entry, "")
	}
	require.NoError(b, err)
}
