package casa_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/internal/spec"
)

func waterBill(cost float64) casa.CreateServiceArgs {
	return casa.CreateServiceArgs{Name: "Water", Cost: &cost}
}

func (f *fleet) ensureBill(args casa.CreateServiceArgs, files ...casa.Attachment) (*casa.Result, error) {
	return casa.Ensure(f.t.Context(), f.replica(), "bill", args, casa.WithAttachments(files...))
}

// bill returns the fields of the only service.
func (f *fleet) bill() map[string]any {
	require.Len(f.t, f.Records("service"), 1)
	return f.Records("service")[0].Fields
}

// writes returns the calls that Casa got, without the reads.
func (f *fleet) writes() []casatest.Call {
	return slices.DeleteFunc(f.Calls(), isRead)
}

func isRead(call casatest.Call) bool {
	tool := spec.Lookup(call.Tool)
	return tool != nil && !tool.Writes
}

func (f *fleet) lastCall() string {
	call := f.writes()[len(f.writes())-1]
	return call.Tool + " " + string(call.Args)
}

func (f *fleet) fileTexts() (texts []string) {
	for _, file := range f.Files() {
		texts = append(texts, string(file.Data))
	}
	return texts
}

func TestEnsureSendsOnlyWhatChanged(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		id := mustID(t)(f.ensureBill(waterBill(40)))
		_, err := f.Client().
			UpdateService(t.Context(), casa.UpdateServiceArgs{ServiceID: id, Name: new("Renamed in the app")})
		require.NoError(t, err)

		for i, cost := range []float64{41.5, 40, 41.5, 0} {
			for _, replayed := range []bool{false, true} {
				res, err := f.ensureBill(waterBill(cost))
				assert.Equal(t, id, mustID(t)(res, err))
				assert.Equal(t, replayed, res.Replayed)
				assert.Equal(t, "service", res.Created.EntityType)
				assert.Len(t, f.writes(), 3+i)
				assert.Equal(t, fmt.Sprintf(`update_service {"cost":%v,"service_id":%q}`, cost, id), f.lastCall())
			}
		}
		assert.Equal(t, "Renamed in the app", f.bill()["name"])
	})
}

func TestEnsureCostsTheSameAfterManyChanges(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		client, link := f.linked()
		var used []int
		for i := range 30 {
			before := link.used
			mustID(t)(casa.Ensure(t.Context(), client, "bill", waterBill(float64(i))))
			used = append(used, link.used-before)
		}
		assert.Equal(t, used[3], used[29])
		keys := map[string]bool{}
		for _, put := range link.seen.all() {
			keys[strings.Fields(put)[0]] = true
		}
		assert.Len(t, keys, 2, "the account's address and the key")
	})
}

func TestEnsureAndIdempotencyKeysShareACreate(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		key, file := casa.WithIdempotencyKey("bill"), textFile(t, "a.txt", "one")
		create := func() (*casa.Result, error) {
			return f.replica().
				Call(t.Context(), "create_service", json.RawMessage(`{"name":"Water","cost":40.0,"notes":null}`), key, casa.WithAttachments(file))
		}
		id := mustID(t)(create())
		assert.Equal(t, id, mustID(t)(f.ensureBill(waterBill(40), file)))
		assert.Len(t, f.writes(), 1)
		assert.Equal(t, id, mustID(t)(f.ensureBill(waterBill(41))))
		assert.Equal(t, id, mustID(t)(create()))
		assert.Len(t, f.writes(), 2)

		id = mustID(t)(casa.Ensure(t.Context(), f.replica(), "deck", deckTask))
		assert.Equal(t, id, mustID(t)(f.keyedTask(f.replica())))
	})
}

func TestEnsureEmptiesATextThatIsNoLongerSet(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		id := mustID(t)(f.ensureBill(casa.CreateServiceArgs{Name: "Water", Notes: "old", Autopay: new(true)}))
		for range 2 {
			mustID(t)(f.ensureBill(casa.CreateServiceArgs{Name: "Water", Autopay: new(false)}))
		}
		assert.Equal(t, fmt.Sprintf(`update_service {"autopay":false,"notes":"","service_id":%q}`, id), f.lastCall())
		assert.Len(t, f.writes(), 2)
	})
}

