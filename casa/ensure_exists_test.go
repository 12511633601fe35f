package casa_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// reads returns each read that Casa got, with its arguments.
func (f *fleet) reads() (reads []string) {
	for _, call := range f.Calls() {
		if isRead(call) {
			reads = append(reads, call.Tool+" "+string(call.Args))
		}
	}
	return reads
}

// addService makes a service that belongs to no key, as a person would in the app.
func (f *fleet) addService(name string) string {
	return mustID(f.t)(f.Client().CreateService(f.t.Context(), casa.CreateServiceArgs{Name: name}))
}

// ensureService uses the name as the key.
func (f *fleet) ensureService(client *casa.Client, name string, opts ...casa.CallOption) (*casa.Result, error) {
	return casa.Ensure(f.t.Context(), client, name, casa.CreateServiceArgs{Name: name}, opts...)
}

// existingIDs returns the ids in the Rows of err, which must be an ExistsError.
func existingIDs(t *testing.T, err error) (ids []string) {
	t.Helper()
	for _, row := range as[*casa.ExistsError](t, err).Rows {
		ids = append(ids, row.ID)
	}
	return ids
}

func TestEnsureDoesNotDuplicateARecordOfNoKey(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		id := f.addService("water")
		f.addService("Water softener")
		var plan casa.Plan
		for _, client := range []*casa.Client{f.replica(), f.replica(casa.WithDryRun(&plan))} {
			_, err := f.ensureService(client, "Water")
			assert.Equal(t, []string{id}, existingIDs(t, err))
			require.ErrorIs(t, as[*casa.CallError](t, err), casa.ErrInvalid)
			require.ErrorContains(t, err, id)
			require.ErrorContains(t, err, "WithDuplicateAllowed")
		}
		assert.Empty(t, plan.Writes())
		assert.Len(t, f.writes(), 2)

		for range 2 {
			assert.NotEqual(t, id, mustID(t)(f.ensureService(f.replica(), "Water", casa.WithDuplicateAllowed())))
		}
		assert.Len(t, f.writes(), 3)
		assert.Len(t, f.reads(), 2)
	})
}

func TestARunReadsEachListOnce(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		run := func() {
			client := f.replica()
			var wg sync.WaitGroup
			for i := range 100 {
				for _, home := range []string{"Town", "Cabin"} {
					key := fmt.Sprint(home, i)
					wg.Go(func() {
						assert.NoError(
							t,
							errOf(casa.Ensure(t.Context(), client, key, casa.CreateTaskArgs{Home: home, Title: key})),
						)
					})
				}
			}
			wg.Wait()
		}
		run()
		run()
		assert.ElementsMatch(t, []string{
			`list_tasks {"home":"Town","status":"all"}`, `list_tasks {"home":"Cabin","status":"all"}`,
		}, f.reads())
		assert.Len(t, f.writes(), 200)
	}, casatest.WithHomes("Town", "Cabin"))
}

func TestARunEndsAfterAPauseOrHalfAnHour(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		client := f.replica()
		for i := range 31 {
			mustID(t)(f.ensureService(client, fmt.Sprint("Bill ", i)))
			assert.Len(t, f.reads(), 1+i/30)
			time.Sleep(time.Minute)
		}
		id := f.addService("Water")
		time.Sleep(time.Minute)
		assert.Equal(t, []string{id}, existingIDs(t, errOf(f.ensureService(client, "Water"))))
	})
}

func TestARecordDeletedSinceTheReadBlocksNothing(t *testing.T) {
	earlierCalls := map[string]func(*fleet, *casa.Client){
		"another create": func(f *fleet, client *casa.Client) { mustID(f.t)(f.ensureService(client, "Phone")) },
		"the same key":   func(f *fleet, client *casa.Client) { existingIDs(f.t, errOf(f.ensureService(client, "Water"))) },
		"another key, a minute ago": func(f *fleet, client *casa.Client) {
			existingIDs(f.t, errOf(f.ensureService(client, "Gas")))
			time.Sleep(time.Minute)
		},
		"a create in a later run": func(f *fleet, client *casa.Client) {
			existingIDs(f.t, errOf(f.ensureService(client, "Gas")))
			time.Sleep(time.Hour)
			mustID(f.t)(f.ensureService(client, "Phone"))
		},
		"a forgotten key": func(f *fleet, client *casa.Client) {
			require.NoError(f.t, casa.Adopt(f.t.Context(), client, "Water", f.Records("service")[0].ID, waterBill(1)))
			existingIDs(f.t, errOf(f.ensureService(client, "Gas")))
			require.NoError(f.t, client.Forget(f.t.Context(), "Water"))
		},
	}
	for name, earlierCall := range earlierCalls {
		withFleet(t, func(t *testing.T, f *fleet) {
			client, id := f.replica(), f.addService("Water")
			f.addService("Gas")
			earlierCall(f, client)
			f.DeleteRecord(id)
			require.NoError(t, errOf(f.ensureService(client, "Water")), name)
		})
	}
}

