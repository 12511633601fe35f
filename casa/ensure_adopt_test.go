package casa_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func TestAdoptTakesOverARecord(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		file := textFile(t, "a.txt", "one")
		id := mustID(t)(f.Client().CreateService(t.Context(), waterBill(40), casa.WithAttachments(file)))
		require.ErrorIs(t, casa.Adopt(t.Context(), f.replica(), "bill", " ", waterBill(40)), casa.ErrInvalid)
		require.NoError(t, casa.Adopt(t.Context(), f.replica(), "bill", "mistyped", casa.CreateServiceArgs{Name: "Water"}))
		require.NoError(t, casa.Adopt(t.Context(), f.replica(), "bill", id, casa.CreateServiceArgs{}, file))
		require.NoError(t, casa.Adopt(t.Context(), f.replica(), "bill", id, casa.CreateServiceArgs{Name: "Water"}))
		require.ErrorIs(t, casa.Adopt(t.Context(), f.replica(), "bill", id, deckTask), casa.ErrInvalid)
		assert.Len(t, f.writes(), 1)

		assert.Equal(t, id, mustID(t)(f.ensureBill(waterBill(41), file)))
		assert.Equal(t, fmt.Sprintf(`update_service {"cost":41,"service_id":%q}`, id), f.lastCall())
	})
}

func TestAdoptAcceptsAChangeThatEnsureCannotMake(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		id := mustID(t)(f.ensureBill(waterBill(40)))
		now := casa.CreateServiceArgs{Name: "Water", Home: casatest.DefaultHome}
		require.ErrorContains(t, errOf(f.ensureBill(now)), "Client.RenameHome")
		require.NoError(t, casa.Adopt(t.Context(), f.replica(), "bill", id, now))
		assert.Equal(t, id, mustID(t)(f.ensureBill(now)))
		assert.Len(t, f.writes(), 1)

		f.Inject(casatest.Fault{LoseReply: true})
		require.Error(t, errOf(f.ensureBill(waterBill(41))))
		require.ErrorIs(t, casa.Adopt(t.Context(), f.replica(), "bill", id, now), casa.ErrOutcomeUnknown)
	})
}

func TestRememberedWritesAreNotMadeAgain(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, client := t.Context(), f.replica(casa.WithHome(casatest.DefaultHome))
		id := mustID(t)(f.Client().CreateService(ctx, waterBill(40)))
		past := []casa.KeyedWrite{
			{
				Key:           "bill",
				Tool:          "create_service",
				Home:          casatest.DefaultHome,
				CorrelationID: "c1",
				SentAt:        time.Now().UTC(),
				Done:          true,
				RecordID:      id,
			},
			{Key: "deck", Tool: "create_task", Home: casatest.DefaultHome, CorrelationID: "c2", SentAt: time.Now().UTC()},
		}
		for _, w := range append(past, casa.KeyedWrite{Key: "bill", Tool: "create_note"}) {
			w.Home = ""
			require.NoError(t, client.RememberWrite(ctx, w))
		}
		listed, err := client.KeyedWrites(ctx, "")
		require.NoError(t, err)
		assert.Equal(t, past, listed)

		require.ErrorIs(t, errOf(f.keyedTask(f.replica(casa.WithHome("Cabin")))), casa.ErrOutcomeUnknown)
		assert.Equal(t, "c2", as[*casa.CallError](t, errOf(f.keyedTask(client))).CorrelationID)
		require.NoError(t, client.SettleAsDone(ctx, f.doubts()[0], "task-1"))
		assert.Equal(t, "task-1", mustID(t)(f.keyedTask(client)))
		require.ErrorIs(t, errOf(f.keyedTask(client, attach(t, "a.txt", []byte("one")))), casa.ErrInvalid)

		assert.Equal(t, id, mustID(t)(f.ensureBill(waterBill(40))))
		assert.Equal(t, fmt.Sprintf(`update_service {"cost":40,"name":"Water","service_id":%q}`, id), f.lastCall())
		assert.Equal(t, id, mustID(t)(f.ensureBill(waterBill(41))))
		assert.InDelta(t, 41, f.bill()["cost"], 0)

		listed, err = client.KeyedWrites(ctx, "bi")
		require.NoError(t, err)
		assert.Equal(t, past[:1], listed)
	})
}

func TestRememberWriteChecksWhatItIsTold(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		for _, w := range []casa.KeyedWrite{
			{Tool: "create_task"}, {Key: "k"}, {Key: "k", Tool: "list_tasks"}, {Key: "k", Tool: "create_task", RecordID: "task-1"},
		} {
			require.ErrorIs(t, f.replica().RememberWrite(t.Context(), w), casa.ErrInvalid)
		}
		require.ErrorIs(
			t,
			f.Client().RememberWrite(t.Context(), casa.KeyedWrite{Key: "k", Tool: "create_task"}),
			casa.ErrInvalid,
		)
	})
}