func TestEnsureNamesWhatItCannotDo(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, client, file := t.Context(), f.replica(), textFile(t, "a.txt", "one")
		mustID(
			t,
		)(
			f.ensureBill(
				casa.CreateServiceArgs{Name: "Water", Cost: new(1.0), RenewalDate: casa.NewDate(2026, time.May, 1)},
			),
		)
		mustID(t)(casa.Ensure(ctx, client, "deck", deckTask))
		_, unset := f.ensureBill(casa.CreateServiceArgs{Name: "New name"}, file)
		require.ErrorContains(t, unset, "renewal_date is no longer set")
		for want, err := range map[string]error{
			"cost is no longer set":    unset,
			"item_id differs":          errOf(casa.Ensure(ctx, client, "deck", casa.CreateTaskArgs{Title: "New", ItemID: "item-1"})),
			"the tool create_task":     errOf(casa.Ensure(ctx, client, "deck", waterBill(1))),
			"name is required":         errOf(f.ensureBill(casa.CreateServiceArgs{})),
			"keep files with a room":   errOf(casa.Ensure(ctx, client, "room", casa.CreateRoomArgs{Name: "Den"}, casa.WithAttachments(file))),
			"it has no content":        errOf(casa.Ensure(ctx, client, "new", deckTask, casa.WithAttachments(casa.Attachment{}))),
			"no WithIdempotencyKey":    errOf(casa.Ensure(ctx, client, "deck", deckTask, casa.WithIdempotencyKey("other"))),
			"client with WithStore":    errOf(casa.Ensure(ctx, f.Client(), "deck", deckTask)),
			"idempotency key is empty": errOf(casa.Ensure(ctx, client, "", deckTask)),
		} {
			require.ErrorIs(t, as[*casa.CallError](t, err), casa.ErrInvalid, want)
			require.ErrorContains(t, err, want)
		}
		assert.Len(t, f.writes(), 2)
	})
}

func TestEnsureKeepsARecordInItsHome(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ensure := func(defaultHome, home string, cost float64) (*casa.Result, error) {
			args := waterBill(cost)
			args.Home = home
			return casa.Ensure(
				t.Context(),
				f.replica(casa.WithHome(defaultHome)),
				"bill",
				args,
				attach(t, "a.txt", fmt.Append(nil, cost)),
			)
		}
		res, err := ensure("Typo", "", 1)
		require.NoError(t, err)
		require.False(t, res.OK)
		id := mustID(t)(ensure("Cabin", "", 1))
		assert.Equal(t, id, mustID(t)(ensure("Town", "Cabin", 2)))
		assert.Equal(t, id, mustID(t)(ensure("", "", 3)))
		assert.Equal(t, []string{"1", "2", "3"}, f.fileTexts())
		require.ErrorContains(t, errOf(ensure("Town", "", 3)), `home is "Town", but the record is in "Cabin"`)
	}, casatest.WithHomes("Town", "Cabin"))
}

func TestEnsureSendsARefusedUpdateAgain(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		mustID(t)(f.ensureBill(waterBill(40)))
		f.Deny("", "tools.services", "edit")
		for range 2 {
			res, err := f.ensureBill(waterBill(41))
			require.NoError(t, err)
			assert.Equal(t, "update_service", as[*casa.Refusal](t, errOf(res.CreatedID())).Tool)
		}
		mustID(t)(f.ensureBill(waterBill(40)))
		assert.Len(t, f.writes(), 3)
	})
}

