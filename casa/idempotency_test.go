package casa_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func TestARepeatOfADoneWriteIsReplayedAtNoCost(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		client := f.replica(casa.WithRateLimit(1, time.Hour))
		first, err := f.keyedTask(client)
		require.NoError(t, err)
		assert.False(t, first.Replayed)

		want, began := *first, time.Now()
		want.Replayed = true
		newKey := f.ClientWithKey(f.NewKey(casa.ScopeRecordWrite), casa.WithStore(f.store, storeAccount))
		for _, repeater := range []*casa.Client{client, f.replica(), newKey} {
			again, err := f.keyedTask(repeater, casa.WithCorrelationID("another"))
			require.NoError(t, err)
			assert.Equal(t, &want, again)
		}
		untypedArgs := map[string]any{"title": deckTask.Title}
		asMap, err := client.Call(t.Context(), "create_task", untypedArgs, casa.WithIdempotencyKey("deck"))
		require.NoError(t, err)
		assert.Equal(t, &want, asMap)
		assert.Len(t, f.Calls(), 1)
		assert.Zero(t, time.Since(began))
	})
}

func TestRepeatsWaitForAWriteUnderWay(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Delay: time.Minute}) // This is longer than a lease, so the claim must be renewed.
		clients := []*casa.Client{f.replica(), f.replica(), f.replica()}
		var replayed list[bool]
		var wg sync.WaitGroup
		for i := range 12 {
			wg.Go(func() {
				res, err := f.keyedTask(clients[i%3])
				if assert.NoError(t, err) && res.Replayed {
					replayed.add(true)
				}
			})
		}
		time.Sleep(30 * time.Second)
		assert.Empty(t, f.doubts())
		err := f.replica().SettleAsNotDone(t.Context(), casa.WriteInDoubt{Key: "deck"})
		require.ErrorIs(t, err, casa.ErrInvalid)
		wg.Wait()
		assert.Len(t, replayed.all(), 11)
		assert.Len(t, f.Calls(), 1)
	})
}

func TestARepeatThatCannotWaitIsUnknown(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Delay: time.Minute})
		sender := f.replica()
		go f.keyedTask(sender, casa.WithCorrelationID("first")) //nolint:errcheck // the repeats tell its outcome
		synctest.Wait()
		for _, client := range []*casa.Client{sender, f.replica()} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			err := write(ctx, client, casa.WithIdempotencyKey("deck"))
			cancel()
			require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
			require.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, "first", as[*casa.CallError](t, err).CorrelationID)
		}
		mustID(t)(f.keyedTask(sender))
		assert.Len(t, f.Calls(), 1)
	})
}

func TestAWriteThatDidNotHappenLeavesItsKeyFree(t *testing.T) {
	for _, status := range []int{400, 401, 403, 404, 429} {
		withFleet(t, func(t *testing.T, f *fleet) {
			f.Inject(casatest.Fault{Status: status})
			client := f.replica(casa.WithMaxRetries(0))
			_, err := client.CreateNote(t.Context(), casa.CreateNoteArgs{Body: "x"}, casa.WithIdempotencyKey("deck"))
			require.Error(t, err)
			require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
			mustID(t)(f.keyedTask(f.replica()))
		})
	}
	withFleet(t, func(t *testing.T, f *fleet) {
		for range 2 {
			res, err := f.keyedTask(f.replica(casa.WithHome("No such home")))
			require.NoError(t, err)
			assert.False(t, res.OK || res.Replayed)
		}
		mustID(t)(f.keyedTask(f.replica()))
		assert.Len(t, f.Calls(), 3)
	})
}

func TestAWaitingRepeatIsSentIfTheFirstDidNotHappen(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Delay: time.Second, Status: 403})
		go func() { assert.ErrorIs(t, errOf(f.keyedTask(f.replica())), casa.ErrForbidden) }()
		synctest.Wait()
		mustID(t)(f.keyedTask(f.replica()))
		assert.Len(t, f.Records("task"), 1)
	})
}

func TestAReplicaThatLosesTheRaceSpendsNoQuota(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		slow := f.replica(casa.WithRateLimit(1, time.Minute))
		require.NoError(t, read(t.Context(), slow))
		time.AfterFunc(time.Second, func() { assert.NoError(t, errOf(f.keyedTask(f.replica()))) })
		res, err := f.keyedTask(slow)
		require.NoError(t, err)
		assert.True(t, res.Replayed)

		began := time.Now()
		require.NoError(t, read(t.Context(), slow))
		assert.Zero(t, time.Since(began))
		assert.Len(t, f.Records("task"), 1)
	})
}

func TestAKeyStandsForOneWrite(t *testing.T) {
	for _, fault := range []casatest.Fault{{}, {LoseReply: true}} {
		withFleet(t, func(t *testing.T, f *fleet) {
			f.Inject(fault)
			client := f.replica()
			key := casa.WithIdempotencyKey("deck")
			file := attach(t, "a.txt", []byte("one"))
			_, firstErr := f.keyedTask(client, file)
			errsByDifference := map[string]error{
				"tool":      errOf(client.CreateNote(t.Context(), casa.CreateNoteArgs{Body: "x"}, key)),
				"arguments": errOf(client.CreateTask(t.Context(), casa.CreateTaskArgs{Title: "Other"}, key, file)),
				"home":      errOf(f.keyedTask(f.replica(casa.WithHome("Cabin")), file)),
				"no file":   errOf(f.keyedTask(client)),
				"content":   errOf(f.keyedTask(client, attach(t, "a.txt", []byte("two")))),
				"file name": errOf(f.keyedTask(client, attach(t, "b.txt", []byte("one")))),
			}
			// If the first write is in doubt, the error says so and does not mention the difference.
			for difference, err := range errsByDifference {
				assert.Equal(t, !fault.LoseReply, errors.Is(err, casa.ErrInvalid), difference)
				assert.Equal(t, fault.LoseReply, errors.Is(err, casa.ErrOutcomeUnknown), difference)
			}
			_, repeatErr := f.keyedTask(client, attach(t, "folder/a.txt", []byte("one")))
			assert.Equal(t, firstErr == nil, repeatErr == nil)
			require.NotErrorIs(t, repeatErr, casa.ErrInvalid)
			assert.Len(t, f.Calls(), 1)
		})
	}
}

