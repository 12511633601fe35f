package nosso

import (
	"context"
	"net/http"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/internal/transport"
)

// session is one MCP session, or a failed attempt to open one.
type session struct {
	ready   chan struct{} // closed when the handshake has ended
	aborted atomic.Bool   // whether the session may send no more requests; see [Client.abort]

	// The call that makes the handshake sets these. Others may read them once ready is closed.
	connection mcp.Connection
	mcp        *mcp.ClientSession
	err        error
	// errIsCallSpecific is true if err concerns only the call that made the handshake, as when its context ended. The
	// calls that waited then make a handshake of their own.
	errIsCallSpecific bool
	expired           bool // whether the server ended the session during the handshake
}

// connect returns the current session. The first call that needs one opens it, and the others wait.
func (c *call) connect(ctx context.Context) (*session, error) {
	for {
		s, isNew := c.client.currentSession()
		if s == nil {
			return nil, ErrClosed
		}
		if isNew {
			c.handshake(ctx, s)
		}
		select {
		case <-s.ready:
			if isNew || !s.errIsCallSpecific {
				return s, s.err
			}
		case <-ctx.Done():
			return nil, transport.ContextError(ctx)
		}
	}
}

// currentSession returns the session to use, or nil if the client is closed.
// If the session is new, the caller must make its handshake.
func (c *Client) currentSession() (s *session, isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isClosed() {
		return nil, false
	}
	if c.session != nil {
		return c.session, false
	}
	c.session = &session{ready: make(chan struct{})}
	return c.session, true
}

// handshake opens s, and then lets the calls that wait for it go on.
func (c *call) handshake(ctx context.Context, s *session) {
	defer close(s.ready)
	s.err, s.errIsCallSpecific = errPanicked, true // These remain only after a panic.

	client := mcp.NewClient(
		&mcp.Implementation{Name: "casa-go", Version: transport.Version()},
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}},
	)
	tracker, err := c.track(ctx, s, transport.Harmless, func(ctx context.Context) (err error) {
		s.mcp, err = client.Connect(ctx, sessionTransport{client: c.client, session: s}, nil)
		return err
	})
	s.err, s.errIsCallSpecific = err, false
	if err != nil {
		s.errIsCallSpecific = ctx.Err() != nil || c.report.RetryAfter > 0
		s.expired = isExpiredSession(err) || tracker.wasCutOff(err)
		c.client.retire(s)
	}
}

// sessionTransport is go-sdk's streamable HTTP transport for one session.
type sessionTransport struct {
	client  *Client
	session *session
}

// Connect implements [mcp.Transport]. It keeps the connection for [Client.abort].
func (t sessionTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	streamable := &mcp.StreamableClientTransport{
		Endpoint:             t.client.endpoint,
		HTTPClient:           &http.Client{Transport: roundTripper(t)},
		DisableStandaloneSSE: true,
	}
	connection, err := streamable.Connect(ctx)
	t.session.connection = connection
	return connection, err
}

// track runs one go-sdk operation on s under a new tracker. It returns the
// finished tracker, and the real cause of the operation's error.
func (c *call) track(
	ctx context.Context, s *session, effect transport.Effect, operation func(context.Context) error,
) (*tracker, error) {
	tracker := c.newTracker(ctx, effect)
	panicked := true
	defer func() {
		if panicked {
			_ = tracker.finish(errPanicked)
			c.client.abort(s)
		}
	}()
	err := operation(tracker.ctx)
	panicked = false
	return tracker, tracker.finish(err)
}

// retire makes the next call open a new session, and closes s once the calls
// that use it have finished. It reports false if s was already retired.
func (c *Client) retire(s *session) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session != s {
		return false
	}
	c.session = nil
	if s.mcp != nil {
		c.closing.Go(func() { _ = s.mcp.Close() })
	}
	return true
}

// abort ends s after a panic in the program's transport wrapper or observer.
// Retiring it is not enough, because go-sdk would wait for ever for the
// interrupted call. No request tells the server, since that could panic again.
func (c *Client) abort(s *session) {
	s.aborted.Store(true)
	c.retire(s)
	if s.connection != nil {
		_ = s.connection.Close()
	}
}
