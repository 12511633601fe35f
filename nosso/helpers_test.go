package nosso_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/internal/localserver"
	"github.com/casa-sdk/casa-go/nosso"
	"github.com/casa-sdk/casa-go/nosso/nossotest"
)

// onEveryServer runs test on virtual time, against each kind of server.
func onEveryServer(t *testing.T, test func(*testing.T, *nossotest.Server)) {
	for name, opts := range map[string][]nossotest.Option{
		"stateful SSE":   nil,
		"stateful JSON":  {nossotest.WithJSONReplies()},
		"stateless SSE":  {nossotest.WithStateless()},
		"stateless JSON": {nossotest.WithStateless(), nossotest.WithJSONReplies()},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				srv := nossotest.NewServer(append(opts, nossotest.WithInMemory())...)
				t.Cleanup(srv.Close)
				test(t, srv)
			})
		})
	}
}

// rpc is the JSON-RPC body of a request.
type rpc struct {
	ID     json.RawMessage
	Method string
	Params struct{ Arguments json.RawMessage }
}

// interceptor sees a request before the server does. It returns true if it has answered in the server's place.
type interceptor func(http.ResponseWriter, *http.Request, rpc) bool

// behind returns a client that reaches srv through intercept.
func behind(t *testing.T, srv *nossotest.Server, intercept interceptor, opts ...nosso.Option) *nosso.Client {
	proxy := localserver.Start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		var req rpc
		_ = json.Unmarshal(body, &req)
		if !intercept(w, r, req) {
			srv.ServeHTTP(w, r)
		}
	}), true)
	client, err := nosso.NewClient(proxy.URL, srv.Token, append(opts, nosso.WithHTTPClient(proxy.Client))...)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, client.Close())
		proxy.Close()
	})
	return client
}

func reply(w http.ResponseWriter, contentType, body string) bool {
	w.Header().Set("Content-Type", contentType)
	_, _ = io.WriteString(w, body)
	return true
}

// response returns a JSON-RPC response to req with the given "result" or "error" member.
func response(req rpc, member string) string {
	return `{"jsonrpc":"2.0","id":` + string(req.ID) + `,` + member + `}`
}

func respond(w http.ResponseWriter, req rpc, member string) bool {
	return reply(w, "application/json", response(req, member))
}

// answering returns a client whose tool calls get that member of a JSON-RPC response.
func answering(t *testing.T, srv *nossotest.Server, member string, opts ...nosso.Option) *nosso.Client {
	return behind(t, srv, func(w http.ResponseWriter, _ *http.Request, req rpc) bool {
		return req.Method == "tools/call" && respond(w, req, member)
	}, opts...)
}

func errOf[T any](_ T, err error) error { return err }

func read(ctx context.Context, c *nosso.Client) error { return errOf(c.List(ctx, nosso.ListArgs{})) }

func tell(ctx context.Context, c *nosso.Client) error {
	return errOf(c.Tell(ctx, nosso.TellArgs{Text: "acabou o sabão"}))
}

func as[E error](t *testing.T, err error) (target E) {
	t.Helper()
	require.ErrorAs(t, err, &target)
	return target
}

func get[T any](t *testing.T, field nosso.Field[T]) T {
	t.Helper()
	value, err := field.Get()
	require.NoError(t, err)
	return value
}
