package casamcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// defaultSessionTimeout is long, because some hosts do not reconnect by themselves when their session has expired.
const defaultSessionTimeout = 12 * time.Hour

// newTransport returns a handler for hosts with and without sessions. One go-sdk handler serves only one kind.
func newTransport(getServer func(*http.Request) *mcp.Server, given *mcp.StreamableHTTPOptions) http.Handler {
	opts := *cmp.Or(given, &mcp.StreamableHTTPOptions{})
	opts.SessionTimeout = cmp.Or(opts.SessionTimeout, defaultSessionTimeout)
	// A host without a session cancels a call by closing its HTTP request. That must cancel the call's context, so
	// that a write that is still queued is not sent.
	opts.PropagateRequestCancellation = true
	// On a loopback address, go-sdk refuses every public Host header, and so every request from a local reverse proxy.
	// That check is against DNS rebinding, which gains nothing here because the attacking page has no token.
	opts.DisableLocalhostProtection = true
	olderHosts := mcp.NewStreamableHTTPHandler(getServer, &opts)

	statelessOpts := opts
	statelessOpts.Stateless = true
	stateless := mcp.NewStreamableHTTPHandler(getServer, &statelessOpts)

	// An older host may open an event stream with GET. Proxies cut that stream when it is idle, and it blocks a
	// graceful shutdown, so it is offered only if forms or resumed responses must travel on it.
	offersStream := opts.JSONResponse || opts.EventStore != nil

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		opensStream := r.Method == http.MethodGet
		if !wantsSession(r) || (opensStream && !offersStream) {
			stateless.ServeHTTP(w, r) // It answers a GET with 405, which tells the host to do without the stream.
			return
		}
		if opensStream {
			w.Header().Set("X-Accel-Buffering", "no") // Otherwise nginx holds the stream back until it times out.
		}
		olderHosts.ServeHTTP(statusEditor{w, hideForeignSession}, r)
	})
}

// hideForeignSession turns go-sdk's 403 for another user's session into 404. A host whose token was replaced can
// look like another user, and 404 is the status that tells it to open a new session.
func hideForeignSession(status int) int {
	if status == http.StatusForbidden {
		return http.StatusNotFound
	}
	return status
}

// wantsSession reports whether a request opens a session or belongs to one.
func wantsSession(r *http.Request) bool {
	if r.Header.Get("Mcp-Protocol-Version") >= firstSessionlessProtocol {
		return false
	}
	return r.Header.Get("Mcp-Session-Id") != "" || peekMethod(r) == "initialize"
}

// peekMethod returns the JSON-RPC method of a request, or "" if it has none. The body can be read again afterwards.
func peekMethod(r *http.Request) string {
	if r.Body == nil {
		return ""
	}
	var consumed bytes.Buffer
	var message struct {
		Method string `json:"method"`
	}
	body := io.TeeReader(io.LimitReader(r.Body, mcp.DefaultMaxRequestBodyBytes), &consumed)
	_ = json.NewDecoder(body).Decode(&message) // go-sdk reports a body that is malformed or too large.
	r.Body = io.NopCloser(io.MultiReader(&consumed, r.Body))
	return message.Method
}
