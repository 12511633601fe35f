package nosso

import (
	"context"
	"errors"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/casa-sdk/casa-go/internal/transport"
)

// session is one MCP session, or the attempt to make it. Its fields are set once ready is closed.
type session struct {
	ready chan struct{}
	mcp   *mcp.ClientSession
	err   error
	// callerGaveUp is whether err came of the connecting call's own context, so that the others try again.
	callerGaveUp bool
	expired      bool // err came of the server ending the session as it was being made
}

// connect returns the current session. The first call to need one makes it, and the others wait.
func (c *call) connect(ctx context.Context) (*session, error) {
	for {
		s, mine := c.client.current()
		if s == nil {
			return nil, ErrClosed
		}
		if mine {
			c.handshake(ctx, s)
		}
		select {
		case <-s.ready:
			if mine || !s.callerGaveUp {
				return s, s.err
			}
		case <-ctx.Done():
			return nil, transport.ContextError(ctx)
		}
	}
}

// current returns nil once the client is closed.
func (c *Client) current() (s *session, isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life.Err() != nil {
		return nil, false
	}
	if isNew = c.session == nil; isNew {
		c.session = &session{ready: make(chan struct{})}
	}
	return c.session, isNew
}

func (c *call) handshake(ctx context.Context, s *session) {
	defer close(s.ready)
	client := mcp.NewClient(&mcp.Implementation{Name: "casa-go", Version: transport.Version()},
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	f := c.newFlight(ctx, transport.Harmless)
	var err error
	s.mcp, err = client.Connect(f.ctx, &mcp.StreamableClientTransport{
		Endpoint:             c.client.endpoint,
		HTTPClient:           &http.Client{Transport: bridge{c.client}},
		DisableStandaloneSSE: true,
	}, nil)
	if s.err = f.finish(err); s.err != nil {
		s.callerGaveUp = ctx.Err() != nil || c.report.RetryAfter > 0
		s.expired = errors.As(s.err, new(expiredError)) || f.cutOff(s.err)
		c.client.drop(s)
	}
}

// drop retires s, so that the next call makes a new session. Calls that are
// on it finish first. It reports false if s had been retired before.
func (c *Client) drop(s *session) bool {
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
