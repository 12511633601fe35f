package casa_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func TestAWriteInDoubtBlocksItsKeyUntilItIsSettled(t *testing.T) {
	for _, fault := range []casatest.Fault{{LoseReply: true}, {LoseRequest: true}, {Status: 500}, {LoseReply: true, Status: 504}} {
		withFleet(t, func(t *testing.T, f *fleet) {
			f.Inject(fault)
			sentAt := time.Now().UTC()
			for _, id := range []string{"first", "second", "third"} {
				_, err := f.keyedTask(f.replica(), casa.WithCorrelationID(id))
				require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
				assert.Equal(t, "first", as[*casa.CallError](t, err).CorrelationID)
				time.Sleep(400 * 24 * time.Hour)
			}
			assert.Len(t, f.Calls(), 1)
			assert.Equal(t, []casa.WriteInDoubt{
				{
					Key:           "deck",
					Tool:          "create_task",
					CorrelationID: "first",
					SentAt:        sentAt,
					Summary:       `Add a task "Reseal the deck"`,
					ID:            f.doubts()[0].ID,
				},
			}, f.doubts())

			f.settleTruthfully("task")
			res, err := f.keyedTask(f.replica())
			id := mustID(t)(res, err)
			assert.Equal(t, fault.LoseReply, res.Replayed)
			require.Len(t, f.Records("task"), 1)
			assert.Equal(t, f.Records("task")[0].ID, id)
			assert.Empty(t, f.doubts())
		})
	}
}

func TestOnlyWhatIsUnknownCanBeSettled(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		client, ctx := f.replica(), t.Context()
		require.NoError(t, write(ctx, client, casa.WithIdempotencyKey("answered")))
		f.Inject(casatest.Fault{LoseReply: true})
		require.Error(t, errOf(f.keyedTask(client)))
		doubt := f.doubts()[0]
		for _, key := range []string{"answered", "unused", "", "deck", "\x00"} {
			require.ErrorIs(t, client.SettleAsDone(ctx, casa.WriteInDoubt{Key: key}, "id"), casa.ErrInvalid)
			require.ErrorIs(t, client.SettleAsNotDone(ctx, casa.WriteInDoubt{Key: key}), casa.ErrInvalid)
		}
		require.ErrorIs(t, client.SettleAsDone(ctx, doubt, f.Key), casa.ErrInvalid)

		require.NoError(t, client.SettleAsDone(ctx, doubt, ""))
		res, err := f.keyedTask(client)
		require.NoError(t, err)
		require.Error(t, errOf(res.CreatedID()))
		for _, id := range []string{"mistyped", "corrected"} {
			require.NoError(t, client.SettleAsDone(ctx, doubt, id+"\n"))
			assert.Equal(t, id, mustID(t)(f.keyedTask(client)))
		}
		require.ErrorIs(t, client.SettleAsNotDone(ctx, doubt), casa.ErrInvalid)
	})
}

func TestACrashLeavesInDoubtOnlyWhatWasOnTheWire(t *testing.T) {
	for name, c := range map[string]struct {
		fault   casatest.Fault
		queued  bool
		inDoubt int
	}{
		"waiting for quota": {queued: true},
		"after a 429":       {fault: casatest.Fault{Status: 429, RetryAfter: time.Minute}},
		"on the wire":       {fault: casatest.Fault{Delay: time.Minute}, inDoubt: 1},
	} {
		withFleet(t, func(t *testing.T, f *fleet) {
			dying, link := f.linked(casa.WithRateLimit(1, time.Minute))
			if c.queued {
				require.NoError(t, read(t.Context(), dying))
			}
			f.Inject(c.fault)
			go f.keyedTask(dying) //nolint:errcheck // to the store, its process dies
			synctest.Wait()
			link.cut(1, 0)

			began := time.Now()
			_, err := f.keyedTask(f.replica())
			assert.Equal(t, c.inDoubt == 1, errors.Is(err, casa.ErrOutcomeUnknown), name)
			assert.Len(t, f.doubts(), c.inDoubt, name)
			assert.Less(t, time.Since(began), 11*time.Second, name)
			time.Sleep(5 * time.Minute)
			assert.Len(t, f.Records("task"), 1, name)
		})
	}
}

func TestAStoreThatFailsAtAnyPoint(t *testing.T) {
	for _, applies := range []bool{false, true} {
		for _, times := range []int{1, 2, 0} {
			for at := 1; at <= 6; at++ {
				t.Run(fmt.Sprint("at ", at, " times ", times, " applies ", applies), func(t *testing.T) {
					withFleet(t, func(t *testing.T, f *fleet) {
						f.Inject(casatest.Fault{Status: 429})
						client, link := f.linked()
						link.applies = applies
						link.cut(at, times)
						_, err := f.keyedTask(client)
						if len(f.Records("task")) == 1 {
							require.NoError(t, err, "the result is hidden")
						} else {
							require.ErrorIs(t, err, errStoreDown)
							require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
						}
						if _, _ = f.keyedTask(f.replica()); times > 0 {
							assert.Empty(t, f.doubts(), "a short failure is overcome")
						}
						f.settleTruthfully("task")
						mustID(t)(f.keyedTask(f.replica()))
						assert.Len(t, f.Records("task"), 1)
					})
				})
			}
		}
	}
}

