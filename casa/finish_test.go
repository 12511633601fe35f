package casa_test

import (
	"context"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// within returns a context with that timeout, which is cancelled when the test ends.
func within(t *testing.T, timeout time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	t.Cleanup(cancel)
	return ctx
}

func TestAKeyedWriteFinishesAfterItsCallHasReturned(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		f.Inject(casatest.Fault{Delay: time.Minute})
		client, began := f.replica(), time.Now()
		err := write(within(t, 100*time.Millisecond), client, casa.WithIdempotencyKey("deck"))
		require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
		assert.Equal(t, 100*time.Millisecond, time.Since(began))

		require.ErrorIs(t, client.Wait(within(t, time.Second)), context.DeadlineExceeded)
		require.NoError(t, client.Wait(t.Context()))
		assert.Equal(t, time.Minute, time.Since(began))
		assert.Equal(t, f.Records("task")[0].ID, mustID(t)(f.keyedTask(f.replica())))
		assert.Len(t, f.Calls(), 1)
	})
}

func TestAStoreThatHangsDoesNotKeepACallPastItsDeadline(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		require.NoError(t, write(t.Context(), f.replica(), casa.WithIdempotencyKey("other")))
		client, began := f.Client(casa.WithStore(deafStore{f.store}, storeAccount)), time.Now()
		err := write(within(t, time.Second), client, casa.WithIdempotencyKey("deck"))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
		assert.Equal(t, time.Second, time.Since(began))
		assert.Len(t, f.Calls(), 1)
	})
}

// pausing delays the first request before its body is read, as if the process had been suspended.
func pausing(pause time.Duration) casa.Option {
	return casa.WithTransportWrapper(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			time.Sleep(pause)
			pause = 0
			return next.RoundTrip(r)
		})
	})
}

func TestASenderWhoseLeaseHasExpiredSendsNoLastByte(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		frozen, link := f.linked(pausing(30 * time.Second))
		// The 14 renewals during the pause fail, and the store then works again.
		time.AfterFunc(time.Second, func() { link.cut(1, 14) })
		time.AfterFunc(15*time.Second, func() {
			assert.NoError(t, f.replica().SettleAsNotDone(t.Context(), f.doubts()[0]))
			assert.NoError(t, errOf(f.keyedTask(f.replica())))
		})
		res, err := f.keyedTask(frozen)
		require.NoError(t, err)
		assert.True(t, res.Replayed)
		assert.Len(t, f.Records("task"), 1)
	})
}

func TestAPanicReachesTheCallerAndLeavesADoubt(t *testing.T) {
	withFleet(t, func(t *testing.T, f *fleet) {
		client := f.replica(casa.WithTransportWrapper(func(http.RoundTripper) http.RoundTripper {
			return roundTripper(func(r *http.Request) (*http.Response, error) {
				_, _ = io.Copy(io.Discard, r.Body)
				panic("in the transport")
			})
		}))
		assert.PanicsWithValue(t, "in the transport", func() { _, _ = f.keyedTask(client) })
		require.ErrorIs(t, errOf(f.keyedTask(f.replica())), casa.ErrOutcomeUnknown)
		assert.Empty(t, f.Calls())
	})
}
