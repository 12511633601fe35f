package casamcp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa/casamcp"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

const listTools = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`

// verifyFamily accepts the tokens "good-FAMILY" and "good-FAMILY-ANYTHING", and returns the family as the user.
func verifyFamily(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
	parts := strings.Split(token, "-")
	if len(parts) < 2 || parts[0] != "good" {
		return nil, auth.ErrInvalidToken
	}
	return &auth.TokenInfo{UserID: parts[1], Expiration: time.Now().Add(time.Minute)}, nil
}

// families is one handler for two Casa accounts. The token "good-theirs" gets the second.
type families struct {
	handler      http.Handler
	ours, theirs *casatest.Server
}

func newFamilies(t *testing.T, verify auth.TokenVerifier, opts *casamcp.HandlerOptions) families {
	ours, theirs := sandbox(t), sandbox(t)
	ourServer, theirServer := asking(t, ours.Client()), asking(t, theirs.Client())
	handler, err := casamcp.NewHandler(func(r *http.Request) *mcp.Server {
		if auth.TokenInfoFromContext(r.Context()).UserID == "theirs" {
			return theirServer
		}
		return ourServer
	}, verify, opts)
	require.NoError(t, err)
	return families{handler, ours, theirs}
}

func newPost(ctx context.Context, token, body string) *http.Request {
	req := httptest.NewRequestWithContext(ctx, http.MethodPost, "https://casa.example/mcp", strings.NewReader(body))
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	req.Header.Set("Authorization", "Bearer "+token)
	return req
}

func post(t *testing.T, handler http.Handler, token, sessionID, body string) *httptest.ResponseRecorder {
	req := newPost(t.Context(), token, body)
	req.Header.Set("Mcp-Session-Id", sessionID)
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, req)
	return answer
}

// listen serves a handler on loopback, and returns its URL.
func listen(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

type bearer string

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// connectOverHTTP connects a host that has our family's token, and whose user approves every form.
func connectOverHTTP(t *testing.T, url, protocol string) *mcp.ClientSession {
	transport := &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: bearer("good-ours")}}
	return connectTo(t, transport, protocol, hostThatAnswers(yes))
}
