// Package ledger holds the one rule that makes a write at most once across
// processes. Idempotency keys, Ensure and the agent's approvals and repeats
// are all built on it.
//
// Each key has one entry in the store, which changes only by compare-and-swap,
// and only as the function transition allows. Its diagram is in states.go.
package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/internal/background"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// storeTimeout bounds an operation that no caller's context does.
const storeTimeout = 10 * time.Second

// ErrStore is a failure of the store.
var ErrStore = errors.New("the store failed")

// Ledger is one account's part of a store.
type Ledger struct {
	Store   casastore.Store
	Account string
	Address string // of the Casa that the account's writes go to

	// Marks returns what identifies the account to whoever knows salt, best
	// first. A mark reveals neither the account's name nor its API key.
	Marks func(salt string) []string
	// Tasks is the work that goes on after its caller has left.
	Tasks background.Group

	hasAddress atomic.Bool
	sweptAt    atomic.Pointer[time.Time]
}

// Detached returns the context for an operation that must not end with its caller's.
func Detached(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
}

// bounded returns when ctx ends, even if the store's operation ignores it.
func bounded[T any](ctx context.Context, operation func() (T, error)) (none T, _ error) {
	if ctx.Err() != nil {
		return none, transport.ContextError(ctx)
	}
	var value T
	var err error
	task := background.Start(func() {
		defer keepPanicStack()
		value, err = operation()
	})
	switch {
	case !task.Wait(ctx):
		return none, noAnswer(ctx)
	case err != nil:
		return none, storeError(ctx, err)
	}
	return value, nil
}

// keepPanicStack adds the store's stack to a panic, which is raised again on the caller's goroutine and would lose it.
func keepPanicStack() {
	switch value := recover().(type) {
	case nil:
	case error:
		panic(fmt.Errorf("casa: the store panicked: %w\n\n%s", value, debug.Stack()))
	default:
		panic(fmt.Errorf("casa: the store panicked: %v\n\n%s", value, debug.Stack()))
	}
}

// noAnswer is the error for an operation that ctx did not leave time for.
func noAnswer(ctx context.Context) error {
	return storeError(ctx, fmt.Errorf("it did not answer in time, as when an open cursor or transaction locks its database: %w", ctx.Err()))
}

func storeError(ctx context.Context, err error) error {
	if errors.Is(err, context.Canceled) && ctx.Err() != nil { // the caller gave up, and not the store
		return transport.ContextError(ctx)
	}
	return fmt.Errorf("%w: %w", ErrStore, err)
}

// Get returns the entry with that key, ready to be changed and given to [Ledger.Put].
// Its Value is nil if there is none. An entry that has expired counts until it
// is swept, so that replicas agree on it whatever their clocks say.
func (l *Ledger) Get(ctx context.Context, key string) (casastore.Entry, error) {
	e, err := bounded(ctx, func() (casastore.Entry, error) { return l.Store.Get(ctx, l.Account, key) })
	if e.Version == "" {
		e = casastore.Entry{Key: key}
	}
	return e, err
}

// Put stores e unless someone has changed it since it was read, and reports
// whether it did. If so, e has its new version. It is not for the entries of writes.
func (l *Ledger) Put(ctx context.Context, e *casastore.Entry) (bool, error) {
	next, read := *e, e.Version
	next.Version = rand.Text()
	ok, err := bounded(ctx, func() (bool, error) { return l.Store.Put(ctx, l.Account, next, read) })
	if ok {
		*e = next
	}
	return ok, err
}

// Update has change edit the entry with that key, again if someone else changes it meanwhile.
// If change returns false, the entry is left alone.
func (l *Ledger) Update(ctx context.Context, key string, change func(*casastore.Entry) (bool, error)) error {
	for {
		e, err := l.Get(ctx, key)
		if err != nil {
			return err
		}
		if changed, err := change(&e); !changed || err != nil {
			return err
		}
		if saved, err := l.Put(ctx, &e); saved || err != nil {
			return err
		}
	}
}

// Remove deletes the entry with that key, if there is one. It is not for the entries of writes.
func (l *Ledger) Remove(ctx context.Context, key string) error {
	e, err := l.Get(ctx, key)
	if e.Version != "" {
		_, err = l.delete(ctx, e)
	}
	return err
}

func (l *Ledger) delete(ctx context.Context, e casastore.Entry) (bool, error) {
	return bounded(ctx, func() (bool, error) { return l.Store.Delete(ctx, l.Account, e.Key, e.Version) })
}

func listPrefix(ctx context.Context, store casastore.Store, account, group, prefix string) ([]casastore.Entry, error) {
	if lister, ok := store.(casastore.PrefixLister); ok {
		return lister.ListPrefix(ctx, account, group, prefix)
	}
	entries, err := store.List(ctx, account, group)
	return slices.DeleteFunc(entries, func(e casastore.Entry) bool { return !strings.HasPrefix(e.Key, prefix) }), err
}
