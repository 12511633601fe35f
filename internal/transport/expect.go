package transport

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"time"
)

// An upload over HTTP/1.1 sends "Expect: 100-continue", and waits one round trip for the server to ask for the
// body. Without that, the body could be sent to a server that has rejected the upload without reading it, or that
// has just closed the connection. Such a server resets the TCP connection, and the client loses the status. If the
// whole body had fit in the network's buffers, the client could not tell whether the upload was carried out.

// maxBodyHold is the longest that the first read of a body blocks if the server has already begun to respond. It is
// ample time for the exchange to receive that response and close the body.
const maxBodyHold = time.Second

// expectContinue adds the Expect header to r, and returns a context that watches for the 100 Continue.
func (a *attempt) expectContinue(ctx context.Context, r *http.Request) context.Context {
	r.Header["Expect"] = []string{"100-continue"}

	// If the server responds without asking for the body, hold the body back. net/http would
	// send it unless the response has "Connection: close", and would then report
	// the failed write instead of the status.
	hold, release := context.WithCancel(ctx)
	a.body.beforeFirstRead = func() {
		if a.responseStarted.Load() {
			select {
			case <-hold.Done():
			case <-time.After(maxBodyHold):
			}
		}
	}
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteHeaderField: func(name string, _ []string) {
			if strings.EqualFold(name, "Expect") && !a.onFakeConn.Load() {
				a.awaitingContinue.Store(true)
			}
		},
		// Got100Continue would not do, since a transport without ExpectContinueTimeout never calls it.
		Got1xxResponse: func(int, textproto.MIMEHeader) error {
			a.awaitingContinue.Store(false)
			release()
			return nil
		},
	})
}

// noExpectOverHTTP2 drops the Expect header from a request that gets an HTTP/2 connection.
// HTTP/2 never loses an early status, and some servers never send a 100 Continue over it.
type noExpectOverHTTP2 struct{ next http.RoundTripper }

func (t noExpectOverHTTP2) RoundTrip(r *http.Request) (*http.Response, error) {
	base, ok := t.next.(*http.Transport)
	if !ok {
		return t.next.RoundTrip(r)
	}
	return sendDroppingExpect(base, r, func(info httptrace.GotConnInfo) bool { return isHTTP2(info.Conn) })
}

// firstAttemptKey is the context key of an upload's *attempt. A retry does not have it.
type firstAttemptKey struct{}

// skipExpectOnNewConn sends a large upload. If this is its first attempt and the connection is new, it drops the
// Expect header to save a round trip.
//
// That is safe for two reasons. The server cannot have closed a new connection for being idle. And a large body
// does not fit in the network's buffers, so if the server does reset the connection, part of the body is still
// unsent. [attempt.judge] then knows that the upload was not delivered, and the retry sends Expect.
func skipExpectOnNewConn(base *http.Transport, r *http.Request) (*http.Response, error) {
	first, ok := r.Context().Value(firstAttemptKey{}).(*attempt)
	if !ok {
		return base.RoundTrip(r)
	}
	return sendDroppingExpect(base, r, func(info httptrace.GotConnInfo) bool {
		first.skippedExpect.Store(!info.Reused)
		return !info.Reused
	})
}

// sendDroppingExpect sends a copy of r. Once the request has a connection, it deletes the copy's Expect header if
// drop returns true. base must be an *http.Transport, because any other RoundTripper might be reading the header at
// that moment, which would be a data race.
func sendDroppingExpect(
	base *http.Transport, r *http.Request, drop func(httptrace.GotConnInfo) bool,
) (*http.Response, error) {
	if r.Header["Expect"] == nil {
		return base.RoundTrip(r)
	}
	var clone *http.Request
	trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if clone.Header["Expect"] != nil && drop(info) {
			delete(clone.Header, "Expect")
		}
	}}
	clone = r.Clone(httptrace.WithClientTrace(r.Context(), trace))
	return base.RoundTrip(clone)
}
