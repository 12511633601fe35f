// Package nossotest is a stand-in for O nosso app that runs in your process: a
// real MCP server with a small invented household.
//
// The service documents only some fields of its results. Every other name and
// every nested shape here is a guess, so a test should not depend on them.
//
// The tell tool records each message and gives a fixed reply. It does not
// understand the message, and changes neither the week nor the list.
package nossotest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/internal/localserver"
	"github.com/casa-sdk/casa-go/nosso"
)

// Server serves one household. It is safe for concurrent use.
type Server struct {
	URL   string // the MCP endpoint
	Token string

	config
	local   *localserver.Server
	faults  localserver.Faults
	mcp     *mcp.Server
	handler http.Handler
	tools   []string

	mu       sync.Mutex
	messages []nosso.TellArgs
	clients  []*nosso.Client
}

// Option configures a [Server].
type Option func(*config)

type config struct{ inMemory, stateless, jsonReplies bool }

// WithInMemory serves without sockets, as testing/synctest needs. Only
// [Server.Client] and [Server.HTTPClient] can then reach the server.
func WithInMemory() Option { return func(c *config) { c.inMemory = true } }

// WithStateless makes the server keep no MCP sessions.
func WithStateless() Option { return func(c *config) { c.stateless = true } }

// WithJSONReplies makes the server respond with JSON bodies instead of server-sent events.
func WithJSONReplies() Option { return func(c *config) { c.jsonReplies = true } }

// NewServer starts a server on loopback. Close it when done.
func NewServer(opts ...Option) *Server {
	s := &Server{Token: "sandbox_" + rand.Text()}
	for _, opt := range opts {
		opt(&s.config)
	}
	s.mcp = mcp.NewServer(&mcp.Implementation{Name: "nossotest", Version: "1"}, nil)
	s.addTools()
	s.handler = mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.mcp },
		&mcp.StreamableHTTPOptions{Stateless: s.stateless, JSONResponse: s.jsonReplies})
	s.local = localserver.Start(s, s.inMemory)
	s.URL = s.local.URL + "/mcp"
	return s
}

// Close stops the server, and closes the clients that [Server.Client] made.
func (s *Server) Close() {
	s.mu.Lock()
	clients := s.clients
	s.mu.Unlock()
	for _, client := range clients {
		_ = client.Close()
	}
	s.local.Close()
	s.ExpireSessions()
}

// Client returns a client for this server, with [Server.Token]. It panics on an invalid option.
func (s *Server) Client(opts ...nosso.Option) *nosso.Client {
	if s.inMemory {
		opts = append([]nosso.Option{nosso.WithHTTPClient(s.HTTPClient())}, opts...)
	}
	client, err := nosso.NewClient(s.URL, s.Token, opts...)
	if err != nil {
		panic(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clients = append(s.clients, client)
	return client
}

// HTTPClient returns an HTTP client that reaches the server, even under [WithInMemory].
func (s *Server) HTTPClient() *http.Client { return s.local.Client }

// ExpireSessions forgets every MCP session, as a restart would.
func (s *Server) ExpireSessions() {
	for session := range s.mcp.Sessions() {
		_ = session.Close()
	}
}

// Always is the [Fault].Times of a fault that lasts until [Server.ClearFaults].
const Always = -1

// Fault is something that goes wrong with a tool call.
type Fault struct {
	Tool  string // the tool whose calls fail; empty for every tool
	Times int    // how many requests fail; zero means one

	Delay       time.Duration // wait this long before handling the call
	Status      int           // respond with this HTTP status, and do not carry out the call
	RetryAfter  time.Duration // the Retry-After to send with Status, rounded up to seconds
	LoseRequest bool          // drop the connection, and do not carry out the call
	LoseReply   bool          // carry out the call, then drop the connection or respond with Status
}

// Inject applies f to the next tool calls that match it. It panics if the service has no tool named f.Tool.
func (s *Server) Inject(f Fault) {
	if f.Tool != "" && !slices.Contains(s.tools, f.Tool) {
		panic("nossotest: there is no tool " + f.Tool)
	}
	s.faults.Add(f.Tool, "", f.Times, localserver.Fault{
		Delay: f.Delay, Status: f.Status, RetryAfter: f.RetryAfter,
		LoseRequest: f.LoseRequest, LoseReply: f.LoseReply,
	})
}

// ClearFaults removes the faults that have not been used up.
func (s *Server) ClearFaults() { s.faults.Clear() }

// ServeHTTP serves the MCP endpoint, so that a test can put the server behind its own middleware.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	switch {
	case r.Header.Get("Authorization") != "Bearer "+s.Token:
		writeError(w, http.StatusUnauthorized, "the token is missing or wrong")
		return
	case err != nil:
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))

	var fault localserver.Fault
	var rpc struct {
		Method string
		Params struct{ Name string }
	}
	if err := json.Unmarshal(body, &rpc); err == nil && rpc.Method == "tools/call" {
		fault = s.faults.Take(rpc.Params.Name, "")
	}
	s.local.Serve(w, fault, func(w http.ResponseWriter) { s.handler.ServeHTTP(w, r) })
}

func writeError(w http.ResponseWriter, status int, message string) {
	localserver.WriteJSON(w, status, 0, map[string]string{"error": message})
}
