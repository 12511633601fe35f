package casa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/answer"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// recordedAsDoneText stands in for Casa's answer to a write that a person or a program says is done.
const recordedAsDoneText = "This write is recorded as done. Casa's own answer to it is not known."

// WriteInDoubt is a keyed write that may have happened. It can be stored or
// sent as JSON, and settled later by any client of the account.
type WriteInDoubt struct {
	Key           string // as given to [WithIdempotencyKey] or [Ensure]; an agent's starts with "agent/"
	Tool          string
	CorrelationID string
	SentAt        time.Time
	// Summary says what to look for in Casa, in one line of plain text. The store
	// keeps it only while the write is unfinished. It is only the tool's title for
	// a write from [Client.RememberWrite] or from v0.2.0.
	Summary string
	// ID identifies this attempt to send the write, among all the attempts with the same key.
	ID string
}

// WritesInDoubt returns the account's writes that got no answer, or whose
// process died while they were in flight, oldest first. Just after a crash
// it takes up to 10 seconds, to tell a dead process from a slow answer.
func (c *Client) WritesInDoubt(ctx context.Context) ([]WriteInDoubt, error) {
	writes, err := c.ledger.InDoubt(ctx)
	if err != nil {
		return nil, c.explain(err, "listing the writes in doubt")
	}
	var doubts []WriteInDoubt
	for _, write := range writes {
		doubts = append(doubts, WriteInDoubt{
			Key: write.Name, Tool: write.Tool, CorrelationID: write.CorrelationID, SentAt: write.SentAt,
			Summary: cmp.Or(write.Summary, title(write.Tool)), ID: write.SendID() + " " + write.ID,
		})
	}
	return doubts, nil
}

// SettleAsDone records that a write from [Client.WritesInDoubt] happened, so that a repeat returns as done. The
// recordID is the id of the record that it made, or "" if it made none or you cannot find the id. To supply or
// correct the id later, call SettleAsDone again. For that purpose, a WriteInDoubt with only its Key set is enough.
//
// It is [ErrInvalid] if another key has that id, or if the attempt that doubt describes is no longer in doubt, as
// when someone else has settled it.
func (c *Client) SettleAsDone(ctx context.Context, doubt WriteInDoubt, recordID string) error {
	return c.explainSettling(c.settleAsDone(ctx, doubt, strings.TrimSpace(recordID)), doubt)
}

func (c *Client) settleAsDone(ctx context.Context, doubt WriteInDoubt, id string) error {
	stored, sendID, err := c.findDoubt(ctx, doubt)
	if err != nil {
		return err
	}
	first := stored.FirstWrite()
	idIsNotFromCasa := first.State == ledger.Done && (first.ByPerson || createdID(first) == "")
	if idIsNotFromCasa && (doubt.ID == "" || sendID == first.SendID()) {
		return c.correctRecordID(ctx, stored, id)
	}
	if sendID != stored.SendID() {
		return ledger.ErrChanged
	}

	tool := spec.Lookup(stored.Tool)
	makesNoRecord := tool != nil && (!tool.Adds() || tool.NeedsFiles)
	if makesNoRecord {
		id = "" // the write only changed that record, so its key does not own it
	}
	if err := c.checkRecordID(id); err != nil {
		return err
	}
	done := ledger.Settle{SendID: sendID, Answer: answer.Substitute(stored.Tool, recordedAsDoneText, id)}
	return c.assignRecord(ctx, stored, id, done)
}

// correctRecordID gives the key's first write, which is done, another record's id.
func (c *Client) correctRecordID(ctx context.Context, stored ledger.Write, id string) error {
	if id == "" {
		return ledger.ErrChanged
	}
	if err := c.checkRecordID(id); err != nil {
		return err
	}
	first := stored.FirstWrite()
	first.Answer, first.ByPerson = answer.Substitute(first.Tool, recordedAsDoneText, id), true
	corrected := first
	if stored.First != nil {
		corrected = stored
		corrected.First = &first
	}
	return c.assignRecord(ctx, stored, id, ledger.Replace{Write: corrected, Seen: stored})
}

// SettleAsNotDone records that a write from [Client.WritesInDoubt] did not happen, so that a repeat is sent. It sends
// nothing itself. It is [ErrInvalid] if the attempt that doubt describes is no longer in doubt.
func (c *Client) SettleAsNotDone(ctx context.Context, doubt WriteInDoubt) error {
	stored, sendID, err := c.findDoubt(ctx, doubt)
	if err == nil {
		_, err = c.ledger.Apply(ctx, stored, ledger.Settle{SendID: sendID})
	}
	return c.explainSettling(err, doubt)
}

// findDoubt returns the latest write of the doubt's key, and the ID of the attempt that the doubt is about.
func (c *Client) findDoubt(ctx context.Context, doubt WriteInDoubt) (stored ledger.Write, sendID string, err error) {
	sendID, entryID, _ := strings.Cut(doubt.ID, " ")
	entryID = cmp.Or(entryID, ledger.UserKey(doubt.Key).ID)
	if !storable(entryID) {
		return stored, "", ledger.ErrChanged
	}
	stored, err = c.ledger.Peek(ctx, entryID)
	return stored, sendID, err
}

func (c *Client) explainSettling(err error, doubt WriteInDoubt) error {
	if errors.Is(err, ledger.ErrChanged) {
		err = transport.Invalid("that send is not in doubt now: " +
			"list the writes in doubt again, and pass one of them whole")
	}
	return c.explain(err, fmt.Sprintf("settling %.200q", doubt.Key))
}
