// Package quotasim simulates a burst of writes against Casa's rate limit, for tests and
// for the comparison with other clients. Run it on virtual time, with testing/synctest.
package quotasim

import (
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// Calls is the size of the burst. At 59 or 60 a minute, its last call cannot start before minute 9.
const Calls = 588

// Report is the result of a burst.
type Report struct {
	Stored, Failed int
	Rejected       int // the number of 429s
	Took           time.Duration
}

// Run starts every call at once, spread over that many clients which share one API key.
// newClient returns a function that makes one write through the given HTTP client.
func Run(window Window, seed uint64, clients int, newClient func(*http.Client) func() error) Report {
	srv := &server{window: window, rng: rand.New(rand.NewPCG(seed, 0))}
	time.Sleep(time.Duration(srv.rng.Int64N(int64(time.Minute)))) // begin at any point of a fixed window

	began := time.Now()
	var calls sync.WaitGroup
	var failed atomic.Int64
	for range clients {
		write := newClient(&http.Client{Transport: srv})
		for range Calls / clients {
			calls.Go(func() {
				if err := write(); err != nil {
					failed.Add(1)
				}
			})
		}
	}
	calls.Wait()
	return Report{Stored: srv.stored, Failed: int(failed.Load()), Rejected: srv.rejected, Took: time.Since(began)}
}
