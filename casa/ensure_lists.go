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

// Ensure reads a list once in a run. A client cannot see where a run of its program ends, so these limits define it.
const (
	// listIdleTimeout is the pause between two creates that ends a run. It is longer than a wait for the rate limit.
	listIdleTimeout = 2 * time.Minute
	// maxListAge ends a run that never pauses.
	maxListAge = 30 * time.Minute
	// trustMatchesFor is how long after a read its matches may be reported without a new read. See canTrustMatch.
	trustMatchesFor = time.Minute
	// retryFailedReadAfter is how long a failed read is cached, so that each create does not wait for it to fail again.
	retryFailedReadAfter = time.Minute
)

// listTimeout is how long a create waits for the response to its read. The wait for the rate limit does not count.
const listTimeout = 20 * time.Second

// listSource says which list to read. It includes the priority, so that no call waits for a slower call's read.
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
	// needsSearch says that the list may have been cut short before a record that no key owns, and takes a query.
	needsSearch     bool
	conflictingKeys []string // the keys whose creates this read has stopped

	readAt, usedAt time.Time
	maxAge         time.Duration
}

func (c *cachedList) hasExpired() bool {
	return time.Since(c.usedAt) >= listIdleTimeout || time.Since(c.readAt) >= c.maxAge
}

func (c *cachedList) markUsed() { c.usedAt = time.Now() }

func (c *cachedList) recordConflict(key string) { c.conflictingKeys = append(c.conflictingKeys, key) }

// canTrustMatch reports whether the list may stop the key's create without being read again. It may if it has
// just stopped other keys, as in a run that has lost its store. A key that comes a second time gets a new read.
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
	listed, _ := list.Rows() // the rows that could be read are evidence enough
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

// readList returns the widest list of the source, narrowed by query if that is not empty. The list is
// nil if the read fails or is refused. The maxAge says for how long another read would be of no use.
//
// It returns an error only if the caller has no time to wait for the read's turn under the rate limit.
// That says nothing about the list, so the create must not go ahead unchecked.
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
