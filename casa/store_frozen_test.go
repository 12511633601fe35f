package casa_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
)

// withFrozenKeys returns a client whose store holds the keys in a sample, and the calls that the client makes.
// Every release must read the samples, so never edit or remake them.
func withFrozenKeys(t *testing.T, path string) (*casa.Client, *list[sent]) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	var values map[string]json.RawMessage
	require.NoError(t, json.Unmarshal(data, &values))
	store := casa.NewMemoryStore()
	for key, value := range values {
		entry := casastore.Entry{Key: key, Version: "1", Group: "key/", Value: value}
		require.NoError(t, errOf(store.Put(t.Context(), storeAccount, entry, "")))
	}
	return recording(t, casa.WithStore(store, storeAccount))
}

func TestKeysThatAnEarlierReleaseRemembered(t *testing.T) {
	ctx := t.Context()
	client, calls := withFrozenKeys(t, "testdata/keys-remembered-v0.3.0.json")
	require.NoError(t, client.RenameKey(ctx, "filled", "bill"))

	// That release stored the values of the first Ensure as sent, and nothing tells them from values that were.
	mustID(t)(casa.Ensure(ctx, client, "bill", waterBill(40)))
	assert.Empty(t, calls.all())
	require.NoError(t, adoptService(ctx, client, "bill", "id-filled"))

	for i, key := range []string{"bill", "unfilled"} {
		id := mustID(t)(casa.Ensure(ctx, client, key, waterBill(40)))
		assert.JSONEq(t, `{"cost":40,"name":"Water","service_id":"`+id+`"}`, string(calls.all()[i].Args))
	}
}

func TestAFrozenKeyWithUnknownValues(t *testing.T) {
	client, calls := withFrozenKeys(t, "testdata/keys-adopted-v0.4.0.json")
	require.NoError(t, client.RenameKey(t.Context(), "b", "task"))
	task := casa.CreateTaskArgs{Home: "Oak", Title: "Descale", ItemID: "item-1"}
	assert.Equal(t, "id-task", mustID(t)(casa.Ensure(t.Context(), client, "task", task)))
	assert.Empty(t, calls.all())

	task.ItemID = "item-2"
	require.ErrorContains(t, errOf(casa.Ensure(t.Context(), client, "task", task)), "item_id differs")
}
