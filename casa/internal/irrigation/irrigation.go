// Package irrigation is the step that gives a home's starts and stops of the
// water the outcome of running them in the order of their calls.
//
// A stop is urgent, so it is sent at once, even if an earlier start has not been
// answered. Casa could then carry out that start after the stop. Two rules prevent that:
//
//   - An earlier start that has not been sent is withdrawn.
//   - If an earlier start is in flight, the stop is sent again once that start has been answered.
//
// Sending the same stop again ends exactly what the stop would have ended if it had
// come last, so this package needs to know nothing about zones or controllers.
// A later start waits until all this is over. A stop that Casa refuses changes nothing.
//
// A stop looks after the starts of its own client (stop.go and resend.go). For other replicas
// it is recorded in the store (stoplog.go), where each start looks before it is
// sent (start.go) and again after it has been answered (afterstart.go).
package irrigation

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/internal/background"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// retryFor is how long the step keeps trying to send a stop again, or to read the store after a start.
const retryFor = 5 * time.Minute

// Store is the part of an account's store that replicas use to tell each other about stops.
type Store interface {
	Get(ctx context.Context, key string) (casastore.Entry, error)
	Update(ctx context.Context, key string, change func(*casastore.Entry) (bool, error)) error
}

// Config is what the step needs from its client.
type Config struct {
	Store Store
	// Tasks runs the work that can outlast a call, and is told when that work fails.
	Tasks *background.Group
	// Key is kept out of the store.
	Key transport.Secret
	// SendStop makes a new call of the stop tool, shows it to the client's observers, and gives it to send.
	SendStop func(ctx context.Context, args json.RawMessage, correlationID string, send pipeline.Handler) pipeline.Reply
}

// Step orders one client's starts and stops.
type Step struct {
	Config
	// wallClock differs from the monotonic clock in that it runs on while the machine sleeps.
	wallClock func() time.Time

	mu      sync.Mutex
	changed chan struct{} // closed and replaced after each change of the fields below
	starts  map[*start]bool
	stops   []*localStop // the latest, oldest first
	// lostStarts has, for each home, when a start last ended without an answer.
	lostStarts map[home]time.Time
}

// New returns the step for one client.
func New(config Config) *Step {
	return &Step{
		Config:     config,
		wallClock:  func() time.Time { return time.Now().Round(0) },
		changed:    make(chan struct{}),
		starts:     map[*start]bool{},
		lostStarts: map[home]time.Time{},
	}
}

// Handle implements [pipeline.Step].
func (s *Step) Handle(ctx context.Context, req *pipeline.Request, next pipeline.Handler) pipeline.Reply {
	switch {
	case req.Tool.StopsWater:
		return s.sendStop(ctx, req, next)
	case req.Tool.StartsWater():
		return s.sendStart(ctx, *req, next)
	}
	return next(ctx, req)
}

// update runs change under the lock, and wakes every call that is in [Step.await].
func (s *Step) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	close(s.changed)
	s.changed = make(chan struct{})
}

// await waits until condition, which runs under the lock, is true. It fails if ctx ends first.
func (s *Step) await(ctx context.Context, condition func() bool) error {
	for {
		s.mu.Lock()
		met, changed := condition(), s.changed
		s.mu.Unlock()
		if met {
			return nil
		}
		if !background.Await(ctx, changed) {
			return transport.ContextError(ctx)
		}
	}
}

// home is a home's name in lower case, with single spaces. It is empty for a call that names no home.
type home string

func (s *Step) homeOf(req *pipeline.Request) home {
	name := s.Key.Text(req.TextArg("home"))
	return home(strings.ToLower(strings.Join(strings.Fields(name), " ")))
}

// mayBe reports whether the two can be the same home. A call that names no home may mean any.
func (h home) mayBe(other home) bool { return h == other || h == "" || other == "" }

// BriefWait returns a context for a wait that began at since. It ends after limit, or after half
// the time from then to ctx's deadline if that is less. Cancelling ctx does not end it.
func BriefWait(ctx context.Context, since time.Time, limit time.Duration) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok && since.Before(deadline) {
		limit = min(limit, deadline.Sub(since)/2)
	}
	return context.WithDeadline(context.WithoutCancel(ctx), since.Add(limit))
}
