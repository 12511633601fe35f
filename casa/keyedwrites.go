package casa

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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
// It reads all the account's keys, so call it once a run and not once a write.
func (c *Client) KeyedWrites(ctx context.Context, prefix string) ([]KeyedWrite, error) {
	writes, err := c.ledger.Writes(ctx, userKeys)
	if err != nil {
		return nil, c.explain(err, "listing the keyed writes")
	}
	byKey := map[string]KeyedWrite{}
	for _, w := range writes {
		if strings.HasPrefix(w.Name, prefix) {
			byKey[w.Name] = KeyedWrite{
				Key: w.Name, Tool: w.Tool, Home: w.Contents.Home, CorrelationID: w.CorrelationID,
				SentAt: w.SentAt, Done: w.State == ledger.Done, RecordID: createdID(w),
			}
		}
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b KeyedWrite) int { return cmp.Compare(a.Key, b.Key) }), nil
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
	w := ledger.Write{
		Key: userKey(past.Key), State: ledger.InDoubt, Tool: past.Tool, SentAt: cmp.Or(past.SentAt, time.Now()).UTC(),
		CorrelationID: c.transport.Key.Text(past.CorrelationID), Contents: ledger.Contents{Home: c.transport.Key.Text(past.Home)},
	}
	if past.Done {
		err = c.markDone(&w, past.RecordID)
	} else if past.RecordID != "" {
		err = transport.Invalid("it has a RecordID, and is not Done")
	}
	if err == nil {
		_, err = c.ledger.Save(ctx, &w)
	}
	return err
}

// lacksArguments reports whether w, a write of a caller's key, was remembered and has had no call since.
func lacksArguments(w ledger.Write) bool { return w.State != ledger.NotSent && w.Fingerprint == "" }

// supplyArguments gives a remembered write the arguments of now, if that can be
// a repeat of it. It returns the write as it then is.
func (c *Client) supplyArguments(ctx context.Context, earlier, now ledger.Write) (ledger.Write, error) {
	for lacksArguments(earlier) && earlier.Tool == now.Tool && !otherHome(earlier, now.Contents.Home) {
		supplied := earlier
		supplied.Fingerprint, supplied.Contents = now.Fingerprint, now.Contents
		supplied.Contents.Home = cmp.Or(earlier.Contents.Home, now.Contents.Home)
		saved, err := c.ledger.Save(ctx, &supplied)
		switch {
		case err != nil:
			return ledger.Write{}, err
		case saved:
			return supplied, nil
		}
		if earlier, err = c.ledger.Await(ctx, earlier.ID); err != nil {
			return earlier, err
		} else if earlier.State == ledger.NotSent {
			return earlier, fmt.Errorf("the key %q was settled as not done during this call, which sent nothing", now.Name)
		}
	}
	return earlier, nil
}

// otherHome reports whether a call that names home may be meant for another
// home than w was. A call that names none is meant for the account's only one.
func otherHome(w ledger.Write, home string) bool {
	return home != "" && home != w.Contents.Home
}
