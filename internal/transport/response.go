package transport

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// AnswerTimeouts is a multiplier: reading a whole response may take at most this many times the client's timeout.
// That timeout restarts whenever bytes arrive, so by itself it would never end a response that trickles in.
const AnswerTimeouts = 20

const (
	maxResponseBytes = 16 << 20
	maxErrorBodyTime = 5 * time.Second
)

// receive records a response and reads its body, unless that is an event stream which the caller wants.
func (ex *exchange) receive(resp *http.Response) error {
	ex.resetStallTimer()
	ex.StatusCode = resp.StatusCode
	rawBody := resp.Body
	resp.Body = http.NoBody
	if resp.StatusCode/100 != 2 {
		ex.errorStatus = new(ex.client.Key.Status(resp, ex.readErrorBody(rawBody)))
		return nil
	}

	ex.Response = resp
	body := &responseBody{source: rawBody, exchange: ex, began: time.Now()}
	if ex.req.TakesStream && isEventStream(resp) {
		resp.Body = body
		return nil
	}
	data, err := io.ReadAll(body)
	_ = rawBody.Close()
	ex.Body = ex.client.Key.Bytes(data)
	if err != nil {
		return fmt.Errorf("reading the answer: %w", err)
	}
	return nil
}

func isEventStream(resp *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")
}

// readErrorBody reads and closes the body of an error response. It gives up well before
// the timeout, so that a 429 whose body stalls still pauses the queue and is retried.
func (ex *exchange) readErrorBody(body io.ReadCloser) []byte {
	defer body.Close()
	giveUp := time.AfterFunc(min(ex.timeout/2, maxErrorBodyTime), func() { _ = body.Close() })
	defer giveUp.Stop()

	// The limit may cut an echoed key in two, and half a key is not redacted. So a margin is read too, and then dropped.
	key := ex.client.Key
	margin := len(key.reveal()) * len(`\u0000`) // the longest spelling of the key
	limit := maxErrorBodyBytes + margin
	data, _ := io.ReadAll(io.LimitReader(body, int64(limit))) // the status counts even if its body is cut short
	if len(data) < limit {
		return data
	}
	data = key.Bytes(data)
	return data[:max(len(data)-margin, 0)]
}

// responseBody limits the size of a response and the time that it takes.
type responseBody struct {
	source    io.ReadCloser
	exchange  *exchange
	began     time.Time
	bytesRead int64
}

func (b *responseBody) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	b.bytesRead += int64(n)
	timeout := b.exchange.timeout
	switch {
	case b.bytesRead > maxResponseBytes:
		return 0, ErrAnswerTooLarge
	case errors.Is(err, io.EOF):
		return n, err
	case err != nil:
		return n, b.exchange.causeOf(err)
	case time.Since(b.began)/AnswerTimeouts > timeout: // multiplying the timeout could overflow
		return n, stalled("the answer had not ended after %s", AnswerTimeouts*timeout)
	case n > 0:
		b.exchange.resetStallTimer()
	}
	return n, nil
}

// Close is called only for an event stream. It also ends the exchange, which the stream has kept open.
func (b *responseBody) Close() error {
	defer b.exchange.close()
	return b.source.Close()
}
