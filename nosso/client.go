// Package nosso is a typed client for O nosso app, a household service that speaks the Model Context Protocol (MCP).
// Its name is Portuguese for "our app", and it calls its assistant "the house".
//
// The service has four tools. [Client.Week], [Client.Questions] and
// [Client.List] read the household's plans, and [Client.Tell] sends it a message.
//
// When the server refuses a call, the error is nil and the [Result] is not OK.
// Any other failure of a call is a [*CallError], which wraps an [*APIError] if
// the server responded with an HTTP error status.
//
// The service documents only part of each result. A documented part is a
// [Field], whose Get fails if the server sent something else. The rest is raw JSON.
//
// A [Toolset] offers the same tools to a language model.
//
// Package [github.com/casa-sdk/casa-go/nosso/nossotest] has a server for tests.
package nosso

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"sync"
	"time"

	"github.com/casa-sdk/casa-go/internal/transport"
)

// Client calls the service as the owner of one token. It is safe for concurrent use.
//
// It opens an MCP session on first use, and a new one after a failure. If the
// session expires before or during a call, the call is retried in a new session, up to twice.
type Client struct {
	transport *transport.Client
	endpoint  string
	queues    []*transport.Queue // a single queue, in which requests wait after a 429

	lifetime    context.Context // canceled by Close
	endLifetime context.CancelCauseFunc
	closing     sync.WaitGroup // counts the sessions that are being closed

	mu      sync.Mutex
	session *session // nil until the next call opens one

	// The history belongs to the client because a program may make a new Toolset for each turn.
	history messageHistory
}

// Option configures a [Client].
type Option func(*config)

type config struct{ transport.Config }

// WithHTTPClient sends requests through hc, which is not modified. Redirects are still not followed. If hc.Transport
// or hc.Jar is set, the client uses that in place of its default transport or cookie jar.
func WithHTTPClient(hc *http.Client) Option { return func(c *config) { c.HTTPClient = hc } }

// WithTransportWrapper wraps the client's HTTP transport, as HTTP tracing needs.
// The wrapper sees each request, with the token in its Authorization header.
// If there are several wrappers, the last is the outermost.
func WithTransportWrapper(wrap func(http.RoundTripper) http.RoundTripper) Option {
	return func(c *config) { c.Wrappers = append(c.Wrappers, wrap) }
}

// WithLogger logs each call's tool, status, duration and waits, and never its arguments or result.
func WithLogger(logger *slog.Logger) Option { return func(c *config) { c.Logger = logger } }

// WithTimeout sets how long an attempt may go without sending or receiving any data. The default is 2 minutes, and 5
// minutes for [Client.Tell].
func WithTimeout(d time.Duration) Option { return func(c *config) { c.Timeout = &d } }

// WithMaxRetries sets how many times a request is retried after a 429. The default is 16.
func WithMaxRetries(n int) Option { return func(c *config) { c.MaxRetries = &n } }

// NewClient returns a client for the MCP server at endpoint, which must use
// https unless it is on loopback. The token is sent as a bearer token.
// NewClient does not connect. Its error matches [ErrInvalid].
func NewClient(endpoint, token string, opts ...Option) (*Client, error) {
	var cfg config
	for _, opt := range opts {
		opt(&cfg)
	}
	cfg.HTTPClient = withCookieJar(cfg.HTTPClient)

	secret, err := transport.ParseSecret(token)
	if err != nil {
		return nil, fmt.Errorf("nosso: %w", transport.Invalid("the token %w", err))
	}
	endpointURL, err := transport.ParseURL(endpoint, secret)
	if err != nil {
		return nil, fmt.Errorf("nosso: %w", transport.Invalid("the endpoint %w", err))
	}
	sender, err := transport.New(secret, cfg.Config)
	if err != nil {
		return nil, fmt.Errorf("nosso: %w", transport.Invalid("%w", err))
	}
	c := &Client{transport: sender, endpoint: endpointURL.String(), queues: []*transport.Queue{{}}}
	c.lifetime, c.endLifetime = context.WithCancelCause(context.Background())
	return c, nil
}

// withCookieJar returns a copy of given, which may be nil, that keeps cookies.
// A load balancer uses a cookie to send each request to the server that has the session.
func withCookieJar(given *http.Client) *http.Client {
	var client http.Client
	if given != nil {
		client = *given
	}
	if client.Jar == nil {
		client.Jar, _ = cookiejar.New(nil) // It never returns an error.
	}
	return &client
}

// Close cancels the calls in progress and ends the session. Later calls fail
// with [ErrClosed]. The error is always nil, because a server that cannot be
// reached expires the session by itself.
func (c *Client) Close() error {
	c.mu.Lock()
	c.endLifetime(ErrClosed)
	s := c.session
	c.mu.Unlock()
	if s != nil {
		<-s.ready
		c.retire(s)
	}
	c.closing.Wait()
	return nil
}

func (c *Client) isClosed() bool { return c.lifetime.Err() != nil }
