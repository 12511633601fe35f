package transport

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"
)

// A request whose body exceeds these sizes is an upload, or a large upload.
const (
	uploadThreshold      = 64 << 10
	largeUploadThreshold = 256 << 10
)

// All clients in the process share these connection pools.
var (
	// callPool carries ordinary calls. It carries small uploads too, since opening
	// another connection would double their time.
	callPool = newPool(withHTTP2)
	// bypassPool carries ordinary calls while callPool has a small upload, so that
	// they never wait behind its bytes.
	bypassPool = newPool(withHTTP2)
	// uploadPool gives each large upload an HTTP/1.1 connection to itself. Over HTTP/2,
	// a server with a small flow-control window would limit its speed.
	uploadPool = newPool(onlyHTTP1)

	smallUploadsInFlight atomic.Int32
)

// The arguments of newPool.
const (
	withHTTP2 = true
	onlyHTTP1 = false
)

// maxReadSize returns the most bytes that the HTTP transport gets in one read of a body.
//
// Reads are how the client measures an upload's progress. Without a limit, HTTP/2 would read 512 KiB at a time, and
// a slow upload would seem to have finished long before it had been sent.
//
// The limit is divided among the small uploads in flight, because they share a connection. A new one waits until a
// chunk of each of the others has been sent, and could time out if those chunks were large.
func maxReadSize(bodyLength int64) int {
	const limit, maxShares = 32 << 10, 64
	if bodyLength > largeUploadThreshold {
		return limit
	}
	shares := min(max(smallUploadsInFlight.Load(), 1), maxShares)
	return limit / int(shares)
}

func newPool(allowHTTP2 bool) *http.Transport {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(allowHTTP2)
	return &http.Transport{
		Protocols:              protocols,
		Proxy:                  http.ProxyFromEnvironment,
		OnProxyConnectResponse: explainProxyStatus,
		DialContext:            (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout:    30 * time.Second,
		ExpectContinueTimeout:  time.Second,
		MaxIdleConnsPerHost:    64,
		// Servers often close a connection that has been idle for a minute, which is
		// also how long a call may wait for quota. Closing it first avoids that race.
		IdleConnTimeout: 30 * time.Second,
		// Without pings, a dead HTTP/2 connection would stay in the pool and stall every later call.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 45 * time.Second, PingTimeout: time.Minute},
	}
}

// explainProxyStatus makes the error for a proxy that refuses to open a tunnel.
// net/http's own error would give only the name of the status.
func explainProxyStatus(_ context.Context, _ *url.URL, _ *http.Request, resp *http.Response) error {
	if resp.StatusCode == http.StatusOK {
		return nil
	}
	return errors.New("the proxy did not connect: " + Describe(resp.StatusCode, "", 0))
}

// originalDefault is http.DefaultTransport as the program started. It is nil
// if another package had already wrapped it.
var originalDefault, _ = http.DefaultTransport.(*http.Transport)

// defaultTransport picks a shared pool for each request. If the program has replaced
// http.DefaultTransport, as mocking libraries do at any time, it uses the replacement.
type defaultTransport struct{}

func (defaultTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	current := http.DefaultTransport
	isReplaced := current != nil && current != http.RoundTripper(originalDefault)
	switch {
	case isReplaced:
		return noExpectOverHTTP2{current}.RoundTrip(r)
	case r.ContentLength > largeUploadThreshold:
		return skipExpectOnNewConn(uploadPool, r)
	case r.ContentLength > uploadThreshold:
		smallUploadsInFlight.Add(1)
		defer smallUploadsInFlight.Add(-1)
	case smallUploadsInFlight.Load() > 0:
		return bypassPool.RoundTrip(r)
	}
	return noExpectOverHTTP2{callPool}.RoundTrip(r)
}
