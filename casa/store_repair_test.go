package casa_test

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func TestForgetLetsEnsureRemakeADeletedRecord(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, client := t.Context(), f.replica()
		item := func(notes string) (*casa.Result, error) {
			return casa.Ensure(
				ctx,
				client,
				"oven",
				casa.CreateInventoryItemArgs{Name: "Oven", Category: "appliance", Notes: notes},
			)
		}
		warranty := func(itemID string) (*casa.Result, error) {
			return casa.Ensure(ctx, client, "oven/warranty", casa.CreateWarrantyArgs{ItemID: itemID})
		}
		oldID := mustID(t)(item("A"))
		mustID(t)(warranty(oldID))
		f.DeleteRecord(oldID)
		res, err := item("B")
		require.NoError(t, err)
		require.ErrorContains(t, res.Err(), `Forget the key "oven"`)

		require.NoError(t, client.Forget(ctx, "oven"))
		require.ErrorIs(t, client.Forget(ctx, "oven"), casa.ErrInvalid)
		newID := mustID(t)(item("B"))
		assert.NotEqual(t, oldID, newID)
		require.ErrorContains(t, errOf(warranty(newID)), `Forget the key "oven/warranty"`)
		require.NoError(t, client.Forget(ctx, "oven/warranty"))
		mustID(t)(warranty(newID))
	})
}

func TestACreateInDoubtIsNeitherForgottenNorRenamed(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Tool: "create_service", LoseReply: true})
		require.Error(t, errOf(f.ensureBill(waterBill(40))))
		require.ErrorIs(t, f.replica().Forget(t.Context(), "bill"), casa.ErrOutcomeUnknown)
		require.ErrorIs(t, f.replica().RenameKey(t.Context(), "bill", "other"), casa.ErrOutcomeUnknown)
	})
}

func TestRenameKeySurvivesAFailureAtAnyStep(t *testing.T) {
	for i := range 16 {
		withFleet(t, func(t *testing.T, f *fleet) {
			ctx, file := t.Context(), textFile(t, "a.txt", "one")
			mustID(t)(casa.Ensure(ctx, f.replica(), "bil", waterBill(39)))
			id := mustID(t)(casa.Ensure(ctx, f.replica(), "bil", waterBill(40), casa.WithAttachments(file)))
			client, link := f.linked()
			link.applies = i%2 == 0
			link.cut(1+i/2, 0)
			_ = client.RenameKey(ctx, "bil", "bill") // it may fail, and may have worked all the same
			require.NoError(t, f.replica().RenameKey(ctx, "bil", "bill"))

			keys, err := f.replica().KeyedWrites(ctx, "bil")
			require.NoError(t, err)
			require.Len(t, keys, 1)
			assert.Equal(t, id, mustID(t)(f.ensureBill(waterBill(40), file)))
			assert.Len(t, f.writes(), 3)
			mustID(t)(f.ensureBill(waterBill(41), file))
			assert.Equal(t, `update_service {"cost":41,"service_id":"`+id+`"}`, f.lastCall())
		})
	}
}

func TestARecordHasOneKey(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, client := t.Context(), f.replica()
		require.NoError(t, casa.Adopt(ctx, client, "gas", "service-1", waterBill(1)))
		id := mustID(t)(f.ensureBill(waterBill(40)))
		f.Inject(casatest.Fault{Tool: "create_service", LoseReply: true})
		require.Error(t, errOf(casa.Ensure(ctx, client, "lost", waterBill(1))))
		for _, err := range []error{
			casa.Adopt(ctx, client, "other", id, waterBill(40)),
			client.SettleAsDone(ctx, f.doubts()[0], id),
			client.RememberWrite(ctx, casa.KeyedWrite{Key: "other", Tool: "create_service", Done: true, RecordID: id}),
			client.RenameKey(ctx, "gas", "bill"),
		} {
			require.ErrorIs(t, err, casa.ErrInvalid)
			require.ErrorContains(t, err, `the key "bill"`)
		}
		require.NoError(t, client.Forget(ctx, "bill"))
		require.NoError(t, casa.Adopt(ctx, client, "other", id, waterBill(40)))
	})
}

