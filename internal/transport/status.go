package transport

import (
	"encoding/json"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	maxErrorBody = 64 << 10
	maxExcerpt   = 300

	// A longer Retry-After is more likely a fault than a limit, and is not waited for.
	maxWait = 5 * time.Minute
	minWait = 500 * time.Millisecond
)

// Status is an answer outside 2xx, with the key taken out.
type Status struct {
	Code       int
	Message    string
	RetryAfter time.Duration
	Header     http.Header
	Body       []byte
}

// ReadStatus consumes resp.
func (s Secret) ReadStatus(resp *http.Response) Status {
	// The status stands even if its body is cut short.
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody))
	_ = resp.Body.Close()
	body = s.Bytes(body)

	var fields struct{ Error string }
	if json.Unmarshal(body, &fields) != nil || fields.Error == "" {
		fields.Error = string(body)
	}
	return Status{resp.StatusCode, Excerpt(s.Text(fields.Error)), retryAfter(resp.Header), s.header(resp.Header), body}
}

// Excerpt shortens a server's text to one line for an error message.
func Excerpt(text string) string {
	runes := []rune(strings.Join(strings.Fields(text[:min(len(text), 16*maxExcerpt)]), " "))
	if len(runes) > maxExcerpt {
		return string(runes[:maxExcerpt]) + "…"
	}
	return string(runes)
}

// Kind returns the sentinel that a status code matches, or nil.
func Kind(code int) error {
	switch code {
	case http.StatusBadRequest:
		return ErrInvalid
	case http.StatusUnauthorized:
		return ErrUnauthorized
	case http.StatusForbidden:
		return ErrForbidden
	case http.StatusTooManyRequests:
		return ErrRateLimited
	}
	return nil
}

// Describe returns the start of an error message for a status.
func Describe(code int, message string, retryAfter time.Duration) string {
	text := strings.TrimSpace("HTTP " + strconv.Itoa(code) + " " + http.StatusText(code))
	if message != "" {
		text += " " + strconv.Quote(message)
	}
	switch {
	case code == http.StatusTooManyRequests && retryAfter > 0:
		text += ": try again in " + retryAfter.Round(time.Millisecond).String()
	case code/100 == 3:
		text += ": redirects are not followed, so give the client the final URL"
	}
	return text
}

// declined reports whether a status says that the request was not carried
// out. 302 and 303 are missing because servers also send them after acting.
func declined(code int) bool {
	return code/100 == 4 || code == http.StatusMovedPermanently ||
		code == http.StatusTemporaryRedirect || code == http.StatusPermanentRedirect
}

var decimal = regexp.MustCompile(`^\d+(\.\d+)?$`)

// retryAfter returns zero if the header is missing or unusable.
func retryAfter(h http.Header) time.Duration {
	value := strings.TrimSpace(h.Get("Retry-After"))
	if decimal.MatchString(value) {
		wait, err := time.ParseDuration(value + "s")
		if err != nil {
			return math.MaxInt64
		}
		return wait
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(until.Sub(now), 0)
}

// backoff returns how long to hold off after a call's nth 429.
func backoff(retryAfter time.Duration, n int) time.Duration {
	if retryAfter > 0 {
		return max(retryAfter, minWait)
	}
	half := minWait << min(n-1, 5)
	return half + rand.N(half)
}
