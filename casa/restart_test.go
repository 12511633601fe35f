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

// frames writes to one HTTP/2 connection, about the stream whose request has just ended.
type frames struct {
	conn   *tls.Conn
	stream uint32
}

func (f frames) write(kind, flags byte, stream uint32, payload ...byte) {
	head := binary.BigEndian.AppendUint32([]byte{0, 0, byte(len(payload)), kind, flags}, stream)
	_, _ = f.conn.Write(append(head, payload...))
}

func (f frames) answer() {
	f.write(headersFrame, endHeaders, f.stream, 0x88) // status 200
	f.write(dataFrame, endStream, f.stream, []byte(okAnswer)...)
}

func (f frames) reset(code byte) { f.write(resetFrame, 0, f.stream, 0, 0, 0, code) }

func (f frames) goAway(last uint32, code byte, debug string) {
	f.write(goAwayFrame, 0, 0, append(append(binary.BigEndian.AppendUint32(nil, last), 0, 0, 0, code), debug...)...)
}

// overFrames returns a client of a server that meets that many requests with fault, and a count of the whole requests.
func overFrames(t *testing.T, times int32, fault func(frames), opts ...casa.Option) (*casa.Client, *atomic.Int32) {
	arrived := new(atomic.Int32)
	srv := httptest.NewUnstartedServer(nil)
	srv.EnableHTTP2 = true
	srv.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
		_, _ = io.CopyN(io.Discard, conn, 24) // the client's preface
		frames{conn: conn}.write(settingsFrame, 0, 0)
		for head := make([]byte, 9); errOf(io.ReadFull(conn, head)) == nil; {
			_, _ = io.CopyN(io.Discard, conn, int64(head[1])<<8|int64(head[2]))
			switch f := (frames{conn, binary.BigEndian.Uint32(head[5:])}); {
			case head[3] != dataFrame || head[4]&endStream == 0:
			case arrived.Add(1) <= times:
				fault(f)
			default:
				f.answer()
			}
		}
	}}
	srv.StartTLS()
	t.Cleanup(srv.Close)
	t.Cleanup(srv.CloseClientConnections)
	client, err := casa.NewClient(testKey, append(opts, casa.WithBaseURL(srv.URL), casa.WithHTTPClient(srv.Client()))...)
	require.NoError(t, err)
	return client, arrived
}

// These pin the words by which net/http says that a request was not processed.
func TestWriteThatHTTP2TurnsAwayIsSentAgain(t *testing.T) {
	for name, fault := range map[string]func(frames){
		"refused":         func(f frames) { f.reset(refusedStream) },
		"going away":      func(f frames) { f.goAway(0, noError, "") },
		"going with code": func(f frames) { f.goAway(0, internalError, "") },
	} {
		// With one slot, a resend that cost quota would miss the deadline.
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		client, arrived := overFrames(t, 2, fault, casa.WithRateLimit(1, time.Hour), casa.WithMaxRetries(0), casa.WithStore(casa.NewMemoryStore(), "home"))
		require.NoError(t, write(ctx, client, casa.WithIdempotencyKey("k")), name)
		assert.EqualValues(t, 3, arrived.Load(), name)

		client, arrived = overFrames(t, 100, fault)
		err := write(ctx, client)
		require.Error(t, err, name)
		require.NotErrorIs(t, err, casa.ErrOutcomeUnknown, name)
		assert.EqualValues(t, 7, arrived.Load(), name)
	}
}

func TestWriteThatHTTP2MayHaveProcessedIsNot(t *testing.T) {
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
		"quoting net/http": hangUp("http2: Transport: cannot retry err [http2: Transport received Server's graceful shutdown GOAWAY]" +
			" after Request.Body was written; define Request.GetBody to avoid this error"),
	} {
		client, arrived := overFrames(t, 1, fault)
		require.ErrorIs(t, write(t.Context(), client), casa.ErrOutcomeUnknown, name)
		assert.EqualValues(t, 1, arrived.Load(), name)
	}
}

func TestOnlyAFreeReadIsSentAgainWhenAReusedConnectionDies(t *testing.T) {
	readDocument := func(ctx context.Context, c *casa.Client, _ ...casa.CallOption) error {
		return errOf(c.ReadDocument(ctx, casa.ReadDocumentArgs{FileID: "f", Question: "?"}))
	}
	overBothProtocols(t, func(t *testing.T, start protocol) {
		for _, tc := range []struct {
			call           func(context.Context, *casa.Client, ...casa.CallOption) error
			reused, resent bool
		}{{read, true, true}, {read, false, false}, {readDocument, true, false}, {write, true, false}} {
			var arrived atomic.Int32
			var dying atomic.Pointer[httptest.Server]
			srv, client := start(t, testKey, func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				arrived.Add(1)
				if srv := dying.Swap(nil); srv != nil {
					srv.CloseClientConnections()
				}
				_, _ = io.WriteString(w, okAnswer)
			})
			if tc.reused {
				require.NoError(t, read(t.Context(), client))
			}
			arrived.Store(0)
			dying.Store(srv)
			assert.Equal(t, tc.resent, tc.call(t.Context(), client) == nil)
			assert.Equal(t, tc.resent, arrived.Load() == 2)
		}
	})
}

func TestUploadOnAConnectionThatTheServerJustClosedIsSentAgain(t *testing.T) {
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
