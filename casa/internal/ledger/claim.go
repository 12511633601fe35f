package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/background"
)

const (
	// leaseDuration is how long a claim may go without a renewal before other calls assume that its sender has died.
	leaseDuration = 10 * time.Second
	// renewEvery is the pause between the end of one renewal and the start of the next.
	renewEvery = 2 * time.Second
	// trustedFor is how long a sender relies on a renewal. The rest of the lease allows for clocks that differ.
	trustedFor = leaseDuration / 2

	// retryOutcomeFor is how long [Claim.End] keeps trying to store an outcome.
	retryOutcomeFor = 5 * time.Minute
	// outcomeTimeout limits each of those tries. It is longer than storeTimeout, so that when the store is
	// overloaded, new claims time out first and the outcomes still get stored.
	outcomeTimeout = 3 * storeTimeout
	// lateCommitWithin is how soon a database is assumed to commit a statement that its client has given up on.
	lateCommitWithin = time.Second
)

// Claim is one call's right to send a key's write. The call reports Sending before
// each attempt, calls Confirm before the attempt's last byte, and finishes with End.
// From the first report until End, the claim renews its lease in the background.
type Claim struct {
	ledger *Ledger
	tasks  *background.Group
	ctx    context.Context // has the values of the call's context, but never ends

	// renewedAt is when the latest successful change began. It is nil while the key is not held.
	renewedAt atomic.Pointer[time.Time]

	// lock guards the fields below. It is held while the store works. It is a
	// channel, because waiting for a mutex would stop the clock of testing/synctest.
	lock       chan struct{}
	reported   Write // the write as the call last reported it
	stored     Write // the key's entry as the claim last saw it
	claimTried bool  // the store may hold an entry of this call's
	saveErr    error // why the latest change failed; the store may have made it all the same
	ended      bool
	renewal    *time.Timer
}

// Claim returns a claim for write, and does not use the store yet. The argument plannedOn is the key's entry as the
// caller last read it. The first [Claim.Report] replaces that entry by compare-and-swap, and fails if it has changed.
func (l *Ledger) Claim(ctx context.Context, write, plannedOn Write) *Claim {
	write.Sender = rand.Text()
	return &Claim{
		// The claim waits for each store operation to return, even after a timeout. Otherwise an abandoned operation
		// could take effect after End had run, and leave the key claimed.
		ledger:   &Ledger{Store: l.Store, Account: l.Account, waitsForStore: true},
		tasks:    &l.Tasks,
		ctx:      context.WithoutCancel(ctx),
		lock:     make(chan struct{}, 1),
		reported: write,
		stored:   plannedOn,
	}
}

// Report stores that the write is Waiting or Sending. After an error, the write must not be sent.
// The error is [ErrChanged] if another call has taken the key, or has ended this claim.
func (c *Claim) Report(ctx context.Context, state State) error {
	return c.change(ctx, func(write *Write) {
		write.State = state
		write.SentAt = time.Now().UTC()
	})
}

// Held reports whether the lease was renewed so recently that it cannot have expired.
// After End, it reports whether the call held the key until its outcome was stored.
func (c *Claim) Held() bool {
	renewedAt := c.renewedAt.Load()
	if renewedAt == nil {
		return false
	}
	// The wall clock counts too, because the monotonic clock stands still while a machine sleeps.
	age := max(time.Since(*renewedAt), time.Since(renewedAt.Round(0)))
	return age < trustedFor
}

// Confirm returns nil only if the call still holds the key. It renews the lease if the last renewal is too old to tell.
func (c *Claim) Confirm(ctx context.Context) error {
	if c.Held() {
		return nil
	}
	if err := c.renew(ctx); err != nil {
		return err
	}
	if !c.Held() {
		return fmt.Errorf("%w: it takes over %s to make a change", ErrStore, trustedFor)
	}
	return nil
}

