package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"time"
)

const (
	// storeTimeout bounds a change that must not end with the caller's context.
	storeTimeout = 10 * time.Second
	recordTries  = 3
	recordPause  = 100 * time.Millisecond
)

var errTaken = errors.New("another call has taken the idempotency key")

// Send makes a write's attempts, each between [Claim.Begin] and either
// [Claim.Release] or its return. It returns how the write ended, and Casa's answer if there was one.
type Send func(*Claim) (State, []byte)

// Once calls send unless the key has a write already, which it returns when
// that is no longer under way. If the wait fails, that write is still Sending.
// An earlier write that is NotSent means that there was none.
func (l *Ledger) Once(ctx context.Context, w Write, send Send) (earlier Write, err error) {
	endTurn, holder, err := l.takeTurn(ctx, w)
	if err != nil {
		return holder, err
	}
	defer endTurn()
	for {
		if earlier, err = l.Await(ctx, w.ID); err != nil || earlier.State != NotSent {
			return earlier, err
		}
		w.Owner, w.entryVersion = rand.Text(), earlier.entryVersion
		claim := &Claim{ledger: l, ctx: context.WithoutCancel(ctx), busy: make(chan struct{}, 1), write: w}
		if claim.run(send); !claim.taken {
			return Write{}, nil
		}
	}
}

// Claim is one call's right to send a key's write.
type Claim struct {
	ledger *Ledger
	ctx    context.Context

	// busy is the lock. It is held across calls of the store, and a mutex would then stop the clock of testing/synctest.
	busy    chan struct{}
	write   Write
	stored  bool // the store may hold an entry of ours
	taken   bool // another call got there first
	renewal *time.Timer
}

func (c *Claim) lock() (unlock func()) {
	c.busy <- struct{}{}
	return func() { <-c.busy }
}

func (c *Claim) run(send Send) {
	state, answer := InDoubt, []byte(nil) // what a panic leaves
	defer func() { c.end(state, answer) }()
	state, answer = send(c)
}

// Begin records that the write is about to go on the wire. After an error it must not.
func (c *Claim) Begin() error {
	defer c.lock()()
	c.write.State, c.write.SentAt, c.stored = Sending, time.Now().UTC(), true
	ours, err := c.save()
	switch {
	case err != nil:
		return err
	case !ours:
		c.taken, c.stored = true, false
		return errTaken
	case c.renewal == nil:
		c.renewal = time.AfterFunc(renewEvery, c.renew)
	}
	return nil
}

func (c *Claim) renew() {
	defer c.lock()()
	if c.renewal != nil {
		c.renewal.Reset(renewEvery)
		_, _ = c.save() // at worst the write reads as in doubt until it ends
	}
}

// Release records that the attempt did not happen, so that a crash before the next one leaves no doubt.
func (c *Claim) Release() { c.end(NotSent, nil) }

// end hides a failure of the store. The caller needs the write's result more,
// and an entry left Sending lets no repeat through.
func (c *Claim) end(state State, answer []byte) {
	defer c.lock()()
	if c.renewal != nil {
		c.renewal.Stop()
		c.renewal = nil
	}
	if !c.stored {
		return
	}
	if state == Refused && !c.write.KeepRefusal {
		state = NotSent
	}
	c.write.State, c.write.Answer = state, answer
	for try := 1; ; try++ {
		_, err := c.save()
		if c.stored = err != nil; err == nil || try == recordTries || errors.Is(err, context.DeadlineExceeded) {
			return
		}
		time.Sleep(recordPause)
	}
}

// save stores the write unless the key now belongs to another call, and reports whether it is ours.
func (c *Claim) save() (ours bool, err error) {
	ctx, cancel := context.WithTimeout(c.ctx, storeTimeout)
	defer cancel()
	for {
		if ok, err := c.ledger.Save(ctx, &c.write); ok || err != nil {
			return ok, err
		}
		// The entry may still be ours: a change that reported an error can have been made.
		now, err := c.ledger.Peek(ctx, c.write.ID)
		switch {
		case err != nil:
			return false, err
		case now.State == NotSent && c.write.State == NotSent:
			c.write.entryVersion = now.entryVersion
			return true, nil
		case now.State != NotSent && now.Owner != c.write.Owner:
			return false, nil
		case now.State == Done && c.write.State != Done: // someone has settled it, and may know more
			return false, nil
		case ctx.Err() != nil:
			return false, storeError(ctx, ctx.Err())
		}
		c.write.entryVersion = now.entryVersion
	}
}
