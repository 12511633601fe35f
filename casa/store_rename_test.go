package casa_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// homesOfKeys returns the home of each key.
func (f *fleet) homesOfKeys() map[string]string {
	writes, err := f.replica().KeyedWrites(f.t.Context(), "")
	require.NoError(f.t, err)
	homes := map[string]string{}
	for _, write := range writes {
		homes[write.Key] = write.Home
	}
	return homes
}

// renameHalfway has a rename of the only key fail between making the copy and removing the original.
func (f *fleet) renameHalfway(from, to string) {
	for step := 1; len(f.homesOfKeys()) == 1; step++ {
		client, link := f.linked()
		link.cut(step, 0)
		require.Error(f.t, client.RenameKey(f.t.Context(), from, to))
	}
}

func TestAKeyWhoseUpdateIsInDoubtIsNotRenamed(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		mustID(t)(f.ensureBill(waterBill(40)))
		f.Inject(casatest.Fault{LoseReply: true})
		require.Error(t, errOf(f.ensureBill(waterBill(41))))
		require.ErrorIs(t, f.replica().RenameKey(t.Context(), "bill", "water"), casa.ErrOutcomeUnknown)
		assert.Equal(t, map[string]string{"bill": ""}, f.homesOfKeys())
		require.NoError(t, f.replica().Forget(t.Context(), "bill"), "such an update makes no second record")
	})
}

func TestOnlyTheLatestRenameCanBeRepeated(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, client := t.Context(), f.replica()
		id := mustID(t)(casa.Ensure(ctx, client, "a", waterBill(40)))
		mustID(t)(f.ensureService(client, "Gas"))
		require.NoError(t, client.RenameKey(ctx, "a", "b"))
		require.NoError(t, client.RenameKey(ctx, "b", "bill"))
		require.NoError(t, client.RenameKey(ctx, "bill", "bill"))
		assert.Equal(t, id, mustID(t)(f.ensureBill(waterBill(41))))
		assert.Equal(t, `update_service {"cost":41,"service_id":"`+id+`"}`, f.lastCall())

		require.NoError(t, client.RenameKey(ctx, "b", "bill"))
		for _, names := range [][2]string{{"typo", "bill"}, {"b", "Gas"}, {"b", "new"}} {
			require.ErrorIs(t, client.RenameKey(ctx, names[0], names[1]), casa.ErrInvalid, names)
		}
	})
}

func TestARepeatedRenameKeepsTheKeyThatWasUsedLast(t *testing.T) {
	for _, usedKey := range []string{"old", "bill"} {
		withFleet(t, func(t *testing.T, f *fleet) {
			ctx := t.Context()
			mustID(t)(casa.Ensure(ctx, f.replica(), "old", waterBill(40)))
			f.renameHalfway("old", "bill")
			time.Sleep(time.Second)
			mustID(t)(casa.Ensure(ctx, f.replica(), usedKey, waterBill(41)))

			require.NoError(t, f.replica().RenameKey(ctx, "old", "bill"))
			mustID(t)(f.ensureBill(waterBill(40)))
			assert.InDelta(t, 40, f.bill()["cost"], 0, usedKey)
			assert.Len(t, f.homesOfKeys(), 1)
		})
	}
}

func TestTwoHomesAreNotMerged(t *testing.T) {
	for _, adopted := range []bool{false, true} { // an adopted record has no id of its home
		withFleet(t, func(t *testing.T, f *fleet) {
			ctx, oak, maple := t.Context(), f.replica(casa.WithHome("Oak")), f.replica(casa.WithHome("Maple"))
			mustID(t)(f.ensureService(oak, "Water"))
			if adopted {
				require.NoError(t, adoptService(ctx, maple, "Gas", "service-1"))
			} else {
				mustID(t)(f.ensureService(maple, "Gas"))
			}
			_, err := f.ensureService(maple, "Water")
			require.ErrorContains(t, err, "use a new key")
			assert.NotContains(t, err.Error(), "RenameHome")
			require.ErrorIs(t, maple.RenameHome(ctx, "Oak", "Maple"), casa.ErrInvalid)
			require.ErrorContains(t, maple.RenameHome(ctx, "Typo", "Birch"), "no key has that home")
			require.ErrorIs(t, maple.RenameHome(ctx, "Oak", " "), casa.ErrInvalid)
			require.NoError(t, maple.RenameHome(ctx, "Oak", "Oak"))
			assert.Equal(t, map[string]string{"Water": "Oak", "Gas": "Maple"}, f.homesOfKeys())
		}, casatest.WithHomes("Oak", "Maple"))
	}
}

