// Package casastore defines the storage behind idempotency keys and approvals, for programs that implement their own
// store.
//
// Most programs need only casa.NewMemoryStore or package casasql. A store
// holds opaque entries and knows nothing of Casa.
package casastore

import (
	"context"
	"time"
)

// Store keeps entries by account and key. Each method is safe for many
// goroutines, and sees every change that any process completed before the call.
// Each is atomic, except that DeleteExpired and DeleteAccount may work entry by entry.
// A change must be durable when its method returns.
//
// Accounts, keys, groups and versions are UTF-8 without NUL, of at most 1,024
// bytes, and compare byte for byte. A value is any bytes, up to 64 MiB.
type Store interface {
	// Get returns the entry with that key, or the zero Entry if there is none.
	Get(ctx context.Context, account, key string) (Entry, error)

	// Put is a compare-and-swap. It stores entry if the current entry with that key has
	// the version ifVersion, or if there is none and ifVersion is "". It reports whether it did.
	Put(ctx context.Context, account string, entry Entry, ifVersion string) (bool, error)

	// Delete removes the entry with that key if it has the version ifVersion.
	// It reports whether it did.
	Delete(ctx context.Context, account, key, ifVersion string) (bool, error)

	// List returns the entries of a group in any order. The group is never "".
	// The cost must not depend on the number of entries outside the group.
	List(ctx context.Context, account, group string) ([]Entry, error)

	// DeleteExpired removes, in every account, the entries whose Expires is set and is not after now. Until it has
	// removed an expired entry, the other methods treat that entry like any other. It must not block the other
	// methods for long, however many entries have expired.
	DeleteExpired(ctx context.Context, now time.Time) error

	// DeleteAccount removes every entry of the account.
	DeleteAccount(ctx context.Context, account string) error
}

// PrefixLister is an optional interface that a [Store] can implement. Without it, a client that wants the keys with a
// prefix has to read the whole group.
type PrefixLister interface {
	// ListPrefix is [Store.List] for the entries whose keys start with prefix, byte for byte. The prefix is any
	// string, and may end in the middle of a UTF-8 sequence. It should read the values of the matching entries only,
	// and must cost no more than List.
	ListPrefix(ctx context.Context, account, group, prefix string) ([]Entry, error)
}

// Entry is one stored value. Neither a store nor its caller changes the bytes
// of a Value that has passed between them.
type Entry struct {
	Key     string
	Version string // chosen by the caller, new for every Put, and never ""
	Group   string // what [Store.List] finds the entry by, or ""
	Value   []byte
	Expires time.Time // zero for never; a store keeps it to the millisecond or better
}
