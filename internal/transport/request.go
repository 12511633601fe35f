package transport

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"time"
)

// Request is one call, and after [Client.Do] its record.
type Request struct {
	Tool, CorrelationID string // for the log

	Method string
	URL    *url.URL
	Header http.Header // never changed, so calls may share it

	Body     func() (io.ReadCloser, error) // opened afresh for each attempt; nil for none
	Length   int64
	Progress func(sent, total int64)

	// Queues are passed in order before each attempt. A 429 pauses only the first.
	Queues []*Queue
	Urgent bool
	Slow   bool // the server has to think

	// Graceful lets the end of the context stop only the waits, and not an attempt that has begun.
	Graceful bool
	// BeforeSend runs when an attempt has its turn. Its error ends the call, at no cost to the quota.
	BeforeSend func() error
	// NotSent runs when an attempt is known not to have happened, before the call waits again.
	NotSent func()

	// StatusError makes the public error for a status.
	StatusError func(Status) error

	Report
}

// Report is how a request went. It is final once Do has failed or the answer's body is closed.
type Report struct {
	// Delivered is whether the server may have acted: the whole body left, and no status denied it.
	Delivered  bool
	StatusCode int
	Attempts   int
	Waited     time.Duration
	RetryAfter time.Duration // of a call that the rate limit ended
}

// SetBody makes data the body.
func (r *Request) SetBody(data []byte) {
	r.Length = int64(len(data))
	r.Body = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
}

// Log writes the line for a finished call. It leaves out the error's text, in
// which a server may have repeated private arguments.
func (c *Client) Log(ctx context.Context, r *Request, began time.Time, outcome string, failed bool) {
	level := slog.LevelInfo
	if failed {
		level = slog.LevelWarn
	}
	c.log(ctx, r, level, "call ended", slog.String("outcome", outcome),
		slog.Duration("duration", time.Since(began)), slog.Duration("waited", r.Waited))
}

func (c *Client) log(ctx context.Context, r *Request, level slog.Level, msg string, attrs ...slog.Attr) {
	if c.config.Logger == nil {
		return
	}
	all := []slog.Attr{
		slog.String("tool", c.Key.Text(r.Tool)), slog.String("correlation_id", c.Key.Text(r.CorrelationID)),
		slog.Int("status", r.StatusCode), slog.Int("attempts", r.Attempts),
	}
	c.config.Logger.LogAttrs(ctx, level, msg, append(all, attrs...)...)
}
