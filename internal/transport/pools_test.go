package transport

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/url"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/internal/localserver"
)

// These tests reach inside, because no option makes the shared pools trust a test's certificate or dial a pipe.

func freshPools(t *testing.T, adjust func(*http.Transport)) *Client {
	calls, uploads := callPool, uploadPool
	callPool, uploadPool = newPool(true), newPool(false)
	adjust(callPool)
	adjust(uploadPool)
	key, err := ParseSecret("a-key-for-this-test")
	require.NoError(t, err)
	c, err := New(key, Config{})
	require.NoError(t, err)
	t.Cleanup(func() {
		c.CloseIdleConnections()
		callPool, uploadPool = calls, uploads
	})
	return c
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = w.Write(body)
}

// send has that many bytes echoed, and returns the protocol and whether the connection was reused.
func send(t *testing.T, c *Client, to string, size int) (proto int, reused bool) {
	u, err := url.Parse(to)
	require.NoError(t, err)
	req, body := &Request{Method: http.MethodPost, URL: u, Queues: []*Queue{{}}}, bytes.Repeat([]byte("a"), size)
	req.SetBody(body)
	trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { reused = info.Reused }}
	outcome := c.Do(httptrace.WithClientTrace(t.Context(), trace), req)
	require.NoError(t, outcome.Err)
	require.Equal(t, body, outcome.Body)
	return outcome.Response.ProtoMajor, reused
}

func TestOnlyUploadsLeaveHTTP2(t *testing.T) {
	srv := httptest.NewUnstartedServer(http.HandlerFunc(echo))
	srv.EnableHTTP2 = true
	srv.StartTLS()
	defer srv.Close()
	c := freshPools(t, func(pool *http.Transport) {
		pool.TLSClientConfig = srv.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	})
	for size, want := range map[int]int{1: 2, uploadAbove: 2, uploadAbove + 1: 1, 1 << 20: 1} {
		proto, _ := send(t, c, srv.URL, size)
		assert.Equal(t, want, proto, size)
	}
}

func TestIdleConnectionIsDroppedBeforeAMinutesWaitEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := localserver.Start(http.HandlerFunc(echo), true)
		defer srv.Close()
		c := freshPools(t, func(pool *http.Transport) { pool.DialContext = srv.Client.Transport.(*http.Transport).DialContext })
		send(t, c, srv.URL, 1)
		for idle, want := range map[time.Duration]bool{29 * time.Second: true, 31 * time.Second: false} {
			time.Sleep(idle)
			_, reused := send(t, c, srv.URL, 1)
			assert.Equal(t, want, reused, idle)
		}
	})
}

func TestUplinkKeepsNothingOnceIdle(t *testing.T) {
	u := uplink{host: "idle.test"}
	for range uploadsPerUplink {
		require.True(t, u.take(&Queue{}))
	}
	require.False(t, u.take(&Queue{}))
	for range uploadsPerUplink {
		u.release()
	}
	assert.NotContains(t, uplinks.moving, u)
	assert.NotContains(t, uplinks.waiting, u)
}
