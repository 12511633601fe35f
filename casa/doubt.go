package casa

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// WriteInDoubt is a keyed write that may have happened. Its key sends nothing until it is settled.
type WriteInDoubt struct {
	Key           string // as given to [WithIdempotencyKey] or [Ensure]
	Tool          string
	CorrelationID string
	SentAt        time.Time
}

// WritesInDoubt returns the account's writes that got no answer, or whose
// process died while they were on the wire, oldest first. Just after a crash
// it takes up to 10 seconds, to tell a dead process from a slow answer.
func (c *Client) WritesInDoubt(ctx context.Context) (doubts []WriteInDoubt, err error) {
	writes, err := c.ledger.InDoubt(ctx, "")
	if err != nil {
		return nil, c.explain(err, "listing the writes in doubt")
	}
	for _, w := range writes {
		doubts = append(doubts, WriteInDoubt{Key: w.Name, Tool: w.Tool, CorrelationID: w.CorrelationID, SentAt: w.SentAt})
	}
	return doubts, nil
}

// SettleAsDone records that the write in doubt with that key happened, so that
// a repeat returns as done. The recordID is the id of the record that it made,
// or "" if it made none or you cannot find the id.
//
// Call it again to supply an id that is missing, or to correct one that you
// gave. Any other key that is not in doubt is [ErrInvalid].
func (c *Client) SettleAsDone(ctx context.Context, key, recordID string) error {
	return c.settle(ctx, key, func(w *ledger.Write) (err error) {
		takesID := w.State == ledger.Done && recordID != "" && (w.Told || createdID(*w) == "")
		if w.State != ledger.InDoubt && !takesID {
			return errNotInDoubt
		}
		return c.markDone(w, recordID)
	})
}

// SettleAsNotDone records that the write in doubt with that key did not happen,
// so that a repeat is sent. A key that is not in doubt is [ErrInvalid].
func (c *Client) SettleAsNotDone(ctx context.Context, key string) error {
	return c.settle(ctx, key, func(w *ledger.Write) error {
		if w.State != ledger.InDoubt {
			return errNotInDoubt
		}
		w.State = ledger.NotSent
		return nil
	})
}

var errNotInDoubt = transport.Invalid("no write with that key is in doubt")

// settle applies change to the key's write in doubt or, if it has none, to its first write.
func (c *Client) settle(ctx context.Context, key string, change func(*ledger.Write) error) (err error) {
	defer func() { err = c.explain(err, fmt.Sprintf("settling %.200q", key)) }()
	if err := checkStoredName(key, c.transport.Key); err != nil {
		return transport.Invalid("the key %w", err)
	}
	for saved := false; !saved; {
		writes, err := c.ledger.InDoubt(ctx, key)
		if err != nil {
			return err
		}
		var w ledger.Write
		if len(writes) > 0 {
			w = writes[0]
		} else if w, err = c.ledger.Peek(ctx, userKey(key).ID); err != nil {
			return err
		}
		if err := change(&w); err != nil {
			return err
		}
		if saved, err = c.ledger.Save(ctx, &w); err != nil {
			return err
		}
	}
	return nil
}

// explain says what the client was doing when err happened, and keeps the API key out of it.
func (c *Client) explain(err error, doing string) error {
	if err == nil {
		return nil
	}
	return c.transport.Key.Error(fmt.Errorf("casa: %s: %w", doing, err))
}

// markDone takes the caller's word that w happened, and gives it an answer in place of Casa's.
func (c *Client) markDone(w *ledger.Write, recordID string) (err error) {
	w.State, w.Told = ledger.Done, true
	if w.Tool == spec.Suggest.Name {
		w.Answer, err = json.Marshal(gen.SuggestionAnswer{Recorded: new(true)})
		return err
	}
	answer := gen.ToolAnswer{OK: new(true), Tool: w.Tool, Result: "This write is recorded as done. Casa's own answer to it is not known."}
	if recordID != "" {
		if err := checkStoredName(recordID, c.transport.Key); err != nil {
			return transport.Invalid("the record's id %w", err)
		}
		answer.Created = &Created{ID: strings.TrimSpace(recordID)} // people paste it
		if t := spec.Lookup(w.Tool); t != nil && t.Creates() {
			answer.Created.EntityType = t.Record
		}
	}
	w.Answer, err = json.Marshal(answer)
	return err
}

// createdID returns the id of the record that w made, or "".
func createdID(w ledger.Write) string {
	if created := decodeAnswer(w.Answer).Created; created != nil {
		return created.ID
	}
	return ""
}
