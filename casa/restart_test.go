package casa_test

import (
	"context"
	"crypto/tls"
	"encoding/binary"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
)

// HTTP/2's frame types, flags and error codes.
const (
	dataFrame, headersFrame, resetFrame, settingsFrame, goAwayFrame = 0, 1, 3, 4, 7
	endStream, endHeaders                                           = 1, 4
	noError, protocolError, internalError, refusedStream            = 0, 1, 2, 7
)

// frames writes raw HTTP/2 frames in reply to the request on one stream.
type frames struct {
	conn   *tls.Conn
	stream uint32
}

func (f frames) write(kind, flags byte, stream uint32, payload ...byte) {
	head := binary.BigEndian.AppendUint32([]byte{0, 0, byte(len(payload)), kind, flags}, stream)
	_, _ = f.conn.Write(append(head, payload...))
}

func (f frames) respondOK() {
	f.write(headersFrame, endHeaders, f.stream, 0x88) // status 200
	f.write(dataFrame, endStream, f.stream, []byte(okAnswer)...)
}

func (f frames) reset(code byte) { f.write(resetFrame, 0, f.stream, 0, 0, 0, code) }

func (f frames) goAway(last uint32, code byte, debug string) {
	payload := binary.BigEndian.AppendUint32(nil, last)
	payload = append(payload, 0, 0, 0, code)
	f.write(goAwayFrame, 0, 0, append(payload, debug...)...)
}

// overFrames starts an HTTP/2 server that replies to its first `times` requests with fault.
// It returns a client of that server, and the number of complete requests that have arrived.
func overFrames(t *testing.T, times int32, fault func(frames), opts ...casa.Option) (*casa.Client, *atomic.Int32) {
	arrived := new(atomic.Int32)
	serveConn := func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
		_, _ = io.CopyN(io.Discard, conn, 24) // the client's preface
		frames{conn: conn}.write(settingsFrame, 0, 0)
		header := make([]byte, 9)
		for {
			if _, err := io.ReadFull(conn, header); err != nil {
				return
			}
			length, kind, flags := binary.BigEndian.Uint16(header[1:]), header[3], header[4]
			_, _ = io.CopyN(io.Discard, conn, int64(length))
			if kind != dataFrame || flags&endStream == 0 {
				continue
			}
			reply := frames{conn, binary.BigEndian.Uint32(header[5:])}
			if arrived.Add(1) <= times {
				fault(reply)
			} else {
				reply.respondOK()
			}
		}
	}
	srv := httptest.NewUnstartedServer(nil)
	srv.EnableHTTP2 = true
	srv.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": serveConn}
	srv.StartTLS()
	t.Cleanup(srv.Close)
	t.Cleanup(srv.CloseClientConnections)
	opts = append(opts, casa.WithBaseURL(srv.URL), casa.WithHTTPClient(srv.Client()))
	client, err := casa.NewClient(testKey, opts...)
	require.NoError(t, err)
	return client, arrived
}

// This fails if net/http changes the error texts which say that a request was not processed.
func TestWriteThatHTTP2DidNotProcessIsRetried(t *testing.T) {
	for name, fault := range map[string]func(frames){
		"refused":         func(f frames) { f.reset(refusedStream) },
		"going away":      func(f frames) { f.goAway(0, noError, "") },
		"going with code": func(f frames) { f.goAway(0, internalError, "") },
	} {
		// The quota allows one call, so a retry that used quota would miss the deadline.
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		client, arrived := overFrames(t, 2, fault,
			casa.WithRateLimit(1, time.Hour), casa.WithMaxRetries(0), casa.WithStore(casa.NewMemoryStore(), "home"))
		require.NoError(t, write(ctx, client, casa.WithIdempotencyKey("k")), name)
		assert.EqualValues(t, 3, arrived.Load(), name)

		client, arrived = overFrames(t, 100, fault)
		err := write(ctx, client)
		require.Error(t, err, name)
		require.NotErrorIs(t, err, casa.ErrOutcomeUnknown, name)
		assert.EqualValues(t, 7, arrived.Load(), name)
	}
}

func TestWriteThatHTTP2MayHaveProcessedIsNotRetried(t *testing.T) {
	hangUp := func(debug string) func(frames) {
		return func(f frames) {
			f.goAway(f.stream, noError, debug)
			_ = f.conn.Close()
		}
	}
	for name, fault := range map[string]func(frames){
		"protocol error, which net/http would replay": func(f frames) { f.reset(protocolError) },
		"internal error":         func(f frames) { f.reset(internalError) },
		"within the last stream": hangUp(""),
		"quoting net/http": hangUp("http2: Transport: cannot retry err " +
			"[http2: Transport received Server's graceful shutdown GOAWAY]" +
			" after Request.Body was written; define Request.GetBody to avoid this error"),
	} {
		client, arrived := overFrames(t, 1, fault)
		require.ErrorIs(t, write(t.Context(), client), casa.ErrOutcomeUnknown, name)
		assert.EqualValues(t, 1, arrived.Load(), name)
	}
}

func TestOnlyAFreeReadIsRetriedWhenAReusedConnectionDies(t *testing.T) {
	readDocument := func(ctx context.Context, c *casa.Client, _ ...casa.CallOption) error {
		return errOf(c.ReadDocument(ctx, casa.ReadDocumentArgs{FileID: "f", Question: "?"}))
	}
	overBothProtocols(t, func(t *testing.T, start protocol) {
		for _, tc := range []struct {
			call            func(context.Context, *casa.Client, ...casa.CallOption) error
			reused, retried bool
		}{{read, true, true}, {read, false, false}, {readDocument, true, false}, {write, true, false}} {
			var arrived atomic.Int32
			var dying atomic.Pointer[httptest.Server]
			srv, client := start(t, testKey, func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				arrived.Add(1)
				victim := dying.Swap(nil)
				if victim != nil {
					victim.CloseClientConnections()
				}
				_, _ = io.WriteString(w, okAnswer)
			})
			if tc.reused {
				require.NoError(t, read(t.Context(), client))
			}
			arrived.Store(0)
			dying.Store(srv)
			assert.Equal(t, tc.retried, tc.call(t.Context(), client) == nil)
			assert.Equal(t, tc.retried, arrived.Load() == 2)
		}
	})
}

func TestUploadOnAConnectionThatTheServerJustClosedIsRetried(t *testing.T) {
	var arrived, stored atomic.Int32
	client := inMemory(t, func(w http.ResponseWriter, r *http.Request) {
		if arrived.Add(1) == 2 {
			conn, _, _ := http.NewResponseController(w).Hijack()
			_ = conn.Close()
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		stored.Add(1)
		_, _ = io.WriteString(w, okAnswer)
	})
	for range 2 {
		require.NoError(t, write(t.Context(), client, attach(t, "a.pdf", make([]byte, 70<<10))))
	}
	assert.EqualValues(t, 2, stored.Load())
}