func TestALostStoreIsRecoveredWithOneRead(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		for i := range 20 {
			f.addService(fmt.Sprint("Bill ", i))
		}
		client := f.replica()
		for _, record := range f.Records("service") {
			name := record.Fields["name"].(string)
			require.Equal(t, []string{record.ID}, existingIDs(t, errOf(f.ensureService(client, name))))
			require.NoError(t, casa.Adopt(t.Context(), client, name, record.ID, casa.CreateServiceArgs{}))
			assert.Equal(t, record.ID, mustID(t)(f.ensureService(client, name)))
		}
		assert.Len(t, f.reads(), 1)
	})
}

func TestEnsureSearchesOnceTheListShowsARecordOfNoKey(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		item := func(client *casa.Client, name string) error {
			return errOf(casa.Ensure(t.Context(), client, name, casa.CreateInventoryItemArgs{Name: name}))
		}
		require.NoError(t, item(f.replica(), "Oven"))
		require.NoError(t, item(f.replica(), "Fan"))
		assert.Equal(t, []string{"search_inventory {}", "search_inventory {}"}, f.reads())

		mustID(t)(f.Client().CreateInventoryItem(t.Context(), casa.CreateInventoryItemArgs{Name: "Lamp"}))
		client := f.replica()
		require.NoError(t, item(client, "Kettle"))
		// The list that the client holds lacks this record, as a list that was cut short would.
		id := mustID(t)(f.Client().CreateInventoryItem(t.Context(), casa.CreateInventoryItemArgs{Name: "Fridge"}))
		assert.Equal(t, []string{id}, existingIDs(t, item(client, "Fridge")))
		assert.Equal(t, []string{
			"search_inventory {}", `search_inventory {"query":"Kettle"}`, `search_inventory {"query":"Fridge"}`,
		}, f.reads()[2:])
	})
}

func TestKeysMayShareAName(t *testing.T) {
	faults := map[string]casatest.Fault{
		"done": {}, "in doubt": {Tool: "create_service", LoseReply: true},
	}
	for name, fault := range faults {
		withFleet(t, func(t *testing.T, f *fleet) {
			f.Inject(fault)
			_, _ = casa.Ensure(t.Context(), f.replica(), "first", waterBill(1))
			require.NoError(t, errOf(casa.Ensure(t.Context(), f.replica(), "second", waterBill(2))), name)
			assert.Len(t, f.Records("service"), 2)

			id := f.addService("Water")
			assert.Contains(t, existingIDs(t, errOf(casa.Ensure(t.Context(), f.replica(), "third", waterBill(3)))), id)
		})
	}
}

func TestACreateInDoubtAccountsOnlyForItsOwnNameHomeAndKind(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, town, cabin := t.Context(), f.replica(casa.WithHome("Town")), f.replica(casa.WithHome("Cabin"))
		for _, tool := range []string{"create_service", "create_service", "create_contact"} {
			f.Inject(casatest.Fault{Tool: tool, LoseReply: true})
		}
		require.Error(t, errOf(f.ensureService(town, "Gas")))
		require.Error(t, errOf(casa.Ensure(ctx, cabin, "cabin", waterBill(1))))
		require.Error(t, errOf(casa.Ensure(ctx, town, "contact", casa.CreateContactArgs{Name: "Water"})))

		id := mustID(t)(f.Client(casa.WithHome("Town")).CreateService(ctx, waterBill(1)))
		assert.Equal(t, []string{id}, existingIDs(t, errOf(f.ensureService(f.replica(casa.WithHome("Town")), "Water"))))
	}, casatest.WithHomes("Town", "Cabin"))
}

func TestTwoReplicasWithOneKeyShareItsRecord(t *testing.T) {
	for _, hasNamesake := range []bool{false, true} {
		withFleet(t, func(t *testing.T, f *fleet) {
			if hasNamesake {
				f.addService("Water")
			}
			f.Inject(casatest.Fault{Tool: "list_services", Delay: 5 * time.Second})
			var wg sync.WaitGroup
			wg.Go(func() { assert.NoError(t, errOf(f.ensureBill(waterBill(41)))) })
			synctest.Wait()
			id := mustID(t)(casa.Ensure(t.Context(), f.replica(), "bill", waterBill(40), casa.WithDuplicateAllowed()))
			wg.Wait()
			assert.Equal(t, fmt.Sprintf(`update_service {"cost":41,"service_id":%q}`, id), f.lastCall())
		})
	}
}

