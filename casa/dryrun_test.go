package casa_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func TestADryRunPlansWhatTheRealRunSends(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, file := t.Context(), textFile(t, "a.txt", "one")
		f.AddZone("", "Front lawn")
		mustID(t)(f.ensureBill(waterBill(40)))
		mustID(t)(f.keyedTask(f.replica()))
		sync := func(client *casa.Client) (planned bool) {
			require.NoError(t, read(ctx, client))
			mustID(t)(f.keyedTask(client))
			for range 2 {
				mustID(t)(casa.Ensure(ctx, client, "bill", waterBill(41.5), casa.WithAttachments(file)))
			}
			oven := casa.CreateInventoryItemArgs{Name: "Oven\nFake", Category: "appliance"}
			res, err := casa.Ensure(ctx, client, "oven", oven)
			warranty := casa.CreateWarrantyArgs{ItemID: mustID(t)(res, err), Provider: "Acme"}
			mustID(t)(casa.Ensure(ctx, client, "warranty", warranty))
			require.NoError(t, water(ctx, client))
			require.NoError(t, stopWater(ctx, client))
			require.NoError(t, suggest(ctx, client))
			require.NoError(t, client.RenameKey(ctx, "oven", "range"))
			require.ErrorIs(t, errOf(client.CreateTask(ctx, casa.CreateTaskArgs{})), casa.ErrInvalid)
			return res.Planned
		}

		var plan casa.Plan
		preview, link := f.linked(casa.WithDryRun(&plan))
		link.Store = readOnly{link.Store, t}
		assert.True(t, sync(preview))
		require.Len(t, f.writes(), 2, "only reads went to Casa")
		assert.False(t, sync(f.replica()))

		writes := plan.Writes()
		require.Len(t, f.writes(), 2+len(writes))
		for i, call := range f.writes()[2:] {
			assert.Equal(t, call.Tool, writes[i].Tool)
		}
		assert.JSONEq(t, string(f.writes()[2].Args), string(writes[0].Args))
		assert.Len(t, writes[1].Files, 1)
		assert.Contains(t, plan.String(), `Change a service "Water"; Cost: $41.50 (key "bill")`+"\n")
		assert.Contains(t, plan.String(), `"Oven\nFake"`)
		assert.Contains(t, plan.String(), "Writes in all: 7\n  Add a warranty: 1\n")
	})
}

func TestAPlanSaysHowLongItTakesAndItsIDsAreRefused(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		var plan casa.Plan
		assert.Equal(t, "Nothing would be written.", plan.String())
		preview, id := f.Client(casa.WithDryRun(&plan)), ""
		for i := range 600 {
			id = mustID(t)(preview.CreateTask(t.Context(), casa.CreateTaskArgs{Title: fmt.Sprint(i)}))
		}
		assert.True(t, strings.HasSuffix(plan.String(), "about 10 min."))

		require.ErrorContains(t,
			errOf(f.Client().UpdateTask(t.Context(), casa.UpdateTaskArgs{TaskID: id, Title: new("a")})), "dry run")
		require.ErrorContains(t, casa.Adopt(t.Context(), f.replica(), "deck", id, deckTask), "dry run")
		require.ErrorIs(t, errOf(casa.NewClient(f.Key, casa.WithDryRun(nil))), casa.ErrInvalid)
		assert.Empty(t, f.Calls())
	})
}

func TestAPlaceholderInsideATextIsRejected(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		dryRun := f.Client(casa.WithDryRun(&casa.Plan{}))
		fileID := mustID(t)(dryRun.UploadToFiles(t.Context(), casa.UploadToFilesArgs{}, attach(t, "a.txt", []byte("a"))))
		text, client := "See the file "+fileID+".", f.Client()
		require.ErrorIs(t, errOf(client.CreateNote(t.Context(), casa.CreateNoteArgs{Body: text})), casa.ErrInvalid)
		require.ErrorIs(t, errOf(client.SuggestMemory(t.Context(), casa.SuggestMemoryArgs{Suggestion: text})),
			casa.ErrInvalid)
		assert.Empty(t, f.Calls())
	})
}

