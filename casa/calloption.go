package casa

import "context"

// CallOption configures one call.
type CallOption func(*call)

// WithCorrelationID labels the call, and its entry in Activity, with id, of up
// to 200 characters. It is no idempotency key: Casa carries out a repeated
// write again. Without one, a call takes the context's, or else a fresh one.
func WithCorrelationID(id string) CallOption { return func(c *call) { c.CorrelationID = id } }

// WithOwnerConfirmed asserts that a person agreed to this tool call. Casa
// notes that in Activity, and allows nothing more for it.
func WithOwnerConfirmed() CallOption { return func(c *call) { c.ownerConfirmed = true } }

// WithAttachments adds files to a tool call, up to 5 in all. The key needs
// files:write besides the tool's own scope.
func WithAttachments(files ...Attachment) CallOption {
	return func(c *call) { c.files = append(c.files, files...) }
}

// WithProgress reports how many bytes of the encoded request have been sent.
// The count starts again after a 429. The function runs on another goroutine,
// never after the call has returned, and holds up the upload while it runs.
func WithProgress(report func(sent, total int64)) CallOption {
	return func(c *call) { c.Progress = report }
}

type correlationKey struct{}

// ContextWithCorrelationID gives id to every call under ctx that has none of
// its own, so that a whole agent run can be found in Activity.
func ContextWithCorrelationID(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, correlationKey{}, id)
}

type gracefulKey struct{}

// ContextWithGracefulCancel changes what the end of ctx means for a write. One
// that is still waiting is not sent, as always. One that has left is seen
// through to its answer, so that an interrupt or a deadline leaves nothing in
// doubt. The client's timeout still bounds it.
func ContextWithGracefulCancel(ctx context.Context) context.Context {
	return context.WithValue(ctx, gracefulKey{}, true)
}
