package transport

import (
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

const (
	defaultMaxRetries  = 16
	defaultTimeout     = 2 * time.Minute
	defaultSlowTimeout = 5 * time.Minute
)

// Config holds the settings that the clients of packages casa and nosso have in common. Every field is optional.
type Config struct {
	HTTPClient *http.Client
	Wrappers   []func(http.RoundTripper) http.RoundTripper // the last is outermost
	Observers  []Observer
	Logger     *slog.Logger   // nil means no logging
	Timeout    *time.Duration // how long an attempt may go without progress
	MaxRetries *int           // the maximum number of times that a call is retried after a 429
}

// Client sends requests with one API key. It is safe for concurrent use.
type Client struct {
	Key Secret

	http               http.Client
	hasCustomTransport bool
	observers          []Observer
	timeout            *time.Duration
	maxRetries         int
	userAgent          string

	// expectUnsupported is set once the server has rejected or ignored "Expect: 100-continue".
	expectUnsupported atomic.Bool
}

// New validates config and returns a client. Its errors refer to the option that the user called, such as
// WithTimeout, and not to the field of [Config].
func New(key Secret, config Config) (*Client, error) {
	client := &Client{
		Key:        key,
		observers:  config.Observers,
		timeout:    config.Timeout,
		maxRetries: defaultMaxRetries,
		userAgent:  "casa-go/" + Version(),
	}
	if config.Timeout != nil && *config.Timeout <= 0 {
		return nil, errors.New("WithTimeout needs a duration above zero")
	}
	if config.MaxRetries != nil {
		client.maxRetries = *config.MaxRetries
	}
	if client.maxRetries < 0 {
		return nil, errors.New("WithMaxRetries needs zero or more")
	}
	if config.Logger != nil {
		// The logger goes last, so that its context includes the spans that other observers start.
		client.observers = append(slices.Clip(client.observers), loggingObserver(config.Logger))
	}

	if config.HTTPClient != nil {
		client.http = *config.HTTPClient
	}
	var roundTripper http.RoundTripper = defaultTransport{}
	if client.http.Transport != nil {
		roundTripper = noExpectOverHTTP2{client.http.Transport}
		client.hasCustomTransport = true
	}
	for _, wrap := range config.Wrappers {
		if wrap != nil {
			roundTripper = wrap(roundTripper)
		}
		if wrap == nil || roundTripper == nil {
			return nil, errors.New("WithTransportWrapper needs a function that returns a transport")
		}
	}
	client.http.Transport = keepConnections{roundTripper}
	// Following a redirect could repeat a write, or send the key to another address.
	client.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return client, nil
}

// CloseIdleConnections closes the idle connections of the shared pools, if the client uses them.
func (c *Client) CloseIdleConnections() {
	if !c.hasCustomTransport {
		callPool.CloseIdleConnections()
		bypassPool.CloseIdleConnections()
		uploadPool.CloseIdleConnections()
	}
}

// Timeout returns the configured timeout. The default is longer for a slow call: see [Request.Slow].
func (c *Client) Timeout(slow bool) time.Duration {
	switch {
	case c.timeout != nil:
		return *c.timeout
	case slow:
		return defaultSlowTimeout
	}
	return defaultTimeout
}

// keepConnections hides a transport's CloseIdleConnections method. retryablehttp
// calls it after every failure, which would close connections that others still want.
type keepConnections struct{ http.RoundTripper }
