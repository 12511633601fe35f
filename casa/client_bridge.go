package casa

import (
	"context"

	"github.com/casa-sdk/casa-go/casa/internal/bridge"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/casa/internal/pipeline"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// handle is an alias so that the field of [Client] that embeds it is unexported.
type handle = bridge.Handle[Attachment, Result]

// bridgedClient implements [bridge.Client], which is what package agent uses of a client.
type bridgedClient struct {
	client *Client
}

func (b bridgedClient) Ledger() *ledger.Ledger { return b.client.ledger }

func (b bridgedClient) Redact(text string) string { return b.client.transport.Key.Text(text) }

func (bridgedClient) IsGraceful(ctx context.Context) bool { return isGraceful(ctx) }

func (b bridgedClient) Send(
	ctx context.Context, request bridge.Call[Attachment],
) (*Result, *ledger.Write, error) {
	var cl *call
	if request.Tool == spec.Suggest {
		cl = b.client.newSuggestionCall(ctx, nil)
	} else {
		cl = b.client.newToolCall(ctx, request.Tool, nil)
		cl.files, cl.ownerConfirmed = request.Files, request.OwnerConfirmed
	}
	cl.request.CalledAt = request.CalledAt
	cl.request.FirstCalledAt = request.FirstCalledAt
	if request.Key != nil {
		cl.request.Once = &pipeline.Once{Write: ledger.Write{Key: *request.Key}, OnClaim: request.OnClaim}
	}

	var result *Result
	var err error
	if request.Tool == spec.Suggest {
		var args SuggestMemoryArgs
		args.Suggestion, _ = request.Args["suggestion"].(string)
		args.Source, _ = request.Args["source"].(string)
		result, err = b.client.runSuggestion(ctx, cl, args)
	} else {
		result, err = b.client.runUntyped(ctx, cl, request.Args)
	}
	return result, cl.reply.Earlier, err
}
