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

// keysURL is the page on which a person makes an API key.
const keysURL = spec.BaseURL + "/settings/external-agent"

// Client calls Casa with one API key. It is safe for concurrent use. It counts
// its own calls against the key's rate limit, so keep one client for each key
// for as long as the program runs. All clients share one pool of connections.
type Client struct {
	handle // gives package agent access to the internals

	transport *transport.Client
	home      string
	ledger    *ledger.Ledger
	hasStore  bool
	plan      *Plan // nil unless it is a dry run
	pipeline  pipeline.Handler

	lists      *listCache
	owners     *ownerCache
	homeChecks *homeChecks

	toolsURL, mindURL, suggestURL *url.URL

	// These are the queues that a call and a memory suggestion wait in, in order.
	callQueues, suggestionQueues []*transport.Queue
}

// NewClient returns a client for an API key. It removes any quotes, spaces or "Bearer"
// that were pasted with the key. It does not contact Casa. Any error matches [ErrInvalid].
//
// If a server echoes the key, the client replaces it with "[redacted]". A key of
// under 8 characters, such as a test's placeholder, is not redacted.
func NewClient(key string, opts ...Option) (*Client, error) {
	cfg := config{baseURL: spec.BaseURL, paced: true, callsPerPeriod: defaultCallsPerMinute, period: time.Minute}
	for _, opt := range opts {
		opt(&cfg)
	}
	client, err := newClient(key, cfg)
	if err != nil {
		return nil, fmt.Errorf("casa: %w", transport.Invalid("%w", err))
	}
	return client, nil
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
	if cfg.paced && (cfg.callsPerPeriod <= 0 || cfg.period <= 0) {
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

	calls := &transport.Queue{}
	suggestions := &transport.Queue{AtOnce: spec.SuggestionsAtOnce}
	if cfg.paced {
		calls.Quota = &slotQuota{slots: cfg.callsPerPeriod, period: cfg.period}
		suggestions.Quota = &slotQuota{slots: spec.SuggestionsPerMinute, period: time.Minute}
	}
	client := &Client{
		transport:  sender,
		home:       cfg.home,
		ledger:     writes,
		hasStore:   cfg.store != nil,
		plan:       cfg.plan,
		lists:      &listCache{},
		owners:     &ownerCache{},
		homeChecks: &homeChecks{},
		toolsURL:   base.JoinPath(spec.ToolsPath),
		mindURL:    base.JoinPath(spec.MindPath),
		suggestURL: base.JoinPath(spec.SuggestPath),
		callQueues: []*transport.Queue{calls},
		// Suggestions have a lower rate limit of their own, and count as calls too.
		suggestionQueues: []*transport.Queue{suggestions, calls},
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
	// People often paste the URL of an endpoint from Casa's guide, so the endpoint's path is removed.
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
