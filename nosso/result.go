package nosso

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Result is the part of a result that all tools have in common.
type Result struct {
	OK   bool // false if the server refused the call
	Tool string
	Text string          // the server's text: for a refusal, its advice on what to do next
	Raw  json.RawMessage // the whole result as JSON; nil for a refusal
}

// Err returns a [*Refusal] if the result is not OK, and otherwise nil.
func (r *Result) Err() error {
	if r.OK {
		return nil
	}
	return &Refusal{Tool: r.Tool, Text: r.Text}
}

// Refusal is the error for a call that the server refused. See [Result.Err].
type Refusal struct {
	Tool string
	Text string // the server's advice
}

// Error returns the tool and the server's advice.
func (r *Refusal) Error() string { return fmt.Sprintf("nosso: %s was refused: %s", r.Tool, r.Text) }

// Field is a part of a result whose type is inferred from the service's
// documentation. It is decoded only by [Field.Get], so an unexpected shape
// neither fails the whole call nor is mistaken for an empty value.
type Field[T any] struct {
	Raw json.RawMessage // nil if the result has no such field
}

// Get returns the value, or an error if it is missing or of another shape.
func (f Field[T]) Get() (T, error) {
	var value, zero T
	if f.Raw == nil || string(f.Raw) == "null" {
		return zero, errors.New("nosso: the result has no such field: check its OK, and see its Raw")
	}
	if err := json.Unmarshal(f.Raw, &value); err != nil {
		return zero, fmt.Errorf("nosso: the field has an unexpected shape, see its Raw: %w", err)
	}
	return value, nil
}

// MarshalJSON returns the field as the server sent it.
func (f Field[T]) MarshalJSON() ([]byte, error) { return f.Raw.MarshalJSON() }

// UnmarshalJSON keeps the field for [Field.Get].
func (f *Field[T]) UnmarshalJSON(data []byte) error { return f.Raw.UnmarshalJSON(data) }

// readResult converts go-sdk's result, and removes the token from it.
func (c *call) readResult(answer *mcp.CallToolResult) (Result, error) {
	var texts []string
	for _, content := range answer.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	key := c.client.transport.Key
	res := Result{OK: !answer.IsError, Tool: c.tool, Text: key.Text(strings.Join(texts, "\n"))}
	if !res.OK {
		return res, nil
	}
	if json.Valid([]byte(res.Text)) {
		res.Raw = json.RawMessage(res.Text)
		return res, nil
	}

	// The service documents that the text is JSON. If it is not, the call has still
	// succeeded, so Raw is the structured content, or else the text as a JSON string.
	value := answer.StructuredContent
	if value == nil && res.Text == "" {
		return Result{}, errNoAnswer
	}
	if value == nil {
		value = res.Text
	}
	raw, err := json.Marshal(value)
	res.Raw = key.Bytes(raw)
	return res, err
}

// fields returns the members of Raw, or nil if it is not a JSON object.
func (r *Result) fields() (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(r.Raw, &fields)
	return fields
}
