package casamcp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/casamcp"
)

func TestAHandlerNeedsACheckOfTokens(t *testing.T) {
	_, err := casamcp.NewHandler(func(*http.Request) *mcp.Server { return nil }, nil, nil)
	require.ErrorContains(t, err, "check of tokens")
}

func TestAHandlerChecksTheTokenAndTheOrigin(t *testing.T) {
	server := asking(t, sandbox(t).Client())
	trusting := &casamcp.HandlerOptions{Origins: http.NewCrossOriginProtection()}
	require.NoError(t, trusting.Origins.AddTrustedOrigin("https://other.example"))
	scoped := &casamcp.HandlerOptions{Token: &auth.RequireBearerTokenOptions{Scopes: []string{"casa"}}}

	for name, tc := range map[string]struct {
		opts                  *casamcp.HandlerOptions
		method, token, origin string
		want                  int
	}{
		"a good token":         {nil, "POST", "good-a", "", 200},
		"no token":             {nil, "POST", "", "", 401},
		"a wrong token":        {nil, "POST", "bad", "", 401},
		"a missing scope":      {scoped, "POST", "good-a", "", 403},
		"its own origin":       {nil, "POST", "good-a", "https://casa.example", 200},
		"a foreign origin":     {nil, "POST", "good-a", "https://other.example", 403},
		"an opaque origin":     {nil, "POST", "good-a", "null", 403},
		"a foreign stream":     {nil, "GET", "good-a", "https://other.example", 403},
		"a stream, no token":   {nil, "GET", "", "", 401},
		"a trusted origin":     {trusting, "POST", "good-a", "https://other.example", 200},
		"trusted, wrong token": {trusting, "POST", "bad", "https://other.example", 401},
	} {
		handler, err := casamcp.NewHandler(func(*http.Request) *mcp.Server { return server }, verifyFamily, tc.opts)
		require.NoError(t, err)
		req := newPost(t.Context(), tc.token, listTools)
		req.Method = tc.method
		req.Header.Set("Origin", tc.origin)
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, req)
		assert.Equal(t, tc.want, answer.Code, name)
		assert.Equal(t, tc.want == 200, strings.Contains(answer.Body.String(), "list_tasks"), name)
	}
}

func TestEvery401HasOneChallenge(t *testing.T) {
	handler := newFamilies(t, verifyFamily, nil).handler
	for token, want := range map[string]string{"": "Bearer", "bad": `Bearer error="invalid_token"`} {
		answer := post(t, handler, token, "", listTools)
		assert.Equal(t, http.StatusUnauthorized, answer.Code)
		assert.Equal(t, []string{want}, answer.Header().Values("WWW-Authenticate"))
	}
	assert.Empty(t, post(t, handler, "good-ours", "", listTools).Header().Values("WWW-Authenticate"))
}

func TestAVerifierThatReturnsNothingAdmitsNobody(t *testing.T) {
	verify := func(context.Context, string, *http.Request) (info *auth.TokenInfo, err error) { return info, err }
	answer := post(t, newFamilies(t, verify, nil).handler, "good-ours", "", listTools)
	assert.Equal(t, http.StatusInternalServerError, answer.Code)
}

func TestOneHandlerShowsFormsUnderEveryProtocol(t *testing.T) {
	for name, opts := range map[string]*casamcp.HandlerOptions{
		"no options":         nil,
		"empty options":      {Transport: &mcp.StreamableHTTPOptions{}},
		"a transport option": {Transport: &mcp.StreamableHTTPOptions{MaxRequestBodyBytes: 1 << 20}},
		"JSON responses":     {Transport: &mcp.StreamableHTTPOptions{JSONResponse: true}},
	} {
		t.Run(name, func(t *testing.T) {
			families := newFamilies(t, verifyFamily, opts)
			address := listen(t, families.handler)
			for _, protocol := range protocols {
				session := connectOverHTTP(t, address, protocol)
				assert.Equal(t, protocol == newest, session.ID() == "", "only an older host has a session")
				assertDone(t, call(t, session, water(5)))
			}
			assert.Len(t, families.ours.Activity(), len(protocols))
			assert.Empty(t, families.theirs.Calls())
		})
	}
}

func TestStatelessOpensNoSession(t *testing.T) {
	opts := &casamcp.HandlerOptions{Transport: &mcp.StreamableHTTPOptions{Stateless: true}}
	session := connectOverHTTP(t, listen(t, newFamilies(t, verifyFamily, opts).handler), "2025-11-25")
	assert.Empty(t, session.ID())
	assertDone(t, call(t, session, task("Gutters")))
	assertFails(t, call(t, session, water(5)), "it runs stateless")
	assert.Equal(t, &mcp.StreamableHTTPOptions{Stateless: true}, opts.Transport, "the caller's options are unchanged")
}

func TestALocalReverseProxyMayKeepTheHostHeader(t *testing.T) {
	backend, err := url.Parse(listen(t, newFamilies(t, verifyFamily, nil).handler))
	require.NoError(t, err)
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(backend)
		r.Out.Host = "casa.example"
	}}
	proxy := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise net/http closes the request's body when the response begins. If the proxy has not yet read
		// the body's EOF, it then drops its connection to the backend, in the middle of the event stream.
		assert.NoError(t, http.NewResponseController(w).EnableFullDuplex())
		forward.ServeHTTP(w, r)
	}))
	for _, protocol := range protocols {
		assertDone(t, call(t, connectOverHTTP(t, proxy, protocol), water(5)))
	}
}

func TestABodyOverTheLimitIsRefused(t *testing.T) {
	opts := &casamcp.HandlerOptions{Transport: &mcp.StreamableHTTPOptions{MaxRequestBodyBytes: 1000}}
	handler, padding := newFamilies(t, verifyFamily, opts).handler, strings.Repeat(" ", 1000)
	for _, body := range []string{padding + listTools, listTools + padding} {
		assert.Equal(t, http.StatusRequestEntityTooLarge, post(t, handler, "good-ours", "", body).Code)
	}
}

func TestClosingTheRequestCancelsAWriteThatIsWaiting(t *testing.T) {
	const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{
		"name":"create_task","arguments":{"title":"Gutters"},"_meta":{
			"io.modelcontextprotocol/protocolVersion":"2026-07-28",
			"io.modelcontextprotocol/clientInfo":{"name":"test","version":"1"},
			"io.modelcontextprotocol/clientCapabilities":{}}}}`
	for _, opts := range []*casamcp.HandlerOptions{nil, {Transport: &mcp.StreamableHTTPOptions{JSONResponse: true}}} {
		// Casa makes the write wait for 30 seconds.
		for patience, wantTasks := range map[time.Duration]int{10 * time.Second: 0, time.Minute: 1} {
			synctest.Test(t, func(t *testing.T) {
				families := newFamilies(t, verifyFamily, opts)
				limitFor(families.ours, 30*time.Second)
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				req := newPost(ctx, "good-ours", body)
				req.Header.Set("Mcp-Protocol-Version", newest)
				req.Header.Set("Mcp-Method", "tools/call")
				req.Header.Set("Mcp-Name", "create_task")
				req.Header.Set("Mcp-Session-Id", "left over from an older protocol")

				families.handler.ServeHTTP(httptest.NewRecorder(), req)
				time.Sleep(time.Hour)
				assert.Len(t, families.ours.Records("task"), wantTasks)
			})
		}
	}
}
