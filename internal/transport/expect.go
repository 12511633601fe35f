package transport

import (
	"context"
	"io"
	"net/http/httptrace"
	"net/textproto"
	"sync/atomic"
	"time"
)

// An HTTP/1.1 server that rejects a larger body unread resets the connection,
// and its status is often lost. Asking first costs one round trip.
const expectContinueAbove = 256 << 10

// askingBody holds back a body that the server has answered without asking for.
// net/http sends it all the same unless the answer says Connection: close, and
// then reports the failed write in place of the status.
type askingBody struct {
	io.ReadCloser
	answered atomic.Bool     // the first byte of some answer is in
	released <-chan struct{} // that answer was a 1xx, or the call has ended
}

func askFirst(ctx context.Context, body io.ReadCloser) (io.ReadCloser, context.Context) {
	held, release := context.WithCancel(ctx)
	b := &askingBody{ReadCloser: body, released: held.Done()}
	return b, httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotFirstResponseByte: func() { b.answered.Store(true) },
		// Not Got100Continue, which a transport without ExpectContinueTimeout never calls.
		Got1xxResponse: func(int, textproto.MIMEHeader) error {
			release()
			return nil
		},
	})
}

func (b *askingBody) Read(p []byte) (int, error) {
	if b.answered.Swap(false) {
		select {
		case <-b.released:
		case <-time.After(time.Second): // ample for the status to reach the exchange, which closes the body
		}
	}
	return b.ReadCloser.Read(p)
}
