package transport

import (
	"math"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"time"
)

const (
	// A longer Retry-After is more likely a fault than a rate limit, so calls fail instead of waiting.
	maxRetryAfter = 5 * time.Minute

	minBackoff          = 500 * time.Millisecond
	maxBackoffDoublings = 5
)

var decimalNumber = regexp.MustCompile(`^\d+(\.\d+)?$`)

// parseRetryAfter returns the wait in a Retry-After header, or zero if that is missing or unusable.
func parseRetryAfter(header http.Header) time.Duration {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if decimalNumber.MatchString(value) {
		wait, err := time.ParseDuration(value + "s")
		if err != nil {
			return math.MaxInt64 // the number is too large for a Duration
		}
		return wait
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The server's own clock is the better one to measure from, since ours may differ.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(until.Sub(now), 0)
}

// backoff returns how long to wait after a call's nth 429. Without a Retry-After,
// the wait grows exponentially, with jitter.
func backoff(retryAfter time.Duration, n int) time.Duration {
	if retryAfter > 0 {
		return max(retryAfter, minBackoff)
	}
	shortest := minBackoff << min(n-1, maxBackoffDoublings)
	return shortest + rand.N(shortest)
}
