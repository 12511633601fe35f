package ledger

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
)

// Changes holds what a dry run would have changed in a store. The zero value is ready to use.
type Changes struct {
	mu      sync.Mutex
	entries map[entryID]casastore.Entry // the zero Entry stands for one that was deleted
}

type entryID struct{ account, key string }

// Over returns a view of store with the changes applied. Changing the view adds to the changes, and never changes
// store.
func (c *Changes) Over(store casastore.Store) casastore.Store { return overlay{store, c} }

// swap is a compare-and-swap on the changes. The first change of an entry always succeeds.
func (c *Changes) swap(id entryID, entry casastore.Entry, ifVersion string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	current, changed := c.entries[id]
	if changed && current.Version != ifVersion {
		return false
	}
	if c.entries == nil {
		c.entries = map[entryID]casastore.Entry{}
	}
	c.entries[id] = entry
	return true
}

type overlay struct {
	casastore.Store
	*Changes
}

func (o overlay) Get(ctx context.Context, account, key string) (casastore.Entry, error) {
	o.mu.Lock()
	entry, changed := o.entries[entryID{account, key}]
	o.mu.Unlock()
	if changed {
		return entry, nil
	}
	return o.Store.Get(ctx, account, key)
}

func (o overlay) Put(_ context.Context, account string, entry casastore.Entry, ifVersion string) (bool, error) {
	return o.swap(entryID{account, entry.Key}, entry, ifVersion), nil
}

func (o overlay) Delete(_ context.Context, account, key, ifVersion string) (bool, error) {
	return o.swap(entryID{account, key}, casastore.Entry{}, ifVersion), nil
}

func (o overlay) List(ctx context.Context, account, group string) ([]casastore.Entry, error) {
	return o.ListPrefix(ctx, account, group, "")
}

func (o overlay) ListPrefix(ctx context.Context, account, group, prefix string) ([]casastore.Entry, error) {
	entries, err := listPrefix(ctx, o.Store, account, group, prefix)
	o.mu.Lock()
	defer o.mu.Unlock()
	entries = slices.DeleteFunc(entries, func(entry casastore.Entry) bool {
		_, changed := o.entries[entryID{account, entry.Key}]
		return changed
	})
	for id, entry := range o.entries {
		if id.account == account && entry.Group == group && strings.HasPrefix(entry.Key, prefix) {
			entries = append(entries, entry)
		}
	}
	return entries, err
}

func (overlay) DeleteExpired(context.Context, time.Time) error { return nil }