func TestUnknownValuesAreSentOnce(t *testing.T) {
	ways := map[string]func(*fleet, string) error{
		"adopted": func(f *fleet, id string) error {
			return casa.Adopt(f.t.Context(), f.replica(), "bill", id, casa.CreateServiceArgs{})
		},
		"remembered": func(f *fleet, id string) error {
			past := casa.KeyedWrite{Key: "bill", Tool: "create_service", Done: true, RecordID: id}
			return f.replica().RememberWrite(f.t.Context(), past)
		},
	}
	for name, tellStore := range ways {
		withFleet(t, func(t *testing.T, f *fleet) {
			inApp := casa.CreateServiceArgs{Name: "Water", Cost: new(40.0), Notes: "From the app"}
			require.NoError(t, tellStore(f, mustID(t)(f.Client().CreateService(t.Context(), inApp))), name)

			cancelled := casa.CreateServiceArgs{Status: casa.ServiceStatusCancelled}
			mustID(t)(casa.Ensure(t.Context(), f.replica(), "bill", cancelled, casa.WithUnsetFieldsKept()))
			assert.Equal(t, "cancelled", f.bill()["status"], name)

			args := waterBill(41)
			args.Home, args.Status = casatest.DefaultHome, casa.ServiceStatusActive
			for range 2 {
				mustID(t)(f.ensureBill(args, textFile(t, "a.txt", "one")))
			}
			assert.Subset(t, f.bill(), map[string]any{"cost": 41.0, "status": "active", "notes": "From the app"}, name)
			assert.Equal(t, []string{"one"}, f.fileTexts(), name)
			assert.Len(t, f.writes(), 4, name)

			args.Home = "Cabin"
			require.ErrorContains(t, errOf(f.ensureBill(args)), "no tool can move it", name)
		})
	}
}

func TestAnUnknownFieldThatNoToolCanChangeIsTakenAsTrueOnce(t *testing.T) {
	for _, knownTitle := range []string{"", "Descale"} {
		withFleet(t, func(t *testing.T, f *fleet) {
			ctx, client := t.Context(), f.replica()
			item := mustID(t)(client.CreateInventoryItem(ctx, casa.CreateInventoryItemArgs{Name: "Kettle"}))
			task := casa.CreateTaskArgs{Title: "Descale", ItemID: item}
			id := mustID(t)(client.CreateTask(ctx, task))
			require.NoError(t, casa.Adopt(ctx, client, "task", id, casa.CreateTaskArgs{Title: knownTitle}))
			mustID(t)(casa.Ensure(ctx, client, "task", casa.CreateTaskArgs{Priority: "high"}, casa.WithUnsetFieldsKept()))
			task.Priority = "high"
			assert.Equal(t, id, mustID(t)(casa.Ensure(ctx, client, "task", task)))

			task.RoomID = "room-1"
			require.ErrorContains(t, errOf(casa.Ensure(ctx, client, "task", task)), "room_id differs")

			require.NoError(t, casa.Adopt(ctx, client, "task", id, casa.CreateTaskArgs{ItemID: item}))
			task.ItemID = "item-2"
			require.ErrorContains(t, errOf(casa.Ensure(ctx, client, "task", task)), "item_id differs")
		})
	}
}

func TestAnAdoptedExpenseNeedsNoIsInvestment(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		args := casa.CreateExpenseArgs{Amount: 900, Category: casa.ExpenseCategoryRoof}
		id := mustID(t)(f.Client().CreateExpense(t.Context(), args))
		require.NoError(t, casa.Adopt(t.Context(), f.replica(), "roof", id, casa.CreateExpenseArgs{}))
		assert.Equal(t, id, mustID(t)(casa.Ensure(t.Context(), f.replica(), "roof", args)))
	})
}

func TestAReplacementRecordGetsTheFilesAndValues(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		file := textFile(t, "a.txt", "one")
		oldID := mustID(t)(f.ensureBill(waterBill(40), file))
		f.Inject(casatest.Fault{LoseReply: true})
		require.Error(t, errOf(f.ensureBill(waterBill(41), file)))
		mustID(t)(f.ensureBill(waterBill(41), file)) // the lost update could still land, but only on the old record
		f.DeleteRecord(oldID)

		id := mustID(t)(f.Client().CreateService(t.Context(), waterBill(1)))
		require.NoError(t, casa.Adopt(t.Context(), f.replica(), "bill", id, casa.CreateServiceArgs{}))
		assert.Equal(t, id, mustID(t)(f.ensureBill(waterBill(41), file)))
		assert.InDelta(t, 41, f.bill()["cost"], 0)
		assert.Equal(t, id, f.Files()[len(f.Files())-1].RecordID)
	})
}

