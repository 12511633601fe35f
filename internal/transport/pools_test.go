package transport

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/internal/localserver"
)

// These tests are inside the package, because no option makes the shared pools
// trust a test's certificate or dial an in-memory server.

// freshPools replaces the shared pools for one test, and returns a client that uses them.
func freshPools(t *testing.T, adjust func(*http.Transport)) *Client {
	pools := map[**http.Transport]bool{&callPool: withHTTP2, &bypassPool: withHTTP2, &uploadPool: onlyHTTP1}
	for pool, allowHTTP2 := range pools {
		shared, fresh := *pool, newPool(allowHTTP2)
		adjust(fresh)
		*pool = fresh
		t.Cleanup(func() { *pool = shared })
	}
	key, err := ParseSecret("a-key-for-this-test")
	require.NoError(t, err)
	client, err := New(key, Config{})
	require.NoError(t, err)
	t.Cleanup(client.CloseIdleConnections)
	return client
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = w.Write(body)
}

// newWrite returns a write whose body has that many bytes.
func newWrite(t *testing.T, address string, size int) *Request {
	target, err := url.Parse(address)
	require.NoError(t, err)
	req := &Request{
		Method: http.MethodPost, URL: target, Queues: []*Queue{{}},
		StatusError: func(status Status) error { return Kind(status.Code) },
	}
	req.SetBody(bytes.Repeat([]byte("a"), size))
	return req
}

// route is how a request travelled.
type route struct {
	httpVersion int
	reusedConn  bool
	sentExpect  bool
}

// send sends that many bytes to an echo server.
func send(t *testing.T, client *Client, address string, size int) route {
	var reused, sentExpect atomic.Bool
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
		GotConn: func(info httptrace.GotConnInfo) { reused.Store(info.Reused) },
		WroteHeaderField: func(name string, _ []string) {
			sentExpect.CompareAndSwap(false, strings.EqualFold(name, "Expect"))
		},
	})
	outcome := client.Do(ctx, newWrite(t, address, size))
	require.NoError(t, outcome.Err)
	require.Len(t, outcome.Body, size)
	return route{outcome.Response.ProtoMajor, reused.Load(), sentExpect.Load()}
}

// inMemory starts an HTTP/1.1 server for virtual time, and returns its URL and a client whose pools dial it.
func inMemory(t *testing.T, handler http.HandlerFunc) (string, *Client) {
	srv := localserver.Start(handler, true)
	t.Cleanup(srv.Close)
	return srv.URL, freshPools(t, func(pool *http.Transport) {
		pool.DialContext = srv.Client.Transport.(*http.Transport).DialContext
	})
}

// overTLS starts a server that offers HTTP/2, and returns its URL and a client whose pools trust it.
func overTLS(t *testing.T, handler http.HandlerFunc) (string, *Client) {
	srv := httptest.NewUnstartedServer(handler)
	srv.EnableHTTP2 = true
	srv.StartTLS()
	t.Cleanup(srv.Close)
	return srv.URL, freshPools(t, func(pool *http.Transport) {
		pool.TLSClientConfig = srv.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	})
}

func TestOnlyLargeUploadsLeaveHTTP2(t *testing.T) {
	address, client := overTLS(t, echo)
	assert.Equal(t, route{httpVersion: 2}, send(t, client, address, 1))
	assert.Equal(t, route{httpVersion: 2, reusedConn: true}, send(t, client, address, uploadThreshold+1))
	assert.Equal(t, route{httpVersion: 2, reusedConn: true}, send(t, client, address, largeUploadThreshold))
	assert.Equal(t, route{httpVersion: 1}, send(t, client, address, largeUploadThreshold+1))
}

func TestOnlyALargeUploadOnANewConnectionSkipsExpect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		address, client := inMemory(t, echo)
		assert.Equal(t, route{httpVersion: 1, sentExpect: true}, send(t, client, address, largeUploadThreshold))
		assert.Equal(t, route{httpVersion: 1}, send(t, client, address, largeUploadThreshold+1))
		assert.Equal(t,
			route{httpVersion: 1, reusedConn: true, sentExpect: true}, send(t, client, address, largeUploadThreshold+1))
	})
}