func TestAReadThatFailsStopsNoCreate(t *testing.T) {
	cases := map[string]struct {
		fault       casatest.Fault
		isReadAgain bool
	}{
		"forbidden":  {fault: casatest.Fault{Status: 403}},
		"refused":    {fault: casatest.Fault{Refusal: "No."}},
		"unreadable": {},
		"broken":     {casatest.Fault{Status: 500}, true},
		"silent":     {casatest.Fault{Delay: 10 * time.Minute}, true},
	}
	for name, c := range cases {
		withFleet(t, func(t *testing.T, f *fleet) {
			f.SetAnswer("list_services", "You have Water, Gas and Phone.")
			c.fault.Tool, c.fault.Times = "list_services", casatest.Always
			f.Inject(c.fault)
			client, start := f.replica(), time.Now()
			mustID(t)(f.ensureService(client, "Water"))
			assert.LessOrEqual(t, time.Since(start), 3*(2*time.Minute+time.Second), name)

			reads := len(f.reads())
			assert.LessOrEqual(t, reads, 3, name)
			mustID(t)(f.ensureService(client, "Gas"))
			assert.Len(t, f.reads(), reads, name)
			time.Sleep(time.Minute)
			mustID(t)(f.ensureService(client, "Phone"))
			assert.Equal(t, c.isReadAgain, len(f.reads()) > reads, name)
		})
	}
}

func TestAReadLeavesTheCreateHalfOfItsDeadline(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		client, id := f.replica(), f.addService("Gas")
		f.Inject(casatest.Fault{Tool: "list_services", Delay: time.Minute})
		f.Inject(casatest.Fault{Tool: "create_service", Delay: 900 * time.Millisecond})
		mustID(t)(casa.Ensure(within(t, 2*time.Second), client, "bill", waterBill(1)))
		assert.Equal(t, []string{id}, existingIDs(t, errOf(f.ensureService(client, "Gas"))), "the next call reads again")
	})
}

func TestTheReadWaitsForTheRateLimitWithTheCallsPriority(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		client, id := f.replica(casa.WithRateLimit(1, time.Minute)), f.addService("Water")
		require.NoError(t, read(t.Context(), client))
		var wg sync.WaitGroup
		var err error
		wg.Go(func() { _, err = f.ensureService(client, "Water", casa.WithLowPriority()) })
		synctest.Wait()
		require.NoError(t, read(t.Context(), client))
		wg.Wait()
		assert.Equal(t, []string{id}, existingIDs(t, err))
		assert.Equal(t, []string{"list_tasks {}", "list_tasks {}", "list_services {}"}, f.reads())
	})
}

func TestACancelledEnsureSendsNothingAfterItsRead(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Tool: "list_services", Delay: 5 * time.Second})
		ctx, cancel := context.WithCancel(casa.ContextWithGracefulCancel(t.Context()))
		time.AfterFunc(time.Second, cancel)
		require.ErrorIs(t, errOf(casa.Ensure(ctx, f.replica(), "bill", waterBill(1))), context.Canceled)
		assert.Empty(t, f.writes())
	})
}

func TestAFloorIsNotTakenForARoom(t *testing.T) {
	const floorID, roomID = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"
	for _, wording := range []string{
		"- floor %s; name: Garage\n  - room %s; name: Attic",
		"- Garage (id %s)\n  - Attic (id %s)",
		"## Garage (id %s)\n- Attic (id %s)",
		"- floor %s; name: Garage\n- room %s; name: Attic",
	} {
		withFleet(t, func(t *testing.T, f *fleet) {
			f.SetAnswer("list_floors", fmt.Sprintf(wording, floorID, roomID))
			ctx, client := t.Context(), f.replica()
			mustID(t)(casa.Ensure(ctx, client, "a", casa.CreateRoomArgs{Name: "Garage"}))
			mustID(t)(casa.Ensure(ctx, client, "b", casa.CreateFloorArgs{Name: "Attic"}))
			_, err := casa.Ensure(ctx, client, "c", casa.CreateFloorArgs{Name: "Garage"})
			assert.Equal(t, []string{floorID}, existingIDs(t, err), wording)
			_, err = casa.Ensure(ctx, client, "d", casa.CreateRoomArgs{Name: "Attic"})
			assert.Equal(t, []string{roomID}, existingIDs(t, err), wording)
		})
	}
}

