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
// Casa's guide gives it no shape, so it comes whole.
type MindIndex struct {
	ContentType string
	Raw         []byte
}

// String returns the index as text.
func (m *MindIndex) String() string { return string(m.Raw) }

// Mind reads the index of the Mind, which has the ids for [Client.ReadMemory].
//
// Scope mind:read.
func (c *Client) Mind(ctx context.Context) (*MindIndex, error) {
	k := c.newCall(ctx, spec.Mind, http.MethodGet, c.mindURL, nil)
	header, err := k.send(ctx)
	if err != nil {
		return nil, k.fail(ctx, err)
	}
	contentType := c.transport.Key.Text(header.Get("Content-Type"))
	if len(k.answer) == 0 || strings.HasPrefix(contentType, "text/html") {
		return nil, k.fail(ctx, k.noAnswer("an index"))
	}
	k.succeed(ctx, "ok")
	return &MindIndex{ContentType: contentType, Raw: k.answer}, nil
}

// ReadMemory runs read_memory: one page of the Mind and the pages linked to it, redacted.
//
// Scope mind:read. Casa's own assistant does not ask first.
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
	Replayed      bool            // an earlier call with the same idempotency key did it, and nothing was sent
	Raw           json.RawMessage // the whole body
}

// SuggestMemory proposes something for the Mind to keep. It counts as a write,
// and spends the account's AI budget. Suggestions go one at a time and at most
// 10 a minute, without holding up other calls.
//
// Scope mind:suggest.
func (c *Client) SuggestMemory(ctx context.Context, args SuggestMemoryArgs, opts ...CallOption) (*Suggestion, error) {
	k := c.newCall(ctx, spec.Suggest, http.MethodPost, c.suggestURL, opts)
	k.Queues = c.suggestions
	recorded, err := k.suggest(ctx, args)
	if err != nil {
		return nil, k.fail(ctx, err)
	}
	k.succeed(ctx, "ok")
	return &Suggestion{Recorded: recorded, CorrelationID: k.CorrelationID, Replayed: k.replayed, Raw: k.answer}, nil
}

func (k *call) suggest(ctx context.Context, args SuggestMemoryArgs) (recorded bool, err error) {
	if len(k.files) > 0 || k.ownerConfirmed {
		return false, transport.Invalid("a suggestion takes neither attachments nor ownerConfirmed")
	}
	if err := k.checkTyped(&args); err != nil {
		return false, transport.Invalid("%w", err)
	}
	body, err := json.Marshal(gen.MemorySuggestion{Suggestion: args.Suggestion, Source: args.Source, CorrelationID: k.CorrelationID})
	if err != nil {
		return false, transport.Invalid("%w", err)
	}
	k.SetBody(body)
	err = k.sendOnce(ctx, args, func() (bool, error) {
		var answer gen.SuggestionAnswer
		if json.Unmarshal(k.answer, &answer) != nil || answer.Recorded == nil {
			return false, k.noAnswer(`a JSON "recorded"`)
		}
		if recorded = *answer.Recorded; recorded && k.cutShort() {
			return false, errTooSoon
		}
		return true, nil // Casa has judged it, whether or not it kept it
	})
	return recorded, err
}