func TestAPlanCountsTheLimitOnSuggestions(t *testing.T) {
	var plan casa.Plan
	client, _ := recording(t, casa.WithDryRun(&plan))
	for range 40 {
		require.NoError(t, suggest(t.Context(), client))
	}
	assert.Contains(t, plan.String(), "about 4 min")
}

func TestAPlanNeverShowsTheKey(t *testing.T) {
	var plan casa.Plan
	client, _ := recording(t, casa.WithDryRun(&plan))
	args := casa.CreateTaskArgs{Home: testKey, Title: "Rotate " + testKey}
	require.NoError(t, errOf(client.CreateTask(t.Context(), args)))
	planned := plan.Writes()[0]
	for _, text := range []string{plan.String(), planned.Home, planned.Summary, string(planned.Args)} {
		assert.NotContains(t, text, testKey)
		assert.Contains(t, text, "[redacted]")
	}
}

func TestAPlanHidesTheKeyInAToolsName(t *testing.T) {
	var plan casa.Plan
	client, _ := recording(t, casa.WithDryRun(&plan))
	require.NoError(t, errOf(client.Call(t.Context(), testKey, nil)))
	assert.NotContains(t, plan.String(), testKey)
	assert.Equal(t, "[redacted]", plan.Writes()[0].Tool)
}

func TestADryRunFailsOnAFileThatARealRunCouldNotSend(t *testing.T) {
	path := filepath.Join(t.TempDir(), "receipt.txt")
	require.NoError(t, os.WriteFile(path, []byte("paid"), 0o600))
	file, err := casa.FileAttachment(path)
	require.NoError(t, err)
	require.NoError(t, os.Remove(path))

	var plan casa.Plan
	client, _ := recording(t, casa.WithDryRun(&plan))
	require.ErrorIs(t, write(t.Context(), client, casa.WithAttachments(file)), casa.ErrInvalid)
	assert.Empty(t, plan.Writes())
}

func TestADryRunDoesNotCallAReplayOrAReadPlanned(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		realID := mustID(t)(f.keyedTask(f.replica()))
		dryRun := f.replica(casa.WithDryRun(&casa.Plan{}))

		replay, err := f.keyedTask(dryRun)
		assert.Equal(t, realID, mustID(t)(replay, err))
		assert.False(t, replay.Planned)

		tasks, err := dryRun.ListTasks(t.Context(), casa.ListTasksArgs{})
		require.NoError(t, err)
		assert.False(t, tasks.Planned)
	})
}

func TestADryRunPlansNothingAfterItsContextEnds(t *testing.T) {
	var plan casa.Plan
	client, _ := recording(t, casa.WithDryRun(&plan))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, write(ctx, client), context.Canceled)
	assert.Empty(t, plan.Writes())
}

func TestAPlanUsesTheClientsRateLimit(t *testing.T) {
	var plan casa.Plan
	client, _ := recording(t, casa.WithDryRun(&plan), casa.WithRateLimit(5, time.Minute))
	for range 30 {
		require.NoError(t, write(t.Context(), client))
	}
	assert.Contains(t, plan.String(), "about 6 min")
}

func TestAPlannedUpdateByEnsureHasItsRecordsHome(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		bill := waterBill(40)
		bill.Home = "Lake House"
		mustID(t)(f.ensureBill(bill))

		var plan casa.Plan
		bill.Cost = new(41.5)
		mustID(t)(casa.Ensure(t.Context(), f.replica(casa.WithDryRun(&plan)), "bill", bill))
		require.Len(t, plan.Writes(), 1)
		assert.Equal(t, "update_service", plan.Writes()[0].Tool)
		assert.Equal(t, "Lake House", plan.Writes()[0].Home)
	}, casatest.WithHomes("Maple House", "Lake House"))
}
