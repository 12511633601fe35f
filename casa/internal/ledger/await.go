package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/casa-sdk/casa-go/internal/transport"
)

const (
	renewEvery = 2 * time.Second
	// lease is how long a Sending entry may go without renewal before it reads as InDoubt.
	lease = 10 * time.Second

	firstPoll = 5 * time.Millisecond
	lastPoll  = 250 * time.Millisecond
)

// Await returns the write with that ID once it is no longer Sending. With an
// error it returns what it last saw, which may be Sending.
func (l *Ledger) Await(ctx context.Context, id string) (Write, error) {
	w, err := l.Peek(ctx, id)
	for err == nil && w.State == Sending {
		w, err = l.awaitChange(ctx, w)
	}
	return w, err
}

// awaitChange waits until a Sending write has ended, been renewed or fallen into doubt.
func (l *Ledger) awaitChange(ctx context.Context, seen Write) (Write, error) {
	began := time.Now()
	for pause := firstPoll; ; pause = min(2*pause, lastPoll) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return seen, transport.ContextError(ctx)
		}
		w, err := l.Peek(ctx, seen.ID)
		switch {
		case err != nil:
			return seen, err
		case w.State != Sending || w.entryVersion != seen.entryVersion:
			return w, nil
		case time.Since(began) > lease: // its sender's clock was ahead of ours
			w.State = InDoubt
			return w, nil
		}
	}
}

// InDoubt returns the writes in doubt, oldest first: those with that name, or
// all if it is "". It waits up to one lease to learn whether the sender of a
// Sending write is alive.
func (l *Ledger) InDoubt(ctx context.Context, name string) (doubts []Write, err error) {
	writes, err := l.listWrites(ctx, unfinished, "")
	if err != nil {
		return nil, err
	}
	for _, w := range writes {
		if name != "" && w.Name != name {
			continue
		}
		if w.State == Sending {
			if w, err = l.awaitChange(ctx, w); err != nil {
				return nil, err
			}
		}
		if w.State == InDoubt {
			doubts = append(doubts, w)
		}
	}
	slices.SortFunc(doubts, func(a, b Write) int { return a.SentAt.Compare(b.SentAt) })
	return doubts, nil
}

// turn lines up one ledger's calls with one key, which then need not poll the store.
type turn struct {
	holder Write
	over   chan struct{}
}

// takeTurn returns the function that ends the turn. If ctx ends first, it returns the write that has it.
func (l *Ledger) takeTurn(ctx context.Context, w Write) (end func(), holder Write, err error) {
	for {
		l.mu.Lock()
		t := l.turns[w.ID]
		if t == nil {
			w.State = Sending
			t = &turn{holder: w, over: make(chan struct{})}
			if l.turns == nil {
				l.turns = map[string]*turn{}
			}
			l.turns[w.ID] = t
			l.mu.Unlock()
			return func() {
				l.mu.Lock()
				defer l.mu.Unlock()
				delete(l.turns, w.ID)
				close(t.over)
			}, Write{}, nil
		}
		l.mu.Unlock()
		select {
		case <-t.over:
		case <-ctx.Done():
			return nil, t.holder, transport.ContextError(ctx)
		}
	}
}