func TestARowThatMayHaveTheNameIsNotOfferedForAdoption(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		id := f.addService("Water")
		f.SetAnswer("list_services", "- Water (hot) (id "+id+")")
		_, err := f.ensureService(f.replica(), "Water")
		assert.Empty(t, existingIDs(t, err))
		assert.Len(t, as[*casa.ExistsError](t, err).Similar, 1)

		require.NoError(t, casa.Adopt(t.Context(), f.replica(), "hot", id, casa.CreateServiceArgs{}))
		mustID(t)(f.ensureService(f.replica(), "Water"))
	})
}

func TestRecordsWithoutANameAreNotLookedUp(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, client := t.Context(), f.replica()
		parent := mustID(t)(client.CreateFolder(ctx, casa.CreateFolderArgs{Name: "Taxes"}))
		mustID(t)(casa.Ensure(ctx, client, "folder", casa.CreateFolderArgs{Name: "Taxes", ParentID: parent}))
		mustID(t)(casa.Ensure(ctx, client, "note", casa.CreateNoteArgs{Body: "Hello"}))
		mustID(
			t,
		)(
			casa.Ensure(ctx, client, "expense", casa.CreateExpenseArgs{Amount: 1, Category: casa.ExpenseCategoryRoof}),
		)
		assert.Empty(t, f.reads())
		_, err := casa.Ensure(ctx, client, "top", casa.CreateFolderArgs{Name: "Taxes"})
		assert.Equal(t, []string{parent}, existingIDs(t, err))
	})
}

func TestARowThatMayBeAFloorOrARoomIsOnlySimilar(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.SetAnswer("list_floors", "- Garage (id 11111111-1111-4111-8111-111111111111)")
		_, err := casa.Ensure(t.Context(), f.replica(), "garage", casa.CreateRoomArgs{Name: "Garage"})
		assert.Empty(t, existingIDs(t, err))
		assert.Len(t, as[*casa.ExistsError](t, err).Similar, 1)
	})
}

func TestAWaitAfterA429IsNoFailedRead(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		id := f.addService("Water")
		f.Inject(casatest.Fault{Tool: "list_services", Status: 429, RetryAfter: 45 * time.Second})
		assert.Equal(t, []string{id}, existingIDs(t, errOf(f.ensureService(f.replica(), "Water"))))
	})
}

func TestACreateThatIsWaitingAccountsForNoRow(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		id := f.addService("Water")
		f.Inject(casatest.Fault{Tool: "create_service", Status: 429, RetryAfter: time.Minute})
		var wg sync.WaitGroup
		wg.Go(func() { assert.NoError(t, errOf(f.ensureService(f.replica(), "Water", casa.WithDuplicateAllowed()))) })
		synctest.Wait()
		assert.Equal(t, []string{id}, existingIDs(t, errOf(f.ensureBill(waterBill(1)))))
		wg.Wait()
	})
}

func TestACreateDoesNotGoUncheckedBecauseTheQuotaIsUsedUp(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		id := f.addService("Water")
		client := f.replica(casa.WithRateLimit(2, time.Minute))
		for range 2 {
			require.NoError(t, read(t.Context(), client))
		}
		water := casa.CreateServiceArgs{Name: "Water"}
		_, err := casa.Ensure(within(t, 30*time.Second), client, "water", water)
		require.ErrorIs(t, err, casa.ErrRateLimited)
		require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
		assert.Equal(t, []string{id}, existingIDs(t, errOf(casa.Ensure(within(t, 90*time.Second), client, "water", water))))
	})
}

// recoverRecord is the manual's loop for a lost store.
func recoverRecord[Args casa.RecordArgs](t *testing.T, client *casa.Client, key string, args Args) {
	t.Helper()
	_, err := casa.Check(casa.Ensure(t.Context(), client, key, args))
	if exists, ok := errors.AsType[*casa.ExistsError](err); ok && len(exists.Rows) == 1 {
		var unknown Args
		require.NoError(t, casa.Adopt(t.Context(), client, key, exists.Rows[0].ID, unknown))
		_, err = casa.Check(casa.Ensure(t.Context(), client, key, args))
	}
	require.NoError(t, err)
}

func TestAPassingFailureOfTheListMakesNoDuplicate(t *testing.T) {
	for name, fault := range map[string]casatest.Fault{
		"two 503s": {Status: 503, Times: 2},
		"slow":     {Delay: 100 * time.Second},
		"silent":   {Delay: 10 * time.Minute},
		"lost":     {LoseReply: true},
	} {
		withFleet(t, func(t *testing.T, f *fleet) {
			names, client := []string{"Water", "Gas"}, f.replica()
			for _, name := range names {
				f.addService(name)
			}
			fault.Tool = "list_services"
			f.Inject(fault)
			for _, name := range names {
				recoverRecord(t, client, name, casa.CreateServiceArgs{Name: name})
			}
			assert.Len(t, f.Records("service"), 2, name)
		})
	}
}

