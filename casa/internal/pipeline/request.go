package pipeline

import (
	"context"
	"encoding/json"
	"io"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// Request is a call that has been checked and encoded.
type Request struct {
	transport.Request

	Tool          *spec.Tool
	Args          json.RawMessage // the arguments in the body; nil if the endpoint takes none
	CorrelationID string

	// CalledAt is when the program made the call, or a person approved it.
	CalledAt Moment
	// FirstCalledAt differs from CalledAt only if the call repeats an earlier
	// approval of the same request. It is then the time of that approval.
	FirstCalledAt Moment

	// Once is set if the write must be made at most once.
	Once *Once
	// SafeToRepeat says that the write is idempotent, so that it does no further harm if it gets no response.
	// Examples are an irrigation stop, and Ensure's retry of an update that is already in doubt.
	SafeToRepeat bool
	// NeedsResponse says that the client must process the response even if the caller has stopped waiting for it, for
	// example to store it under an idempotency key.
	NeedsResponse bool
	// Graceful says that the caller wants to wait for the response to a write in flight, even if its context ends.
	Graceful bool

	// Preview is set for a write of a dry run.
	Preview *Preview
}

// Once describes a write that has an idempotency key. The ledger keeps an entry for each key in the client's store,
// and a call claims (locks) the key while it sends the write.
type Once struct {
	// Write is what the ledger stores while the write is sent. It includes the key.
	Write ledger.Write
	// Matches reports whether this call is the same write as first, which is the first write that used the key. If
	// Matches is nil, the key was derived from the call's content, so the two are always the same.
	Matches func(first ledger.Write) bool
	// PlannedOn, if set, is the key's entry as the caller read it when it decided to make this write. It works as an
	// optimistic lock: if the entry has changed since, the call fails with [ledger.ErrChanged].
	PlannedOn *ledger.Write
	// OnClaim, if set, is called each time the call has claimed the key. Setting it also makes the call claim the key
	// before it waits in the rate limit's queue, and not after. If it returns an error, nothing is sent.
	OnClaim func(context.Context, *ledger.Claim) error
}

// Preview describes a write for the plan of a dry run.
type Preview struct {
	Key     string
	Home    string
	Args    json.RawMessage // with the API key redacted, if it appears in them
	Files   []File
	Summary string
}

// File is an attachment.
type File interface {
	Open() (io.ReadCloser, error)
}

// TextArg returns the argument with that name, or "" if it is missing or is no text.
func (r *Request) TextArg(name string) string {
	var args map[string]any
	_ = json.Unmarshal(r.Args, &args) // without arguments, the map stays empty
	text, _ := args[name].(string)
	return text
}