func TestEnsureAttachesEachFileOnce(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		var files []casa.Attachment
		var texts []string
		for i := range 13 {
			files, texts = append(files, textFile(t, "scan.txt", fmt.Sprint(i))), append(texts, fmt.Sprint(i))
		}
		res, err := f.ensureBill(waterBill(40), append(files[:7:7], files[0], files[6])...)
		id := mustID(t)(res, err)
		assert.Equal(t, "create_service", res.Tool)
		assert.Len(t, f.writes(), 2)

		assert.Equal(t, id, mustID(t)(f.ensureBill(waterBill(40))))
		assert.Equal(t, id, mustID(t)(f.ensureBill(waterBill(41), files...)))
		assert.Equal(t, id, mustID(t)(f.ensureBill(waterBill(41), textFile(t, "renamed.txt", "3"))))
		assert.Len(t, f.writes(), 5)
		assert.Equal(t, texts, f.fileTexts())
		for _, file := range f.Files() {
			assert.Equal(t, id, file.RecordID)
		}
	})
}

func TestEnsureAfterADoubtWhileTheValueMovedOn(t *testing.T) {
	for _, tool := range []string{"create_service", "attach_file"} {
		for _, happened := range []bool{true, false} {
			for _, last := range []float64{40, 41, 42} {
				withFleet(t, func(t *testing.T, f *fleet) {
					file := textFile(t, "a.txt", "one")
					if tool != "create_service" {
						mustID(t)(f.ensureBill(waterBill(40)))
					}
					f.Inject(casatest.Fault{Tool: tool, LoseReply: happened, LoseRequest: !happened})
					require.ErrorIs(t, errOf(f.ensureBill(waterBill(41), file)), casa.ErrOutcomeUnknown)
					calls := f.writes()

					_, err := f.ensureBill(waterBill(last))
					require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
					assert.Equal(t, calls[len(calls)-1].CorrelationID, as[*casa.CallError](t, err).CorrelationID)
					assert.Len(t, f.writes(), len(calls))
					require.Len(t, f.doubts(), 1)
					assert.Equal(t, [2]string{"bill", tool}, [2]string{f.doubts()[0].Key, f.doubts()[0].Tool})

					f.settleTruthfully("service")
					assert.Equal(t, mustID(t)(f.ensureBill(waterBill(last), file)), f.Records("service")[0].ID)
					assert.InDelta(t, last, f.bill()["cost"], 0)
					assert.Len(t, f.Files(), 1)
				})
			}
		}
	}
}

func TestEnsureNeedsTheIDOnlyForAChange(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Tool: "create_service", LoseReply: true})
		require.Error(t, errOf(f.ensureBill(waterBill(40))))
		require.NoError(t, f.replica().SettleAsDone(t.Context(), f.doubts()[0], ""))
		require.NoError(t, errOf(f.ensureBill(waterBill(40))))
		require.ErrorContains(t, errOf(f.ensureBill(waterBill(41))), "its id is not known")

		require.NoError(
			t,
			f.replica().SettleAsDone(t.Context(), casa.WriteInDoubt{Key: "bill"}, f.Records("service")[0].ID),
		)
		mustID(t)(f.ensureBill(waterBill(41)))
		assert.InDelta(t, 41, f.bill()["cost"], 0)
	})
}

func TestReplicasEnsureAtOnce(t *testing.T) {
	for _, values := range []int{1, 6} {
		withFleet(t, func(t *testing.T, f *fleet) {
			f.Inject(casatest.Fault{Delay: time.Second, Times: casatest.Always})
			for round := range 2 { // to create, then to update
				var wg sync.WaitGroup
				for i := range 6 {
					client := f.replica(casa.WithRateLimit(1, time.Minute))
					require.NoError(t, read(t.Context(), client)) // so that all plan their write before any sends it
					wg.Go(func() {
						res, err := casa.Ensure(t.Context(), client, "bill", waterBill(float64(10*round+i%values)))
						assert.True(t, err == nil && res.Created.ID == f.Records("service")[0].ID, "%v", err)
					})
				}
				wg.Wait()
				assert.Len(t, f.Activity(), values*(round+1))
			}
			res, err := f.ensureBill(waterBill(f.bill()["cost"].(float64)))
			require.NoError(t, err)
			assert.True(t, res.Replayed, "the store and Casa agree on which value came last")
		})
	}
}

