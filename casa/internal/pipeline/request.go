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
	// SafeToRepeat says that sending the write risks nothing new, even if it gets no response.
	SafeToRepeat bool
	// NeedsResponse says that the client has work to do with the response, even if the caller has gone by then.
	NeedsResponse bool
	// Graceful says that the caller wants to wait for the response to a write in flight, even if its context ends.
	Graceful bool

	// Preview is set for a write of a dry run.
	Preview *Preview
}

// Once ties a write to its key in the ledger.
type Once struct {
	// Write is what the ledger stores while the write is sent. It includes the key.
	Write ledger.Write
	// Matches reports whether the call is the same write as first, which its key has already made.
	// If it is nil, the key was derived from the call, so they are always the same.
	Matches func(first ledger.Write) bool
	// PlannedOn, if set, is the key's entry from which the caller worked out this write.
	// If the entry has changed since, the call fails with [ledger.ErrChanged].
	PlannedOn *ledger.Write
	// OnClaim, if set, has the key claimed before the call waits in the queue, and
	// runs after each such claim. If it returns an error, nothing is sent.
	OnClaim func(context.Context, *ledger.Claim) error
}

// Preview describes a write for the plan of a dry run.
type Preview struct {
	Key     string
	Home    string
	Args    json.RawMessage // without the API key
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
