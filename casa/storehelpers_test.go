package casa_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/casa-sdk/casa-go/casa"
	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/casa/casatest"
)

const storeAccount = "family-17"

var errStoreDown = errors.New("the store is down")

// storeLink is one replica's connection to the store, which a test can make fail.
type storeLink struct {
	casa.Store
	mu       sync.Mutex
	used     int          // operations so far
	cutAt    int          // the first operation to fail, counted from 1; 0 for none
	mendedAt int          // the first to work again; 0 for none
	applies  bool         // a change that reports a failure is made all the same
	seen     list[string] // the keys and values that were put
}

// cut makes that many operations fail, starting with the nth from now.
// If times is 0, all later operations fail, as after a crash.
func (l *storeLink) cut(n, times int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cutAt, l.mendedAt = l.used+n, 0
	if times > 0 {
		l.mendedAt = l.cutAt + times
	}
}

// overLink runs op, unless the link is cut.
func overLink[T any](l *storeLink, op func() (T, error)) (none T, err error) {
	l.mu.Lock()
	l.used++
	down := l.cutAt > 0 && l.used >= l.cutAt && (l.mendedAt == 0 || l.used < l.mendedAt)
	applies := l.applies && l.used == l.cutAt
	l.mu.Unlock()
	if !down {
		return op()
	}
	if applies {
		_, _ = op()
	}
	return none, errStoreDown
}

func (l *storeLink) Get(ctx context.Context, account, key string) (casastore.Entry, error) {
	return overLink(l, func() (casastore.Entry, error) { return l.Store.Get(ctx, account, key) })
}

func (l *storeLink) Put(ctx context.Context, account string, e casastore.Entry, ifVersion string) (bool, error) {
	l.seen.add(e.Key + " " + string(e.Value))
	return overLink(l, func() (bool, error) { return l.Store.Put(ctx, account, e, ifVersion) })
}

func (l *storeLink) Delete(ctx context.Context, account, key, ifVersion string) (bool, error) {
	return overLink(l, func() (bool, error) { return l.Store.Delete(ctx, account, key, ifVersion) })
}

// slowStore takes a second for each read.
type slowStore struct{ casa.Store }

func (s slowStore) Get(ctx context.Context, account, key string) (casastore.Entry, error) {
	select {
	case <-time.After(time.Second):
		return s.Store.Get(ctx, account, key)
	case <-ctx.Done():
		return casastore.Entry{}, ctx.Err()
	}
}

// fleet is a Casa on virtual time, and a store that its clients share.
type fleet struct {
	*casatest.Server
	t     *testing.T
	store casa.Store
}

func withFleet(t *testing.T, test func(*testing.T, *fleet), opts ...casatest.Option) {
	synctest.Test(t, func(t *testing.T) {
		test(t, &fleet{sandbox(t, append(opts, casatest.WithInMemory())...), t, casa.NewMemoryStore()})
		time.Sleep(time.Hour) // for the work that goes on after a call has returned
	})
}

// replica returns a client that shares nothing with the others but the store.
func (f *fleet) replica(opts ...casa.Option) *casa.Client {
	client, _ := f.linked(opts...)
	return client
}

func (f *fleet) linked(opts ...casa.Option) (*casa.Client, *storeLink) {
	link := &storeLink{Store: f.store}
	return f.Client(append([]casa.Option{casa.WithStore(link, storeAccount)}, opts...)...), link
}

func (f *fleet) doubts() []casa.WriteInDoubt {
	doubts, err := f.replica().WritesInDoubt(f.t.Context())
	require.NoError(f.t, err)
	return doubts
}

// settleTruthfully plays the person who looks up each write in doubt in Activity.
func (f *fleet) settleTruthfully(kind string) {
	for _, doubt := range f.doubts() {
		happened, id := false, ""
		for _, entry := range f.Activity() {
			happened = happened || entry.CorrelationID == doubt.CorrelationID
		}
		for _, record := range f.Records(kind) {
			if record.CorrelationID == doubt.CorrelationID {
				id = record.ID
			}
		}
		if happened {
			require.NoError(f.t, f.replica().SettleAsDone(f.t.Context(), doubt, id))
		} else {
			require.NoError(f.t, f.replica().SettleAsNotDone(f.t.Context(), doubt))
		}
	}
}

var deckTask = casa.CreateTaskArgs{Title: "Reseal the deck"}

func (f *fleet) keyedTask(c *casa.Client, opts ...casa.CallOption) (*casa.Result, error) {
	return c.CreateTask(f.t.Context(), deckTask, append(opts, casa.WithIdempotencyKey("deck"))...)
}

// mustID returns a function that takes a call's two results.
func mustID(t *testing.T) func(*casa.Result, error) string {
	return func(res *casa.Result, err error) string {
		t.Helper()
		require.NoError(t, err)
		id, err := res.CreatedID()
		require.NoError(t, err)
		return id
	}
}

func textFile(t testing.TB, name, text string) casa.Attachment {
	file, err := casa.BytesAttachment(name, []byte(text))
	require.NoError(t, err)
	return file
}

// readOnly fails the test if anything is changed.
type readOnly struct {
	casa.Store
	t *testing.T
}

func (s readOnly) Put(_ context.Context, _ string, e casastore.Entry, _ string) (bool, error) {
	s.t.Error("put", e.Key)
	return false, errStoreDown
}

func (s readOnly) Delete(_ context.Context, _, key, _ string) (bool, error) {
	s.t.Error("deleted", key)
	return false, errStoreDown
}
