// Package bridge gives package agent the parts of a casa.Client that are not for users.
//
// A casa.Client embeds a [Handle]. The handle's only method is unexported, so
// it is no part of the client's API, and only [Open] can call it.
package bridge

import (
	"context"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// Client is the internal interface of a casa.Client. Package casa imports this package, so its types Attachment and
// Result are type parameters here.
type Client[Attachment, Result any] interface {
	// Ledger returns the ledger in which the client records its account's writes.
	Ledger() *ledger.Ledger
	// Redact returns text without the API key.
	Redact(text string) string
	// Send makes a call of a tool, or a memory suggestion. If the call's key
	// already had a write, so that nothing was sent, it returns that write too.
	Send(ctx context.Context, call Call[Attachment]) (result *Result, earlier *ledger.Write, err error)
	// IsGraceful reports whether ctx comes from casa.ContextWithGracefulCancel.
	IsGraceful(ctx context.Context) bool
}

// Call is a call that a toolset makes.
type Call[Attachment any] struct {
	Tool           *spec.Tool
	Args           spec.Args
	Files          []Attachment
	OwnerConfirmed bool

	// CalledAt and FirstCalledAt are as in [pipeline.Request].
	CalledAt, FirstCalledAt pipeline.Moment
	// Key, if set, has the call sent at most once.
	Key *ledger.Key
	// OnClaim is as in [pipeline.Once].
	OnClaim func(context.Context, *ledger.Claim) error
}

// Handle holds the internal interface of a client.
type Handle[Attachment, Result any] struct {
	client Client[Attachment, Result]
}

// NewHandle returns the handle for a casa.Client to embed.
func NewHandle[Attachment, Result any](client Client[Attachment, Result]) Handle[Attachment, Result] {
	return Handle[Attachment, Result]{client}
}

func (h Handle[Attachment, Result]) open() Client[Attachment, Result] { return h.client }

// Open returns the internal interface of a *casa.Client.
func Open[Attachment, Result any](client interface {
	open() Client[Attachment, Result]
}) Client[Attachment, Result] {
	return client.open()
}
