package casa

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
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
	Done          bool   // false if it is in flight or in doubt
	RecordID      string // of the record that it made, or ""
}

// KeyedWrites returns the account's keys that start with prefix, in order, each
// with its write. A write that is known not to have happened is not among them.
// If the store is a [casastore.PrefixLister], as this module's are, only the matching keys are read.
func (c *Client) KeyedWrites(ctx context.Context, prefix string) ([]KeyedWrite, error) {
	if !storable(ledger.UserKeys + prefix) {
		return nil, nil // no key can start with it, and a store would refuse it
	}
	writes, err := c.userWrites(ctx, prefix)
	if err != nil {
		return nil, c.explain(err, "listing the keyed writes")
	}
	var keyed []KeyedWrite
	for _, write := range writes {
		first := write.FirstWrite()
		if first.State == ledger.Withdrawn {
			continue
		}
		keyed = append(keyed, KeyedWrite{
			Key: write.Name, Tool: first.Tool, Home: write.Contents.Home, CorrelationID: first.CorrelationID,
			SentAt: first.SentAt, Done: first.State == ledger.Done, RecordID: createdID(first),
		})
	}
	return keyed, nil
}

// userWrites returns the latest write of each key that a caller has chosen and that starts with prefix.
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
// The write's arguments are unknown. The first call that has the key in
// [WithIdempotencyKey] is taken to be a repeat of it. The first [Ensure] sends all
// its fields and files to the record. If you know what the record holds, use [Adopt].
func (c *Client) RememberWrite(ctx context.Context, past KeyedWrite) error {
	return c.explain(c.rememberWrite(ctx, past), fmt.Sprintf("remembering %.200q", past.Key))
}

func (c *Client) rememberWrite(ctx context.Context, past KeyedWrite) error {
	past.RecordID = strings.TrimSpace(past.RecordID)
	if err := c.checkPastWrite(past); err != nil {
		return err
	}
	if err := c.ledger.SetAddress(ctx); err != nil {
		return err
	}
	write := c.rememberedWrite(past)
	for {
		stored, err := c.ledger.Await(ctx, write.ID, time.Time{})
		if err != nil || hasWrite(stored) {
			return err
		}
		err = c.assignRecord(ctx, stored, past.RecordID, ledger.Replace{Write: write, Seen: stored})
		if !lostRace(err) {
			return err
		}
	}
}

func (c *Client) checkPastWrite(past KeyedWrite) error {
	if err := c.checkKey(past.Key); err != nil {
		return err
	}
	tool := spec.Lookup(past.Tool)
	writes := past.Tool == spec.Suggest.Name || tool != nil && tool.Writes
	switch {
	case !writes:
		return transport.Invalid("%.60q is not a tool that writes", past.Tool)
	case !past.Done && past.RecordID != "":
		return transport.Invalid("it has a RecordID, and is not Done")
	}
	return c.checkRecordID(past.RecordID)
}

// rememberedWrite returns past as it is stored.
func (c *Client) rememberedWrite(past KeyedWrite) ledger.Write {
	if tool := spec.Lookup(past.Tool); tool != nil && tool.TakesHome() {
		past.Home = cmp.Or(past.Home, c.home)
	}
	write := ledger.Write{
		Key:           ledger.UserKey(past.Key),
		State:         ledger.InDoubt,
		Sender:        rand.Text(),
		Tool:          past.Tool,
		SentAt:        cmp.Or(past.SentAt, time.Now()).UTC(),
		CorrelationID: c.transport.Key.Text(past.CorrelationID),
		Contents:      ledger.Contents{Home: c.transport.Key.Text(past.Home)},
	}
	if past.Done {
		write.State, write.ByPerson = ledger.Done, true
		write.Answer = answer.Substitute(past.Tool, recordedAsDoneText, past.RecordID)
	}
	return write
}