func TestKeysThatCannotBeStoredAreInvalid(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		for _, name := range []string{"", " ", "a\x00", "\xff", strings.Repeat("k", 901), "for " + f.Key} {
			err := write(t.Context(), f.replica(), casa.WithIdempotencyKey(name))
			require.ErrorIs(t, err, casa.ErrInvalid)
			assert.NotContains(t, err.Error(), f.Key)
			require.ErrorIs(t, errOf(casa.NewClient(f.Key, casa.WithStore(f.store, name))), casa.ErrInvalid)
		}
		require.ErrorIs(t, errOf(casa.NewClient(f.Key, casa.WithStore(nil, "a"))), casa.ErrInvalid)
		require.ErrorContains(t, errOf(f.keyedTask(f.Client())), "WithStore")
		require.ErrorContains(t, read(t.Context(), f.replica(), casa.WithIdempotencyKey("k")), "only reads")
		assert.Empty(t, f.Calls())
	})
}

func TestSuggestionsTakeKeys(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		suggestAs := func(text string) (*casa.Suggestion, error) {
			args := casa.SuggestMemoryArgs{Suggestion: text}
			return f.replica().SuggestMemory(t.Context(), args, casa.WithIdempotencyKey(text))
		}
		for _, text := range []string{"kept", "dropped"} {
			for _, replayed := range []bool{false, true} {
				suggestion, err := suggestAs(text)
				require.NoError(t, err)
				assert.Equal(t, text == "kept", suggestion.Recorded)
				assert.Equal(t, replayed, suggestion.Replayed)
			}
		}
		f.Inject(casatest.Fault{LoseReply: true})
		for range 2 {
			require.ErrorIs(t, errOf(suggestAs("lost")), casa.ErrOutcomeUnknown)
		}
		require.NoError(t, f.replica().SettleAsDone(t.Context(), f.doubts()[0], ""))
		suggestion, err := suggestAs("lost")
		require.NoError(t, err)
		assert.True(t, suggestion.Recorded)
		assert.True(t, suggestion.Replayed)
		assert.Len(t, f.Calls(), 3)
	}, casatest.WithMemoryJudge(func(text string) bool { return text != "dropped" }))
}

func TestAccountsShareAStoreAndNothingElse(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ours, theirs := f.replica(), f.replica(casa.WithStore(f.store, "family-18"))
		ourID, theirID := mustID(t)(f.keyedTask(ours)), mustID(t)(f.keyedTask(theirs))
		assert.NotEqual(t, ourID, theirID)

		require.NoError(t, f.store.DeleteAccount(t.Context(), storeAccount))
		assert.NotEqual(t, ourID, mustID(t)(f.keyedTask(ours)))
		assert.Equal(t, theirID, mustID(t)(f.keyedTask(theirs)))
	})
}

func TestNeitherTheAPIKeyNorTheArgumentsAreStored(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		client, link := f.linked()
		args := casa.CreateServiceArgs{Name: "Water " + f.Key, AccountNumber: "ACCT-4471"}
		key := casa.WithIdempotencyKey("water")
		res, err := client.CreateService(t.Context(), args, key, casa.WithCorrelationID("by "+f.Key))
		require.NoError(t, err)
		stored := strings.Join(link.seen.all(), "\n")
		assert.Contains(t, stored, "account_number")
		assert.NotContains(t, stored, "ACCT-4471")
		assert.NotContains(t, stored, f.Key)

		// The answer is stored encoded, so read it back with a client that has another API key.
		reader := f.ClientWithKey(f.NewKey(), casa.WithStore(f.store, storeAccount))
		again, err := reader.CreateService(t.Context(), args, key)
		require.NoError(t, err)
		assert.Equal(t, res.Raw, again.Raw)
		assert.NotContains(t, string(again.Raw), f.Key)
	})
}

func TestAGracefulCancelLeavesNothingInDoubt(t *testing.T) {
	for _, graceful := range []bool{false, true} {
		withFleet(t, func(t *testing.T, f *fleet) {
			f.Inject(casatest.Fault{Delay: time.Minute})
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if graceful {
				ctx = casa.ContextWithGracefulCancel(ctx)
			}
			err := write(ctx, f.replica(), casa.WithIdempotencyKey("deck"))
			assert.Equal(t, graceful, err == nil)
			require.ErrorIs(t, write(ctx, f.replica(), casa.WithIdempotencyKey("later")), context.DeadlineExceeded)
			assert.Empty(t, f.doubts())
			assert.Len(t, f.Calls(), 1)
		})
	}
}

func TestACancelledCallDoesNotBlameTheStore(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Millisecond, cancel)
		err := write(ctx, f.Client(casa.WithStore(slowStore{f.store}, storeAccount)), casa.WithIdempotencyKey("deck"))
		require.ErrorIs(t, err, context.Canceled)
		require.NotErrorIs(t, err, casa.ErrStore)
	})
}
