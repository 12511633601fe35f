package pgtest_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/casastore/storetest"
	"github.com/casa-sdk/casa-go/internal/pgtest"
)

// The two frozen samples hold the same entries, and package casasql tests what those mean.
func TestVersion1TablesOpenOnPostgres(t *testing.T) {
	postgres, sqlite := pgtest.Postgres(t), pgtest.SQLite(t)
	dump, err := os.ReadFile("testdata/store-v1.sql")
	require.NoError(t, err)
	_, err = postgres.Open(t).Exec(string(dump))
	require.NoError(t, err)
	file, err := os.ReadFile("../../casa/casasql/testdata/store-v1.db")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(sqlite.DSN, file, 0o600))

	got, want := postgres.Store(t), sqlite.Store(t)
	for _, key := range []string{
		"key/invoice-4471", "key/bins", "key/lost", "key/settled", "key/killed", "key/remembered", "key/bill/water",
		"ensure/1/bill/water", "ensure/2/bill/water", "ensure/bookmark/bill/water", "expiring",
	} {
		wanted, err := want.Get(t.Context(), account, key)
		require.NoError(t, err)
		entry, err := got.Get(t.Context(), account, key)
		require.NoError(t, err)
		assert.Equal(t, key, entry.Key)
		assert.Equal(t, wanted, entry)
	}
	require.NoError(t, storetest.TestStore(t.Context(), got))
}
