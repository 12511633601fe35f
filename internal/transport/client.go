// Package transport sends authenticated requests at most once, unless the
// answer was a 429, and knows afterwards whether each may have arrived. It
// also keeps the key out of errors and bounds every wait and every answer.
package transport

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"
)

// Defaults for [Config].
const (
	DefaultMaxRetries = 16
	DefaultTimeout    = 2 * time.Minute
)

// Config holds the settings that both services' clients have.
type Config struct {
	HTTPClient *http.Client // nil for one of our own
	Logger     *slog.Logger // nil for silence
	Timeout    *time.Duration
	MaxRetries *int
}

// Client sends requests with one key.
type Client struct {
	Key Secret

	config    Config
	http      *http.Client
	own       *http.Transport // nil with a caller's client
	userAgent string
	http2     atomic.Bool // whether the last answer came over HTTP/2
}

// New checks config and returns a client. Its errors name the public options.
func New(key Secret, config Config) (*Client, error) {
	if config.Timeout != nil && *config.Timeout <= 0 {
		return nil, errors.New("WithTimeout needs a duration above zero")
	}
	config.MaxRetries = cmp.Or(config.MaxRetries, new(DefaultMaxRetries))
	if *config.MaxRetries < 0 {
		return nil, errors.New("WithMaxRetries needs zero or more")
	}
	c := &Client{Key: key, config: config, userAgent: "casa-go/" + Version()}
	if config.HTTPClient == nil {
		c.own = newTransport()
		config.HTTPClient = &http.Client{Transport: c.own}
	}
	c.http = new(*config.HTTPClient)
	c.http.Transport = keepConnections{cmp.Or(c.http.Transport, http.DefaultTransport)}
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// OwnsTransport reports whether requests go through our transport, and not a caller's.
func (c *Client) OwnsTransport() bool { return c.own != nil }

// CloseIdleConnections leaves a caller's HTTP client alone.
func (c *Client) CloseIdleConnections() {
	if c.own != nil {
		c.own.CloseIdleConnections()
	}
}

// Timeout returns the configured timeout. The default is longer where a model has to think.
func (c *Client) Timeout(slow bool) time.Duration {
	switch {
	case c.config.Timeout != nil:
		return *c.config.Timeout
	case slow:
		return 5 * time.Minute
	}
	return DefaultTimeout
}

// keepConnections hides CloseIdleConnections, which retryablehttp calls after every failure.
type keepConnections struct{ http.RoundTripper }