func TestAnAccountBelongsToOneAddress(t *testing.T) {
	ctx, store := t.Context(), casa.WithStore(casa.NewMemoryStore(), storeAccount)
	first, second := sandbox(t), sandbox(t)
	mistyped := first.Client(store, casa.WithBaseURL(first.URL+"/typo"))
	require.ErrorIs(t, errOf(casa.Ensure(ctx, mistyped, "deck", deckTask)), casa.ErrUnknownTool)
	id := mustID(t)(casa.Ensure(ctx, first.Client(store), "deck", deckTask))
	moved := second.Client(store)
	for _, err := range []error{
		errOf(casa.Ensure(ctx, moved, "deck", deckTask)), write(ctx, moved, casa.WithIdempotencyKey("new")), moved.MoveAccount(ctx, "https://example.com"),
		errOf(moved.KeyedWrites(ctx, "")), moved.Forget(ctx, "deck"), moved.RenameKey(ctx, "deck", "a"), moved.RenameHome(ctx, "", "a"),
	} {
		require.ErrorIs(t, err, casa.ErrInvalid)
		require.ErrorContains(t, err, first.URL)
		require.ErrorContains(t, err, second.URL)
	}
	require.NoError(t, moved.MoveAccount(ctx, first.URL+"/"))
	assert.Equal(t, id, mustID(t)(casa.Ensure(ctx, second.Client(store), "deck", deckTask)))
	assert.Empty(t, second.Calls())
}

func TestRenameHomeMendsAllItsKeys(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, before, after := t.Context(), f.replica(casa.WithHome("Old")), f.replica(casa.WithHome("New"))
		mustID(t)(casa.Ensure(ctx, before, "bill", waterBill(39)))
		id, taskID := mustID(t)(casa.Ensure(ctx, before, "bill", waterBill(40))), mustID(t)(f.keyedTask(before))
		f.RenameHome("Old", "New")
		require.ErrorContains(t, errOf(casa.Ensure(ctx, after, "bill", waterBill(40))), `RenameHome(ctx, "Old", "New")`)

		require.NoError(t, after.RenameHome(ctx, "Old", "New"))
		assert.Equal(t, id, mustID(t)(casa.Ensure(ctx, after, "bill", waterBill(40))))
		assert.Equal(t, taskID, mustID(t)(f.keyedTask(after)))
		assert.Len(t, f.writes(), 3)
	}, casatest.WithHomes("Old"))
}

func TestOneWriteHasManySpellings(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, client, due := t.Context(), f.replica(), time.Date(2027, 3, 1, 9, 0, 0, 0, time.FixedZone("", -7*3600))
		a, b := textFile(t, "a.txt", "one"), textFile(t, "b.txt", "two")
		for _, at := range []time.Time{due, due.UTC()} {
			args := casa.CreateTaskArgs{Title: "Due", DueAt: casa.At(at)}
			mustID(t)(casa.Ensure(ctx, client, "ensured", args))
			mustID(t)(client.CreateTask(ctx, args, casa.WithIdempotencyKey("keyed"), casa.WithAttachments(a, b)))
			a, b = b, a
		}
		for _, args := range []string{`{"amount":40,"category":"repairs"}`, `{"category":"repairs","amount":4.00e1,"payee":null,"description":""}`} {
			mustID(t)(client.Call(ctx, "create_expense", json.RawMessage(args), casa.WithIdempotencyKey("expense")))
		}
		assert.Len(t, f.writes(), 3)
	})
}

func TestANewCategoryNeedsIsInvestment(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		args := casa.CreateExpenseArgs{Amount: 900, Category: casa.ExpenseCategoryRoof}
		mustID(t)(casa.Ensure(t.Context(), f.replica(), "roof", args))
		args.Category = casa.ExpenseCategoryRepairs
		require.ErrorContains(t, errOf(casa.Ensure(t.Context(), f.replica(), "roof", args)), "set IsInvestment")
		args.IsInvestment = new(false)
		mustID(t)(casa.Ensure(t.Context(), f.replica(), "roof", args))
		assert.Equal(t, false, f.Records("expense")[0].Fields["is_investment"])
	})
}

