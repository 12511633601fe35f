package casa_test

import (
	"context"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
	"github.com/casa-sdk/casa-go/internal/localserver"
)

// inMemory returns a client of an HTTP/1.1 server that works on virtual time.
func inMemory(t *testing.T, h http.HandlerFunc, opts ...casa.Option) *casa.Client {
	srv := localserver.Start(h, true)
	t.Cleanup(srv.Close)
	return through(t, srv.Client.Transport.RoundTrip, opts...)
}

func TestSilentServerTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t, casatest.WithInMemory())
		srv.Inject(casatest.Fault{Delay: time.Hour, Times: casatest.Always})
		client, began := srv.Client(), time.Now()

		err := write(t.Context(), client)
		require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, 2*time.Minute, time.Since(began))

		_, err = client.ReadDocument(t.Context(), casa.ReadDocumentArgs{FileID: "f", Question: "?"})
		require.ErrorContains(t, err, "timed out after 5m0s")
		require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
	})
}

func TestSlowUploadThatMovesIsNotCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := inMemory(t, func(w http.ResponseWriter, r *http.Request) {
			for errOf(io.CopyN(io.Discard, r.Body, 64<<10)) == nil {
				time.Sleep(30 * time.Second)
			}
			_, _ = io.WriteString(w, okAnswer)
		})
		began := time.Now()
		require.NoError(t, write(t.Context(), client, attach(t, "scan.pdf", make([]byte, 4<<20))))
		assert.Greater(t, time.Since(began), 40*time.Minute)
	})
}

func TestExpectHeaderDelaysNoUpload(t *testing.T) {
	for _, continueTimeout := range []time.Duration{0, time.Second} {
		synctest.Test(t, func(t *testing.T) {
			srv := sandbox(t, casatest.WithInMemory())
			srv.HTTPClient().Transport.(*http.Transport).ExpectContinueTimeout = continueTimeout
			began := time.Now()
			require.NoError(t, write(t.Context(), srv.Client(), attach(t, "scan.pdf", make([]byte, 1<<20))))
			assert.Zero(t, time.Since(began))
		})
	}
}

func TestStalledUploadIsNotUnknown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := inMemory(t, func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.CopyN(io.Discard, r.Body, 1000)
			<-r.Context().Done()
		})
		err := write(t.Context(), client, attach(t, "scan.pdf", make([]byte, 1<<20)))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
	})
}

func TestTricklingResponseEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := inMemory(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			for {
				_, _ = io.WriteString(w, " ")
				w.(http.Flusher).Flush()
				select {
				case <-r.Context().Done():
					return
				case <-time.After(time.Second / 2):
				}
			}
		}, casa.WithTimeout(time.Second))
		err := write(t.Context(), client)
		require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
		require.ErrorContains(t, err, "had not ended after 20s")
	})
}

func TestA429WithAStalledBodyIsRetried(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen list[int]
		client := inMemory(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if seen.add(0) > 1 {
				_, _ = io.WriteString(w, okAnswer)
				return
			}
			w.WriteHeader(http.StatusTooManyRequests)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		})
		require.NoError(t, write(t.Context(), client))
	})
}
