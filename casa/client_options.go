package casa

import (
	"log/slog"
	"net/http"
	"time"

	"github.com/casa-sdk/casa-go/internal/transport"
)

// Option configures a [Client].
type Option func(*config)

type config struct {
	transport.Config
	baseURL, home string
	store         *storeConfig
	dryRun        bool
	plan          *Plan

	paced          bool // whether the client limits its own rate
	callsPerPeriod int
	period         time.Duration
}

// WithBaseURL sets where Casa is. The default is https://dear.casa. Plain http
// is accepted only for a loopback address.
func WithBaseURL(baseURL string) Option { return func(c *config) { c.baseURL = baseURL } }

// WithHTTPClient sends requests through hc, which is not modified. Redirects are
// still not followed. If hc has a Transport, it replaces this package's own. To
// keep this package's transport and add to it, use [WithTransportWrapper].
func WithHTTPClient(hc *http.Client) Option { return func(c *config) { c.HTTPClient = hc } }

// WithTransportWrapper wraps the client's HTTP transport, for example to trace it.
// The wrapper sees each attempt, with the API key in its Authorization header. If it
// tries to send a write a second time, the client stops it and reports
// [ErrOutcomeUnknown]. If there are several wrappers, the last one is outermost.
func WithTransportWrapper(wrap func(http.RoundTripper) http.RoundTripper) Option {
	return func(c *config) { c.Wrappers = append(c.Wrappers, wrap) }
}

// WithHome sets the default home, for calls that leave Home empty. A call can still
// name another home, because a key has access to every home of its account.
func WithHome(name string) Option { return func(c *config) { c.home = name } }

// WithLogger logs each call's tool, outcome, status, duration, waits and
// correlation ID. Arguments and results are never logged.
func WithLogger(logger *slog.Logger) Option { return func(c *config) { c.Logger = logger } }

// WithTimeout sets how long an attempt may go without sending or receiving anything.
// Waiting for the rate limit does not count. The default is 2 minutes, or 5 minutes for
// calls that spend AI budget. A response that keeps trickling in fails after 20 times
// the timeout. To limit a whole call, give its context a deadline.
func WithTimeout(d time.Duration) Option { return func(c *config) { c.Timeout = &d } }

// WithMaxRetries sets how many times a call is retried after a 429. The default is 16. If the response has no usable
// Retry-After, the pause starts at under a second and doubles up to 32 seconds. After a pause the client speeds up
// gradually: it allows one more call in flight for every 10 responses.
//
// Whatever n is, a call is also retried up to 6 times where that can do no harm:
//
//   - An HTTP/2 server rejected the request without processing it.
//   - A reused connection closed before the whole request had been sent.
//   - A server rejected the Expect header of an upload.
//   - A reused connection failed during a read that spends no AI budget.
//
// Redirects are never followed.
func WithMaxRetries(n int) Option { return func(c *config) { c.MaxRetries = &n } }

// WithRateLimit limits the client to that many calls in any period of length per. The
// default is 59 a minute, which keeps the last of Casa's 60 free for
// [Client.StopIrrigationZone]. Lower it if several programs share a key.
func WithRateLimit(calls int, per time.Duration) Option {
	return func(c *config) { c.paced, c.callsPerPeriod, c.period = true, calls, per }
}

// WithoutRateLimit turns the client's own rate limit off. A 429 still pauses the client.
func WithoutRateLimit() Option { return func(c *config) { c.paced = false } }
