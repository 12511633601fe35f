package casamcp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/casamcp"
)

const addTask = `{"jsonrpc":"2.0","id":2,"method":"tools/call",
	"params":{"name":"create_task","arguments":{"title":"Gutters"}}}`

// openSession does the handshake of an older host, and returns the session's ID. It must run under synctest.
func openSession(t *testing.T, handler http.Handler, token string) string {
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize",
		"params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	id := post(t, handler, token, "", initialize).Header().Get("Mcp-Session-Id")
	require.NotEmpty(t, id)
	post(t, handler, token, id, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	t.Cleanup(func() { time.Sleep(24 * time.Hour) }) // The session's goroutines end when it expires.
	return id
}

func TestASessionServesOnlyTheUserWhoOpenedIt(t *testing.T) {
	shared := &auth.TokenInfo{Expiration: time.Now().Add(time.Hour)}
	withoutUserID := func(context.Context, string, *http.Request) (*auth.TokenInfo, error) { return shared, nil }

	for name, verify := range map[string]auth.TokenVerifier{"a UserID": verifyFamily, "no UserID": withoutUserID} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				families := newFamilies(t, verify, nil)
				id := openSession(t, families.handler, "good-ours")

				assert.Equal(t, http.StatusNotFound, post(t, families.handler, "good-theirs", id, addTask).Code)
				assert.Empty(t, families.ours.Calls())
				assert.Empty(t, families.theirs.Calls())

				post(t, families.handler, "good-ours", id, addTask)
				assert.Len(t, families.ours.Records("task"), 1)
			})
		})
	}
}

func TestAUserKeepsTheSessionWithANewToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		families := newFamilies(t, verifyFamily, nil)
		id := openSession(t, families.handler, "good-theirs")
		post(t, families.handler, "good-theirs-renewed", id, addTask)
		assert.Len(t, families.theirs.Records("task"), 1)
	})
}

func TestAStreamIsOfferedOnlyIfItIsNeededAndIsNotBuffered(t *testing.T) {
	for transport, want := range map[*mcp.StreamableHTTPOptions]int{
		{}:                   http.StatusMethodNotAllowed,
		{JSONResponse: true}: http.StatusOK,
		{EventStore: mcp.NewMemoryEventStore(nil)}: http.StatusOK,
	} {
		synctest.Test(t, func(t *testing.T) {
			handler := newFamilies(t, verifyFamily, &casamcp.HandlerOptions{Transport: transport}).handler
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			req := newPost(ctx, "good-ours", "")
			req.Method = http.MethodGet
			req.Header.Set("Mcp-Session-Id", openSession(t, handler, "good-ours"))
			answer := httptest.NewRecorder()
			handler.ServeHTTP(answer, req)

			assert.Equal(t, want, answer.Code)
			assert.Equal(t, want == http.StatusOK, answer.Header().Get("X-Accel-Buffering") == "no")
		})
	}
}

func TestAnIdleSessionExpires(t *testing.T) {
	for timeout, opts := range map[time.Duration]*casamcp.HandlerOptions{
		12 * time.Hour: nil,
		time.Minute:    {Transport: &mcp.StreamableHTTPOptions{SessionTimeout: time.Minute}},
	} {
		synctest.Test(t, func(t *testing.T) {
			handler := newFamilies(t, verifyFamily, opts).handler
			id := openSession(t, handler, "good-ours")
			for range 2 {
				time.Sleep(timeout - time.Second)
				assert.Equal(t, http.StatusOK, post(t, handler, "good-ours", id, listTools).Code)
			}
			time.Sleep(timeout + time.Second)
			assert.Equal(t, http.StatusNotFound, post(t, handler, "good-ours", id, listTools).Code)
		})
	}
}
