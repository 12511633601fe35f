// Package quotasim plays a burst of writes against Casa's quota, for the tests
// and for the comparison with other clients. It is meant for virtual time.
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

// Calls is the size of the burst. At 59 or 60 a minute, its last call cannot start before minute 9.
const Calls = 588

// Window is how the server counts.
type Window string

// The ways to count. A fixed window follows the clock, and a restarting one opens with a call.
const (
	Fixed      Window = "fixed"
	Restarting Window = "restarting"
	Sliding    Window = "sliding"
)

// Windows are all of them.
var Windows = []Window{Fixed, Restarting, Sliding}

// Report is how a burst went.
type Report struct {
	Stored, Failed int
	Rejected       int // the number of 429s
	Took           time.Duration
}

type server struct {
	window Window

	mu      sync.Mutex
	rng     *rand.Rand
	expires []time.Time // when each counted call stops counting
	Report
}

// Run starts every call at once, spread over that many clients on one key.
// newClient returns a function that makes one write through the given HTTP client.
func Run(window Window, seed uint64, clients int, newClient func(*http.Client) func() error) Report {
	s := &server{window: window, rng: rand.New(rand.NewPCG(seed, 0))}
	time.Sleep(time.Duration(s.rng.Int64N(int64(time.Minute)))) // anywhere in a fixed window
	began := time.Now()
	var calls sync.WaitGroup
	for range clients {
		write := newClient(&http.Client{Transport: s})
		for range Calls / clients {
			calls.Go(func() {
				if write() != nil {
					s.mu.Lock()
					defer s.mu.Unlock()
					s.Failed++
				}
			})
		}
	}
	calls.Wait()
	s.Took = time.Since(began)
	return s.Report
}

func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	defer r.Body.Close()
	if _, err := io.Copy(io.Discard, r.Body); err != nil {
		return nil, err
	}
	time.Sleep(s.latency())
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	if wait := s.count(time.Now()); wait > 0 {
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

// latency is one way's delay: 20 to 200 ms.
func (s *server) latency() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Duration(20+s.rng.IntN(181)) * time.Millisecond
}

// count stores the call, or returns its Retry-After.
func (s *server) count(now time.Time) time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expires = slices.DeleteFunc(s.expires, func(t time.Time) bool { return !t.After(now) })
	if len(s.expires) == spec.CallsPerMinute {
		s.Rejected++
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
	s.Stored++
	return 0
}
