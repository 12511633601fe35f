package casa

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/bridge"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

const keysURL = spec.BaseURL + "/settings/external-agent"

// Client calls Casa with one key. It is safe for many goroutines. It counts
// its own calls against the key's rate limit, so keep one client for each key
// for as long as the program runs. All clients share their connections.
type Client struct {
	handle

	transport *transport.Client
	home      string
	ledger    *ledger.Ledger
	hasStore  bool
	plan      *Plan // nil unless it is a dry run
	pipeline  pipeline.Handler

	toolsURL, mindURL, suggestURL *url.URL
	calls, suggestions            []*transport.Queue
}

// NewClient returns a client for key, which may have been pasted with quotes,
// spaces or "Bearer" around it. It makes no call. An error matches [ErrInvalid].
// If a server echoes the key, the client replaces it with [redacted], unless it
// has under 8 characters, like a test's placeholder.
func NewClient(key string, opts ...Option) (*Client, error) {
	cfg := config{baseURL: spec.BaseURL, paced: true, calls: defaultPace, per: time.Minute}
	for _, opt := range opts {
		opt(&cfg)
	}
	c, err := newClient(key, cfg)
	if err != nil {
		return nil, fmt.Errorf("casa: %w", transport.Invalid("%w", err))
	}
	return c, nil
}

func newClient(key string, cfg config) (*Client, error) {
	secret, err := transport.ParseSecret(key)
	if err != nil {
		return nil, fmt.Errorf("the key %w (keys are made at %s)", err, keysURL)
	}
	base, err := parseBaseURL(cfg.baseURL, secret)
	if err != nil {
		return nil, fmt.Errorf("the base URL %w", err)
	}
	if problem := spec.TextProblem(cfg.home, 0); problem != "" {
		return nil, errors.New("the name in WithHome " + problem)
	}
	if cfg.paced && (cfg.calls <= 0 || cfg.per <= 0) {
		return nil, errors.New("WithRateLimit needs a count and a duration above zero")
	}
	sender, err := transport.New(secret, cfg.Config)
	if err != nil {
		return nil, err
	}
	writes, err := newLedger(cfg.store, secret, base)
	if err != nil {
		return nil, err
	}
	writes.Tasks.Logger = cfg.Logger

	if cfg.dryRun {
		if cfg.plan == nil {
			return nil, errors.New("the plan in WithDryRun is nil")
		}
		writes.Store = cfg.plan.begin(writes.Store, cfg)
	}

	calls, suggestions := &transport.Queue{}, &transport.Queue{AtOnce: spec.SuggestionsAtOnce}
	if cfg.paced {
		calls.Quota = &slots{count: cfg.calls, per: cfg.per}
		suggestions.Quota = &slots{count: spec.SuggestionsPerMinute, per: time.Minute}
	}
	client := &Client{
		transport:  sender,
		home:       cfg.home,
		ledger:     writes,
		hasStore:   cfg.store != nil,
		plan:       cfg.plan,
		toolsURL:   base.JoinPath(spec.ToolsPath),
		mindURL:    base.JoinPath(spec.MindPath),
		suggestURL: base.JoinPath(spec.SuggestPath),
		calls:      []*transport.Queue{calls},
		// A suggestion waits, and is paused, in a queue of its own, and then counts as a call.
		suggestions: []*transport.Queue{suggestions, calls},
	}
	client.handle = bridge.NewHandle(bridgedClient{client})
	client.pipeline = client.newPipeline()
	return client, nil
}

func parseBaseURL(pasted string, key transport.Secret) (*url.URL, error) {
	base, err := transport.ParseURL(pasted, key)
	if err != nil {
		return nil, err
	}
	if base.RawQuery != "" {
		return nil, errors.New("has a query string")
	}
	// The guide shows the tool endpoint first, so that is what people paste.
	base.Path, _, _ = strings.Cut(base.Path, strings.TrimSuffix(spec.ToolsPath, "/tools"))
	base.Path += "/"
	return base, nil
}

// Home returns the name given to [WithHome], or "".
func (c *Client) Home() string { return c.home }

// CloseIdleConnections closes the idle connections that all clients of the
// process share. They also close by themselves after 30 seconds. It does
// nothing if [WithHTTPClient] gave the client a transport of its own.
func (c *Client) CloseIdleConnections() { c.transport.CloseIdleConnections() }
