package pgtest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casasql"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/internal/pgtest"
)

func TestAnAccountMovesToPostgresAndIsBackedUpFromThere(t *testing.T) {
	ctx, srv := t.Context(), casatest.NewServer(casatest.WithInMemory())
	defer srv.Close()
	ensureCost := func(store casa.Store, cost float64) {
		client := srv.Client(casa.WithStore(store, account), casa.WithoutRateLimit())
		_, err := casa.Ensure(ctx, client, "bill/water", casa.CreateServiceArgs{Name: "Water", Cost: &cost})
		require.NoError(t, err)
		require.NoError(t, client.Wait(ctx))
	}
	sqlite, backup := pgtest.SQLite(t).Store(t), pgtest.SQLite(t).Store(t)
	postgres, otherPostgres := pgtest.Postgres(t).Store(t), pgtest.Postgres(t).Store(t)

	ensureCost(sqlite, 40)
	require.NoError(t, sqlite.CopyAccount(ctx, account, postgres))
	require.NoError(t, sqlite.CopyAccount(ctx, account, otherPostgres))
	for _, cost := range []float64{41, 42} {
		ensureCost(postgres, cost)
		require.NoError(t, postgres.CopyAccount(ctx, account, backup))
	}
	require.ErrorIs(t, sqlite.CopyAccount(ctx, account, postgres), casasql.ErrCopyConflict)

	calls := len(srv.Calls())
	ensureCost(otherPostgres, 40)
	assert.Len(t, srv.Calls(), calls)
	assert.Len(t, srv.Records("service"), 1)

	ensureCost(otherPostgres, 39)
	require.ErrorIs(t, otherPostgres.CopyAccount(ctx, account, backup), casasql.ErrCopyConflict)
	calls = len(srv.Calls())
	ensureCost(backup, 42)
	assert.Len(t, srv.Calls(), calls)
}

// BenchmarkCopyAccount copies an account from SQLite to an empty store, and then again with nothing changed.
// Run it with -benchtime 1x.
func BenchmarkCopyAccount(b *testing.B) {
	onEachStore(b, "keys", []int{1000, 10_000}, func(b *testing.B, target casa.Store, _ pgtest.Database, keys int) {
		store, database := openStore(b, "SQLite-WAL")
		source := store.(*casasql.Store)
		write(b, newClient(b, casa.WithStore(source, account)), false, casa.WithIdempotencyKey("0"))
		copyEntry(b, source, database, "key/0", keys)

		b.Run("first", func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				require.NoError(b, target.DeleteAccount(b.Context(), account))
				b.StartTimer()
				require.NoError(b, source.CopyAccount(b.Context(), account, target))
			}
		})
		b.Run("repeated", func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, source.CopyAccount(b.Context(), account, target))
			}
		})
		last, err := target.Get(b.Context(), account, fmt.Sprint("key/", keys-1))
		require.NoError(b, err)
		require.NotEmpty(b, last.Value)
	})
}
