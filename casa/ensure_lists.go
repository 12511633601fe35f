package casa

import (
	"context"
	"errors"
	"slices"
	"sync"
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
	// retryFailedReadAfter is how long a failed read is cached, so that each create does not wait for it to fail again.
	retryFailedReadAfter = time.Minute
)

// listTimeout is how long a create waits for the response to its read. The wait for the rate limit does not count.
const listTimeout = 20 * time.Second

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

// cachedList is the latest read of one list. Its lock is held during a read, so concurrent creates share that read.
type cachedList struct {
	contextLock

	list *rows.List // nil if the read failed
	// needsSearch says that each create must also search Casa for its name, because Casa may have truncated the list.
	// Truncation cannot be detected. So it is set if the list tool takes a query, and the list shows any record that
	// belongs to no key, which suggests that there are more such records.
	needsSearch bool
	// conflictingKeys are the keys that have got an [*ExistsError] from this read of the list.
	conflictingKeys []string

	readAt, usedAt time.Time
	maxAge         time.Duration
}

func (c *cachedList) hasExpired() bool {
	return time.Since(c.usedAt) >= listIdleTimeout || time.Since(c.readAt) >= c.maxAge
}

func (c *cachedList) markUsed() { c.usedAt = time.Now() }

func (c *cachedList) recordConflict(key string) { c.conflictingKeys = append(c.conflictingKeys, key) }

// canTrustMatch reports whether a match for the key in the cached list may be reported without reading the list
// again. It may if the list is recent, and has already given other keys an [*ExistsError]. Otherwise a job that has
// lost its store, so that every key has a match, would read the list once for each key.
//
// A key that has already got that error needs a new read, because the caller may have deleted the record since.
func (c *cachedList) canTrustMatch(key string) bool {
	return len(c.conflictingKeys) > 0 && !slices.Contains(c.conflictingKeys, key) && time.Since(c.readAt) < trustMatchesFor
}

// refresh reads the list again. Its errors are those of [Client.readList], and failures of the store.
func (c *cachedList) refresh(ctx context.Context, client *Client, source listSource) error {
	list, maxAge, err := client.readList(ctx, source, "")
	if err != nil {
		return err
	}
	needsSearch := false
	if tool, _ := spec.ListerOf(source.kind); list != nil && tool.Param("query") != nil {
		needsSearch, err = client.showsUnownedRecord(ctx, list)
		if err != nil {
			return err
		}
	}
	c.list, c.needsSearch, c.conflictingKeys = list, needsSearch, nil
	c.readAt, c.maxAge = time.Now(), maxAge
	return nil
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

// readList calls the source's list tool with the arguments that return the most records, and with query if that is
// not empty. The list is nil if the read fails or is refused. The maxAge is how long the result, even a nil one, may
// be cached.
//
// It returns an error only if ctx has ended, or if the read gave up waiting for the rate limit. In those cases the
// list may well be readable, so the create must not go ahead unchecked.
func (c *Client) readList(
	ctx context.Context, source listSource, query string,
) (list *rows.List, maxAge time.Duration, _ error) {
	tool, args := spec.ListerOf(source.kind)
	if source.home != "" {
		args["home"] = source.home
	}
	if query != "" {
		args["query"] = query
	}
	var opts []CallOption
	if source.lowPriority {
		opts = append(opts, WithLowPriority())
	}

	attemptCtx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	allowed := listTimeout
	timeout := time.AfterFunc(allowed, giveUp)
	timeout.Stop() // it runs only while an attempt is in flight
	defer timeout.Stop()
	cl := c.newToolCall(ctx, tool, opts)
	cl.request.BeforeSend = func() error {
		allowed = responseTimeout(ctx)
		timeout.Reset(allowed)
		return nil
	}
	cl.request.NotSent = func() { timeout.Stop() }

	res, err := c.runUntyped(attemptCtx, cl, args)
	switch {
	case err == nil && res.OK:
		return rows.Read(res.Tool, res.Text), maxListAge, nil
	case err == nil || errors.Is(err, ErrForbidden):
		return nil, maxListAge, nil
	case ctx.Err() != nil || errors.Is(err, ErrRateLimited):
		return nil, 0, err
	case attemptCtx.Err() != nil && allowed < listTimeout:
		return nil, 0, nil // this caller had little time for the response, and the next may have more
	}
	return nil, retryFailedReadAfter, nil
}

// responseTimeout returns how long to wait for the response to a read that is sent now.
// It leaves the create half of the time until ctx's deadline.
func responseTimeout(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return min(listTimeout, time.Until(deadline)/2)
	}
	return listTimeout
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