func TestAnIDOfAnotherKindIsNotUsed(t *testing.T) {
	for kind, usable := range map[string]bool{"item": true, "inventoryItem": true, "inventory_item": true, "": true, "timeline_entry": false, "task": false} {
		var tools list[string]
		client := fake(t, func(s sent) *http.Response {
			tools.add(s.Tool)
			return respond(200, `{"ok":true,"created":{"id":"id-1","entityType":"`+kind+`"}}`)
		}, casa.WithStore(casa.NewMemoryStore(), storeAccount))
		res, err := casa.Ensure(
			t.Context(),
			client,
			"oven",
			casa.CreateInventoryItemArgs{Name: "Oven", Category: "appliance"},
		)
		require.NoError(t, err)
		assert.Equal(t, usable, errOf(res.CreatedID()) == nil, kind)
		_, err = casa.Ensure(
			t.Context(),
			client,
			"oven",
			casa.CreateInventoryItemArgs{Name: "Range", Category: "appliance"},
		)
		assert.Equal(t, usable, err == nil, kind)
		assert.Equal(t, usable, slices.Contains(tools.all(), "update_inventory_item"), kind)
	}
}

func TestEnsureMendsALostUpdate(t *testing.T) {
	for _, fault := range []casatest.Fault{{LoseReply: true}, {LoseRequest: true}, {Delay: 5 * time.Minute}} {
		for _, next := range []float64{40, 41, 42} {
			withFleet(t, func(t *testing.T, f *fleet) {
				mustID(t)(f.ensureBill(waterBill(40)))
				f.Inject(fault)
				require.ErrorIs(t, errOf(f.ensureBill(waterBill(41))), casa.ErrOutcomeUnknown)
				assert.Equal(t, `Change a service "Water"; Cost: $41.00`, f.doubts()[0].Summary)

				if _, err := f.ensureBill(waterBill(next)); next != 41 {
					time.Sleep(as[*casa.CallError](t, err).RetryAfter)
				}
				mustID(t)(f.ensureBill(waterBill(next)))
				assert.Empty(t, f.doubts())
				time.Sleep(time.Hour)
				assert.InDelta(t, next, f.bill()["cost"], 0)
			})
		}
	}
}

func TestEnsureBesideAnUpdateThatIsUnderWay(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		mustID(t)(f.ensureBill(waterBill(40)))
		f.Inject(casatest.Fault{Delay: time.Minute})
		go f.ensureBill(waterBill(41)) //nolint:errcheck // the later calls show its effect
		synctest.Wait()
		_, err := casa.Ensure(within(t, time.Second), f.replica(), "bill", waterBill(42))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.NotErrorIs(t, err, casa.ErrInvalid)

		require.NoError(t, f.store.DeleteAccount(t.Context(), storeAccount))
		time.Sleep(2 * time.Minute)
		mustID(t)(casa.Ensure(t.Context(), f.replica(), "bill", waterBill(40), casa.WithDuplicateAllowed()))
		mustID(t)(f.ensureBill(waterBill(41)))
		assert.InDelta(
			t,
			41,
			f.Records("service")[1].Fields["cost"],
			0,
			"the erased account's update is not taken for this record's",
		)
	})
}

func TestSettlingAnUpdateGivesItsKeyNoRecord(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		id := mustID(t)(f.ensureBill(waterBill(40)))
		f.Inject(casatest.Fault{LoseReply: true})
		require.Error(
			t,
			errOf(
				f.replica().
					UpdateService(t.Context(), casa.UpdateServiceArgs{ServiceID: id, Cost: new(1.0)}, casa.WithIdempotencyKey("cut")),
			),
		)
		require.NoError(t, f.replica().SettleAsDone(t.Context(), f.doubts()[0], id))
		require.NoError(t, casa.Adopt(t.Context(), f.replica(), "bill", id, waterBill(1)))
	})
}
