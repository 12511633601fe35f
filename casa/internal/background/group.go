package background

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/casa-sdk/casa-go/internal/transport"
)

// maxKeptFailures bounds the memory of a client that never calls Wait.
const maxKeptFailures = 100

// Group keeps track of tasks until they end, and of the failures that no caller is left to see.
// The zero value is ready to use.
type Group struct {
	Logger *slog.Logger // if nil, nothing is logged

	mu      sync.Mutex
	running int
	idle    chan struct{} // closed when running falls to zero

	failures []error
	dropped  int // how many failures were over the limit
}

// Start runs work as a task of the group. If work panics, the group reports that, with the stack.
func (g *Group) Start(work func()) *Task {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.running == 0 {
		g.idle = make(chan struct{})
	}
	g.running++
	return start(work, g.taskEnded)
}

func (g *Group) taskEnded(panicValue any, panicStack []byte) {
	if panicStack != nil {
		// The task's caller may have gone, and the panic would then pass unnoticed.
		err := fmt.Errorf("a background task panicked: %v\n%s", panicValue, panicStack)
		g.Report("a background task panicked:\n"+string(panicStack), err)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running--
	if g.running == 0 {
		close(g.idle)
	}
}

// Report logs message, and keeps err for the next call of [Group.Wait].
// The error is not logged, because it may quote a household's data.
func (g *Group) Report(message string, err error) {
	if g.Logger != nil {
		g.Logger.Error(message)
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.failures) == maxKeptFailures {
		g.dropped++
		return
	}
	g.failures = append(g.failures, err)
}

// Wait waits until no task is running or ctx ends. It returns the failures that
// have been reported since it last returned, and ctx's error if that ended first.
func (g *Group) Wait(ctx context.Context) error {
	g.mu.Lock()
	running, idle := g.running, g.idle
	g.mu.Unlock()
	var waitErr error
	if running > 0 && !Await(ctx, idle) {
		waitErr = transport.ContextError(ctx)
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	errs := g.failures
	if g.dropped > 0 {
		errs = append(errs, fmt.Errorf("and %d more failures", g.dropped))
	}
	g.failures, g.dropped = nil, 0
	return errors.Join(append(errs, waitErr)...)
}
