package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/casa-sdk/casa-go/internal/transport"
)

// The pause between two reads of an entry that is under way starts short, and doubles.
const (
	firstPollPause   = 5 * time.Millisecond
	longestPollPause = 250 * time.Millisecond
)

// Await returns the write with that ID once it is no longer under way. By then, no call that had
// claimed the key can still send its request. With an error, it returns the write as it last saw it.
//
// If evictAt is not zero, a claim that is only Waiting is ended from that time on, even if its sender is alive.
func (l *Ledger) Await(ctx context.Context, id string, evictAt time.Time) (Write, error) {
	write, err := l.Peek(ctx, id)
	for err == nil && write.UnderWay() {
		evict := write.State == Waiting && !evictAt.IsZero() && time.Now().After(evictAt)
		if evict {
			write, err = l.expireLease(ctx, write)
		} else {
			write, err = l.awaitChange(ctx, write)
		}
	}
	return write, err
}

// Change waits until the write with that ID is no longer under way, and applies the event that plan returns
// for it. If someone else changes the write meanwhile, Change calls plan again. A nil event changes nothing.
func (l *Ledger) Change(ctx context.Context, id string, plan func(Write) (Event, error)) (Write, error) {
	for {
		current, err := l.Await(ctx, id, time.Time{})
		if err != nil {
			return current, err
		}
		event, err := plan(current)
		if err != nil || event == nil {
			return current, err
		}
		next, err := l.Apply(ctx, current, event)
		changedMeanwhile := errors.Is(err, ErrChanged) && next.version != current.version
		if !changedMeanwhile {
			return next, err
		}
	}
}

// awaitChange polls a write that is under way until its entry changes.
// If the lease runs out first, it ends the claim. It returns the write as it then is.
func (l *Ledger) awaitChange(ctx context.Context, seen Write) (Write, error) {
	// The wait is at most one lease, in case the sender's clock is ahead of ours.
	remaining := min(leaseDuration, time.Until(seen.ChangedAt.Add(leaseDuration)))
	expiresAt := time.Now().Add(remaining)
	for pause := firstPollPause; time.Now().Before(expiresAt); pause = min(2*pause, longestPollPause) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return seen, transport.ContextError(ctx)
		}
		current, err := l.Peek(ctx, seen.ID)
		if err != nil {
			return seen, err
		}
		if current.version != seen.version {
			return current, nil
		}
	}
	return l.expireLease(ctx, seen)
}

// expireLease ends the claim on a write, unless its entry has changed since it was seen.
// Either way, it returns the write as it then is.
func (l *Ledger) expireLease(ctx context.Context, seen Write) (Write, error) {
	current, err := l.Apply(ctx, seen, expire{seen})
	if errors.Is(err, ErrChanged) {
		return current, nil
	}
	return current, err
}
