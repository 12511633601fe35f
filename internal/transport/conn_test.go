package transport

import (
	"bytes"
	"fmt"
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

// These tests reach inside, because no option makes our own transport trust a test's certificate or dial a pipe.

func ownClient(t *testing.T) *Client {
	key, err := ParseSecret("a-key-for-this-test")
	require.NoError(t, err)
	c, err := New(key, Config{Timeout: new(10 * time.Second)})
	require.NoError(t, err)
	t.Cleanup(c.CloseIdleConnections)
	return c
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = w.Write(body)
}

// send has body echoed, and returns the protocol and whether the connection was reused.
func send(t *testing.T, c *Client, to string, body []byte) (proto int, reused bool) {
	u, err := url.Parse(to)
	require.NoError(t, err)
	req := &Request{Method: http.MethodGet, URL: u, Queues: []*Queue{{}}}
	if len(body) > 0 {
		req.Method = http.MethodPost
		req.SetBody(body)
	}
	trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { reused = info.Reused }}
	resp, err := c.Do(httptrace.WithClientTrace(t.Context(), trace), req)
	require.NoError(t, err)
	defer resp.Body.Close()
	got, err := io.ReadAll(resp.Body)
	require.NoError(t, err)
	require.Equal(t, body, got)
	return resp.ProtoMajor, reused
}

func TestOwnTransportOverTLS(t *testing.T) {
	for _, want := range []int{1, 2} {
		t.Run(fmt.Sprint("HTTP", want), func(t *testing.T) {
			srv := httptest.NewUnstartedServer(http.HandlerFunc(echo))
			srv.EnableHTTP2 = want == 2
			srv.StartTLS()
			defer srv.Close()
			c := ownClient(t)
			c.own.TLSClientConfig = srv.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
			for _, size := range []int{1, 0, 5000, expectContinueAbove, 0, expectContinueAbove + 1, 1} {
				proto, _ := send(t, c, srv.URL, bytes.Repeat([]byte("a"), size))
				assert.Equal(t, want, proto)
			}
		})
	}
}

func TestIdleConnectionIsDroppedBeforeAMinutesWaitEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		srv := localserver.Start(http.HandlerFunc(echo), true)
		defer srv.Close()
		c := ownClient(t)
		c.own.DialContext = srv.Client.Transport.(*http.Transport).DialContext
		send(t, c, srv.URL, []byte("a"))
		for idle, want := range map[time.Duration]bool{29 * time.Second: true, 31 * time.Second: false} {
			time.Sleep(idle)
			_, reused := send(t, c, srv.URL, []byte("a"))
			assert.Equal(t, want, reused, idle)
		}
	})
}
