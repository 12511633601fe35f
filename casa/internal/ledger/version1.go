package ledger

import (
	"context"
	"fmt"
	"strings"

	"github.com/casa-sdk/casa-go/internal/spec"
)

// Version 1 of the format stored each change that Ensure made to a record in an entry of its own, numbered from 1,
// and had one more entry, the bookmark, with the number of the change at which to start reading. Version 2 keeps all
// that in the key's one entry. This file merges the old entries when their key is first read.

func version1ChangeID(name string, number int) string {
	return fmt.Sprintf("ensure/%d/%s", number, name)
}

func isVersion1Change(write Write) bool { return strings.HasPrefix(write.ID, "ensure/") }

// upgrade merges the changes that followed a key's first write into the key's entry, and returns the result.
func (l *Ledger) upgrade(ctx context.Context, first Write) (Write, error) {
	tool := spec.Lookup(first.Tool)
	mayHaveChanges := first.Group == UserKeys && first.State == Done && tool != nil && tool.Creates()
	if !mayHaveChanges {
		return first, nil
	}
	latest, changes, err := l.mergeChanges(ctx, first)
	if err != nil {
		return Write{}, err
	}
	// The entry is saved even if no change was found. Another replica may just have
	// merged and removed the changes, and only a failed compare-and-swap shows that.
	saved, err := l.save(ctx, &latest)
	if err != nil {
		return Write{}, err
	}
	if !saved {
		return l.Peek(ctx, first.ID)
	}
	if changes > 0 {
		// Errors do not matter here, because the old entries are never read again.
		_ = l.Remove(ctx, "ensure/bookmark/"+first.Name)
		for number := changes; number > 0; number-- {
			_ = l.Remove(ctx, version1ChangeID(first.Name, number))
		}
	}
	return latest, nil
}

// mergeChanges reads the changes that followed first. It returns the latest write in the form of version 2.
func (l *Ledger) mergeChanges(ctx context.Context, first Write) (latest Write, changes int, err error) {
	latest = first
	for latest.State == Done {
		entry, err := l.Get(ctx, version1ChangeID(first.Name, changes+1))
		if err != nil {
			return Write{}, 0, err
		}
		if entry.Value == nil {
			break
		}
		change, err := decode(entry)
		if err != nil {
			return Write{}, 0, err
		}
		change.Key = first.Key
		change.version = first.version
		change.First = &first
		change.Before = latest.Contents
		latest = change
		changes++
	}
	return latest, changes, nil
}

// upgradeChange upgrades the key to which an unfinished change of version 1 belongs, and returns that key's write.
// If the key was upgraded before, the change is a leftover. It is then removed, and the result is NotSent.
func (l *Ledger) upgradeChange(ctx context.Context, change Write) (Write, error) {
	id := UserKey(change.Name).ID
	entry, err := l.Get(ctx, id)
	if err != nil {
		return Write{}, err
	}
	first, _ := decode(entry)
	if first.Version == 1 {
		return l.Peek(ctx, id)
	}
	return Write{}, l.Remove(ctx, change.ID)
}

// Blocked reports whether w is a marker that version 1 stored as a refusal, although Casa refused nothing. That
// version put one under the key of a request that was closed after its approval, so that the request could not be
// sent.
func (w Write) Blocked() bool { return w.Version == 1 && w.State == Refused && w.Sender == "" }
