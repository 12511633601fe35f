package nosso_test

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"sync/atomic"
	"testing"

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

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }
