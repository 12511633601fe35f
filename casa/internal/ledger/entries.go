package ledger

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/casa-sdk/casa-go/casa/casastore"
)

// The methods in this file read and change the account's raw entries, such as an agent's requests.
// Other packages change the entry of a [Write] only through [Ledger.Apply].

// Get returns the entry with that key, ready to be changed and given to [Ledger.Put].
// If there is no such entry, its Value is nil. An entry that has expired is returned
// until it is swept, so that replicas agree on it even if their clocks differ.
func (l *Ledger) Get(ctx context.Context, key string) (casastore.Entry, error) {
	entry, err := callStore(ctx, l, func() (casastore.Entry, error) { return l.Store.Get(ctx, l.Account, key) })
	if entry.Version == "" {
		entry = casastore.Entry{Key: key}
	}
	return entry, err
}

// Put stores entry unless someone has changed it since it was read, and
// reports whether it did. If it did, it gives entry its new version.
func (l *Ledger) Put(ctx context.Context, entry *casastore.Entry) (bool, error) {
	readVersion := entry.Version
	next := *entry
	next.Version = rand.Text()
	saved, err := callStore(ctx, l, func() (bool, error) { return l.Store.Put(ctx, l.Account, next, readVersion) })
	if saved {
		*entry = next
	}
	return saved, err
}

// Update reads the entry with that key, lets change edit it, and stores it. If someone else
// changes the entry meanwhile, Update starts again. If change returns false, nothing is stored.
func (l *Ledger) Update(ctx context.Context, key string, change func(*casastore.Entry) (bool, error)) error {
	for {
		entry, err := l.Get(ctx, key)
		if err != nil {
			return err
		}
		changed, err := change(&entry)
		if err != nil || !changed {
			return err
		}
		saved, err := l.Put(ctx, &entry)
		if err != nil || saved {
			return err
		}
	}
}

// Remove deletes the entry with that key, if there is one.
func (l *Ledger) Remove(ctx context.Context, key string) error {
	entry, err := l.Get(ctx, key)
	if entry.Version != "" {
		_, err = l.delete(ctx, entry)
	}
	return err
}

// delete removes entry unless someone has changed it since it was read, and reports whether it did.
func (l *Ledger) delete(ctx context.Context, entry casastore.Entry) (bool, error) {
	return callStore(ctx, l, func() (bool, error) { return l.Store.Delete(ctx, l.Account, entry.Key, entry.Version) })
}

// listPrefix returns the entries of a group whose keys start with prefix.
func listPrefix(ctx context.Context, store casastore.Store, account, group, prefix string) ([]casastore.Entry, error) {
	if lister, ok := store.(casastore.PrefixLister); ok {
		return lister.ListPrefix(ctx, account, group, prefix)
	}
	entries, err := store.List(ctx, account, group)
	lacksPrefix := func(entry casastore.Entry) bool { return !strings.HasPrefix(entry.Key, prefix) }
	return slices.DeleteFunc(entries, lacksPrefix), err
}
