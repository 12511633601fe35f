package transport

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync"
	"time"
)

func newTransport() *http.Transport {
	dialer := &net.Dialer{Timeout: 30 * time.Second, Control: limitBacklog}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
			c, err := dialer.DialContext(ctx, network, addr)
			if err != nil {
				return nil, err
			}
			return &conn{Conn: c}, nil
		},
		TLSHandshakeTimeout:   10 * time.Second,
		ExpectContinueTimeout: time.Second,
		MaxIdleConnsPerHost:   64,
		// A minute's wait for quota would end just as a server drops the idle connection.
		IdleConnTimeout:   30 * time.Second,
		ForceAttemptHTTP2: true,
		// Without pings, every later call would join a dead HTTP/2 connection.
		HTTP2: &http.HTTP2Config{SendPingTimeout: 45 * time.Second, PingTimeout: time.Minute},
	}
}

// conn saves writes on HTTP/1.1. net/http sends the header in a packet of its
// own before any body that it does not know to be in memory, such as ours.
type conn struct {
	net.Conn

	mu      sync.Mutex
	holding bool
	held    []byte
}

// joinHeader has a request's header wait for the first bytes of its body, so
// it is only for a request whose body follows unasked.
var joinHeader = httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
	raw := info.Conn
	if secure, ok := raw.(*tls.Conn); ok && secure.ConnectionState().NegotiatedProtocol != "h2" {
		raw = secure.NetConn()
	}
	if c, ok := raw.(*conn); ok {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.holding = true
	}
}}

func (c *conn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.holding:
		c.holding, c.held = false, append(c.held, p...)
		return len(p), nil
	case len(c.held) == 0:
		return c.Conn.Write(p)
	}
	before := len(c.held)
	c.held = append(c.held, p...)
	n, err := c.Conn.Write(c.held)
	c.held = c.held[:0]
	return max(n-before, 0), err
}

const copySize = 128 << 10

var copyBuffers = sync.Pool{New: func() any { return new([copySize]byte) }}

// ReadFrom sends a body in larger writes than io.Copy would.
func (c *conn) ReadFrom(r io.Reader) (int64, error) {
	buf := copyBuffers.Get().(*[copySize]byte)
	defer copyBuffers.Put(buf)
	return io.CopyBuffer(struct{ io.Writer }{c}, r, buf[:])
}
