package casa

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/google/uuid"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// CallOption configures one call.
type CallOption func(*call)

// options holds what the caller's [CallOption] values have set.
type options struct {
	correlationID  string
	idempotencyKey *string // nil for none
	ownerConfirmed bool
	lowPriority    bool
	files          []Attachment
	progress       func(sent, total int64)

	// Only Ensure reads these.
	keepUnset bool
	paused    bool
}

// WithCorrelationID labels the call, and its entry in Activity, with id, of up
// to 200 characters. By default each call gets a new one. A write that is
// repeated with the same id happens again: [WithIdempotencyKey] prevents that.
func WithCorrelationID(id string) CallOption { return func(cl *call) { cl.correlationID = id } }

// WithOwnerConfirmed tells Casa that a person agreed to this tool call. Casa
// records that in Activity. It does not change what the key may do.
func WithOwnerConfirmed() CallOption { return func(cl *call) { cl.ownerConfirmed = true } }

// WithAttachments adds files to a tool call, up to 5 in all. The key needs
// files:write besides the tool's own scope.
func WithAttachments(files ...Attachment) CallOption {
	return func(cl *call) { cl.files = append(cl.files, files...) }
}

// WithProgress reports how many bytes of the encoded request have been sent.
// The count starts over if the call is sent again. The function runs on another
// goroutine, never after the call has returned, and holds up the upload while it runs.
func WithProgress(report func(sent, total int64)) CallOption {
	return func(cl *call) { cl.progress = report }
}

// WithLowPriority is for bulk work on a client that also serves people. The call
// goes after all others that are waiting. Such calls are spread over the minute
// and leave a tenth of the quota free, so that other calls hardly wait. It has
// no effect on the irrigation commands.
func WithLowPriority() CallOption { return func(cl *call) { cl.lowPriority = true } }

type correlationKey struct{}

// ContextWithCorrelationID labels the calls of one run. Each call under ctx
// that has no correlation ID of its own gets id, a hyphen and 8 characters that
// tell it from the run's other calls. To make room for those, only the first
// 191 characters of id are used.
func ContextWithCorrelationID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, correlationKey{}, id)
}

func newCorrelationID(ctx context.Context) string {
	run, _ := ctx.Value(correlationKey{}).(string)
	if run == "" {
		return uuid.NewString()
	}
	if spec.TextProblem(run, spec.MaxCorrelationID) != "" {
		return run // for the call to refuse
	}
	own, runes := "-"+strings.ToLower(rand.Text()[:8]), []rune(run)
	return string(runes[:min(len(runes), spec.MaxCorrelationID-len(own))]) + own
}

type gracefulKey struct{}

func isGraceful(ctx context.Context) bool { return ctx.Value(gracefulKey{}) != nil }

// ContextWithGracefulCancel changes what the end of ctx means for a write. One
// that is still waiting is not sent, as always. One that has begun to leave is
// seen through to its answer before the call returns, so that an interrupt or a
// deadline leaves nothing in doubt. The client's timeout still bounds it. A stop
// of the water is sent even if ctx has ended.
func ContextWithGracefulCancel(ctx context.Context) context.Context {
	return context.WithValue(ctx, gracefulKey{}, true)
}
