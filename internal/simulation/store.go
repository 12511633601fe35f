package simulation

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
)

// stopKeyPrefix begins the keys under which the SDK tells other replicas of a stop.
const stopKeyPrefix = "water/"

var errStoreDown = errors.New("the database is down")

// sharedStore is the database behind every replica.
type sharedStore struct {
	casa.Store

	mu      sync.Mutex
	order   map[string]int // the order in which keys were first put; their text is random, so it cannot sort them
	expires map[string]time.Time
}

func newSharedStore() *sharedStore {
	return &sharedStore{Store: casa.NewMemoryStore(), order: map[string]int{}, expires: map[string]time.Time{}}
}

func (s *sharedStore) put(account string, entry casastore.Entry, ifVersion string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !must(s.Put(context.Background(), account, entry, ifVersion)) {
		return false
	}
	s.order[entry.Key] = cmp.Or(s.order[entry.Key], len(s.order)+1)
	s.expires[entry.Key] = entry.Expires
	return true
}

func (s *sharedStore) list(account, group string) []casastore.Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries := must(s.List(context.Background(), account, group))
	slices.SortFunc(entries, func(a, b casastore.Entry) int { return s.order[a.Key] - s.order[b.Key] })
	return entries
}

// expiries returns when entries expire in the next two weeks, soonest first.
func (s *sharedStore) expiries() []time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.SortedFunc(maps.Values(s.expires), time.Time.Compare), func(t time.Time) bool {
		return time.Until(t) < time.Minute || time.Until(t) > 14*24*time.Hour
	})
}

// deleteExpired does what the client of another account in the same database would.
func (w *world) deleteExpired() {
	w.log(nil, "another account deletes what has expired")
	must(w, w.store.DeleteExpired(context.Background(), time.Now()))
}

// storeLink is the [casa.Store] of one process. It passes operations to the shared store, and injects faults.
type storeLink struct{ *process }

func (l storeLink) Get(ctx context.Context, account, key string) (casastore.Entry, error) {
	return useStore(ctx, l, reads, key, func(call *apiCall) casastore.Entry {
		entry := must(l.world.store.Get(ctx, account, key))
		l.world.log(call, "  get %s: %v", key, valueSummary(entry.Value))
		return shiftTimes(entry, -l.clockOffset)
	})
}

func (l storeLink) List(ctx context.Context, account, group string) ([]casastore.Entry, error) {
	return useStore(ctx, l, reads, group, func(call *apiCall) []casastore.Entry {
		entries := l.world.store.list(account, group)
		l.world.log(call, "  list %s: %d", group, len(entries))
		for i, entry := range entries {
			entries[i] = shiftTimes(entry, -l.clockOffset)
		}
		return entries
	})
}

func (l storeLink) Put(ctx context.Context, account string, entry casastore.Entry, ifVersion string) (bool, error) {
	recordsStop, began := strings.HasPrefix(entry.Key, stopKeyPrefix), time.Now()
	ok, err := useStore(ctx, l, changes, entry.Key, func(call *apiCall) bool {
		ok := l.world.store.put(account, shiftTimes(entry, l.clockOffset), ifVersion)
		l.world.log(call, "  put %s as %v: %t", entry.Key, valueSummary(entry.Value), ok)
		if ok && recordsStop {
			call.recordStopStored(false)
		}
		if ok && ctx.Err() != nil && time.Since(began) > lateCommitWithin {
			call.countFault(storeCommitsLate)
		}
		return ok
	})
	if ok && recordsStop && ctx.Err() == nil {
		l.callOf(ctx).recordStopStored(true)
	}
	return ok, err
}

func (l storeLink) Delete(ctx context.Context, account, key, ifVersion string) (bool, error) {
	return useStore(ctx, l, changes, key, func(call *apiCall) bool {
		ok := must(l.world.store.Delete(ctx, account, key, ifVersion))
		l.world.log(call, "  delete %s: %t", key, ok)
		return ok
	})
}

func (l storeLink) DeleteExpired(ctx context.Context, now time.Time) error {
	_, err := useStore(ctx, l, changes, "", func(call *apiCall) error {
		l.world.log(call, "  delete what has expired")
		return l.world.store.DeleteExpired(ctx, now.Add(l.clockOffset))
	})
	return err
}

