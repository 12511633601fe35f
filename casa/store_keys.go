package casa

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/answer"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// KeyedWrite is the write of an idempotency key, or the create of a key of [Ensure].
type KeyedWrite struct {
	Key           string
	Tool          string
	Home          string // as the call named it, or ""
	CorrelationID string
	SentAt        time.Time
	Done          bool   // false if it is under way or in doubt
	RecordID      string // of the record that it made, or ""
}

// KeyedWrites returns the account's keys that start with prefix, in order, each
// with its write. A write that is known not to have happened is not among them.
// Its cost follows the matches if the store is a [casastore.PrefixLister], as this module's are.
func (c *Client) KeyedWrites(ctx context.Context, prefix string) ([]KeyedWrite, error) {
	if !storable(ledger.UserKeys + prefix) {
		return nil, nil // no key has it, and no store takes it
	}
	writes, err := c.userWrites(ctx, prefix)
	if err != nil {
		return nil, c.explain(err, "listing the keyed writes")
	}
	var keyed []KeyedWrite
	for _, w := range writes {
		first := w.FirstWrite()
		if first.State == ledger.Withdrawn {
			continue
		}
		keyed = append(keyed, KeyedWrite{
			Key: w.Name, Tool: first.Tool, Home: w.Contents.Home, CorrelationID: first.CorrelationID,
			SentAt: first.SentAt, Done: first.State == ledger.Done, RecordID: createdID(first),
		})
	}
	return keyed, nil
}

func (c *Client) userWrites(ctx context.Context, prefix string) ([]ledger.Write, error) {
	if err := c.ledger.CheckAddress(ctx); err != nil {
		return nil, err
	}
	return c.ledger.Writes(ctx, ledger.UserKeys, ledger.UserKeys+prefix)
}

// RememberWrite stores a write that was made without this store, for a program
// that used to keep its own list. It sends nothing. Key and Tool are required,
// Home defaults to that of [WithHome] and SentAt to now, and a write that is not
// Done is in doubt. A key that has a write already keeps it.
//
// The first call with the key, by [WithIdempotencyKey] or [Ensure], is taken to
// have the arguments and files that were sent. If you know what a record holds, use [Adopt].
func (c *Client) RememberWrite(ctx context.Context, past KeyedWrite) (err error) {
	defer func() { err = c.explain(err, fmt.Sprintf("remembering %.200q", past.Key)) }()
	if err := c.checkKey(past.Key); err != nil {
		return err
	}
	switch t := spec.Lookup(past.Tool); {
	case past.Tool == spec.Suggest.Name:
	case t == nil || !t.Writes:
		return transport.Invalid("%.60q is not a tool that writes", past.Tool)
	case t.TakesHome():
		past.Home = cmp.Or(past.Home, c.home)
	}
	if !past.Done && past.RecordID != "" {
		return transport.Invalid("it has a RecordID, and is not Done")
	}
	if err := c.ledger.SetAddress(ctx); err != nil {
		return err
	}
	w := ledger.Write{
		Key: ledger.UserKey(past.Key), State: ledger.InDoubt, Sender: rand.Text(), Tool: past.Tool, SentAt: cmp.Or(past.SentAt, time.Now()).UTC(),
		CorrelationID: c.transport.Key.Text(past.CorrelationID), Contents: ledger.Contents{Home: c.transport.Key.Text(past.Home)},
	}
	_, err = c.ledger.Change(ctx, w.ID, func(there ledger.Write) (ledger.Event, error) {
		if there.FirstWrite().State != ledger.NotSent {
			return nil, nil
		}
		id, err := c.takeRecordID(ctx, past.RecordID, past.Key)
		if past.Done {
			w.State, w.ByPerson, w.Answer = ledger.Done, true, answer.Substitute(w.Tool, toldDone, id)
		}
		return ledger.Replace{Write: w, Seen: there}, err
	})
	return err
}