// End stores the outcome of the write. If the store fails, End keeps trying for some
// minutes, because an entry that is left as Sending becomes a doubt for a person to settle.
func (c *Claim) End(state State, answer []byte) error {
	// This timeout matters only for a store that ignores its context.
	ctx, cancel := context.WithTimeout(c.ctx, retryOutcomeFor+2*outcomeTimeout)
	defer cancel()
	return c.withLock(ctx, func() error {
		c.ended = true
		c.stopRenewing()
		c.reported.State, c.reported.Answer = state, answer
		if !c.claimTried && state != Withdrawn {
			return nil
		}
		claimTimedOut := c.stored.Sender != c.reported.Sender && errors.Is(c.saveErr, context.DeadlineExceeded)
		if claimTimedOut {
			// The database may still commit the claim that timed out. Wait for that, so that saveOutcome finds the
			// claim and ends it. Otherwise the key would stay claimed until its lease expired.
			time.Sleep(lateCommitWithin)
		}
		return background.Retry(retryOutcomeFor, c.saveOutcome)
	})
}

// saveOutcome is one try of End.
func (c *Claim) saveOutcome() error {
	err := c.save(outcomeTimeout, report{c.reported})
	if err != nil {
		c.renewedAt.Store(nil)
	}
	if errors.Is(err, ErrChanged) {
		return nil // The entry is not this call's to change, or an earlier try has succeeded after all.
	}
	return err
}

func (c *Claim) renew(ctx context.Context) error {
	return c.change(ctx, func(*Write) {})
}

// change edits the reported write and stores it, which also renews the lease.
func (c *Claim) change(ctx context.Context, edit func(*Write)) error {
	if ctx.Err() != nil {
		return storeError(ctx, ctx.Err())
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return c.withLock(ctx, func() error {
		switch {
		case c.ended:
			return ErrChanged
		case ctx.Err() != nil:
			// The caller gave up while this change waited for the lock. It may have reported a newer state since,
			// which this change must not overwrite.
			return storeTimeoutError(ctx)
		}
		edit(&c.reported)
		return c.saveAndScheduleRenewal()
	})
}

// withLock runs work under the claim's lock. If ctx ends first, it returns an error, and work still runs.
func (c *Claim) withLock(ctx context.Context, work func() error) error {
	var err error
	task := background.Start(func() {
		c.lock <- struct{}{}
		defer func() { <-c.lock }()
		err = work()
	})
	if !task.Wait(ctx) {
		return storeTimeoutError(ctx)
	}
	return err
}

// saveAndScheduleRenewal needs the lock.
func (c *Claim) saveAndScheduleRenewal() error {
	var event Event = report{c.reported}
	if !c.claimTried {
		event = claim{write: c.reported, plannedOn: c.stored}
		c.claimTried = true
	}
	c.stopRenewing()
	began := time.Now()
	err := c.save(storeTimeout, event)
	if errors.Is(err, ErrChanged) {
		c.renewedAt.Store(nil)
		return err
	}
	if err == nil {
		c.renewedAt.Store(&began)
	}
	// The pause starts only now, so that renewals do not pile up behind a slow store.
	c.renewal = time.AfterFunc(renewEvery, c.renewInBackground)
	return err
}

// renewInBackground ignores an error, which Confirm notices if it matters.
// It runs as a task, so that a panic in the store is logged and does not end the program.
func (c *Claim) renewInBackground() {
	c.tasks.Start(func() { _ = c.renew(c.ctx) })
}

func (c *Claim) stopRenewing() {
	if c.renewal != nil {
		c.renewal.Stop()
	}
}

// save applies event to the key's entry. It needs the lock.
func (c *Claim) save(timeout time.Duration, event Event) error {
	ctx, cancel := context.WithTimeout(c.ctx, timeout)
	defer cancel()
	if c.saveErr != nil {
		current, err := c.ledger.Peek(ctx, c.reported.ID)
		if err != nil {
			return err
		}
		c.stored = current
	}
	c.saveErr = ErrStore // It stays so if the store panics.
	c.stored, c.saveErr = c.ledger.Apply(ctx, c.stored, event)
	return c.saveErr
}
