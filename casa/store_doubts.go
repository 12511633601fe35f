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

const toldDone = "This write is recorded as done. Casa's own answer to it is not known."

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
	// ID tells this send from any other with the same key.
	ID string
}

// WritesInDoubt returns the account's writes that got no answer, or whose
// process died while they were on the wire, oldest first. Just after a crash
// it takes up to 10 seconds, to tell a dead process from a slow answer.
func (c *Client) WritesInDoubt(ctx context.Context) (doubts []WriteInDoubt, err error) {
	writes, err := c.ledger.InDoubt(ctx)
	if err != nil {
		return nil, c.explain(err, "listing the writes in doubt")
	}
	for _, w := range writes {
		doubts = append(doubts, WriteInDoubt{
			Key: w.Name, Tool: w.Tool, CorrelationID: w.CorrelationID, SentAt: w.SentAt,
			Summary: cmp.Or(w.Summary, title(w.Tool)), ID: w.SendID() + " " + w.ID,
		})
	}
	return doubts, nil
}

// SettleAsDone records that a write from [Client.WritesInDoubt] happened, so
// that a repeat returns as done. The recordID is the id of the record that it
// made, or "" if it made none or you cannot find the id. To supply or correct
// the id later, call it again: for that alone, the write needs only its Key.
//
// It is [ErrInvalid] if another key has that id, or if that send is no longer in
// doubt, as when someone else has settled it.
func (c *Client) SettleAsDone(ctx context.Context, doubt WriteInDoubt, recordID string) error {
	return c.settle(ctx, doubt, func(w ledger.Write, sendID string) (ledger.Event, error) {
		first := w.FirstWrite()
		corrects := first.State == ledger.Done && (first.ByPerson || createdID(first) == "") && (doubt.ID == "" || sendID == first.SendID())
		if corrects && strings.TrimSpace(recordID) == "" || !corrects && sendID != w.SendID() {
			return nil, ledger.ErrChanged
		}
		if tool := spec.Lookup(w.Tool); !corrects && tool != nil && (!tool.Adds() || tool.NeedsFiles) {
			recordID = "" // the write only changed that record
		}
		id, err := c.takeRecordID(ctx, recordID, w.Name)
		if !corrects {
			return ledger.Settle{SendID: sendID, Answer: answer.Substitute(w.Tool, toldDone, id)}, err
		}
		first.Answer, first.ByPerson = answer.Substitute(first.Tool, toldDone, id), true
		corrected := w
		if corrected.First = &first; w.First == nil {
			corrected = first
		}
		return ledger.Replace{Write: corrected, Seen: w}, err
	})
}

// SettleAsNotDone records that a write from [Client.WritesInDoubt] did not
// happen, so that a repeat is sent. It sends nothing itself. It is
// [ErrInvalid] if that send is no longer in doubt.
func (c *Client) SettleAsNotDone(ctx context.Context, doubt WriteInDoubt) error {
	return c.settle(ctx, doubt, func(_ ledger.Write, sendID string) (ledger.Event, error) { return ledger.Settle{SendID: sendID}, nil })
}

func (c *Client) settle(ctx context.Context, doubt WriteInDoubt, plan func(w ledger.Write, sendID string) (ledger.Event, error)) (err error) {
	defer func() {
		if errors.Is(err, ledger.ErrChanged) {
			err = transport.Invalid("that send is not in doubt now: list the writes in doubt again, and pass one of them whole")
		}
		err = c.explain(err, fmt.Sprintf("settling %.200q", doubt.Key))
	}()
	sendID, id, _ := strings.Cut(doubt.ID, " ")
	if id = cmp.Or(id, ledger.UserKey(doubt.Key).ID); !storable(id) {
		return ledger.ErrChanged
	}
	w, err := c.ledger.Peek(ctx, id)
	if err != nil {
		return err
	}
	event, err := plan(w, sendID)
	if err == nil {
		_, err = c.ledger.Apply(ctx, w, event)
	}
	return err
}
