package agent

import (
	"context"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
)

const (
	// maxStartWait is how long a start of the water may wait to leave. After that, people no longer expect it.
	maxStartWait = 2 * time.Minute

	// How long one step of bookkeeping may take, and how long it may hold up a stop of the water.
	storeTime     = 10 * time.Second
	stopStoreTime = time.Second
)

type maxWaitKey struct{}

// ContextWithMaxWait is for a host that gives up on a call after a while. Under
// it, a write that cannot start within d is not sent, and the model is told when
// to try again. The time that an approver takes does not count. A write that
// has left is seen through to its answer even if ctx ends, so that a retry gets its outcome.
func ContextWithMaxWait(ctx context.Context, d time.Duration) context.Context {
	return context.WithValue(casa.ContextWithGracefulCancel(ctx), maxWaitKey{}, d)
}

func limitWait(ctx context.Context, tool *spec.Tool) (context.Context, context.CancelFunc) {
	if d, ok := ctx.Value(maxWaitKey{}).(time.Duration); ok && tool.Writes {
		return context.WithTimeout(ctx, d)
	}
	return ctx, func() {}
}

// limitStart keeps the water from starting long after it was asked for, or after its request has expired.
func limitStart(ctx context.Context, c *checked) (context.Context, context.CancelFunc) {
	if !startsWater(c.Tool) {
		return ctx, func() {}
	}
	wait := maxStartWait
	if !c.expires.IsZero() {
		wait = min(wait, time.Until(c.expires))
	}
	// Graceful, or this deadline would leave a start that is on its way in doubt.
	return context.WithTimeout(casa.ContextWithGracefulCancel(ctx), wait)
}

func startsWater(tool *spec.Tool) bool { return tool.Physical && !tool.StopsWater }

// limitForStop is for a call of the store that a stop of the water can do without.
func limitForStop(ctx context.Context, tool *spec.Tool) (context.Context, context.CancelFunc) {
	if tool.StopsWater {
		return context.WithTimeout(ctx, stopStoreTime)
	}
	return ctx, func() {}
}

// detached is for the bookkeeping that must not end with the caller's context.
func detached(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), storeTime)
}
