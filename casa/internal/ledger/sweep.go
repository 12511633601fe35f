package ledger

import (
	"context"
	"time"
)

const sweepEvery = time.Minute

// All clients of a store take turns to sweep it through one entry, which expires when the next sweep is due.
// The entry is in an account of its own, which belongs to no user.
const (
	sweepAccount = "casa-go: sweep"
	sweepEntry   = "next"
)

// Sweep has the store delete its expired entries, in the background. Code that stores entries
// that expire calls it often. The store is swept at most once a minute, however many clients share it.
func (l *Ledger) Sweep(ctx context.Context) {
	now := time.Now()
	last := l.lastSweep.Load()
	if last != nil && now.Sub(*last) < sweepEvery {
		return
	}
	isFirstCaller := l.lastSweep.CompareAndSwap(last, &now)
	if isFirstCaller {
		l.Tasks.Start(func() { l.sweepIfDue(ctx, now) })
	}
}

// sweepIfDue ignores errors, because the next sweep deletes whatever this one leaves.
func (l *Ledger) sweepIfDue(ctx context.Context, now time.Time) {
	ctx, cancel := Detached(ctx)
	defer cancel()
	shared := &Ledger{Store: l.Store, Account: sweepAccount}
	turn, err := shared.Get(ctx, sweepEntry)
	if err != nil || turn.Expires.After(now) {
		return
	}
	turn.Value = []byte("{}")
	turn.Expires = now.Add(sweepEvery)
	isOurTurn, _ := shared.Put(ctx, &turn)
	if isOurTurn {
		_, _ = callStore(ctx, l, func() (bool, error) { return true, l.Store.DeleteExpired(ctx, now) })
	}
}