func TestALateAnswerEndsTheDoubt(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Delay: time.Minute})
		client, link := f.linked()
		time.AfterFunc(time.Second, func() { link.cut(1, 15) })
		time.AfterFunc(20*time.Second, func() { assert.Len(t, f.doubts(), 1) })
		id := mustID(t)(f.keyedTask(client))
		assert.Equal(t, id, mustID(t)(f.keyedTask(f.replica())))
	})
}

func TestASenderThatLearnsNothingLeavesASettlementAlone(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Delay: time.Minute, LoseReply: true})
		client, link := f.linked()
		time.AfterFunc(time.Second, func() { link.cut(1, 15) })
		time.AfterFunc(
			20*time.Second,
			func() { assert.NoError(t, f.replica().SettleAsDone(t.Context(), f.doubts()[0], "task-1")) },
		)
		require.ErrorIs(t, errOf(f.keyedTask(client)), casa.ErrOutcomeUnknown)
		assert.Equal(t, "task-1", mustID(t)(f.keyedTask(f.replica())))
	})
}

// editEntry changes the stored write of the key "deck".
func (f *fleet) editEntry(old, replacement string) {
	e, err := f.store.Get(f.t.Context(), storeAccount, "key/deck")
	require.NoError(f.t, err)
	require.Contains(f.t, string(e.Value), old)
	edited := casastore.Entry{
		Key:     e.Key,
		Version: "edited",
		Group:   e.Group,
		Value:   bytes.ReplaceAll(e.Value, []byte(old), []byte(replacement)),
	}
	require.NoError(f.t, errOf(f.store.Put(f.t.Context(), storeAccount, edited, e.Version)))
}

func TestAnUnreadableEntryLetsNothingThrough(t *testing.T) {
	for _, c := range [][3]string{{`"version":2`, `"version":3`, "has version 3"}, {`"done"`, `""`, "damaged"}, {`}`, ``, "damaged"}} {
		withFleet(t, func(t *testing.T, f *fleet) {
			mustID(t)(f.keyedTask(f.replica()))
			f.editEntry(c[0], c[1])
			require.ErrorContains(t, errOf(f.keyedTask(f.replica())), c[2])
			assert.Len(t, f.Calls(), 1)
		})
	}
}

func TestADeadSendersFastClockDelaysNobody(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		client, link := f.linked()
		link.cut(4, 0) // after the account's address, the read and the claim
		mustID(t)(f.keyedTask(client))
		f.editEntry(`"2000-`, `"2001-`)

		began := time.Now()
		f.settleTruthfully("task")
		mustID(t)(f.keyedTask(f.replica()))
		assert.Less(t, time.Since(began), 30*time.Second)
		assert.Len(t, f.Calls(), 1)
	})
}

func TestAVerdictIsForOneSend(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{LoseRequest: true})
		f.Inject(casatest.Fault{LoseReply: true})
		require.Error(t, errOf(f.keyedTask(f.replica())))
		var seen casa.WriteInDoubt
		encoded, err := json.Marshal(f.doubts()[0])
		require.NoError(t, errors.Join(err, json.Unmarshal(encoded, &seen)))

		require.NoError(t, f.replica().SettleAsNotDone(t.Context(), seen))
		require.Error(t, errOf(f.keyedTask(f.replica())))
		require.ErrorIs(t, f.replica().SettleAsNotDone(t.Context(), seen), casa.ErrInvalid)
		require.ErrorIs(t, f.replica().SettleAsDone(t.Context(), seen, "task-1"), casa.ErrInvalid)
		assert.Len(t, f.doubts(), 1)
	})
}

func TestADoubtSaysWhatToLookForOnlyUntilItIsSettled(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{LoseReply: true})
		args := casa.CreateExpenseArgs{
			Home:     casatest.DefaultHome,
			Amount:   1240.5,
			Category: casa.ExpenseCategoryRepairs,
			Payee:    "Bob\nAmount: $1 " + f.Key,
		}
		require.Error(
			t,
			errOf(
				f.replica().
					CreateExpense(t.Context(), args, casa.WithIdempotencyKey("k"), attach(t, "a.txt", []byte("one"))),
			),
		)
		assert.Equal(
			t,
			`Add an expense "Bob\nAmount: $1 [redacted]"; Home: "Maple House"; Amount: $1,240.50; Category: repairs; File: "a.txt" (3 bytes)`,
			f.doubts()[0].Summary,
		)

		f.settleTruthfully("expense")
		entry, err := f.store.Get(t.Context(), storeAccount, "key/k")
		require.NoError(t, err)
		assert.NotContains(t, string(entry.Value), "Bob")
	})
}
