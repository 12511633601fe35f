package quotasim

import (
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// Window is how the server counts calls against its limit. Casa's guide does not say which it uses.
type Window string

const (
	// Fixed resets the count at the start of each minute.
	Fixed Window = "fixed"
	// Restarting resets the count a minute after the first call that it counted.
	Restarting Window = "restarting"
	// Sliding counts the calls of the last minute.
	Sliding Window = "sliding"
)

// Windows lists every kind of window.
var Windows = []Window{Fixed, Restarting, Sliding}

// server is an [http.RoundTripper] that enforces the quota.
type server struct {
	window Window

	mu               sync.Mutex
	rng              *rand.Rand
	expires          []time.Time // when each counted call stops counting
	stored, rejected int
}

func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	defer r.Body.Close()
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		return nil, err
	}
	time.Sleep(s.latency())
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	if wait := s.admit(time.Now()); wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
		w.WriteHeader(http.StatusTooManyRequests)
		_, _ = w.WriteString(`{"error":"over the limit"}`)
	} else {
		_, _ = w.WriteString(`{"ok":true,"result":"done"}`)
	}
	time.Sleep(s.latency())
	resp := w.Result()
	resp.Request = r
	return resp, nil
}

// latency returns the network's delay in one direction, from 20 to 200 ms.
func (s *server) latency() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Duration(20+s.rng.IntN(181)) * time.Millisecond
}

// admit stores a call and returns zero, or rejects it and returns its Retry-After.
func (s *server) admit(now time.Time) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expires = slices.DeleteFunc(s.expires, func(t time.Time) bool { return !t.After(now) })
	if len(s.expires) == spec.CallsPerMinute {
		s.rejected++
		return s.expires[0].Sub(now)
	}
	expiry := now.Add(time.Minute)
	switch {
	case s.window == Fixed:
		expiry = expiry.Truncate(time.Minute)
	case s.window == Restarting && len(s.expires) > 0:
		expiry = s.expires[0]
	}
	s.expires = append(s.expires, expiry)
	s.stored++
	return 0
}
