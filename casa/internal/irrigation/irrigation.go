// Package irrigation is the step that orders irrigation calls. A start is a call that turns water on, and a stop is a
// call that turns it off. A home's water must end up as if Casa had run them in the order in which they were called.
//
// A stop is urgent, so it is sent at once, even if an earlier start has not been
// answered. Casa could then carry out that start after the stop. Two rules prevent that:
//
//   - An earlier start that has not been sent is withdrawn.
//   - If an earlier start is in flight, the stop is sent again once that start has been answered.
//
// Resending the stop has the same effect as if the stop had reached Casa after the start, so this package needs to
// know nothing about zones or controllers. A start that is called after a stop waits until the stop and any resend
// have finished. A stop that Casa refuses has no effect on any start.
//
// Within one client, the stop itself withdraws the starts or waits for them (stop.go and resend.go). So that other
// replicas can see it, the stop is also recorded in the store (stoplog.go). Each start checks the store before it is
// sent (start.go), and again after it has been answered (afterstart.go).
package irrigation

import (
	"context"
	"crypto/rand"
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
	// Key is the API key. The step redacts it from everything that it writes to the store.
	Key transport.Secret
	// SendStop resends a stop. It builds a new call of the stop tool, which the client's observers see like any other
	// call, and passes the request to the handler send.
	SendStop func(ctx context.Context, args json.RawMessage, correlationID string, send pipeline.Handler) pipeline.Reply
}

// Step orders one client's starts and stops.
type Step struct {
	Config
	// clientID starts the ID of each of this client's stops, which tells them from other replicas' in the store.
	clientID string
	// wallClock differs from the monotonic clock in that it runs on while the machine sleeps.
	wallClock func() time.Time

	mu      sync.Mutex
	changed chan struct{} // closed and replaced after each change of the fields below
	starts  map[*start]bool
	stops   []*localStop // this client's last maxStops stops, oldest first
	// lostStarts has, for each home, when a start last ended without an answer.
	lostStarts map[home]time.Time
}

// New returns the step for one client.
func New(config Config) *Step {
	return &Step{
		Config:     config,
		clientID:   rand.Text(),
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

// BriefWait returns a context that times out at since plus limit. If ctx has a deadline, the limit is at most half of
// the time between since and that deadline. Cancelling ctx does not cancel the returned context.
func BriefWait(ctx context.Context, since time.Time, limit time.Duration) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok && since.Before(deadline) {
		limit = min(limit, deadline.Sub(since)/2)
	}
	return context.WithDeadline(context.WithoutCancel(ctx), since.Add(limit))
}
