package ledger_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
)

var (
	key     = ledger.UserKey("deck")
	errDown = errors.New("the store is down")
)

// senderStore is the sender's connection to the store, which a test can break or slow down.
type senderStore struct {
	casastore.Store
	down    atomic.Bool
	delay   time.Duration
	commits atomic.Int32
}

func (s *senderStore) Put(ctx context.Context, account string, entry casastore.Entry, ifVersion string) (bool, error) {
	if s.down.Load() {
		return false, errDown
	}
	time.Sleep(s.delay)
	s.commits.Add(1)
	return s.Store.Put(ctx, account, entry, ifVersion)
}

// withClaim runs test on virtual time with a claim that has reported nothing yet, and with another replica's ledger.
func withClaim(t *testing.T, test func(t *testing.T, claim *ledger.Claim, store *senderStore, other *ledger.Ledger)) {
	synctest.Test(t, func(t *testing.T) {
		shared := casa.NewMemoryStore()
		store := &senderStore{Store: shared}
		sender := &ledger.Ledger{Store: store, Account: "family"}
		free, err := sender.Peek(t.Context(), key.ID)
		require.NoError(t, err)
		claim := sender.Claim(t.Context(), ledger.Write{Key: key}, free)
		test(t, claim, store, &ledger.Ledger{Store: shared, Account: "family"})
	})
}

func awaitState(t *testing.T, l *ledger.Ledger) ledger.State {
	write, err := l.Await(t.Context(), key.ID, time.Time{})
	require.NoError(t, err)
	return write.State
}

func TestAQuickWriteCostsTwoCommits(t *testing.T) {
	withClaim(t, func(t *testing.T, claim *ledger.Claim, store *senderStore, other *ledger.Ledger) {
		require.NoError(t, claim.Report(t.Context(), ledger.Sending))
		require.NoError(t, claim.Confirm(t.Context()))
		require.NoError(t, claim.End(ledger.Done, []byte("{}")))
		require.ErrorIs(t, claim.Report(t.Context(), ledger.Waiting), ledger.ErrChanged)
		time.Sleep(time.Minute)
		assert.EqualValues(t, 2, store.commits.Load())
		assert.Equal(t, ledger.Done, awaitState(t, other))
	})
}

func TestAClaimRenewsItsLease(t *testing.T) {
	withClaim(t, func(t *testing.T, claim *ledger.Claim, _ *senderStore, other *ledger.Ledger) {
		require.NoError(t, claim.Report(t.Context(), ledger.Sending))
		time.AfterFunc(time.Minute, func() {
			assert.True(t, claim.Held())
			assert.NoError(t, claim.End(ledger.Done, []byte("{}")))
		})
		assert.Equal(t, ledger.Done, awaitState(t, other))
	})
}

func TestASenderWhoseLeaseHasExpiredIsNotConfirmed(t *testing.T) {
	withClaim(t, func(t *testing.T, claim *ledger.Claim, store *senderStore, other *ledger.Ledger) {
		require.NoError(t, claim.Report(t.Context(), ledger.Sending))
		store.down.Store(true)
		time.Sleep(5 * time.Second)
		require.ErrorIs(t, claim.Confirm(t.Context()), errDown, "half of the lease has passed")
		assert.Equal(t, ledger.InDoubt, awaitState(t, other))

		store.down.Store(false)
		require.ErrorIs(t, claim.Confirm(t.Context()), ledger.ErrChanged)
		require.NoError(t, claim.End(ledger.NotSent, nil))
		assert.Equal(t, ledger.NotSent, awaitState(t, other))
	})
}

func TestASlowStoreConfirmsNothingAndGetsNoBacklogOfRenewals(t *testing.T) {
	withClaim(t, func(t *testing.T, claim *ledger.Claim, store *senderStore, _ *ledger.Ledger) {
		store.delay = 7 * time.Second
		require.NoError(t, claim.Report(t.Context(), ledger.Sending))
		require.ErrorContains(t, claim.Confirm(t.Context()), "it takes over 5s to make a change")
		require.NoError(t, claim.End(ledger.NotSent, nil))
		assert.EqualValues(t, 2, store.commits.Load(), "the claim, and the renewal that Confirm asked for")
	})
}

func TestAWithdrawalIsStoredWithoutAClaim(t *testing.T) {
	withClaim(t, func(t *testing.T, claim *ledger.Claim, _ *senderStore, other *ledger.Ledger) {
		require.NoError(t, claim.End(ledger.Withdrawn, nil))
		assert.Equal(t, ledger.Withdrawn, awaitState(t, other))
	})
}

func TestAWithdrawalIsStoredAfterItsClaimWasEvicted(t *testing.T) {
	withClaim(t, func(t *testing.T, claim *ledger.Claim, _ *senderStore, other *ledger.Ledger) {
		require.NoError(t, claim.Report(t.Context(), ledger.Waiting))
		evicted, err := other.Await(t.Context(), key.ID, time.Now().Add(-time.Second))
		require.NoError(t, err)
		require.Equal(t, ledger.NotSent, evicted.State)

		require.NoError(t, claim.End(ledger.Withdrawn, nil))
		assert.Equal(t, ledger.Withdrawn, awaitState(t, other))
	})
}

func TestAClaimThatHasEndedDoesNotTakeTheKey(t *testing.T) {
	withClaim(t, func(t *testing.T, claim *ledger.Claim, store *senderStore, _ *ledger.Ledger) {
		require.NoError(t, claim.End(ledger.NotSent, nil))
		require.ErrorIs(t, claim.Report(t.Context(), ledger.Sending), ledger.ErrChanged)
		assert.Zero(t, store.commits.Load())
	})
}