func TestRenameHomeAfterASyncUnderTheNewName(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, before, after := t.Context(), f.replica(casa.WithHome("Old")), f.replica(casa.WithHome("New"))
		mustID(t)(f.ensureService(before, "Water"))
		mustID(t)(f.ensureService(f.replica(casa.WithHome("Cabin")), "Phone"))
		f.RenameHome("Old", "New")
		mustID(t)(f.ensureService(after, "Gas"))
		require.ErrorContains(t, errOf(f.ensureService(after, "Water")), "RenameHome")
		require.NoError(t, after.RenameHome(ctx, "Old", "New"))
		assert.Equal(t, map[string]string{"Water": "New", "Gas": "New", "Phone": "Cabin"}, f.homesOfKeys())
	}, casatest.WithHomes("Old", "Cabin"))
}

func TestRenameHomeSurvivesAFailureAtAnyStep(t *testing.T) {
	for step := 1; step <= 6; step++ {
		withFleet(t, func(t *testing.T, f *fleet) {
			ctx := t.Context()
			for _, key := range []string{"a", "b"} {
				require.NoError(t, adoptService(ctx, f.replica(casa.WithHome("First")), key, "service-"+key))
			}
			for _, names := range [][2]string{{"First", "Second"}, {"Second", "Third"}} {
				client, link := f.linked()
				link.cut(step, 0)
				_ = client.RenameHome(ctx, names[0], names[1])
				require.NoError(t, f.replica().RenameHome(ctx, names[0], names[1]))
			}
			assert.Equal(t, map[string]string{"a": "Third", "b": "Third"}, f.homesOfKeys())
		})
	}
}

func TestRenameHomeReachesAKeysEarlierWrites(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, before, after := t.Context(), f.replica(casa.WithHome("Old")), f.replica(casa.WithHome("New"))
		id := mustID(t)(casa.Ensure(ctx, before, "bill", waterBill(40)))
		f.Inject(casatest.Fault{Refusal: "Not now."})
		require.NoError(t, errOf(casa.Ensure(ctx, before, "bill", waterBill(41))))
		for _, names := range [][2]string{{"Old", "Interim"}, {"Interim", "New"}} {
			f.RenameHome(names[0], names[1])
			require.NoError(t, after.RenameHome(ctx, names[0], names[1]))
		}
		assert.Equal(t, id, mustID(t)(after.CreateService(ctx, waterBill(40), casa.WithIdempotencyKey("bill"))))
		assert.Equal(t, id, mustID(t)(casa.Ensure(ctx, after, "bill", waterBill(41))))
		assert.InDelta(t, 41, f.bill()["cost"], 0)
	}, casatest.WithHomes("Old"))
}

func TestNamingTheHomeLeavesWritesWithoutOneAlone(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, client := t.Context(), f.replica()
		id := mustID(t)(f.ensureService(client, "Water"))
		require.NoError(t, adoptService(ctx, f.replica(casa.WithHome("Oak")), "Gas", "service-1"))
		update := casa.UpdateServiceArgs{ServiceID: id, Cost: new(1.0)}
		require.NoError(t, errOf(client.UpdateService(ctx, update, casa.WithIdempotencyKey("update"))))
		require.NoError(t, suggest(ctx, client, casa.WithIdempotencyKey("suggestion")))
		require.NoError(t, client.RenameHome(ctx, "", "Oak"))
		assert.Equal(t, map[string]string{"Water": "Oak", "Gas": "Oak", "update": "", "suggestion": ""}, f.homesOfKeys())
	})
}