func TestASilentListIsNotAwaitedByEachCreateWithADeadline(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Tool: "list_services", Delay: 10 * time.Minute, Times: casatest.Always})
		client := f.replica()
		for i := range 10 {
			name := fmt.Sprint("Bill ", i)
			mustID(t)(casa.Ensure(within(t, time.Minute), client, name, casa.CreateServiceArgs{Name: name}))
		}
		assert.Len(t, f.reads(), 3)
	})
}

func TestAFailingSearchIsRetriedButNotForEachCreate(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		mustID(t)(f.Client().CreateContact(t.Context(), casa.CreateContactArgs{Name: "Plumber"}))
		client := f.replica()
		for i := range 10 {
			name := fmt.Sprint("Contact ", i)
			mustID(t)(casa.Ensure(t.Context(), client, name, casa.CreateContactArgs{Name: name}))
			if i == 0 {
				f.Inject(casatest.Fault{Tool: "list_contacts", Status: 503, Times: casatest.Always})
			}
		}
		assert.Len(t, f.reads(), 2+3)
	})
}

func TestAFailedReadDoesNotReplaceAGoodOne(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		client, id := f.replica(), f.addService("Water")
		mustID(t)(f.ensureService(client, "Gas"))
		f.Inject(casatest.Fault{Tool: "list_services", Status: 503, Times: casatest.Always})
		assert.Equal(t, []string{id}, existingIDs(t, errOf(f.ensureService(client, "Water"))))
	})
}

func TestARowPushedOutOfAFullListIsNotTakenForDeleted(t *testing.T) {
	const listed = 30
	for _, count := range []int{listed, listed + 1, listed + 5} {
		withFleet(t, func(t *testing.T, f *fleet) {
			for range 2 {
				client := f.Client(casa.WithStore(casa.NewMemoryStore(), storeAccount))
				for i := range count {
					title := fmt.Sprint("Note ", i)
					recoverRecord(t, client, title, casa.CreateNoteArgs{Title: title, Body: "Text"})
				}
			}
			assert.Len(t, f.Records("note"), count+count-listed, "only the notes that Casa never listed are made again")
		})
	}
}

func TestEnsureSeesAPlainCreateOfTheSameClient(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		client := f.replica()
		mustID(t)(f.ensureService(client, "Gas"))
		id := mustID(t)(client.CreateService(t.Context(), waterBill(1)))
		assert.Equal(t, []string{id}, existingIDs(t, errOf(f.ensureService(client, "Water"))))
	})
}

func TestTheDefaultHomeSaysNothingOfARecordThatExists(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, client, kept := t.Context(), f.replica(casa.WithHome("Oak")), casa.WithUnsetFieldsKept()
		bill := casa.CreateServiceArgs{Home: "Maple", Name: "Water"}
		plan := casa.CreateMaintenancePlanArgs{Home: "Maple", Title: "Filter", EveryN: 1, Unit: casa.IntervalUnitDay}
		mustID(t)(client.CreateService(ctx, bill))
		recoverRecord(t, client, "bill", bill)
		mustID(t)(casa.Ensure(ctx, client, "plan", plan))

		mustID(t)(casa.Ensure(ctx, client, "bill", casa.CreateServiceArgs{Status: casa.ServiceStatusCancelled}, kept))
		mustID(t)(casa.Ensure(ctx, client, "plan", casa.CreateMaintenancePlanArgs{}, kept, casa.WithPaused()))
		mustID(t)(f.ensureService(client, "Gas", kept))
		assert.Equal(t, "cancelled", f.Records("service")[0].Fields["status"])
		assert.Equal(t, false, f.Records("maintenance")[0].Fields["active"])
		assert.Equal(t, map[string]string{"bill": "Maple", "plan": "Maple", "Gas": "Oak"}, f.homesOfKeys())
	}, casatest.WithHomes("Oak", "Maple"))
}

func TestAnUpdateOfANoteSaysThatItNeedsTheBody(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, client := t.Context(), f.replica()
		mustID(t)(casa.Ensure(ctx, client, "note", casa.CreateNoteArgs{Title: "Old", Body: "Text"}))
		_, err := casa.Ensure(ctx, client, "note", casa.CreateNoteArgs{Title: "New"}, casa.WithUnsetFieldsKept())
		require.ErrorContains(t, err, "body is required in every update of a note")
		assert.Equal(t, "update_note", as[*casa.CallError](t, err).Tool)
	})
}
