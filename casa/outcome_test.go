package casa_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
)

func TestNoAnswerIsUnknownForWritesOnly(t *testing.T) {
	body := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
	}
	faults := map[string]http.HandlerFunc{
		"dropped": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"500":     func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		"503": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusServiceUnavailable)
		},
		"cut short": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "500")
			body(`{"ok":true`)(w, r)
		},
		"empty": body(""), "object": body("{}"), "null": body("null"), "html": body("<html>"),
		"ok null": body(`{"ok":null}`), "ok text": body(`{"result":1,"ok":"true"}`), "trailing": body(okAnswer + "<html>"),
		"nested":    body(`{"a":` + strings.Repeat("[", 15<<20)),
		"too large": body(`{"ok":true,"result":"` + strings.Repeat("a", 16<<20) + `"}`),
	}
	overBothProtocols(t, func(t *testing.T, start protocol) {
		for name, fault := range faults {
			var arrived atomic.Int32
			_, client := start(t, testKey, func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				// The first call warms the connection, on which net/http is readier to resend.
				if arrived.Add(1) == 1 {
					body(okAnswer)(w, r)
					return
				}
				fault(w, r)
			})
			ctx := t.Context()
			require.NoError(t, read(ctx, client))

			err := write(ctx, client, casa.WithCorrelationID("run-42"))
			require.ErrorIs(t, err, casa.ErrOutcomeUnknown, name)
			require.ErrorContains(t, err, `correlation ID "run-42"`)
			require.ErrorIs(t, errOf(client.Call(ctx, "newer_tool", nil)), casa.ErrOutcomeUnknown, name)
			require.ErrorIs(t, suggest(ctx, client), casa.ErrOutcomeUnknown, name)
			assert.False(t, as[*casa.CallError](t, read(ctx, client)).OutcomeUnknown, name)
			assert.EqualValues(t, 5, arrived.Load(), name)
		}
	})
}

func TestCancellation(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start protocol) {
		why := errors.New("the user left")
		ctx, cancel := context.WithCancelCause(t.Context())
		var arrived atomic.Int32
		_, client := start(t, testKey, func(_ http.ResponseWriter, r *http.Request) {
			arrived.Add(1)
			_, _ = io.Copy(io.Discard, r.Body)
			cancel(why)
			<-r.Context().Done()
		})
		after, before := write(ctx, client), write(ctx, client)
		require.ErrorIs(t, after, casa.ErrOutcomeUnknown)
		require.NotErrorIs(t, before, casa.ErrOutcomeUnknown)
		for _, err := range []error{after, before} {
			require.ErrorIs(t, err, context.Canceled)
			require.ErrorIs(t, err, why)
		}
		assert.EqualValues(t, 1, arrived.Load())
	})
}

func TestCallThatNeverLeftIsNotUnknown(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start protocol) {
		srv, client := start(t, testKey, http.NotFound)
		if srv.TLS != nil {
			untrusting, err := casa.NewClient(testKey, casa.WithBaseURL(srv.URL))
			require.NoError(t, err)
			err = write(t.Context(), untrusting)
			require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
			assert.NotEmpty(t, as[*tls.CertificateVerificationError](t, err).UnverifiedCertificates)
		}
		srv.Close()
		err := write(t.Context(), client)
		require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
		assert.Equal(t, "dial", as[*net.OpError](t, err).Op)
	})
}

func TestTheLastByteDecides(t *testing.T) {
	for _, short := range []int64{0, 1} {
		var kept io.Reader
		err := write(t.Context(), through(t, func(r *http.Request) (*http.Response, error) {
			kept = r.Body
			_, _ = io.CopyN(io.Discard, r.Body, r.ContentLength-short)
			return nil, &net.OpError{Op: "dial", Err: errors.New("an error that claims nothing was sent")}
		}))
		assert.Equal(t, short == 0, errors.Is(err, casa.ErrOutcomeUnknown))
		rest, _ := io.ReadAll(kept)
		assert.Empty(t, rest, "a transport cannot finish the request later")
	}
}

// A server that resets each whole request with PROTOCOL_ERROR, which net/http takes as leave to replay.
func TestHTTP2ResetDoesNotReplayAWrite(t *testing.T) {
	const data, reset, settings, endStream, protocolError = 0, 3, 4, 1, 1
	var arrived atomic.Int32
	srv := httptest.NewUnstartedServer(nil)
	srv.EnableHTTP2 = true
	srv.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
		_, _ = io.CopyN(io.Discard, conn, 24) // the client's preface
		_, _ = conn.Write([]byte{0, 0, 0, settings, 0, 0, 0, 0, 0})
		for frame := make([]byte, 9); errOf(io.ReadFull(conn, frame)) == nil; {
			_, _ = io.CopyN(io.Discard, conn, int64(frame[1])<<8|int64(frame[2]))
			if frame[3] == data && frame[4]&endStream != 0 && arrived.Add(1) < 5 {
				_, _ = conn.Write(append(append([]byte{0, 0, 4, reset, 0}, frame[5:]...), 0, 0, 0, protocolError))
			} else if arrived.Load() >= 5 {
				return
			}
		}
	}}
	srv.StartTLS()
	defer srv.Close()
	defer srv.CloseClientConnections()
	client, err := casa.NewClient(testKey, casa.WithBaseURL(srv.URL), casa.WithHTTPClient(srv.Client()))
	require.NoError(t, err)

	err = write(t.Context(), client)
	require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
	require.ErrorContains(t, err, "PROTOCOL_ERROR")
	assert.EqualValues(t, 1, arrived.Load())
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, start protocol) {
		for status, unknown := range map[int]bool{301: false, 302: true, 303: true, 307: false, 308: false} {
			var arrived atomic.Int32
			srv, client := start(t, testKey, func(w http.ResponseWriter, r *http.Request) {
				arrived.Add(1)
				_, _ = io.Copy(io.Discard, r.Body)
				http.Redirect(w, r, "/elsewhere", status)
			})
			err := write(t.Context(), client)
			require.ErrorContains(t, err, fmt.Sprint("HTTP ", status))
			assert.Equal(t, unknown, errors.Is(err, casa.ErrOutcomeUnknown), status)
			assert.EqualValues(t, 1, arrived.Load())
			assert.Nil(t, srv.Client().CheckRedirect, "the caller's client is as it was")
		}
	})
}

type closeCounter struct {
	roundTripper
	closed int
}

func (c *closeCounter) CloseIdleConnections() { c.closed++ }

func TestCallersConnectionsStayOpen(t *testing.T) {
	shared := &closeCounter{roundTripper: func(*http.Request) (*http.Response, error) { return nil, io.ErrUnexpectedEOF }}
	client := through(t, nil, casa.WithHTTPClient(&http.Client{Transport: shared}))
	require.ErrorIs(t, write(t.Context(), client), io.ErrUnexpectedEOF)
	client.CloseIdleConnections()
	assert.Zero(t, shared.closed)
}

func TestOKOnTheHeaderAloneIsNotBelieved(t *testing.T) {
	srv := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, okAnswer) }))
	defer srv.Close()
	client, err := casa.NewClient(testKey, casa.WithBaseURL(srv.URL))
	require.NoError(t, err)
	_, err = client.CreateNote(t.Context(), casa.CreateNoteArgs{Body: strings.Repeat("a", 300<<10)})
	require.ErrorContains(t, err, "before it had the whole request")
	require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
}