func TestEnsureSurvivesACrashAtAnyStep(t *testing.T) {
	faults := []casatest.Fault{{}, {}, {LoseReply: true}, {LoseRequest: true}, {Status: 429}, {Status: 403}}
	for seed := range uint64(20) {
		withFleet(t, func(t *testing.T, f *fleet) {
			rng := rand.New(rand.NewPCG(seed, 0))
			var files []casa.Attachment
			var texts []string
			for round := range 15 {
				for range rng.IntN(2) * rng.IntN(8) {
					texts = append(texts, fmt.Sprint(len(texts)))
					files = append(files, textFile(t, "scan.txt", texts[len(texts)-1]))
				}
				client, link := f.linked()
				link.applies = rng.IntN(2) == 0
				link.cut(1+rng.IntN(20), 0)
				fault := faults[rng.IntN(len(faults))]
				if len(f.Records("service")) == 0 {
					fault.Tool = "create_service" // and not the read before it
				}
				f.Inject(fault)
				cost := float64(rng.IntN(3))
				_, err := casa.Ensure(t.Context(), client, "bill", waterBill(cost), casa.WithAttachments(files...))
				f.ClearFaults()
				if err != nil {
					f.settleTruthfully("service")
					if rng.IntN(2) == 0 {
						continue
					}
					mustID(t)(f.ensureBill(waterBill(cost), files...))
				}
				require.InDelta(t, cost, f.bill()["cost"], 0, "seed %d, round %d", seed, round)
				require.Equal(t, texts, f.fileTexts(), "seed %d, round %d", seed, round)
			}
		})
	}
}

func TestEnsureDoesNotUndoALaterReplicasChange(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		mustID(t)(f.ensureBill(waterBill(39)))
		time.AfterFunc(time.Second, func() { assert.NoError(t, errOf(f.ensureBill(waterBill(41)))) })
		slow := f.replica(casa.WithRateLimit(1, time.Minute)) // its file waits a minute after its update
		mustID(t)(casa.Ensure(t.Context(), slow, "bill", waterBill(40), attach(t, "a.txt", []byte("one"))))
		assert.InDelta(t, 41, f.bill()["cost"], 0)
		assert.Len(t, f.Files(), 1)
	})
}

func TestEnsureKeepsRequiredFieldsThatAreLeftOut(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, client, keep := t.Context(), f.replica(), casa.WithUnsetFieldsKept()
		require.ErrorContains(
			t,
			errOf(casa.Ensure(ctx, client, "roof", casa.CreateExpenseArgs{Payee: "Bob"}, keep)),
			"is required",
		)
		id := mustID(
			t,
		)(
			casa.Ensure(ctx, client, "roof", casa.CreateExpenseArgs{Amount: 900, Category: casa.ExpenseCategoryRoof}),
		)
		mustID(t)(casa.Ensure(ctx, client, "roof", casa.CreateExpenseArgs{Payee: "Bob"}, keep))
		assert.Equal(t, `update_expense {"expense_id":"`+id+`","payee":"Bob"}`, f.lastCall())
		require.ErrorIs(
			t,
			errOf(casa.Ensure(ctx, client, "roof", casa.CreateExpenseArgs{}, keep, casa.WithPaused())),
			casa.ErrInvalid,
		)
	})
}

func TestAPlanEndsPausedOrNotAsLastAsked(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		gutters := casa.CreateMaintenancePlanArgs{Title: "Clear the gutters", EveryN: 6, Unit: "month"}
		paused := func(opts ...casa.CallOption) bool {
			_, _ = casa.Ensure(t.Context(), f.replica(), "plan", gutters, opts...)
			time.Sleep(time.Hour)
			return f.Records("maintenance")[0].Fields["active"] == false
		}
		assert.True(t, paused(casa.WithPaused()))
		assert.True(t, paused(casa.WithUnsetFieldsKept()))
		assert.False(t, paused())
		f.Inject(casatest.Fault{LoseReply: true})
		assert.True(t, paused(casa.WithPaused()))
		assert.Equal(t, `Change a maintenance plan "Clear the gutters"; Active: no`, f.doubts()[0].Summary)
		assert.False(t, paused())
		assert.Len(t, f.writes(), 5)
	})
}
