package casa

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// Result is Casa's answer to a tool call. The answer can be a refusal, so test OK or wrap the call in [Check].
type Result struct {
	// OK is true if Casa carried out the call, and false if it refused.
	OK bool
	// Tool is the name of the tool that was called.
	Tool string
	// Text is Casa's answer in words, for a person. Its wording may change, so do not parse it. To get the ids of
	// listed records, use [Result.Find] or [Result.Rows].
	Text string
	// Created is the new record, or nil if the tool made none.
	Created *Created
	// CorrelationID identifies the call in logs and in Casa's Activity.
	CorrelationID string
	// Replayed is true if nothing was sent, because an earlier call with the same idempotency key made the write.
	Replayed bool
	// Planned is true if a dry run added the call to its plan and did not send it. Any id is then a placeholder.
	Planned bool
	// Advice is what this package adds to Casa's answer, for a person. It is usually empty.
	Advice string
	// Raw is the whole response body, including any fields that are newer than this package.
	Raw json.RawMessage
}

// Check turns a refusal into an error, so that a caller has only one thing to test. Wrap a call in it:
//
//	list, err := casa.Check(client.ListTasks(ctx, casa.ListTasksArgs{}))
//
// The error is the call's own, or a [*Refusal]. The result is passed on as it is.
func Check(res *Result, err error) (*Result, error) {
	if err != nil {
		return res, err
	}
	return res, res.Err()
}

// String returns the tool, the outcome and Casa's text, such as "create_task: done: Created the task". The text is
// about the household, so keep it out of logs by using [log/slog], which calls [Result.LogValue] instead.
func (r Result) String() string {
	text := r.Tool + ": " + r.outcome()
	details := strings.TrimSpace(r.Text + " " + r.Advice)
	if details == "" {
		return text
	}
	return text + ": " + details
}

// LogValue gives [log/slog] the tool, the outcome, the correlation ID and the id of any new record. It leaves out all
// text about the household, whether it is given a Result or a pointer to one. For a nil pointer, which a failed call
// returns, slog logs "LogValue panicked" in its place and carries on.
func (r Result) LogValue() slog.Value {
	attrs := []slog.Attr{
		slog.String("tool", r.Tool),
		slog.String("outcome", r.outcome()),
		slog.String("correlation_id", r.CorrelationID),
	}
	if r.Created != nil {
		attrs = append(attrs, slog.String("created_id", r.Created.ID))
	}
	return slog.GroupValue(attrs...)
}

func (r *Result) outcome() string {
	switch {
	case !r.OK:
		return "refused"
	case r.Planned:
		return "planned"
	case r.Replayed:
		return "replayed"
	}
	return "done"
}

// Err returns a [*Refusal] if the result is not OK, and otherwise nil.
func (r *Result) Err() error {
	if r.OK {
		return nil
	}
	return &Refusal{Tool: r.Tool, Text: r.Text, CorrelationID: r.CorrelationID, Advice: r.Advice}
}

// CreatedID returns the id of the record that the call made. If Casa refused the call, the error is a [*Refusal].
// Any other error means that the call was done, but that its answer names no record of the expected kind.
func (r *Result) CreatedID() (string, error) {
	if err := r.Err(); err != nil {
		return "", err
	}
	if r.Created == nil || r.Created.ID == "" {
		return "", fmt.Errorf("casa: %s was done, but its answer names no new record (correlation ID %q)",
			r.Tool, r.CorrelationID)
	}
	if !isKindOf(r.Tool, r.Created.EntityType) {
		return "", fmt.Errorf("casa: %s was done, but its answer names a record of another kind, %.60q "+
			"(correlation ID %q)", r.Tool, r.Created.EntityType, r.CorrelationID)
	}
	return r.Created.ID, nil
}

// isKindOf reports whether kind can be Casa's name for the records that the tool creates. The guide shows only the
// name "task", so any part of the tool's name is accepted, such as "inventoryItem" for create_inventory_item.
func isKindOf(toolName, kind string) bool {
	tool := spec.Lookup(toolName)
	if tool == nil || tool.Record == "" || spec.UpdaterOf(tool) == nil {
		return true // no update will be sent to this id, so its kind does not matter
	}
	withoutSeparators := strings.NewReplacer("_", "", "-", "", " ", "").Replace
	return strings.Contains(withoutSeparators(toolName), withoutSeparators(strings.ToLower(kind)))
}

// Refusal is the error for a call that Casa refused, which it does by answering with "ok": false. Casa changed
// nothing, and would refuse the same call again.
type Refusal struct {
	Tool          string
	Text          string // Casa's reason
	CorrelationID string
	Advice        string // as in [Result]
}

// Error returns the tool, Casa's reason and any advice.
func (r *Refusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("casa: %s was refused: %s %s", r.Tool, r.Text, r.Advice))
}
