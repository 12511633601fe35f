package transport

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
)

// Effect is what a request does on the server, which decides when it may be retried.
type Effect int

const (
	// Writes is a request that must arrive at most once.
	Writes Effect = iota
	// Costs is a request that changes no data, but spends the account's AI budget each time it arrives. Like a
	// write, it is not retried if it may have been delivered.
	Costs
	// Harmless is a request that may arrive any number of times.
	Harmless
)

// Request is one call. [Client.Do] does not change it.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header

	// Body opens the body, once for each attempt. It is nil if there is no body.
	Body func() (io.ReadCloser, error)
	// Length is the exact size of the body in bytes.
	Length int64
	// Progress, if set, is called as the HTTP transport reads the body.
	Progress func(sent, total int64)
	// HasFiles reports whether the body includes attachments. It matters only with a mock transport, whose response
	// normally counts as a delivery even if the mock did not read the body. A request with attachments counts as
	// delivered only if the mock read the whole body.
	HasFiles bool

	Effect Effect
	// Slow selects a longer default timeout, for a request that the server passes to an AI model.
	Slow bool
	// TakesStream says that the caller wants an event stream returned unread.
	TakesStream bool

	// Queues are the queues that each attempt must pass, in order. There must be
	// at least one. A 429 pauses only the first.
	Queues   []*Queue
	Priority Priority
	// SkipPacing puts the call at the front of its queues, where only the pause after a 429 delays it.
	SkipPacing bool
	// AttemptContext, if set, is the context of the HTTP requests. The context
	// given to Do then cancels only the waits in the queues.
	AttemptContext context.Context
	// LateAnswerCounts means that the caller still uses a response that arrives after the context's deadline. A
	// queue normally reserves time before the deadline for a write's response (see responseMargin). With this set
	// it reserves none, and may start the write just before the deadline.
	LateAnswerCounts bool

	// BeforeSend, if set, runs when an attempt gets its turn. If it returns an
	// error, the call ends without sending the attempt or using any quota.
	BeforeSend func() error
	// BeforeLastByte, if set, runs in each attempt just before the HTTP transport gets
	// the last bytes of the body. If it returns an error, those bytes are not sent and
	// the call ends undelivered.
	//
	// It runs on the HTTP transport's goroutine with no lock held, so it may still be
	// running after the attempt has ended. The last bytes are then never sent.
	BeforeLastByte func() error
	// NotSent, if set, runs before each retry. A write is retried only if its previous attempt was not delivered,
	// so the hook can undo whatever BeforeLastByte recorded about that attempt.
	NotSent func()
	// RateLimited, if set, runs after each 429.
	RateLimited func(Report)
	// StatusError makes the public error for a response whose status is not 2xx.
	StatusError func(Status) error
}

// SetBody makes data the body.
func (r *Request) SetBody(data []byte) {
	r.Length = int64(len(data))
	r.Body = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
}
