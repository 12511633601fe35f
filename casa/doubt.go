package casa

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/gen"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// WriteInDoubt is a keyed write that may have happened. Its key sends nothing until it is settled.
type WriteInDoubt struct {
	Key           string
	Tool          string
	CorrelationID string
	SentAt        time.Time
}

// WritesInDoubt returns the account's writes that got no answer, or whose
// process died while they were on the wire, oldest first. Just after a crash
// it takes up to 10 seconds, to tell a dead process from a slow answer.
func (c *Client) WritesInDoubt(ctx context.Context) (doubts []WriteInDoubt, err error) {
	writes, err := c.ledger.InDoubt(ctx)
	if err != nil {
		return nil, fmt.Errorf("casa: listing the writes in doubt: %w", err)
	}
	for _, w := range writes {
		doubts = append(doubts, WriteInDoubt{Key: w.Name, Tool: w.Tool, CorrelationID: w.CorrelationID, SentAt: w.SentAt})
	}
	return doubts, nil
}

// SettleAsDone records that the write in doubt with that key happened, so that
// a repeat returns as done. The recordID is the id of the record that it made.
// It is required for a tool that creates one, and is otherwise "".
func (c *Client) SettleAsDone(ctx context.Context, key, recordID string) error {
	return c.settle(ctx, key, func(w *ledger.Write) (err error) {
		w.State = ledger.Done
		w.Answer, err = settledAnswer(w.Tool, recordID)
		return err
	})
}

// SettleAsNotDone records that the write in doubt with that key did not happen, so that a repeat is sent.
func (c *Client) SettleAsNotDone(ctx context.Context, key string) error {
	return c.settle(ctx, key, func(w *ledger.Write) error {
		w.State = ledger.NotSent
		return nil
	})
}

func (c *Client) settle(ctx context.Context, key string, change func(*ledger.Write) error) (err error) {
	defer func() {
		if err != nil {
			err = c.transport.Key.Error(fmt.Errorf("casa: settling %q: %w", key, err))
		}
	}()
	for saved := false; !saved; {
		writes, err := c.ledger.InDoubt(ctx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(writes, func(w ledger.Write) bool { return w.Name == key })
		if i < 0 {
			return transport.Invalid("no write with that key is in doubt")
		}
		if err := change(&writes[i]); err != nil {
			return err
		}
		if saved, err = c.ledger.Save(ctx, &writes[i]); err != nil {
			return err
		}
	}
	return nil
}

// settledAnswer stands in for the answer that never came.
func settledAnswer(tool, recordID string) ([]byte, error) {
	if tool == spec.Suggest.Name {
		return json.Marshal(gen.SuggestionAnswer{Recorded: new(true)})
	}
	answer := gen.ToolAnswer{OK: new(true), Tool: tool, Result: "Casa's answer was lost, and the write was later settled as done."}
	if recordID != "" {
		answer.Created = &Created{ID: recordID}
	}
	if t := spec.Lookup(tool); t != nil && t.Creates() {
		if recordID == "" {
			return nil, transport.Invalid("%s makes a record, so its id is required", tool)
		}
		answer.Created.EntityType = t.Record
	}
	return json.Marshal(answer)
}
