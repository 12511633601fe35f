package casa

import (
	"cmp"
	"context"
	"fmt"

	"github.com/casa-sdk/casa-go/casa/internal/idempotency"
	"github.com/casa-sdk/casa-go/casa/internal/ledger"
	"github.com/casa-sdk/casa-go/internal/transport"
)

var errNoSuchKey = transport.Invalid("the store has no write with that key")

// Forget removes a key from the store, for a record that was deleted in the
// app. It sends nothing, and the next [Ensure] creates the record anew, with a new
// id. If the record still exists and Ensure cannot find it by its name, there will be two.
//
// A record that refers to the old id, such as an item's warranty, cannot be moved to the new one, and Ensure returns
// an error for it that says so. Look for that record in Casa. If it has been deleted too, forget its key as well.
//
// A key that the store does not have is [ErrInvalid]. If its create or an
// attachment is in doubt, settle that first.
func (c *Client) Forget(ctx context.Context, key string) error {
	return c.explain(c.forget(ctx, key), fmt.Sprintf("forgetting %.200q", key))
}

func (c *Client) forget(ctx context.Context, key string) error {
	if err := cmp.Or(c.checkKey(key), c.ledger.CheckAddress(ctx)); err != nil {
		return err
	}
	defer c.lists.clear() // they may still show the deleted record
	_, err := c.ledger.Change(ctx, ledger.UserKey(key).ID, func(stored ledger.Write) (ledger.Event, error) {
		switch {
		case !hasWrite(stored):
			return nil, errNoSuchKey
		case stored.State == ledger.InDoubt && !stored.Repeatable():
			return nil, doubtError(stored, idempotency.StillInDoubt(stored, nil))
		}
		return ledger.Forget{Seen: stored}, nil
	})
	return err
}

// RenameKey moves all that the store knows of the key from to the key to, as
// after a typo. It sends nothing. Stop using the old key first, since a call with
// it could make the record again. After an error, call RenameKey again: it also
// succeeds if the rename has already happened.
//
// It is [ErrInvalid] if the store does not have from, or if to has another
// record. If a write of from is in doubt, settle that first.
func (c *Client) RenameKey(ctx context.Context, from, to string) error {
	return c.explain(c.renameKey(ctx, from, to), fmt.Sprintf("renaming %.200q", from))
}

func (c *Client) renameKey(ctx context.Context, from, to string) error {
	if err := cmp.Or(c.checkKey(from), c.checkKey(to), c.ledger.CheckAddress(ctx)); err != nil {
		return err
	}
	if from == to {
		return nil
	}
	_, err := c.ledger.Change(ctx, ledger.UserKey(from).ID, func(stored ledger.Write) (ledger.Event, error) {
		switch {
		case !hasWrite(stored):
			return nil, c.checkWasRenamed(ctx, from, to)
		case stored.State == ledger.InDoubt:
			// This includes an update, because its sender may still report the outcome under the old key.
			return nil, doubtError(stored, idempotency.StillInDoubt(stored, nil))
		}
		// The copy is made before the old key is removed, so a failure between the two loses nothing.
		return ledger.Forget{Seen: stored}, c.copyKey(ctx, stored, to)
	})
	return err
}

// checkWasRenamed fails unless the key to got its write from the key from.
func (c *Client) checkWasRenamed(ctx context.Context, from, to string) error {
	target, err := c.ledger.Peek(ctx, ledger.UserKey(to).ID)
	if err != nil {
		return err
	}
	// Earlier releases did not store RenamedFrom. They stored only FormerKey, which is the key's original name.
	if cmp.Or(target.Contents.RenamedFrom, target.Contents.FormerKey) != from {
		return errNoSuchKey
	}
	return nil
}

func (c *Client) copyKey(ctx context.Context, source ledger.Write, to string) error {
	moved := source
	moved.Key = ledger.UserKey(to)
	for _, contents := range []*ledger.Contents{&moved.Contents, &moved.Before} {
		contents.FormerKey = cmp.Or(contents.FormerKey, source.Name)
		contents.RenamedFrom = source.Name
	}
	_, err := c.ledger.Change(ctx, moved.ID, func(target ledger.Write) (ledger.Event, error) {
		if !hasWrite(target) {
			return ledger.Replace{Write: moved, Seen: target}, nil
		}
		if !haveOneRecord(source, target) {
			return nil, transport.Invalid("the key %q has a write of its own: "+
				"if there are now two records, delete one in the app and Forget its key", to)
		}
		// An earlier attempt has made a copy. Of the two, the one that was used last is kept.
		if target.Unfinished() || target.SentAt.After(source.SentAt) {
			return nil, nil
		}
		return ledger.Replace{Write: moved, Seen: target}, nil
	})
	return err
}

// haveOneRecord reports whether two keys have the same first write, or the same record.
func haveOneRecord(a, b ledger.Write) bool {
	a, b = a.FirstWrite(), b.FirstWrite()
	haveSameRecord := createdID(a) != "" && createdID(a) == createdID(b)
	return a.SendID() == b.SendID() || haveSameRecord
}
