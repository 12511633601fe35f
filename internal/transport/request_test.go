package transport_test

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/internal/localserver"
	"github.com/casa-sdk/casa-go/internal/transport"
)

const testKey = "a-key-for-this-test"

// serve returns a client, and a write for it to send to handler.
func serve(t *testing.T, handler http.HandlerFunc) (*transport.Client, *transport.Request) {
	srv := localserver.Start(handler, true)
	t.Cleanup(srv.Close)
	client, err := transport.New(parseKey(t, testKey), transport.Config{HTTPClient: srv.Client})
	require.NoError(t, err)
	req := newWrite()
	req.URL, err = url.Parse(srv.URL)
	require.NoError(t, err)
	return client, req
}

func TestErrorBeforeTheLastByteStopsTheWrite(t *testing.T) {
	for _, size := range []int{2, 1 << 20} {
		synctest.Test(t, func(t *testing.T) {
			var arrived atomic.Bool
			client, req := serve(t, func(_ http.ResponseWriter, r *http.Request) {
				_, err := io.ReadAll(r.Body)
				arrived.Store(err == nil)
			})
			req.SetBody(make([]byte, size))
			var progress int64
			req.Progress = func(sent, _ int64) { progress = sent }
			req.BeforeLastByte = func() error {
				assert.EqualValues(t, size, progress)
				return assert.AnError
			}
			outcome := client.Do(t.Context(), req)
			synctest.Wait()
			require.ErrorIs(t, outcome.Err, assert.AnError)
			assert.False(t, outcome.Delivered)
			assert.False(t, arrived.Load())
		})
	}
}

func TestEarlyResponseDoesNotWaitForBeforeLastByte(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		blocked := make(chan struct{})
		defer close(blocked)
		client, req := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			time.Sleep(time.Second)
			w.Header().Set("Connection", "close")
			w.Header().Set("Content-Length", "0")
			w.WriteHeader(http.StatusUnauthorized)
			_ = http.NewResponseController(w).Flush()
		})
		req.BeforeLastByte = func() error {
			<-blocked
			return nil
		}
		outcome := client.Do(t.Context(), req)
		assert.Equal(t, http.StatusUnauthorized, outcome.StatusCode)
		assert.False(t, outcome.Delivered)
	})
}

func TestAttemptContextGovernsTheAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, req := serve(t, func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.ReadAll(r.Body)
			<-r.Context().Done()
		})
		waits, cancelWaits := context.WithTimeout(t.Context(), time.Second)
		defer cancelWaits()
		attempts, cancelAttempts := context.WithTimeoutCause(t.Context(), time.Minute, assert.AnError)
		defer cancelAttempts()
		req.AttemptContext = attempts
		began := time.Now()
		outcome := client.Do(waits, req)
		require.ErrorIs(t, outcome.Err, assert.AnError)
		assert.Equal(t, time.Minute, time.Since(began))
		assert.True(t, outcome.Delivered)
	})
}
