package casa_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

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

func TestACallThatWasNeverSentIsNotUnknown(t *testing.T) {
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

func TestAWriteIsUnknownOnlyOnceItsLastByteIsSent(t *testing.T) {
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
	srv := httptest.NewServer(
		http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, okAnswer) }),
	)
	defer srv.Close()
	client, err := casa.NewClient(testKey, casa.WithBaseURL(srv.URL))
	require.NoError(t, err)
	_, err = client.CreateNote(t.Context(), casa.CreateNoteArgs{Body: strings.Repeat("a", 300<<10)})
	require.ErrorContains(t, err, "before it had the whole request")
	require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
}

func TestEarlyOKIsNotBelievedOfAnyWrite(t *testing.T) {
	for _, call := range []func(context.Context, *casa.Client, ...casa.CallOption) error{write, suggest} {
		err := call(t.Context(), through(t, func(r *http.Request) (*http.Response, error) {
			conn, _ := net.Pipe()
			httptrace.ContextClientTrace(r.Context()).GotConn(httptrace.GotConnInfo{Conn: conn})
			_, _ = io.CopyN(io.Discard, r.Body, r.ContentLength-1)
			return respond(200, `{"ok":true,"recorded":true}`), nil
		}))
		require.ErrorContains(t, err, "before it had the whole request")
		require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
	}
}

func TestBytesThatADiskYieldsAfterTheCallAreNotSent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := &hookedFS{fstest.MapFS{"a.pdf": {Data: make([]byte, 50<<10)}}, fs.File.Read}
		file, err := casa.FSAttachment(disk, "a.pdf")
		require.NoError(t, err)
		disk.read = func(f fs.File, p []byte) (int, error) {
			time.Sleep(time.Minute)
			return f.Read(p)
		}
		taken, began := make(chan int), time.Now()
		err = write(t.Context(), through(t, func(r *http.Request) (*http.Response, error) {
			go func() {
				n, _ := r.Body.Read(make([]byte, r.ContentLength))
				taken <- n
			}()
			synctest.Wait()
			return nil, io.ErrUnexpectedEOF
		}), casa.WithAttachments(file))
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		require.NotErrorIs(t, err, casa.ErrOutcomeUnknown)
		assert.Zero(t, time.Since(began), "the call does not wait for the disk")
		assert.Zero(t, <-taken)
	})
}

func TestAdviceAfterAnUnknownOutcomeFitsTheTool(t *testing.T) {
	client := answering(t, 502, "")
	require.ErrorContains(t, write(t.Context(), client), "Activity before repeating it. Finding nothing is no proof")
	require.ErrorContains(t, suggest(t.Context(), client), "Mind's index before repeating it. Finding nothing is no proof")
	require.ErrorContains(t, water(t.Context(), client), "The water may be on")
	require.ErrorContains(t, stopWater(t.Context(), client), "safe to stop it again")
}

func TestAnswerOverTheCap(t *testing.T) {
	client := answering(t, 200, `{"ok":true,"result":"`+strings.Repeat("a", 16<<20)+`"}`)
	err := read(t.Context(), client)
	require.ErrorIs(t, err, casa.ErrAnswerTooLarge)
	require.ErrorContains(t, err, "ask for less")
	err = write(t.Context(), client)
	require.ErrorIs(t, err, casa.ErrAnswerTooLarge)
	require.ErrorIs(t, err, casa.ErrOutcomeUnknown)
}
