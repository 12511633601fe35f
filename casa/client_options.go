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
	paced         bool
	calls         int
	per           time.Duration
}

// WithBaseURL sets where Casa is. The default is https://dear.casa. Plain http
// is taken only on loopback.
func WithBaseURL(baseURL string) Option { return func(c *config) { c.baseURL = baseURL } }

// WithHTTPClient sends through hc, which is not modified. Redirects are still
// not followed. If hc has a Transport, that takes the place of the SDK's own
// connections. To add to those instead, use [WithTransportWrapper].
func WithHTTPClient(hc *http.Client) Option { return func(c *config) { c.HTTPClient = hc } }

// WithTransportWrapper puts wrap's result around the client's transport, as
// HTTP tracing needs. It sees each attempt, with the key in its Authorization
// header. If it tries to send a write a second time, the client stops it and
// reports [ErrOutcomeUnknown]. Of several wrappers, the last is outermost.
func WithTransportWrapper(wrap func(http.RoundTripper) http.RoundTripper) Option {
	return func(c *config) { c.Wrappers = append(c.Wrappers, wrap) }
}

// WithHome names the home for calls that name none. A call can still name
// another, because a key reaches every home of its account.
func WithHome(name string) Option { return func(c *config) { c.home = name } }

// WithLogger logs each call's tool, outcome, status, duration, waits and
// correlation ID. Arguments and results are never logged.
func WithLogger(logger *slog.Logger) Option { return func(c *config) { c.Logger = logger } }

// WithTimeout sets the longest that an attempt may go without progress. Waits
// for the quota do not count. The default is 2 minutes, and 5 for the calls
// that spend AI budget. An answer that keeps trickling in fails after 20 times
// as long. To bound a whole call, use its context.
func WithTimeout(d time.Duration) Option { return func(c *config) { c.Timeout = &d } }

// WithMaxRetries sets how often a call is sent again after a 429. The default is
// 16. Without a usable Retry-After, the pause starts under a second and doubles
// up to 32. After a pause, the calls in flight grow by one for every 10 answers.
//
// Apart from that, a call is resent up to 6 times, and only if that can do no
// harm: HTTP/2 turned it away, a reused connection closed before all of it had
// left, a server refused an upload's Expect header, or it is a read that costs
// nothing and its reused connection died. Redirects are never followed.
func WithMaxRetries(n int) Option { return func(c *config) { c.MaxRetries = &n } }

// WithRateLimit paces the client to at most calls in any span of per. The
// default is 59 a minute, which keeps the last of Casa's 60 for
// [Client.StopIrrigationZone]. Lower it to share a key between programs.
func WithRateLimit(calls int, per time.Duration) Option {
	return func(c *config) { c.paced, c.calls, c.per = true, calls, per }
}

// WithoutRateLimit turns pacing off. A 429 still pauses the client.
func WithoutRateLimit() Option { return func(c *config) { c.paced = false } }
