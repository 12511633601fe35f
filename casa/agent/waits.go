package agent

import (
	"context"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/internal/spec"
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
