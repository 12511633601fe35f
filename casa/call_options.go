package casa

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
	keepUnset        bool
	paused           bool
	duplicateAllowed bool
}

// WithCorrelationID labels the call with id, in logs and in Casa's Activity. The id may
// have up to 200 characters. By default each call gets a new one. It does not prevent
// duplicates: a write that is repeated with the same id happens again. See [WithIdempotencyKey].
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
// goroutine, never after the call has returned, and blocks the upload while it runs.
func WithProgress(report func(sent, total int64)) CallOption {
	return func(cl *call) { cl.progress = report }
}

// WithLowPriority is for bulk work on a client that also serves people. The call
// goes after all others that are waiting. Such calls are spread over the minute
// and leave a tenth of the quota free, so that other calls hardly wait. It has
// no effect on starts and stops of the water.
func WithLowPriority() CallOption { return func(cl *call) { cl.lowPriority = true } }
