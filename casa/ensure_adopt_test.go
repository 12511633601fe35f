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
		require.NoError(t, casa.Adopt(t.Context(), f.replica(), "bill", "mistyped", casa.CreateServiceArgs{Name: "Water"}, file))
		require.NoError(t, casa.Adopt(t.Context(), f.replica(), "bill", id, casa.CreateServiceArgs{Name: "Water"}))
		require.ErrorIs(t, casa.Adopt(t.Context(), f.replica(), "bill", id, deckTask), casa.ErrInvalid)
		assert.Len(t, f.Calls(), 1)

		assert.Equal(t, id, mustID(t)(f.ensureBill(waterBill(41), file)))
		assert.Equal(t, fmt.Sprintf(`update_service {"cost":41,"service_id":%q}`, id), f.lastCall())
	})
}

func TestAdoptAcceptsAChangeThatEnsureCannotMake(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		id := mustID(t)(f.ensureBill(waterBill(40)))
		now := casa.CreateServiceArgs{Name: "Water", Home: casatest.DefaultHome}
		require.ErrorContains(t, errOf(f.ensureBill(now)), "say so with Client.RenameHome")
		require.NoError(t, casa.Adopt(t.Context(), f.replica(), "bill", id, now))
		assert.Equal(t, id, mustID(t)(f.ensureBill(now)))
		assert.Len(t, f.Calls(), 1)

		f.Inject(casatest.Fault{LoseReply: true})
		require.Error(t, errOf(f.ensureBill(waterBill(41))))
		require.ErrorIs(t, casa.Adopt(t.Context(), f.replica(), "bill", id, now), casa.ErrOutcomeUnknown)
	})
}

func TestRememberedWritesTakeTheirFirstCallsArguments(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, client := t.Context(), f.replica(casa.WithHome(casatest.DefaultHome))
		id := mustID(t)(f.Client().CreateService(ctx, waterBill(40)))
		past := []casa.KeyedWrite{
			{Key: "bill", Tool: "create_service", Home: casatest.DefaultHome, CorrelationID: "c1", SentAt: time.Now().UTC(), Done: true, RecordID: id},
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
		assert.Len(t, f.Calls(), 1)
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
		require.ErrorIs(t, f.Client().RememberWrite(t.Context(), casa.KeyedWrite{Key: "k", Tool: "create_task"}), casa.ErrInvalid)
	})
}
