package casa

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/casa-sdk/casa-go/casa/internal/idempotency"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

var errNoSuchKey = transport.Invalid("the store has no write with that key")

// Forget removes a key from the store, for a record that was deleted in the
// app. It sends nothing, and the next [Ensure] creates the record anew, with a
// new id. So if the record still exists, there will be two.
//
// A record that holds the old id, such as an item's warranty, cannot be moved
// to the new one. Its Ensure says so: look in Casa, and if it has gone too, forget its key as well.
//
// A key that the store does not have is [ErrInvalid]. If its create or an
// attachment is in doubt, settle that first.
func (c *Client) Forget(ctx context.Context, key string) (err error) {
	defer func() { err = c.explain(err, fmt.Sprintf("forgetting %.200q", key)) }()
	if err := cmp.Or(c.checkKey(key), c.ledger.CheckAddress(ctx)); err != nil {
		return err
	}
	_, err = c.ledger.Change(ctx, ledger.UserKey(key).ID, func(w ledger.Write) (ledger.Event, error) {
		return ledger.Forget{Seen: w}, checkRepairable(w)
	})
	return err
}

func checkRepairable(w ledger.Write) error {
	switch {
	case w.FirstWrite().State == ledger.NotSent:
		return errNoSuchKey
	case w.State == ledger.InDoubt && !w.Repeatable():
		return doubtError(w, idempotency.StillInDoubt(w, nil))
	}
	return nil
}

// RenameKey moves all that the store knows of the key from to the key to, as
// after a typo. It sends nothing. Stop using the old key first, since a call
// with it would make the record again. After an error, call RenameKey again.
//
// It is [ErrInvalid] if the store does not have from, or if to has another
// record. If a write of from is in doubt, settle that first. A key from
// [Client.RememberWrite] takes its next call's values as sent, also after a rename.
func (c *Client) RenameKey(ctx context.Context, from, to string) (err error) {
	defer func() { err = c.explain(err, fmt.Sprintf("renaming %.200q", from)) }()
	if err := cmp.Or(c.checkKey(from), c.checkKey(to), c.ledger.CheckAddress(ctx)); err != nil || from == to {
		return err
	}
	// The copy comes first, so that a failure between the two steps loses nothing.
	_, err = c.ledger.Change(ctx, ledger.UserKey(from).ID, func(w ledger.Write) (ledger.Event, error) {
		if w.State == ledger.InDoubt {
			return nil, doubtError(w, idempotency.StillInDoubt(w, nil))
		}
		if err := checkRepairable(w); err != nil {
			return nil, err
		}
		return ledger.Forget{Seen: w}, c.copyKey(ctx, w, to)
	})
	return err
}

func (c *Client) copyKey(ctx context.Context, w ledger.Write, to string) error {
	from, id := w.Name, createdID(w.FirstWrite())
	moved := w
	moved.Key = ledger.UserKey(to)
	for _, contents := range []*ledger.Contents{&moved.Contents, &moved.Before} {
		contents.FormerKey = cmp.Or(contents.FormerKey, from)
	}
	_, err := c.ledger.Change(ctx, moved.ID, func(there ledger.Write) (ledger.Event, error) {
		first := there.FirstWrite()
		switch same := first.SendID() == w.FirstWrite().SendID() || id != "" && createdID(first) == id; {
		case first.State != ledger.NotSent && !same:
			return nil, transport.Invalid("the key %q has a write of its own: if there are now two records, delete one in the app and Forget its key", to)
		case first.State != ledger.NotSent && (there.Unfinished() || there.SentAt.After(w.SentAt)):
			return nil, nil // an earlier try copied it, and the copy has been used since
		}
		return ledger.Replace{Write: moved, Seen: there}, nil
	})
	return err
}

// RenameHome tells the store that the home which was called from is now called
// to, for all the account's keys. It sends nothing: rename the home in the app.
// A from of "" stands for the writes that named no home. After an error, call it again.
func (c *Client) RenameHome(ctx context.Context, from, to string) (err error) {
	defer func() { err = c.explain(err, fmt.Sprintf("renaming the home %.200q", from)) }()
	if err := checkStoredName(to, c.transport.Key); err != nil {
		return transport.Invalid("its new name %w", err)
	}
	rename := func(contents *ledger.Contents) {
		if contents.Home == from {
			contents.Home, contents.FormerHome = to, cmp.Or(contents.FormerHome, &from)
		}
	}
	writes, err := c.userWrites(ctx, "")
	if err != nil {
		return err
	}
	if len(writes) > 0 && !slices.ContainsFunc(writes, func(w ledger.Write) bool { return w.Contents.Home == from || w.Contents.Home == to }) {
		return transport.Invalid("no key has that home")
	}
	for _, listed := range writes {
		if tool := spec.Lookup(listed.FirstWrite().Tool); tool != nil && !tool.TakesHome() {
			continue
		}
		if _, err := c.ledger.Change(ctx, listed.ID, func(w ledger.Write) (ledger.Event, error) {
			if w.FirstWrite().State == ledger.NotSent || w.Contents.Home != from {
				return nil, nil
			}
			return ledger.Edit(func(w *ledger.Write) {
				if rename(&w.Contents); w.First != nil {
					w.First = new(*w.First)
					rename(&w.First.Contents)
					rename(&w.Before)
				}
			}), nil
		}); err != nil {
			return err
		}
	}
	return nil
}
