package casa

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/rows"
	"github.com/casa-sdk/casa-go/internal/spec"
)

// Before Ensure creates a record, it looks for the name in Casa's list of such records. The client caches each list,
// so that a job that creates many records reads it only once. A client cannot tell when a job ends and the next one
// begins, so a cached list expires after these times.
const (
	// listIdleTimeout is how long a cached list lasts if no create uses it. It is longer than a wait for the rate
	// limit, so that such a wait does not make the list expire.
	listIdleTimeout = 2 * time.Minute
	// maxListAge is how long a cached list lasts even if it is in constant use.
	maxListAge = 30 * time.Minute
	// trustMatchesFor is how long after a read its matches may be reported without a new read. See canTrustMatch.
	trustMatchesFor = time.Minute
)

// listSource says which list to read, and is the key of the cache. It includes the priority, so that a call of normal
// priority never waits for a low-priority read.
type listSource struct {
	kind, home  string
	lowPriority bool
}

// listCache holds the lists that a client's calls of Ensure have read. The zero value is ready to use.
type listCache struct {
	mu    sync.Mutex
	lists map[listSource]*cachedList
}

func (c *listCache) get(source listSource) *cachedList {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.lists == nil {
		c.lists = map[listSource]*cachedList{}
	}
	if c.lists[source] == nil {
		c.lists[source] = &cachedList{}
	}
	return c.lists[source]
}

func (c *listCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lists = nil
}

// markStale has the lists of that kind read again before their next use.
func (c *listCache) markStale(kind string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for source, cached := range c.lists {
		if source.kind == kind {
			cached.isStale.Store(true)
		}
	}
}

// cachedList is what the client has read of one list. Its lock is held during a read, so concurrent creates share that
// read.
type cachedList struct {
	contextLock

	// reads holds the latest read, after any earlier ones that it does not replace. See refresh.
	reads []*rows.List
	// needsSearch says that each create must also search Casa for its name, because Casa may have truncated the list.
	// Truncation cannot be detected. So it is set if the list tool takes a query, and the list shows any record that
	// belongs to no key, which suggests that there are more such records.
	needsSearch bool
	// conflictingKeys are the keys that have got an [*ExistsError] since the latest read.
	conflictingKeys []string

	firstReadAt, lastReadAt, usedAt time.Time

	// These two are used without the lock.
	isStale  atomic.Bool
	failures readFailures
}

func (c *cachedList) hasExpired() bool {
	return time.Since(c.usedAt) >= listIdleTimeout || time.Since(c.firstReadAt) >= maxListAge
}

func (c *cachedList) markUsed() { c.usedAt = time.Now() }

func (c *cachedList) recordConflict(key string) { c.conflictingKeys = append(c.conflictingKeys, key) }

// canTrustMatch reports whether a match for the key in the cached list may be reported without reading the list
// again. It may if the list is recent, and has already given other keys an [*ExistsError]. Otherwise a job that has
// lost its store, so that every key has a match, would read the list once for each key.
//
// A key that has already got that error needs a new read, because the caller may have deleted the record since.
func (c *cachedList) canTrustMatch(key string) bool {
	isRecent := time.Since(c.lastReadAt) < trustMatchesFor
	return isRecent && len(c.conflictingKeys) > 0 && !slices.Contains(c.conflictingKeys, key)
}

// refresh reads the list again. Its errors are those of [Client.readList], and failures of the store.
//
// The new read replaces the earlier ones only if it shows that the records which it lacks are gone. A read that fails
// does not show that. Nor does a list that is at its limit, since newer records may have pushed the others out.
func (c *cachedList) refresh(ctx context.Context, client *Client, source listSource) error {
	if c.hasExpired() {
		c.reads, c.needsSearch, c.conflictingKeys, c.firstReadAt = nil, false, nil, time.Now()
	}
	c.isStale.Store(false) // before the read, so that a create which ends during it is not missed
	read, err := client.readList(ctx, source, "", &c.failures)
	if err != nil || read.failed {
		c.isStale.Store(true)
		return err
	}
	tool, _ := spec.ListerOf(source.kind)
	needsSearch := false
	if read.list != nil && tool.Param("query") != nil {
		needsSearch, err = client.showsUnownedRecord(ctx, read.list)
		if err != nil {
			c.isStale.Store(true)
			return err
		}
	}
	if !isAtLimit(read.list, tool) {
		c.reads, c.firstReadAt = nil, time.Now()
	}
	c.reads = append(c.reads, read.list)
	c.needsSearch, c.conflictingKeys, c.lastReadAt = needsSearch, nil, time.Now()
	return nil
}

// isAtLimit reports whether the list, which may be nil, has as many rows as the tool can return.
func isAtLimit(list *rows.List, tool *spec.Tool) bool {
	limit := tool.Param("limit")
	if list == nil || limit == nil {
		return false
	}
	listed, _ := list.Rows()
	return len(listed) >= int(limit.Max)
}

func (c *Client) showsUnownedRecord(ctx context.Context, list *rows.List) (bool, error) {
	listed, _ := list.Rows() // lines that cannot be parsed are ignored
	if len(listed) == 0 {
		return false, nil
	}
	writes, err := c.userWrites(ctx, "")
	if err != nil {
		return false, err
	}
	owners := ownersOf(writes)
	return slices.ContainsFunc(listed, func(row rows.Row) bool { return !owners.has(row.ID) }), nil
}

// contextLock is a mutex whose waiters can give up. The zero value is unlocked.
type contextLock struct {
	once sync.Once
	held chan struct{}
}

// lock reports whether it got the lock before ctx ended.
func (l *contextLock) lock(ctx context.Context) bool {
	l.once.Do(func() { l.held = make(chan struct{}, 1) })
	select {
	case l.held <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (l *contextLock) unlock() { <-l.held }