func hangUp(w http.ResponseWriter) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_ = conn.Close()
	}
}

func TestUploadCutOffWithoutExpectIsRetriedWithItForTheStatus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		address, client := inMemory(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Expect") == "" {
				hangUp(w)
				return
			}
			w.WriteHeader(http.StatusUnauthorized)
		})
		outcome := client.Do(t.Context(), newWrite(t, address, 1<<20))
		require.ErrorIs(t, outcome.Err, ErrUnauthorized)
		assert.Equal(t, 2, outcome.Attempts)
		assert.False(t, outcome.Delivered)
	})
}

func TestUploadWithoutExpectIsNotRetriedOnceItIsComplete(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		address, client := inMemory(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			hangUp(w)
		})
		outcome := client.Do(t.Context(), newWrite(t, address, 1<<20))
		require.Error(t, outcome.Err)
		assert.Equal(t, 1, outcome.Attempts)
		assert.True(t, outcome.Delivered)
	})
}

func TestServerThatIgnoresExpectDelaysOnlyOneUpload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		address, client := inMemory(t, func(w http.ResponseWriter, r *http.Request) {
			// Reading r.Body would send the 100 Continue.
			conn, buffered, err := http.NewResponseController(w).Hijack()
			if !assert.NoError(t, err) {
				return
			}
			defer conn.Close()
			_, _ = io.CopyN(io.Discard, buffered, r.ContentLength)
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
		})
		began := time.Now()
		for range 3 {
			require.NoError(t, client.Do(t.Context(), newWrite(t, address, uploadThreshold+1)).Err)
		}
		assert.Equal(t, time.Second, time.Since(began))
	})
}

func TestCallAvoidsTheConnectionOfASmallUpload(t *testing.T) {
	clientAddrs, resume := make(chan string, 1), make(chan struct{})
	address, client := overTLS(t, func(w http.ResponseWriter, r *http.Request) {
		clientAddrs <- r.RemoteAddr
		if r.ContentLength > uploadThreshold {
			<-resume
		}
		echo(w, r)
	})
	var upload sync.WaitGroup
	upload.Go(func() { send(t, client, address, uploadThreshold+1) })
	uploadsConnection := <-clientAddrs
	send(t, client, address, 1)
	assert.NotEqual(t, uploadsConnection, <-clientAddrs)

	close(resume)
	upload.Wait()
	send(t, client, address, 1)
	assert.Equal(t, uploadsConnection, <-clientAddrs)
}

func TestProxyThatWantsCredentialsIsExplainedOverHTTPS(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, http.MethodConnect, r.Method)
		w.WriteHeader(http.StatusProxyAuthRequired)
	}))
	defer proxy.Close()
	user := url.UserPassword("ana", "wrong-password")
	via := &url.URL{Scheme: "http", Host: proxy.Listener.Addr().String(), User: user}
	client := freshPools(t, func(pool *http.Transport) { pool.Proxy = http.ProxyURL(via) })
	for _, size := range []int{1, largeUploadThreshold + 1} {
		outcome := client.Do(t.Context(), newWrite(t, "https://"+via.Host, size))
		require.ErrorContains(t, outcome.Err,
			"HTTP 407 Proxy Authentication Required: a proxy on the way wants credentials, so check HTTPS_PROXY")
		assert.NotContains(t, outcome.Err.Error(), "wrong-password")
		assert.False(t, outcome.Delivered)
	}
}

func TestIdleConnectionIsDroppedBeforeAMinutesWaitEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		address, client := inMemory(t, echo)
		send(t, client, address, 1)
		for idle, want := range map[time.Duration]bool{29 * time.Second: true, 31 * time.Second: false} {
			time.Sleep(idle)
			assert.Equal(t, want, send(t, client, address, 1).reusedConn, idle)
		}
	})
}
