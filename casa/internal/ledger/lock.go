package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
	"github.com/casa-sdk/casa-go/internal/transport"
)

const (
	// lockedWorkTimeout bounds the work that is done under a lock.
	lockedWorkTimeout = 20 * time.Second
	// lockLease is how long a lock may be held before its holder is taken for dead.
	lockLease = lockedWorkTimeout + leaseDuration
)

// unlocked is the value of a lock that is free. The value of a held lock is the time at which it was taken.
const unlocked = "unlocked"

// WithLock runs work while no other client of the account holds the lock with that key. It is for short
// changes of the store that depend on several entries. No write to Casa takes a lock.
//
// The lock is an entry in the store, whose version changes each time it is taken or released. WithLock passes work
// the version from before it took the lock, and returns the version from after it released the lock. So if work gets
// the version that an earlier call returned, nobody else has held the lock in between.
func (l *Ledger) WithLock(
	ctx context.Context, key string, work func(ctx context.Context, version string) error,
) (version string, err error) {
	entry, formerVersion, err := l.acquire(ctx, key)
	if err != nil {
		return "", err
	}
	// The lease began when the lock was requested, and the store's answer may have used up some of it.
	workCtx, cancel := context.WithTimeout(ctx, remainingLease(entry)-leaseDuration)
	defer cancel()
	err = work(workCtx, formerVersion)
	abandoned := workCtx.Err() != nil && errors.Is(err, workCtx.Err())
	if abandoned && ctx.Err() == nil {
		err = storeTimeoutError(workCtx)
	}

	// The lock is released even if the caller has gone. If that fails, its lease runs out.
	released := false
	release := l.Tasks.Start(func() {
		if abandoned {
			// If the database still commits the work's change, the lock's next holder must see it.
			time.Sleep(lateCommitWithin)
		}
		ctx, cancel := Detached(ctx)
		defer cancel()
		entry.Value = []byte(unlocked)
		released, _ = l.Put(ctx, &entry)
	})
	if release.Wait(ctx) && released {
		version = entry.Version
	}
	return version, err
}

func (l *Ledger) acquire(ctx context.Context, key string) (entry casastore.Entry, formerVersion string, err error) {
	var freeAt time.Time
	for pause := firstPollPause; ; pause = min(2*pause, longestPollPause) {
		entry, err = l.Get(ctx, key)
		if err != nil {
			return entry, "", err
		}
		if entry.Version != formerVersion {
			formerVersion, freeAt = entry.Version, time.Now().Add(remainingLease(entry))
		}
		if !time.Now().Before(freeAt) {
			entry.Value = []byte(time.Now().UTC().Format(time.RFC3339Nano))
			acquired, err := l.Put(ctx, &entry)
			if acquired || err != nil {
				return entry, formerVersion, err
			}
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return entry, "", transport.ContextError(ctx)
		}
	}
}

// remainingLease returns how long a lock may still be held. That is at most
// one lease, in case its holder's clock is ahead of ours.
func remainingLease(lock casastore.Entry) time.Duration {
	takenAt, err := time.Parse(time.RFC3339Nano, string(lock.Value))
	if err != nil {
		return 0 // it is free
	}
	return min(lockLease, time.Until(takenAt.Add(lockLease)))
}