func (l storeLink) DeleteAccount(ctx context.Context, account string) error {
	_, err := useStore(ctx, l, changes, account, func(call *apiCall) error {
		l.world.log(call, "  delete the account")
		return l.world.store.DeleteAccount(ctx, account)
	})
	return err
}

// operation is a kind of use of the store.
type operation uint64

const (
	reads operation = iota + 1
	changes
)

// useStore takes one operation to the store, and brings back its answer.
func useStore[T any](
	ctx context.Context, l storeLink, op operation, key string, operate func(*apiCall) T,
) (none T, err error) {
	w, call := l.world, l.callOf(ctx)
	defer func() {
		if err != nil {
			l.recordStoreFailure()
		}
	}()
	rng := w.randomForStep(call, uint64(len(key))<<2|uint64(op)) // The key's text is random, but its length is not.
	call.recordStoreUse(op)
	if !l.survives(call, rng, 1) {
		time.Sleep(time.Second) // Without this, a retry loop would keep virtual time from advancing.
		return none, errDead
	}
	if l.faultOccurs(rng, storeIgnoresContext) {
		ctx = context.WithoutCancel(ctx)
	}
	if ctx.Err() != nil {
		return none, ctx.Err()
	}

	toStore := rng.duration(200*time.Microsecond, 3*time.Millisecond) + l.storeDelay(call, rng)
	arrivesAt := w.now() + toStore
	if !sleep(ctx, toStore) {
		w.log(call, "  gives up on the store")
		if op == changes && rng.percent(50) { // A database can commit what its client has given up on.
			time.AfterFunc(arrivesAt-w.now(), func() { operate(call) })
		}
		return none, ctx.Err()
	}
	if l.isCutOff(rng) {
		w.recordFault(call, storeCutOff)
		return none, errStoreDown
	}
	if l.faultOccurs(rng, storeFails) {
		w.recordFault(call, storeFails)
		return none, errStoreDown
	}
	answer := operate(call)

	fromStore := l.storeDelay(call, rng)
	if op == changes && l.faultOccurs(rng, storeAnswersLate) {
		w.recordFault(call, storeHangs)
		fromStore = rng.duration(lease/2, lease)
	}
	if fromStore > 0 && !sleep(ctx, fromStore) {
		w.log(call, "  gives up on the store's answer")
		return none, ctx.Err()
	}
	if !l.survives(call, rng, 1) {
		return none, errDead
	}
	if op == changes && l.faultOccurs(rng, storeFailsAfter) {
		w.recordFault(call, storeFailsAfter)
		return none, errStoreDown
	}
	return answer, nil
}

func (l storeLink) recordStoreFailure() {
	l.world.mu.Lock()
	defer l.world.mu.Unlock()
	l.lastFailureAt = l.world.now()
}

// isCutOff reports whether this process, and no other, has lost the store for now.
func (l storeLink) isCutOff(rng random) bool {
	w := l.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.now() > l.cutOffUntil && l.faultOccurs(rng, storeCutOff) {
		l.cutOffUntil = w.now() + rng.duration(time.Second, 30*time.Second)
	}
	return w.now() < l.cutOffUntil
}

func (l storeLink) storeDelay(call *apiCall, rng random) time.Duration {
	switch {
	case l.faultOccurs(rng, storeHangs):
		l.world.recordFault(call, storeHangs)
		return rng.duration(2*time.Second, maxHang)
	case l.faultOccurs(rng, storeSlow):
		call.countFault(storeSlow)
		return rng.duration(5*time.Millisecond, 400*time.Millisecond)
	}
	return 0
}

// valueSummary is a stored value. A trace shows its state fields, or else its first characters.
type valueSummary []byte

func (v valueSummary) String() string {
	if v == nil {
		return "nothing"
	}
	if found := stateField.FindAll(v, -1); found != nil {
		return string(bytes.Join(found, []byte(" ")))
	}
	return fmt.Sprintf("%.200s", varyingFields.ReplaceAll(v, nil))
}

var (
	stateField = regexp.MustCompile(`"state":"[^"]*"`)
	// varyingFields differ between two runs of one seed.
	varyingFields = regexp.MustCompile(`,"serial":\d+|"(id|correlationId)":"[^"]*",?`)
)
