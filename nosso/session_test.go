package nosso_test

import (
	"context"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/nosso"
	"github.com/casa-sdk/casa-go/nosso/nossotest"
)

func TestA401Or403GetsOneNewSession(t *testing.T) {
	for status, kind := range map[int]error{401: nosso.ErrUnauthorized, 403: nosso.ErrForbidden} {
		onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
			var sessionIDs []string // of each tool call
			client := behind(t, srv, func(_ http.ResponseWriter, r *http.Request, req rpc) bool {
				if req.Method == "tools/call" {
					sessionIDs = append(sessionIDs, r.Header.Get("Mcp-Session-Id"))
				}
				return false
			})
			srv.Inject(nossotest.Fault{Status: status})
			err := tell(t.Context(), client)
			if sessionIDs[0] == "" {
				require.ErrorIs(t, err, kind, "without sessions, it can only be the token")
				assert.Len(t, sessionIDs, 1)
				return
			}
			require.NoError(t, err)
			require.Len(t, sessionIDs, 2)
			assert.NotEqual(t, sessionIDs[0], sessionIDs[1])
			assert.Len(t, srv.Messages(), 1)

			sessionIDs = nil
			srv.Inject(nossotest.Fault{Status: status, Times: nossotest.Always})
			err = tell(t.Context(), client)
			require.ErrorIs(t, err, kind)
			require.NotErrorIs(t, err, nosso.ErrOutcomeUnknown)
			assert.Len(t, sessionIDs, 2)
		})
	}
}

func TestALoadBalancersCookieIsSentBack(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		var withoutCookie atomic.Int32
		balancer := func(w http.ResponseWriter, r *http.Request, _ rpc) bool {
			if r.Header.Get("Cookie") != "backend=a" {
				withoutCookie.Add(1)
				http.SetCookie(w, &http.Cookie{Name: "backend", Value: "a"})
			}
			return false
		}
		for clients := range 2 {
			client := behind(t, srv, balancer)
			require.NoError(t, read(t.Context(), client))
			require.NoError(t, tell(t.Context(), client))
			require.NoError(t, client.Close())
			assert.EqualValues(t, clients+1, withoutCookie.Load(), "only each client's first request has none")
		}
	})
}

func TestTheProgramsOwnCookieJarIsUsed(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		endpoint, err := url.Parse(srv.URL)
		require.NoError(t, err)
		jar, err := cookiejar.New(nil)
		require.NoError(t, err)
		jar.SetCookies(endpoint, []*http.Cookie{{Name: "backend", Value: "b"}})
		httpClient := &http.Client{Jar: jar, Transport: roundTripFunc(func(r *http.Request) (*http.Response, error) {
			assert.Equal(t, "backend=b", r.Header.Get("Cookie"))
			return srv.HTTPClient().Transport.RoundTrip(r)
		})}
		require.NoError(t, read(t.Context(), srv.Client(nosso.WithHTTPClient(httpClient))))
	})
}

func TestTheSessionLastsUntilClose(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		var opened, closed atomic.Int32
		client := behind(t, srv, func(_ http.ResponseWriter, r *http.Request, req rpc) bool {
			if req.Method == "notifications/initialized" && r.Header.Get("Mcp-Session-Id") != "" {
				opened.Add(1)
			}
			if r.Method == http.MethodDelete {
				time.Sleep(time.Second)
				closed.Add(1)
			}
			return false
		}, nosso.WithMaxRetries(0))

		// Neither a caller's deadline nor a rate limit says anything about the session.
		srv.Inject(nossotest.Fault{Delay: time.Minute})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, read(ctx, client), context.DeadlineExceeded)
		srv.Inject(nossotest.Fault{Status: http.StatusTooManyRequests})
		require.ErrorIs(t, read(t.Context(), client), nosso.ErrRateLimited)
		time.Sleep(2 * time.Minute)
		require.NoError(t, read(t.Context(), client))

		require.NoError(t, client.Close())
		assert.LessOrEqual(t, opened.Load(), int32(1))
		assert.Equal(t, opened.Load(), closed.Load())
	})
}

func TestAPanicInAHandshakeDoesNotFailTheCallsThatWait(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		var hasPanicked atomic.Bool
		client := srv.Client(nosso.WithTransportWrapper(func(next http.RoundTripper) http.RoundTripper {
			return roundTripFunc(func(r *http.Request) (*http.Response, error) {
				if hasPanicked.CompareAndSwap(false, true) {
					time.Sleep(time.Second)
					panic("a bug in the wrapper")
				}
				return next.RoundTrip(r)
			})
		}))
		var first sync.WaitGroup
		first.Go(func() { assert.Panics(t, func() { _ = read(t.Context(), client) }) })
		synctest.Wait()
		require.NoError(t, read(t.Context(), client))
		first.Wait()
	})
}

// A second panic would come on a background goroutine, where the program could not recover from it.
func TestNothingMoreIsSentInASessionAfterAPanic(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		var broken atomic.Bool
		client := srv.Client(nosso.WithTransportWrapper(func(next http.RoundTripper) http.RoundTripper {
			return roundTripFunc(func(r *http.Request) (*http.Response, error) {
				if broken.Load() {
					panic(r.Method)
				}
				return next.RoundTrip(r)
			})
		}))
		require.NoError(t, read(t.Context(), client))
		broken.Store(true)
		assert.PanicsWithValue(t, http.MethodPost, func() { _ = read(t.Context(), client) })
		require.NoError(t, client.Close())
	})
}

func TestARateLimitedHandshakeFailsOnlyTheCallThatCannotWait(t *testing.T) {
	onEveryServer(t, func(t *testing.T, srv *nossotest.Server) {
		var limited atomic.Bool
		client := behind(t, srv, func(w http.ResponseWriter, _ *http.Request, _ rpc) bool {
			if limited.Swap(true) {
				return false
			}
			time.Sleep(time.Second)
			w.Header().Set("Retry-After", "60")
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		})
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		var impatient sync.WaitGroup
		impatient.Go(func() { assert.ErrorIs(t, read(ctx, client), nosso.ErrRateLimited) })
		synctest.Wait()
		require.NoError(t, read(t.Context(), client))
		impatient.Wait()
	})
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
