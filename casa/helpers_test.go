package casa_test

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

const (
	testKey  = "casa_test/0123456789abcdef"
	okAnswer = `{"ok":true,"result":"done"}`
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// sent is a request as a fake server saw it.
type sent struct {
	Tool, CorrelationID, Suggestion string
	Args                            json.RawMessage
	body                            []byte
	request                         *http.Request
}

// respond makes a response. The header is names and values in turn.
func respond(status int, body string, header ...string) *http.Response {
	resp := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
	for i := 0; i < len(header); i += 2 {
		resp.Header.Set(header[i], header[i+1])
	}
	return resp
}

// through returns a client that sends its requests to rt.
func through(t testing.TB, rt roundTripper, opts ...casa.Option) *casa.Client {
	t.Helper()
	all := []casa.Option{casa.WithBaseURL("http://127.0.0.1:0"), casa.WithHTTPClient(&http.Client{Transport: rt})}
	client, err := casa.NewClient(testKey, append(all, opts...)...)
	require.NoError(t, err)
	return client
}

// fake returns a client whose requests are read whole and answered by serve, with no sockets.
func fake(t testing.TB, serve func(sent) *http.Response, opts ...casa.Option) *casa.Client {
	t.Helper()
	return through(t, func(r *http.Request) (*http.Response, error) {
		s := sent{request: r}
		if r.Body != nil {
			defer r.Body.Close()
			var err error
			if s.body, err = io.ReadAll(r.Body); err != nil {
				return nil, err
			}
			if err := json.Unmarshal(s.body, &s); err != nil {
				return nil, err
			}
		}
		return serve(s), nil
	}, opts...)
}

// answering returns a client that gets the same response to every request.
func answering(t testing.TB, status int, body string, header ...string) *casa.Client {
	t.Helper()
	return fake(t, func(sent) *http.Response { return respond(status, body, header...) })
}

// list is a slice that goroutines can share.
type list[T any] struct {
	mu    sync.Mutex
	items []T
}

// add returns the new length.
func (l *list[T]) add(item T) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
	return len(l.items)
}

func (l *list[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return append([]T(nil), l.items...)
}

// recording returns a client whose calls all succeed, and the list of its requests.
func recording(t testing.TB, opts ...casa.Option) (*casa.Client, *list[sent]) {
	t.Helper()
	seen := &list[sent]{}
	return fake(t, func(s sent) *http.Response {
		seen.add(s)
		return respond(200, `{"ok":true,"recorded":true}`)
	}, append([]casa.Option{casa.WithoutRateLimit()}, opts...)...), seen
}

func sandbox(t testing.TB, opts ...casatest.Option) *casatest.Server {
	srv := casatest.NewServer(opts...)
	t.Cleanup(srv.Close)
	return srv
}

// protocol starts a real server, and returns it with a client.
type protocol func(t *testing.T, key string, h http.HandlerFunc, opts ...casa.Option) (*httptest.Server, *casa.Client)

// overBothProtocols runs test over plain HTTP/1.1 and over HTTP/2 with TLS.
func overBothProtocols(t *testing.T, test func(*testing.T, protocol)) {
	for _, name := range []string{"HTTP1", "HTTP2"} {
		t.Run(name, func(t *testing.T) {
			start := func(
				t *testing.T, key string, h http.HandlerFunc, opts ...casa.Option,
			) (*httptest.Server, *casa.Client) {
				srv := httptest.NewUnstartedServer(h)
				srv.Config.ErrorLog = log.New(io.Discard, "", 0)
				srv.EnableHTTP2 = name == "HTTP2"
				if srv.EnableHTTP2 {
					srv.StartTLS()
					opts = append(opts, casa.WithHTTPClient(srv.Client()))
				} else {
					srv.Start()
				}
				t.Cleanup(srv.Close)
				opts = append(opts, casa.WithBaseURL(srv.URL), casa.WithoutRateLimit())
				client, err := casa.NewClient(key, opts...)
				require.NoError(t, err)
				return srv, client
			}
			test(t, start)
		})
	}
}

func write(ctx context.Context, c *casa.Client, opts ...casa.CallOption) error {
	_, err := c.CreateTask(ctx, casa.CreateTaskArgs{Title: "Reseal the deck"}, opts...)
	return err
}

func read(ctx context.Context, c *casa.Client, opts ...casa.CallOption) error {
	_, err := c.ListTasks(ctx, casa.ListTasksArgs{}, opts...)
	return err
}

func suggest(ctx context.Context, c *casa.Client, opts ...casa.CallOption) error {
	_, err := c.SuggestMemory(ctx, casa.SuggestMemoryArgs{Suggestion: "Bins go out on Monday."}, opts...)
	return err
}

// errOf returns only the error of a call's two results.
func errOf[T any](_ T, err error) error { return err }

// as requires err to wrap an E, and returns that.
func as[E error](t testing.TB, err error) (target E) {
	t.Helper()
	require.ErrorAs(t, err, &target)
	return target
}

func attach(t testing.TB, name string, data []byte) casa.CallOption {
	t.Helper()
	file, err := casa.BytesAttachment(name, data)
	require.NoError(t, err)
	return casa.WithAttachments(file)
}
