package casa

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/rows"
	"github.com/casa-sdk/casa-go/internal/spec"
	"github.com/casa-sdk/casa-go/internal/transport"
)

const (
	// maxListTries is how many reads of a list must fail in a row before creates go ahead without it.
	maxListTries = 3
	// listRetryPause is the pause between those reads.
	listRetryPause = time.Second
	// skipFailingListFor is how long the list is then left alone, so that each create does not wait for it to fail.
	skipFailingListFor = time.Minute
)

// listRead is the outcome of reading a list.
type listRead struct {
	list   *rows.List // nil if the read failed, or was forbidden or refused
	failed bool       // Casa gave no answer, so a later read may succeed
}

// readFailures counts the reads of one list that have failed in a row. The zero value is ready to use.
type readFailures struct {
	mu     sync.Mutex
	count  int
	lastAt time.Time
}

// triesAllowed returns how many times the list may be tried now.
func (f *readFailures) triesAllowed() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	sinceLast := time.Since(f.lastAt)
	if sinceLast >= listIdleTimeout {
		f.count = 0 // they belong to an earlier job
	}
	switch {
	case f.count < maxListTries:
		return maxListTries - f.count
	case sinceLast < skipFailingListFor:
		return 0
	}
	return 1
}

func (f *readFailures) add() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.count++
	f.lastAt = time.Now()
}

func (f *readFailures) reset() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.count = 0
}

// readList calls the source's list tool with the arguments that return the most records, and with query if that is
// not empty. It retries a failure as often as failures allows. If ctx has a deadline, it leaves the caller half of the
// time that remains when the read is sent.
//
// It returns an error only if ctx has ended, or if the read gave up waiting for the rate limit. In those cases the
// list may well be readable, so the create must not go ahead unchecked.
func (c *Client) readList(
	ctx context.Context, source listSource, query string, failures *readFailures,
) (listRead, error) {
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

	readCtx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	timer := halfTimer{expire: giveUp}
	defer timer.stop()
	for try := range failures.triesAllowed() {
		if try > 0 && !pause(readCtx, listRetryPause) {
			break
		}
		cl := c.newToolCall(ctx, tool, opts)
		cl.request.BeforeSend = func() error {
			timer.start(ctx)
			return nil
		}
		cl.request.NotSent = timer.stop // a wait for the rate limit does not count

		res, err := c.runUntyped(readCtx, cl, args)
		switch {
		case err == nil && res.OK:
			failures.reset()
			return listRead{list: rows.Read(res.Tool, res.Text)}, nil
		case err == nil || errors.Is(err, ErrForbidden):
			failures.reset()
			return listRead{}, nil
		case ctx.Err() != nil || errors.Is(err, ErrRateLimited):
			return listRead{}, err
		}
		failures.add()
		if isRejection(err) {
			break
		}
	}
	if ctx.Err() != nil {
		return listRead{}, transport.ContextError(ctx)
	}
	return listRead{failed: true}, nil
}

// isRejection reports whether Casa turned the request itself down, so that an immediate retry would fail too.
func isRejection(err error) bool {
	apiErr, ok := errors.AsType[*APIError](err)
	return ok && apiErr.StatusCode < http.StatusInternalServerError && apiErr.StatusCode != http.StatusRequestTimeout
}

// pause waits for that long, and reports whether it did so before ctx ended.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

// halfTimer calls expire when half of the time until a deadline has passed.
type halfTimer struct {
	expire  func()
	running *time.Timer
}

// start does nothing if the timer is running already, or if ctx has no deadline.
func (t *halfTimer) start(ctx context.Context) {
	if deadline, ok := ctx.Deadline(); ok && t.running == nil {
		t.running = time.AfterFunc(time.Until(deadline)/2, t.expire)
	}
}

func (t *halfTimer) stop() {
	if t.running != nil {
		t.running.Stop()
		t.running = nil
	}
}
