package ledger

import "context"

// Peek returns the write with that ID as it is now, without waiting for one that is Sending.
func (l *Ledger) Peek(ctx context.Context, id string) (Write, error) { return l.read(ctx, id) }
