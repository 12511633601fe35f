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
	renewEvery = 2 * time.Second
	// trusted is how long a holder relies on a renewal. The rest of the lease allows for clocks that differ.
	trusted = lease / 2
)

// Claim is one call's right to send a key's write. The call reports Sending
// before each attempt, calls Confirm before the attempt's last byte, and ends
// with End. From its first report the claim renews itself.
type Claim struct {
	ledger  *Ledger
	ctx     context.Context
	renewed atomic.Pointer[time.Time] // when the latest change that succeeded began; nil while the key is not held

	// busy is the lock for the rest. It is held across calls of the store, and a mutex would then stop the clock of testing/synctest.
	busy     chan struct{}
	send     Write // as the call last reported it
	entry    Write // as the store last had it
	claimed  bool  // the store may hold an entry of ours
	outdated bool  // a change failed, and may have been made all the same
	ended    bool
	renewal  *time.Timer
}

// Claim returns the right to replace plannedOn with send. It does not use the store yet.
func (l *Ledger) Claim(ctx context.Context, send, plannedOn Write) *Claim {
	send.Sender = rand.Text()
	return &Claim{ledger: l, ctx: ctx, busy: make(chan struct{}, 1), send: send, entry: plannedOn}
}

func (c *Claim) lock() (unlock func()) {
	c.busy <- struct{}{}
	return func() { <-c.busy }
}

// Report records that the write is Waiting or Sending. After an error it must not be sent.
// The error is [ErrChanged] if the key is not, or no longer, this call's.
func (c *Claim) Report(ctx context.Context, state State) error {
	return c.change(ctx, func() { c.send.State, c.send.SentAt = state, time.Now().UTC() })
}

// Held reports whether the claim was renewed so lately that it cannot have lapsed. After End,
// it reports whether the key stayed this call's to the last.
func (c *Claim) Held() bool {
	// Both clocks, since the monotonic one stands still while a machine sleeps.
	at := c.renewed.Load()
	return at != nil && max(time.Since(*at), time.Since(at.Round(0))) < trusted
}

// Confirm returns nil only if the key is still this call's, as after a freeze it may not be.
func (c *Claim) Confirm(ctx context.Context) error {
	if c.Held() {
		return nil
	}
	if err := c.change(ctx, func() {}); err != nil || c.Held() {
		return err
	}
	return fmt.Errorf("%w: it takes over %s to make a change", ErrStore, trusted)
}

// change stores the send as edit leaves it. If ctx ends first, the change is still seen through, so that End can undo it.
func (c *Claim) change(ctx context.Context, edit func()) error {
	if ctx.Err() != nil {
		return storeError(ctx, ctx.Err())
	}
	err := ErrChanged
	if !background.Start(func() {
		defer c.lock()()
		if !c.ended {
			edit()
			err = c.renew()
		}
	}).Wait(ctx) {
		return noAnswer(ctx)
	}
	return err
}

func (c *Claim) renew() error {
	if c.renewal == nil {
		c.renewal = time.AfterFunc(renewEvery, func() { _ = c.change(context.Background(), func() {}) }) // a failure shows in Confirm
	}
	c.renewal.Reset(renewEvery)
	began := time.Now()
	err := c.store()
	if err == nil {
		c.renewed.Store(&began)
	} else if errors.Is(err, ErrChanged) {
		c.renewed.Store(nil)
		c.renewal.Stop()
	}
	return err
}

// End records how the write ended. It hides a failure of the store: the caller
// needs the write's result more, and an entry that is left lets no repeat through.
func (c *Claim) End(state State, answer []byte) {
	defer c.lock()()
	c.ended, c.send.State, c.send.Answer = true, state, answer
	if !c.claimed && state != Withdrawn {
		return
	}
	if c.renewal != nil {
		c.renewal.Stop()
	}
	tries := background.Brief
	if answer != nil || state == Withdrawn {
		tries = background.Patient // a lost answer is a doubt for a person
	}
	_ = background.Retry(tries, func() error {
		err := c.store()
		if err != nil {
			c.renewed.Store(nil)
		}
		if errors.Is(err, ErrChanged) || errors.Is(err, context.DeadlineExceeded) {
			return nil // a store that hangs is not waited for twice
		}
		return err
	})
}

func (c *Claim) store() (err error) {
	ctx, cancel := Detached(c.ctx)
	defer cancel()
	var event Event = report{c.send}
	if !c.claimed {
		event, c.claimed = claim{c.send, c.entry}, true
	}
	if c.outdated {
		if c.entry, err = c.ledger.Peek(ctx, c.send.ID); err != nil {
			return err
		}
	}
	if c.send.State == Withdrawn && c.entry.State == NotSent {
		// The key must stay withdrawn even if this call never held it, or its claim has lapsed.
		event = claim{c.send, c.entry}
	}
	c.entry, err = c.ledger.Apply(ctx, c.entry, event)
	c.outdated = err != nil && !errors.Is(err, ErrChanged)
	return err
}
