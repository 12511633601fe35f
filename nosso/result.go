package nosso

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Result is what every tool's result has.
type Result struct {
	OK   bool
	Tool string
	Text string          // the server's text: for a refusal, its advice on what to do next
	Raw  json.RawMessage // the whole value, with its numbers exact; nil for a refusal
}

// Err returns a [*Refusal] if the result is not OK, and otherwise nil.
func (r *Result) Err() error {
	if r.OK {
		return nil
	}
	return &Refusal{Tool: r.Tool, Text: r.Text}
}

// Refusal is a result with isError as an error.
type Refusal struct {
	Tool string
	Text string // the server's advice
}

// Error returns the tool and the server's advice.
func (r *Refusal) Error() string { return fmt.Sprintf("nosso: %s was refused: %s", r.Tool, r.Text) }

// Field is a part of a result whose type the service's page implies. It is
// decoded on request, so that a shape that we did not foresee neither fails
// the call nor passes for an empty value.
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
		return zero, fmt.Errorf("nosso: the field has a shape that was not foreseen, see its Raw: %w", err)
	}
	return value, nil
}

// MarshalJSON returns the field as the server sent it.
func (f Field[T]) MarshalJSON() ([]byte, error) { return f.Raw.MarshalJSON() }

// UnmarshalJSON keeps the field for [Field.Get].
func (f *Field[T]) UnmarshalJSON(data []byte) error { return f.Raw.UnmarshalJSON(data) }

func (c *call) result(answer *mcp.CallToolResult) (Result, error) {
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
	if res.Raw = []byte(res.Text); json.Valid(res.Raw) {
		return res, nil
	}
	// The page promises the JSON as text. If it is not, the call has still worked.
	value := answer.StructuredContent
	if value == nil {
		if res.Text == "" {
			return Result{}, errNoAnswer
		}
		value = res.Text
	}
	raw, err := json.Marshal(value)
	res.Raw = key.Bytes(raw)
	return res, err
}

// fields returns the members of the value. One that is no object has none.
func (r *Result) fields() (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(r.Raw, &fields)
	return fields
}
