package casa

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/internal/spec"
)

type correlationKey struct{}

// ContextWithCorrelationID labels all the calls of one job or request. Each call under
// ctx that has no correlation ID of its own gets id, a hyphen and 8 random characters.
// To make room for those, only the first 191 characters of id are used.
func ContextWithCorrelationID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, correlationKey{}, id)
}

// newCorrelationID returns the ID for a call that was given none.
func newCorrelationID(ctx context.Context) string {
	contextID, _ := ctx.Value(correlationKey{}).(string)
	if contextID == "" {
		return uuid.NewString()
	}
	if spec.TextProblem(contextID, spec.MaxCorrelationID) != "" {
		return contextID // the call then fails with an error that names the problem
	}
	suffix := "-" + strings.ToLower(rand.Text()[:8])
	prefix := []rune(contextID)
	prefix = prefix[:min(len(prefix), spec.MaxCorrelationID-len(suffix))]
	return string(prefix) + suffix
}

type gracefulKey struct{}

// ContextWithGracefulCancel keeps an interrupt or a deadline from leaving a write in doubt.
//
// If ctx ends while a write is in flight, the call waits for the response before it returns. The client's timeout
// still applies. A write that is still in the queue is not sent, as with any context. A call of
// [Client.StopIrrigationZone] is sent even if ctx has ended.
func ContextWithGracefulCancel(ctx context.Context) context.Context {
	return context.WithValue(ctx, gracefulKey{}, true)
}

func isGraceful(ctx context.Context) bool { return ctx.Value(gracefulKey{}) != nil }
