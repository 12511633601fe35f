package casasql_test

import (
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// Every release must read testdata/store-v1.db, so never edit or remake it.
func TestAVersion1DatabaseOpensWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, path, key := t.Context(), newPath(t), casa.WithIdempotencyKey
		frozen, err := os.ReadFile("testdata/store-v1.db")
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, frozen, 0o600))
		store, srv := newStore(t, openDB(t, path)), casatest.NewServer(casatest.WithInMemory())
		defer srv.Close()
		client := srv.Client(casa.WithStore(store, "family-17"), casa.WithHome("Maple House"))
		file := func(name string) casa.CallOption {
			file, err := casa.BytesAttachment(name+".txt", []byte(name))
			require.NoError(t, err)
			return casa.WithAttachments(file)
		}
		replay := func(res *casa.Result, err error) string {
			require.NoError(t, err)
			assert.True(t, res.Replayed)
			return res.CorrelationID + " " + res.Created.ID
		}

		assert.Equal(t, "c1 b9bc9b7a-9910-4ff7-801f-965ef8d673cf", replay(client.CreateExpense(ctx, casa.CreateExpenseArgs{
			Amount:       240.5,
			Category:     casa.ExpenseCategoryRepairs,
			Payee:        "Fogão & <Filhos>",
			SpentAt:      casa.NewDate(2026, time.March, 14),
			IsInvestment: new(false),
		}, key("invoice-4471"), file("invoice"))))
		suggestion, err := client.SuggestMemory(ctx, casa.SuggestMemoryArgs{Suggestion: "Bins go out on Monday."}, key("bins"))
		require.NoError(t, err)
		assert.True(t, suggestion.Recorded && suggestion.Replayed)

		task := casa.CreateTaskArgs{Title: "Reseal the deck"}
		require.NoError(
			t,
			client.SettleAsDone(ctx, casa.WriteInDoubt{Key: "settled"}, "task-4"),
			"an id that a person gave can still be corrected",
		)
		assert.Equal(t, "c4 task-4", replay(client.CreateTask(ctx, task, key("settled"))))
		assert.Equal(t, "c6 task-6", replay(client.CreateTask(ctx, task, key("remembered"))))
		doubts, err := client.WritesInDoubt(ctx)
		require.NoError(t, err)
		var inDoubt []string
		for _, w := range doubts {
			inDoubt = append(inDoubt, fmt.Sprint(w.Key, " ", w.CorrelationID, " ", w.SentAt.Year()))
			_, err := client.CreateTask(ctx, task, key(w.Key))
			require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
		}
		assert.Equal(t, []string{"lost c3 2027", "killed c5 2027"}, inDoubt)
		writes, err := client.KeyedWrites(ctx, "")
		require.NoError(t, err)
		assert.Len(t, writes, 7)

		bill := casa.CreateServiceArgs{Name: "Water", Cost: new(41.5), Autopay: new(true)}
		assert.Equal(
			t,
			"c7 4cf493ac-f855-4770-81de-ae663475e4ad",
			replay(casa.Ensure(ctx, client, "bill/water", bill, file("bill"))),
		)
		assert.Empty(t, srv.Calls())
		bill.Cost = new(40.0)
		_, err = casa.Ensure(ctx, client, "bill/water", bill)
		require.NoError(t, err)
		assert.JSONEq(t, `{"cost":40,"service_id":"4cf493ac-f855-4770-81de-ae663475e4ad"}`, string(srv.Calls()[0].Args))

		entry, err := store.Get(ctx, "family-17", "expiring")
		require.NoError(t, err)
		assert.Equal(t, []byte{0, 255}, entry.Value)
		assert.Equal(t, time.Date(2026, time.March, 14, 0, 0, 0, 5e6, time.UTC), entry.Expires.UTC())
	})
}
