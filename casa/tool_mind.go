package casa

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// MindIndex is the redacted index of the Mind, Casa's memory of the household.
// Casa's guide does not describe its format, so it is returned as it came.
type MindIndex struct {
	ContentType string
	Raw         []byte
}

// String returns the index as text.
func (m *MindIndex) String() string { return string(m.Raw) }

// Mind reads the index of the Mind, which has the ids for [Client.ReadMemory].
// If Casa refuses, the error wraps a [*Refusal].
//
// It needs the scope mind:read.
func (c *Client) Mind(ctx context.Context) (*MindIndex, error) {
	cl := c.newCall(ctx, spec.Mind, http.MethodGet, c.mindURL, nil)
	return observe(ctx, cl, nil, func(ctx context.Context) (*MindIndex, error) {
		if err := cl.sendUnlessRefused(ctx); err != nil {
			return nil, err
		}
		contentType := c.transport.Key.Text(cl.reply.Response.Header.Get("Content-Type"))
		if len(cl.reply.Body) == 0 || strings.HasPrefix(contentType, "text/html") {
			return nil, cl.reply.Lacks("an index")
		}
		return &MindIndex{ContentType: contentType, Raw: cl.reply.Body}, nil
	})
}

// ReadMemory runs read_memory: one page of the Mind and the pages linked to it, redacted.
//
// It needs the scope mind:read. Casa's own assistant runs it without approval.
func (c *Client) ReadMemory(ctx context.Context, args ReadMemoryArgs, opts ...CallOption) (*Result, error) {
	return c.typed(ctx, "read_memory", &args, opts)
}

// SuggestMemoryArgs holds the arguments of [Client.SuggestMemory].
type SuggestMemoryArgs struct {
	Suggestion string `json:"suggestion"`      // required; up to 2000 characters
	Source     string `json:"source,omitzero"` // who proposes it; up to 60 characters
}

// Suggestion is Casa's decision on a proposed memory.
type Suggestion struct {
	Recorded      bool // false is an ordinary answer: Casa chose not to keep it
	CorrelationID string
	Replayed      bool            // an earlier call with the same idempotency key made it
	Planned       bool            // a dry run only added it to its plan
	Raw           json.RawMessage // the whole body
}

// SuggestMemory proposes something for the Mind to keep. It counts as a write,
// and spends the account's AI budget. Suggestions go one at a time and at most
// 10 a minute, without holding up other calls. If Casa refuses to consider it,
// the error wraps a [*Refusal].
//
// It needs the scope mind:suggest.
func (c *Client) SuggestMemory(ctx context.Context, args SuggestMemoryArgs, opts ...CallOption) (*Suggestion, error) {
	cl := c.newSuggestionCall(ctx, opts)
	result, err := c.runSuggestion(ctx, cl, args)
	if err != nil {
		return nil, err
	}
	return &Suggestion{
		Recorded:      *cl.reply.Answer.Recorded,
		CorrelationID: result.CorrelationID,
		Replayed:      result.Replayed,
		Planned:       result.Planned,
		Raw:           result.Raw,
	}, nil
}

func (c *Client) newSuggestionCall(ctx context.Context, opts []CallOption) *call {
	cl := c.newCall(ctx, spec.Suggest, http.MethodPost, c.suggestURL, opts)
	cl.request.Queues = c.suggestionQueues
	return cl
}

func (c *Client) runSuggestion(ctx context.Context, cl *call, args SuggestMemoryArgs) (*Result, error) {
	return observe(ctx, cl, args, func(ctx context.Context) (*Result, error) {
		if len(cl.files) > 0 || cl.ownerConfirmed {
			return nil, transport.Invalid("a suggestion takes neither attachments nor ownerConfirmed")
		}
		encoded, err := c.encodeTypedArgs(spec.Suggest, &args, 0)
		if err != nil {
			return nil, transport.Invalid("%w", err)
		}
		if err := c.refusePlaceholders(encoded); err != nil {
			return nil, err
		}
		body, err := json.Marshal(gen.MemorySuggestion{
			Suggestion:    args.Suggestion,
			Source:        args.Source,
			CorrelationID: cl.request.CorrelationID,
		})
		if err != nil {
			return nil, transport.Invalid("%w", err)
		}
		cl.request.Args = encoded
		cl.request.SetBody(body)
		if err := cl.sendUnlessRefused(ctx); err != nil {
			return nil, err
		}
		return cl.result(), nil
	})
}
