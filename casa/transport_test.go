package casa_test

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

func replaceDefaultTransport(t *testing.T, rt http.RoundTripper) {
	stock := http.DefaultTransport
	http.DefaultTransport = rt
	t.Cleanup(func() { http.DefaultTransport = stock })
}

func TestClientsShareConnections(t *testing.T) {
	var conns, traced atomic.Int32
	srv := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, okAnswer)
	}))
	srv.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			conns.Add(1)
		}
	}
	srv.Start()
	defer srv.Close()
	trace := casa.WithTransportWrapper(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			traced.Add(1)
			return next.RoundTrip(r)
		})
	})
	for range 20 {
		withoutTransport := casa.WithHTTPClient(&http.Client{Timeout: time.Minute})
		for _, opts := range [][]casa.Option{nil, {trace, trace}, {withoutTransport}} {
			client, err := casa.NewClient(testKey, append(opts, casa.WithBaseURL(srv.URL))...)
			require.NoError(t, err)
			require.NoError(t, write(t.Context(), client))
		}
	}
	// On a busy machine net/http may give up on reusing one.
	assert.LessOrEqual(t, conns.Load(), int32(5))
	assert.EqualValues(t, 40, traced.Load())
}

func TestReplacedDefaultTransportGetsTheCalls(t *testing.T) {
	srv := sandbox(t)
	clients := []*casa.Client{srv.Client(), srv.Client(casa.WithHTTPClient(&http.Client{Timeout: time.Minute}))}
	replaceDefaultTransport(t, roundTripper(func(*http.Request) (*http.Response, error) {
		return respond(200, `{"ok":true,"result":"mocked"}`), nil // as mocks do, without reading the body
	}))
	for _, client := range clients {
		for _, body := range []string{"a", string(bytes.Repeat([]byte("a"), 100<<10))} {
			res, err := client.CreateNote(t.Context(), casa.CreateNoteArgs{Body: body})
			require.NoError(t, err)
			assert.Equal(t, "mocked", res.Text)
		}
	}
	assert.Empty(t, srv.Calls())
}

// retrying sends each request twice, as retry middleware does after a 5xx.
func retrying(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(r *http.Request) (resp *http.Response, err error) {
		body, _ := io.ReadAll(r.Body)
		for range 2 {
			again := r.Clone(r.Context())
			again.Body = io.NopCloser(bytes.NewReader(body))
			resp, err = next.RoundTrip(again)
			if err != nil || resp.StatusCode == http.StatusOK {
				break
			}
			_ = resp.Body.Close()
		}
		return resp, err
	})
}

func TestTransportThatRetriesCannotWriteTwice(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start protocol) {
		srv := sandbox(t)
		front, wrapped := start(t, srv.Key, srv.ServeHTTP, casa.WithTransportWrapper(retrying))
		plain, err := casa.NewClient(srv.Key, casa.WithBaseURL(front.URL), casa.WithoutRateLimit())
		require.NoError(t, err)
		for _, client := range []*casa.Client{wrapped, plain} {
			for range 20 {
				srv.Inject(casatest.Fault{LoseReply: true, Status: 502})
				err := write(t.Context(), client)
				require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
				require.ErrorContains(t, err, "turn its retries off")
				require.NoError(t, write(t.Context(), client), "a success keeps the circuit breaker closed")
			}
			srv.Inject(casatest.Fault{Status: 502})
			require.NoError(t, read(t.Context(), client), "a read may be retried")
			replaceDefaultTransport(t, retrying(front.Client().Transport))
		}
		front.Close() // waits for the handlers
		assert.Len(t, srv.Records("task"), 80)
	})
}

func TestWrapperMayDumpTheRequestAndMakeItsOwn(t *testing.T) {
	srv := sandbox(t)
	client := srv.Client(casa.WithTransportWrapper(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			token, err := http.NewRequestWithContext(r.Context(), http.MethodPost, srv.URL+"/token", nil)
			require.NoError(t, err)
			token.SetBasicAuth("proxy", "password")
			resp, err := next.RoundTrip(token)
			require.NoError(t, err)
			_ = resp.Body.Close()
			r = r.Clone(r.Context())
			require.NoError(t, errOf(httputil.DumpRequestOut(r, true)))
			return next.RoundTrip(r)
		})
	}))
	require.NoError(t, write(t.Context(), client))
	require.NoError(t, write(t.Context(), client, attach(t, "a.pdf", make([]byte, 100<<10))))
	assert.Len(t, srv.Records("task"), 2)
}

func TestMockThatReadsNoBodyGivesTheRealOutcomes(t *testing.T) {
	for status, unknown := range map[int]bool{302: true, 403: false, 500: true, 504: true} {
		client := through(t, func(*http.Request) (*http.Response, error) { return respond(status, ""), nil })
		err := write(t.Context(), client)
		assert.Equal(t, unknown, as[*casa.CallError](t, err).OutcomeUnknown, status)
	}
	mocked := through(t, func(*http.Request) (*http.Response, error) { return respond(200, okAnswer), nil })
	require.ErrorContains(t, write(t.Context(), mocked, attach(t, "a.txt", []byte("paid"))), "a mock has to read")
}

// A transport may read its request on another goroutine, so changing the header could crash the program.
func TestRequestDoesNotChangeUnderATransport(t *testing.T) {
	watch := func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			defer func(before http.Header) { assert.Equal(t, before, r.Header) }(r.Header.Clone())
			return next.RoundTrip(r)
		})
	}
	overBothProtocols(t, func(t *testing.T, start protocol) {
		srv := sandbox(t)
		front, wrapped := start(t, srv.Key, srv.ServeHTTP, casa.WithTransportWrapper(watch))
		watched := &http.Client{Transport: watch(front.Client().Transport)}
		custom, err := casa.NewClient(srv.Key, casa.WithBaseURL(front.URL), casa.WithHTTPClient(watched))
		require.NoError(t, err)
		for _, client := range []*casa.Client{wrapped, custom} {
			require.NoError(t, write(t.Context(), client, attach(t, "a.pdf", make([]byte, 100<<10))))
		}
	})
}
