package transport

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
)

var errDuplicateWrite = errors.New(
	"the HTTP transport tried to send the write a second time, which was stopped: turn its retries off")

// attempt records what happened to one HTTP request on the wire.
type attempt struct {
	body *requestBody // nil if the request has none

	// onFakeConn is set while net/http writes the request to a connection that is not
	// real. httputil.DumpRequestOut does that, and it fires the same trace hooks.
	onFakeConn       atomic.Bool
	responseStarted  atomic.Bool // the first byte of a response has arrived
	awaitingContinue atomic.Bool // "Expect: 100-continue" was sent, and no 100 has arrived
	skippedExpect    atomic.Bool // see skipExpectOnNewConn

	mu         sync.Mutex
	conn       net.Conn // nil if the request never got a connection, as with a mock transport
	connReused bool
	sends      int // counted only for writes; more than one if the HTTP transport retried by itself
}

// newTrace returns the hooks that record the attempt's progress.
func (a *attempt) newTrace() *httptrace.ClientTrace {
	return &httptrace.ClientTrace{GotConn: a.gotConn, GotFirstResponseByte: a.gotFirstResponseByte}
}

func (a *attempt) gotConn(info httptrace.GotConnInfo) {
	isFake := info.Conn == nil || info.Conn.RemoteAddr() == nil
	a.onFakeConn.Store(isFake)
	if isFake {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.conn = info.Conn
	a.connReused = a.connReused || info.Reused

	// The limit on the socket's unsent bytes is set here and not in a dialer, so that it also applies to the
	// connections of a caller's own transport.
	isUpload := a.body != nil && a.body.length > uploadThreshold
	if !info.Reused || isUpload {
		limitUnsentBytes(a.conn)
	}
}

func (a *attempt) gotFirstResponseByte() {
	if !a.onFakeConn.Load() {
		a.responseStarted.Store(true)
	}
}

// duplicateGuard returns a WroteHeaderField hook that calls cancel if the request is sent
// a second time, as retry middleware in a caller's transport would do.
//
// It counts only requests with the given Authorization header, because a wrapper
// may use the same context for requests of its own, such as to fetch a token.
func (a *attempt) duplicateGuard(authorization string, cancel func(error)) func(string, []string) {
	return func(name string, values []string) {
		isOurs := strings.EqualFold(name, "Authorization") && len(values) > 0 && values[0] == authorization
		if !isOurs || a.onFakeConn.Load() {
			return
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.sends++
		if a.sends == 1 {
			return
		}
		// The duplicate must be stopped before its body is sent. On HTTP/2, cancelling the context is enough. On
		// HTTP/1.1, the connection must be closed too.
		cancel(errDuplicateWrite)
		if a.conn != nil && !isHTTP2(a.conn) {
			_ = a.conn.Close()
		}
	}
}

func isHTTP2(conn net.Conn) bool {
	secure, ok := conn.(interface{ ConnectionState() tls.ConnectionState })
	return ok && secure.ConnectionState().NegotiatedProtocol == "h2"
}
