// Package ledger holds the one rule that makes a write at most once across
// processes. Idempotency keys, Ensure and the agent's approvals and repeats
// are all built on it.
//
// A write has an entry in the store only from the moment before it goes on the wire:
//
//	no entry -> Sending -> Done
//	                    -> InDoubt  (no answer came)
//	                    -> Refused  (only if the key keeps refusals)
//	                    -> no entry (known not to have happened, as after a 429)
//
// The step to Sending is a compare-and-swap, so one caller wins it. The winner
// renews the entry while it waits for the answer. An entry that is no longer
// renewed belongs to a process that died, and reads as InDoubt.
package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/internal/transport"
)

const sweepEvery = time.Minute

// Ledger is one account's part of a store.
type Ledger struct {
	store   casastore.Store
	account string

	// Marks returns what identifies the account to whoever knows salt, best
	// first. A mark reveals neither the account's name nor its API key.
	Marks func(salt string) []string

	mu      sync.Mutex
	turns   map[string]*turn // by key
	sweptAt time.Time
}

// New returns the ledger of account in store.
func New(store casastore.Store, account string) *Ledger {
	return &Ledger{store: store, account: account}
}

// ErrStore is a failure of the store.
var ErrStore = errors.New("the store failed")

func storeError(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled) && ctx.Err() != nil: // the caller gave up, and not the store
		return transport.ContextError(ctx)
	}
	return fmt.Errorf("%w: %w", ErrStore, err)
}

func expired(e casastore.Entry) bool { return !e.Expires.IsZero() && !e.Expires.After(time.Now()) }

// Get returns the entry with that key, ready to be changed and given to
// [Ledger.Put]. Its Value is nil if there is none, or if it has expired.
func (l *Ledger) Get(ctx context.Context, key string) (casastore.Entry, error) {
	e, err := l.store.Get(ctx, l.account, key)
	if e.Version == "" || expired(e) {
		e = casastore.Entry{Key: key, Version: e.Version}
	}
	return e, storeError(ctx, err)
}

// Put stores e unless someone has changed it since it was read, and reports
// whether it did. If so, e has its new version.
func (l *Ledger) Put(ctx context.Context, e *casastore.Entry) (bool, error) {
	next := *e
	next.Version = rand.Text()
	ok, err := l.store.Put(ctx, l.account, next, e.Version)
	if ok = ok && err == nil; ok {
		*e = next
	}
	return ok, storeError(ctx, err)
}

// Delete removes e unless someone has changed it since it was read, and reports whether it did.
func (l *Ledger) Delete(ctx context.Context, e casastore.Entry) (bool, error) {
	ok, err := l.store.Delete(ctx, l.account, e.Key, e.Version)
	return ok && err == nil, storeError(ctx, err)
}

func (l *Ledger) list(ctx context.Context, group string) ([]casastore.Entry, error) {
	entries, err := l.store.List(ctx, l.account, group)
	return slices.DeleteFunc(entries, expired), storeError(ctx, err)
}

// Sweep has the store drop what has expired, at most once a minute. Whoever
// stores entries that expire calls it as they go.
func (l *Ledger) Sweep(ctx context.Context) {
	now := time.Now()
	l.mu.Lock()
	due := now.Sub(l.sweptAt) >= sweepEvery
	if due {
		l.sweptAt = now
	}
	l.mu.Unlock()
	if due {
		_ = l.store.DeleteExpired(ctx, now) // the next sweep tries again
	}
}