func TestARepeatedRenameKeepsTheNewKeysDoubt(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		mustID(t)(casa.Ensure(t.Context(), f.replica(), "old", waterBill(40)))
		f.renameHalfway("old", "bill")
		f.Inject(casatest.Fault{LoseReply: true})
		require.Error(t, errOf(f.ensureBill(waterBill(41))))
		require.NoError(t, f.replica().RenameKey(t.Context(), "old", "bill"))
		assert.Len(t, f.doubts(), 1)
	})
}

func TestARenameOfAWriteWithoutARecordCanBeRepeated(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		require.NoError(t, suggest(t.Context(), f.replica(), casa.WithIdempotencyKey("old")))
		f.renameHalfway("old", "new")
		require.NoError(t, f.replica().RenameKey(t.Context(), "old", "new"))
		assert.Equal(t, map[string]string{"new": ""}, f.homesOfKeys())
	})
}

func TestARenameAfterARefusedUpdateSendsNothingAgain(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		mustID(t)(casa.Ensure(t.Context(), f.replica(), "old", waterBill(40)))
		f.Inject(casatest.Fault{Refusal: "Not now."})
		require.NoError(t, errOf(casa.Ensure(t.Context(), f.replica(), "old", waterBill(41))))
		require.NoError(t, f.replica().RenameKey(t.Context(), "old", "bill"))
		mustID(t)(f.ensureBill(waterBill(40)))
		assert.Len(t, f.writes(), 2)
	})
}

func TestAHomeThatWasRenamedIsStillAnotherHome(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		for _, home := range []string{"Oak", "Birch"} {
			require.NoError(t, adoptService(t.Context(), f.replica(casa.WithHome(home)), home, "service-"+home))
		}
		require.NoError(t, f.replica().RenameHome(t.Context(), "Birch", "Maple"))
		require.ErrorContains(t, f.replica().RenameHome(t.Context(), "Oak", "Maple"), "would merge")
	})
}

func TestAMoveToAHomeWithoutKeysIsNoRename(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		oak, maple := f.replica(casa.WithHome("Oak")), f.replica(casa.WithHome("Maple"))
		for _, name := range []string{"Water", "Gas"} {
			mustID(t)(f.ensureService(oak, name))
		}
		for _, name := range []string{"Water", "Gas"} {
			_, err := f.ensureService(maple, name)
			require.ErrorContains(t, err, "use a new key")
			assert.NotContains(t, err.Error(), "RenameHome")
		}
		assert.Len(t, f.reads(), 1+2, "the two errors share their reads")

		err := maple.RenameHome(t.Context(), "Oak", "Maple")
		require.ErrorIs(t, err, casa.ErrInvalid)
		require.ErrorContains(t, err, `still has a home called "Oak"`)
		assert.Equal(t, map[string]string{"Water": "Oak", "Gas": "Oak"}, f.homesOfKeys())
	}, casatest.WithHomes("Oak", "Maple"))
}

func TestAFailedReadDoesNotStopRenameHome(t *testing.T) {
	for _, status := range []int{403, 503} {
		withFleet(t, func(t *testing.T, f *fleet) {
			mustID(t)(f.ensureService(f.replica(casa.WithHome("Oak")), "Water"))
			f.RenameHome("Oak", "Elm")
			f.Inject(casatest.Fault{Status: status, Times: casatest.Always})
			require.NoError(t, f.replica().RenameHome(t.Context(), "Oak", "Elm"))
			assert.Equal(t, map[string]string{"Water": "Elm"}, f.homesOfKeys())
		}, casatest.WithHomes("Oak"))
	}
}

func TestAHomeOfAdoptedKeysCanBeRenamedAfterACreate(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.addService("Water")
		recoverRecord(t, f.replica(), "Water", casa.CreateServiceArgs{Home: "Oak", Name: "Water"})
		f.RenameHome("Oak", "Elm")
		elm := f.replica(casa.WithHome("Elm"))
		mustID(t)(f.ensureService(elm, "Gas"))
		require.ErrorContains(t, errOf(f.ensureService(elm, "Water")), "RenameHome")
		require.NoError(t, elm.RenameHome(t.Context(), "Oak", "Elm"))
		assert.Equal(t, map[string]string{"Water": "Elm", "Gas": "Elm"}, f.homesOfKeys())
	}, casatest.WithHomes("Oak"))
}