func TestAdoptingACreateWithoutAnIDKeepsItsFiles(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		file := textFile(t, "a.txt", "one")
		f.Inject(casatest.Fault{Tool: "create_service", LoseReply: true})
		require.Error(t, errOf(f.ensureBill(waterBill(40), file)))
		require.NoError(t, f.replica().SettleAsDone(t.Context(), f.doubts()[0], ""))
		require.NoError(t, casa.Adopt(t.Context(), f.replica(), "bill", f.Records("service")[0].ID, waterBill(40)))
		mustID(t)(f.ensureBill(waterBill(40), file))
		assert.Len(t, f.writes(), 1)
	})
}

func TestAnAdoptedPlanResumes(t *testing.T) {
	gutters := casa.CreateMaintenancePlanArgs{Title: "Clear the gutters", EveryN: 6, Unit: "month"}
	for _, fault := range []casatest.Fault{{}, {LoseRequest: true}, {Refusal: "Not now."}} {
		withFleet(t, func(t *testing.T, f *fleet) {
			ctx, client := t.Context(), f.replica()
			id := mustID(t)(casa.Ensure(ctx, client, "plan", gutters, casa.WithPaused()))
			require.NoError(t, casa.Adopt(ctx, client, "plan", id, gutters))
			mustID(t)(casa.Ensure(ctx, client, "plan", gutters, casa.WithUnsetFieldsKept()))
			assert.Len(t, f.writes(), 2)

			f.Inject(fault)
			_, _ = casa.Ensure(ctx, client, "plan", gutters)
			mustID(t)(casa.Ensure(ctx, client, "plan", gutters))
			assert.Equal(t, true, f.Records("maintenance")[0].Fields["active"])
			res, err := casa.Ensure(ctx, client, "plan", gutters)
			require.NoError(t, err)
			assert.True(t, res.Replayed)
		})
	}
}

func TestTheRemediesForAClearedCostWork(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, client := t.Context(), f.replica(casa.WithHome(casatest.DefaultHome))
		id := mustID(t)(casa.Ensure(ctx, client, "bill", waterBill(40)))
		cleared := casa.CreateServiceArgs{Name: "Water", Notes: "first"}
		_, err := casa.Ensure(ctx, client, "bill", cleared)
		require.ErrorContains(t, err, "WithUnsetFieldsKept")
		require.ErrorContains(t, err, "Adopt the record again with empty arguments")

		mustID(t)(casa.Ensure(ctx, client, "bill", cleared, casa.WithUnsetFieldsKept()))
		assert.Equal(t, "first", f.bill()["notes"])

		cleared.Notes = "second"
		require.NoError(t, casa.Adopt(ctx, f.replica(), "bill", id, casa.CreateServiceArgs{}))
		keys, err := client.KeyedWrites(ctx, "")
		require.NoError(t, err)
		assert.Equal(t, casatest.DefaultHome, keys[0].Home)
		mustID(t)(casa.Ensure(ctx, client, "bill", cleared))
		assert.Equal(t, "second", f.bill()["notes"])
	})
}

func TestWhatAdoptWasToldIsChecked(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, oak := t.Context(), f.replica(casa.WithHome("Oak"))
		bill := waterBill(40)
		bill.Home = "Oak"
		require.NoError(t, casa.Adopt(ctx, oak, "bill", "service-1", bill))
		_, err := casa.Ensure(ctx, f.replica(casa.WithHome("Maple")), "bill", waterBill(40))
		require.ErrorContains(t, err, `the record is in "Oak"`)
		require.ErrorIs(t, errOf(oak.CreateService(ctx, waterBill(41), casa.WithIdempotencyKey("bill"))), casa.ErrInvalid)
	})
}

func TestAnEnsureUnderWayFollowsItsKeyToAnotherRecord(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		mustID(t)(f.ensureBill(waterBill(39)))
		id := f.addService("Replacement")
		time.AfterFunc(time.Second, func() { assert.NoError(t, adoptService(t.Context(), f.replica(), "bill", id)) })
		slow := f.replica(casa.WithRateLimit(1, time.Minute)) // its file waits a minute after its update
		assert.Equal(
			t,
			id,
			mustID(t)(casa.Ensure(t.Context(), slow, "bill", waterBill(40), attach(t, "a.txt", []byte("one")))),
		)
		assert.Subset(t, f.Records("service")[1].Fields, map[string]any{"cost": 40.0})
	})
}

func TestConfirmingAnIDKeepsTheKeysLaterChanges(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		id := f.addService("Water")
		require.NoError(t, casa.Adopt(t.Context(), f.replica(), "bill", id, waterBill(40)))
		mustID(t)(f.ensureBill(waterBill(41)))
		require.NoError(t, f.replica().SettleAsDone(t.Context(), casa.WriteInDoubt{Key: "bill"}, id))
		mustID(t)(f.ensureBill(waterBill(40)))
		assert.InDelta(t, 40, f.bill()["cost"], 0)
	})
}
