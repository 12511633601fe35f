package transport_test

import (
	"context"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/internal/transport"
)

func neverRespond(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// trickle returns a handler that sends one byte of an endless response at every interval.
func trickle(interval time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for {
			_, _ = io.WriteString(w, " ")
			_ = http.NewResponseController(w).Flush()
			select {
			case <-r.Context().Done():
				return
			case <-time.After(interval):
			}
		}
	}
}

func TestErrStalledMatchesOnlyTheClientsOwnTimeouts(t *testing.T) {
	for name, handler := range map[string]http.HandlerFunc{
		"no response":        neverRespond,
		"response stops":     trickle(time.Hour),
		"response trickling": trickle(time.Minute),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, req := serve(t, handler)
				err := client.Do(t.Context(), req).Err
				require.ErrorIs(t, err, transport.ErrStalled)
				require.ErrorIs(t, err, context.DeadlineExceeded)

				ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
				defer cancel()
				err = client.Do(ctx, req).Err
				require.NotErrorIs(t, err, transport.ErrStalled)
				require.ErrorIs(t, err, context.DeadlineExceeded)
			})
		})
	}
}

func TestTooLateErrorGivesTheWaitAsAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, req := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "30")
			w.WriteHeader(http.StatusTooManyRequests)
		})
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		err := client.Do(ctx, req).Err
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.NotErrorIs(t, err, transport.ErrStalled)
		assert.ErrorContains(t, err, "before the context's deadline (it would have to wait at least 30s)")
	})
}
