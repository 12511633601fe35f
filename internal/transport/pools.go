package transport

import (
	"net"
	"net/http"
	"time"
)

// A larger body is an upload.
const uploadAbove = 64 << 10

// Every client of the process shares these connections.
var (
	callPool = newPool(true)
	// An upload has an HTTP/1.1 connection to itself. On HTTP/2 it would hold up
	// the other calls and the pings, and a small window would cap its speed.
	uploadPool = newPool(false)
)

// stockTransport is nil if http.DefaultTransport was wrapped even before this package started.
var stockTransport, _ = http.DefaultTransport.(*http.Transport)

func newPool(http2 bool) *http.Transport {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(http2)
	return &http.Transport{
		Protocols:             protocols,
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSHandshakeTimeout:   30 * time.Second,
		ExpectContinueTimeout: time.Second,
		MaxIdleConnsPerHost:   64,
		// A minute's wait for quota would end just as a server drops the idle connection.
		IdleConnTimeout: 30 * time.Second,
		// Without pings, every later call would join a dead HTTP/2 connection.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 45 * time.Second, PingTimeout: time.Minute},
	}
}

// defaultTransport sends through the shared pools, unless the program has
// replaced http.DefaultTransport, as mocks do after a client has been made.
type defaultTransport struct{}

func (defaultTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	current := http.DefaultTransport
	switch {
	case current != nil && current != http.RoundTripper(stockTransport):
		return asksOnlyOverHTTP1{current}.RoundTrip(r)
	case r.ContentLength > uploadAbove:
		return uploadPool.RoundTrip(r)
	}
	return callPool.RoundTrip(r)
}
