package casa_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

// slowLink is a transport whose request bodies share a link of rate bytes a second.
type slowLink struct {
	rate         int
	responseTime time.Duration

	mu                  sync.Mutex
	sending, mostAtOnce int // bodies that are being sent
	freeAt              time.Time
}

func (l *slowLink) count(n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sending += n
	l.mostAtOnce = max(l.mostAtOnce, l.sending)
}

func (l *slowLink) RoundTrip(r *http.Request) (*http.Response, error) {
	l.count(1)
	for left := r.ContentLength; left > 0; {
		n := min(left, 16<<10)
		l.mu.Lock()
		wait := max(time.Until(l.freeAt), 0) + time.Duration(n)*time.Second/time.Duration(l.rate)
		l.freeAt = time.Now().Add(wait)
		l.mu.Unlock()
		time.Sleep(wait)
		left -= n
		if left == 0 {
			l.count(-1)
		}
		if _, err := io.CopyN(io.Discard, r.Body, n); err != nil {
			return nil, err
		}
	}
	time.Sleep(l.responseTime)
	return respond(200, okAnswer), nil
}

func TestUploadsTakeTurnsAndKeepTheLinkBusy(t *testing.T) {
	for _, tc := range []struct{ clients, size, most int }{
		{1, 1500000, 2}, {4, 1500000, 8}, {1, 225000, 2}, {1, 75000, 10},
	} {
		synctest.Test(t, func(t *testing.T) {
			link := &slowLink{rate: 125000, responseTime: 9 * time.Second}
			shared := casa.WithHTTPClient(&http.Client{Transport: link})
			file, began := attach(t, "a.pdf", make([]byte, tc.size)), time.Now()
			var calls sync.WaitGroup
			for range tc.clients {
				client := through(t, nil, shared, casa.WithTimeout(10*time.Second))
				for range 20 / tc.clients {
					calls.Go(func() { assert.NoError(t, write(t.Context(), client, file)) })
				}
			}
			calls.Wait()
			assert.Equal(t, tc.most, link.mostAtOnce)
			assert.InDelta(t, 20*(tc.size/3*4)/link.rate+9, time.Since(began).Seconds(), 1)
		})
	}
}

func TestWaitingUploadsHoldNoQuotaAndLetSmallCallsPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := through(t, (&slowLink{rate: 125000}).RoundTrip, casa.WithRateLimit(3, time.Minute))
		file := attach(t, "a.pdf", make([]byte, 1500000))
		var calls sync.WaitGroup
		for range 5 {
			calls.Go(func() { assert.NoError(t, write(t.Context(), client, file)) })
		}
		synctest.Wait()
		began := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		require.NoError(t, write(ctx, client))
		assert.Less(t, time.Since(began), time.Second)
		calls.Wait()
	})
}

func TestUploadWhoseTurnComesTooLateFailsUnsent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		arrivals, file := newTimeline(), attach(t, "a.pdf", make([]byte, 1500000))
		client := through(t, (&slowLink{rate: 125000}).RoundTrip)
		for range 2 {
			arrivals.calls.Go(func() { assert.NoError(t, write(t.Context(), client, file)) })
		}
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		err := write(ctx, client, file)
		require.ErrorIs(t, err, casa.ErrRateLimited)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, 15*time.Second, time.Since(arrivals.began))
		arrivals.finished()
	})
}

func TestStalledUploadsBlockOnlyTheirOwnClientAndOnlyUntilTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen atomic.Int32
		stallTwice := roundTripper(func(r *http.Request) (*http.Response, error) {
			if seen.Add(1) <= 2 {
				time.Sleep(time.Hour) // this ignores the timeout, like a read from a dead disk
			}
			return respond(200, okAnswer), errOf(io.Copy(io.Discard, r.Body))
		})
		shared := casa.WithHTTPClient(&http.Client{Transport: stallTwice})
		file := attach(t, "a.pdf", make([]byte, 1<<20))
		stalled := through(t, nil, shared)
		began := time.Now()
		var calls sync.WaitGroup
		for range 2 {
			calls.Go(func() { _ = write(t.Context(), stalled, file) })
		}
		synctest.Wait()
		require.NoError(t, write(t.Context(), through(t, nil, shared), file))
		assert.Zero(t, time.Since(began))
		require.NoError(t, write(t.Context(), stalled, file))
		assert.Equal(t, 2*time.Minute, time.Since(began))
		calls.Wait()
	})
}

func TestServerThatRejectsExpectGetsItOnlyOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := sandbox(t, casatest.WithInMemory())
		var sentExpect atomic.Int32
		client := inMemory(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Expect") != "" {
				sentExpect.Add(1)
				w.WriteHeader(http.StatusExpectationFailed)
				return
			}
			r.Header.Set("Authorization", "Bearer "+srv.Key)
			srv.ServeHTTP(w, r)
		})
		for range 3 {
			require.NoError(t, write(t.Context(), client, attach(t, "a.pdf", make([]byte, 1<<20))))
		}
		assert.EqualValues(t, 1, sentExpect.Load())
		assert.Len(t, srv.Files(), 3)
	})
}

func TestUploadSendsExpectOnlyOverHTTP1(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start protocol) {
		var sentExpect atomic.Bool
		srv, client := start(t, testKey, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			_, _ = io.WriteString(w, okAnswer)
		}, casa.WithTransportWrapper(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(r *http.Request) (*http.Response, error) {
				return next.RoundTrip(r.Clone(r.Context())) // as tracing middleware does
			})
		}))
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
			WroteHeaderField: func(name string, _ []string) {
				sentExpect.CompareAndSwap(false, strings.EqualFold(name, "Expect"))
			},
		})
		require.NoError(t, write(ctx, client, attach(t, "a.pdf", make([]byte, 100<<10))))
		assert.Equal(t, srv.TLS == nil, sentExpect.Load())
	})
}
