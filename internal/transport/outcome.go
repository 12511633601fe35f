package transport

import (
	"net/http"
	"time"
)

// Outcome is how a request ended.
type Outcome struct {
	Report
	// Delivered reports whether the server may have carried the request out.
	Delivered bool
	// Response is the response if its status was 2xx. If it is an event stream, the
	// caller must read and close its body. Otherwise the body has been read into Body.
	Response *http.Response
	// Body is the body of Response with the key redacted. If reading failed, it is the part that arrived.
	Body []byte
	Err  error
}

// Report holds the statistics of a call.
type Report struct {
	StatusCode int // of the latest attempt, or zero if that got no response
	Attempts   int
	Waited     time.Duration // the time spent in queues
	RetryAfter time.Duration // how much longer the rate limit requires a call to wait
}

// IsStream reports whether the response's body is still to be read and closed.
func (o *Outcome) IsStream() bool { return o.Response != nil && o.Response.Body != http.NoBody }
