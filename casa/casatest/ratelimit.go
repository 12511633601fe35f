package casatest

import (
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// window holds the times of the calls that were let through in the last minute.
type window []time.Time

// wait returns how long until there is room for one more.
func (w *window) wait(now time.Time, limit int) time.Duration {
	*w = slices.DeleteFunc(*w, func(t time.Time) bool { return now.Sub(t) >= time.Minute })
	if len(*w) < limit {
		return 0
	}
	return (*w)[0].Add(time.Minute).Sub(now)
}

// overQuota returns how long a call that is over a limit must wait. Otherwise it counts the call and returns zero.
func (s *Server) overQuota(key *apiKey, req *request) time.Duration {
	if !s.rateLimit {
		return 0
	}
	now := time.Now()
	wait := key.used.wait(now, spec.CallsPerMinute)
	if req.tool == spec.Suggest {
		wait = max(wait, s.suggested.wait(now, spec.SuggestionsPerMinute))
		if req.crowded {
			wait = max(wait, time.Second)
		}
		if wait == 0 {
			s.suggested = append(s.suggested, now)
		}
	}
	if wait == 0 {
		key.used = append(key.used, now)
	}
	return wait
}
