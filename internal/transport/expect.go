package transport

import (
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"time"
)

// askFirst has an upload wait for the server's leave, at the cost of a round
// trip. Without that, an HTTP/1.1 server that rejects it unread, or has just
// closed the connection, resets it, and nobody can tell what became of it.
func (a *attempt) askFirst(ctx context.Context, r *http.Request, trace *httptrace.ClientTrace) {
	held, release := context.WithCancel(ctx)
	a.asked = true
	r.Header["Expect"] = []string{"100-continue"}
	r.Body = &askingBody{ReadCloser: r.Body, attempt: a, released: held.Done()}
	// Not Got100Continue, which a transport without ExpectContinueTimeout never calls.
	trace.Got1xxResponse = func(int, textproto.MIMEHeader) error {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.invited = true
		release()
		return nil
	}
}

// asksOnlyOverHTTP1 drops Expect from a request that gets an HTTP/2 connection,
// which loses no early status, and on which some servers never send the 100.
type asksOnlyOverHTTP1 struct{ next http.RoundTripper }

func (t asksOnlyOverHTTP1) RoundTrip(r *http.Request) (*http.Response, error) {
	// Only net/http itself is known not to read the header while it gets a connection.
	if _, plain := t.next.(*http.Transport); !plain || r.Header["Expect"] == nil {
		return t.next.RoundTrip(r)
	}
	var own *http.Request
	own = r.Clone(httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if own.Header["Expect"] != nil && multiplexed(info.Conn) {
			delete(own.Header, "Expect")
		}
	}}))
	return t.next.RoundTrip(own)
}

// askedInVain reports whether the server has shown that it does not take Expect.
func (a *attempt) askedInVain() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.asked && !a.invited && (a.code/100 == 2 || a.code == http.StatusExpectationFailed)
}

// askingBody holds back a body that the server has answered without asking for.
// net/http sends it all the same unless the answer says Connection: close, and
// then reports the failed write in place of the status.
type askingBody struct {
	io.ReadCloser
	attempt  *attempt
	released <-chan struct{} // the answer was a 1xx, or the call has ended
}

func (b *askingBody) Read(p []byte) (int, error) {
	b.attempt.mu.Lock()
	answering := b.attempt.answering
	b.attempt.mu.Unlock()
	if answering && b.released != nil {
		select {
		case <-b.released:
		case <-time.After(time.Second): // ample for the status to reach the exchange, which closes the body
		}
		b.released = nil
	}
	return b.ReadCloser.Read(p)
}
