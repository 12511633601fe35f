package transport_test

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/internal/transport"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// newWrite returns a write with a body of two bytes.
func newWrite() *transport.Request {
	req := &transport.Request{
		Method:      http.MethodPost,
		URL:         &url.URL{Scheme: "http", Host: "127.0.0.1:0"},
		Queues:      []*transport.Queue{{}},
		StatusError: func(status transport.Status) error { return errors.New(http.StatusText(status.Code)) },
	}
	req.SetBody([]byte("{}"))
	return req
}

func sendThrough(t *testing.T, req *transport.Request, mock roundTripper) transport.Outcome {
	client, err := transport.New(parseKey(t, testKey), transport.Config{HTTPClient: &http.Client{Transport: mock}})
	require.NoError(t, err)
	return client.Do(t.Context(), req)
}

type http2Conn struct{ net.Conn }

func (http2Conn) ConnectionState() tls.ConnectionState {
	return tls.ConnectionState{NegotiatedProtocol: "h2"}
}

// wire scripts what net/http reports about one attempt.
type wire struct {
	reused, http2   bool
	sentTwice       bool
	bodySent        bool
	responseStarted bool
	status          int // if zero, the attempt fails with err
	err             error
}

func (w wire) play(r *http.Request) (*http.Response, error) {
	trace := httptrace.ContextClientTrace(r.Context())
	conn, _ := net.Pipe()
	if w.http2 {
		conn = http2Conn{conn}
	}
	trace.GotConn(httptrace.GotConnInfo{Conn: conn, Reused: w.reused})
	if w.sentTwice {
		trace.WroteHeaderField("Authorization", r.Header["Authorization"])
		trace.WroteHeaderField("Authorization", r.Header["Authorization"])
	}
	if w.bodySent {
		_, _ = io.Copy(io.Discard, r.Body)
	}
	if w.responseStarted {
		trace.GotFirstResponseByte()
	}
	if w.status == 0 {
		return nil, w.err
	}
	return &http.Response{StatusCode: w.status, Body: io.NopCloser(strings.NewReader(""))}, nil
}

func TestEvidenceDecidesDeliveryAndRetry(t *testing.T) {
	const (
		failed    = "failed, and not delivered"
		delivered = "delivered"
		retried   = "retried"
	)
	const write, paidRead, read = transport.Writes, transport.Costs, transport.Harmless
	lost, timedOut := io.ErrUnexpectedEOF, os.ErrDeadlineExceeded
	streamReset := errors.New("stream error: stream ID 3; INTERNAL_ERROR; received from peer")

	for name, tc := range map[string]struct {
		effect transport.Effect
		first  wire
		want   string
	}{
		"503 after the body":    {write, wire{bodySent: true, status: 503}, delivered},
		"503 before the body":   {write, wire{status: 503}, failed},
		"403 after the body":    {write, wire{bodySent: true, status: 403}, failed},
		"417 without an Expect": {write, wire{status: 417}, failed},
		"429":                   {write, wire{bodySent: true, status: 429}, retried},
		"429 to a second send":  {write, wire{sentTwice: true, status: 429}, delivered},

		"new HTTP/1.1 connection lost early": {write, wire{err: lost}, failed},
		"new HTTP/2 connection lost early":   {write, wire{http2: true, err: lost}, retried},
		"reused connection lost early":       {write, wire{reused: true, err: lost}, retried},
		"lost early, during a response":      {write, wire{reused: true, responseStarted: true, err: lost}, failed},
		"early timeout":                      {write, wire{reused: true, err: timedOut}, failed},
		"early stream reset":                 {write, wire{reused: true, http2: true, err: streamReset}, failed},

		"lost after a write":     {write, wire{reused: true, bodySent: true, err: lost}, delivered},
		"lost after a paid read": {paidRead, wire{reused: true, bodySent: true, err: lost}, delivered},
		"lost after a read":      {read, wire{reused: true, bodySent: true, err: lost}, retried},
		"timeout after a read":   {read, wire{reused: true, bodySent: true, err: timedOut}, delivered},
	} {
		synctest.Test(t, func(t *testing.T) {
			req := newWrite()
			req.Effect = tc.effect
			notSentCalls := 0
			req.NotSent = func() { notSentCalls++ }
			next := tc.first
			outcome := sendThrough(t, req, func(r *http.Request) (*http.Response, error) {
				current := next
				next = wire{bodySent: true, status: http.StatusOK}
				return current.play(r)
			})

			got := failed
			if outcome.Attempts > 1 {
				got = retried
			} else if outcome.Delivered {
				got = delivered
			}
			assert.Equal(t, tc.want, got, name)
			assert.Equal(t, outcome.Attempts-1, notSentCalls, name)
		})
	}
}

func TestFailedBodyOutweighsAMocksSuccess(t *testing.T) {
	req := newWrite()
	req.Body = func() (io.ReadCloser, error) { return io.NopCloser(iotest.ErrReader(assert.AnError)), nil }
	outcome := sendThrough(t, req, func(r *http.Request) (*http.Response, error) {
		_, _ = io.Copy(io.Discard, r.Body)
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
	})
	require.ErrorIs(t, outcome.Err, assert.AnError)
	assert.False(t, outcome.Delivered)
	assert.Nil(t, outcome.Response)
}

func TestEventStreamCountsAsDelivered(t *testing.T) {
	req := newWrite()
	req.TakesStream = true
	outcome := sendThrough(t, req, func(*http.Request) (*http.Response, error) {
		header := http.Header{"Content-Type": {"text/event-stream"}}
		return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(""))}, nil
	})
	require.True(t, outcome.IsStream())
	assert.True(t, outcome.Delivered)
	assert.NoError(t, outcome.Response.Body.Close())
}

// gatedSource is a body whose reads call wait first.
type gatedSource struct {
	wait   func()
	closes int
}

func (s *gatedSource) Read(p []byte) (int, error) {
	s.wait()
	return copy(p, "{}"), nil
}

func (s *gatedSource) Close() error {
	s.closes++
	return nil
}

func TestBodyOfAnUndeliveredWriteCannotBeReadLater(t *testing.T) {
	for _, blockedIn := range []string{"the transport", "the source", "BeforeLastByte"} {
		synctest.Test(t, func(t *testing.T) {
			callEnded := make(chan struct{})
			blockIf := func(place string) {
				if place == blockedIn {
					<-callEnded
				}
			}
			source := &gatedSource{wait: func() { blockIf("the source") }}
			req := newWrite()
			req.Body = func() (io.ReadCloser, error) { return source, nil }
			req.BeforeLastByte = func() error {
				blockIf("BeforeLastByte")
				return nil
			}

			lateBytes := make(chan []byte)
			outcome := sendThrough(t, req, func(r *http.Request) (*http.Response, error) {
				go func() {
					blockIf("the transport")
					data, _ := io.ReadAll(r.Body)
					lateBytes <- data
				}()
				synctest.Wait()
				return nil, io.ErrUnexpectedEOF
			})
			close(callEnded)
			assert.False(t, outcome.Delivered, blockedIn)
			assert.Empty(t, <-lateBytes, blockedIn)
			assert.Equal(t, 1, source.closes, blockedIn)
		})
	}
}
