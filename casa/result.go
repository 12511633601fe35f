package casa

import (
	"encoding/json"
	"fmt"
)

// Result is Casa's answer to a tool call. Casa can also answer that it refuses, so check OK.
type Result struct {
	OK            bool
	Tool          string
	Text          string   // prose for a person; its wording may change, so do not parse it
	Created       *Created // nil unless the tool made a record
	CorrelationID string
	Replayed      bool            // an earlier call with the same idempotency key did it, and nothing was sent
	Raw           json.RawMessage // the whole body, with any fields newer than this package
}

// Err returns a [*Refusal] if the result is not OK, and otherwise nil.
func (r *Result) Err() error {
	if r.OK {
		return nil
	}
	return &Refusal{Tool: r.Tool, Text: r.Text, CorrelationID: r.CorrelationID}
}

// CreatedID returns the id of the record that the call made. Its error is a
// [*Refusal], or says that the call was done but named no record.
func (r *Result) CreatedID() (string, error) {
	if err := r.Err(); err != nil {
		return "", err
	}
	if r.Created == nil || r.Created.ID == "" {
		return "", fmt.Errorf("casa: %s was done, but its answer names no new record (correlation ID %q)", r.Tool, r.CorrelationID)
	}
	return r.Created.ID, nil
}

// Refusal is an answer of ok:false as an error. Casa did nothing, and the same
// call would be refused again.
type Refusal struct {
	Tool          string
	Text          string // Casa's reason
	CorrelationID string
}

// Error returns the tool and Casa's reason.
func (r *Refusal) Error() string { return fmt.Sprintf("casa: %s was refused: %s", r.Tool, r.Text) }
