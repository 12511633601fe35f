package ledger

import (
	"context"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
)

// Peek returns the write with that ID as it is now, without waiting for it to end. If there is none, it is NotSent.
func (l *Ledger) Peek(ctx context.Context, id string) (Write, error) {
	entry, err := l.Get(ctx, id)
	if err != nil {
		return Write{}, err
	}
	write, err := decode(entry)
	if err == nil && write.Version == 1 {
		return l.upgrade(ctx, write)
	}
	return write, err
}

// Apply applies event to the current write, stores the result and returns it. If current is out of date, Apply reads
// the write again and applies event to that. If event does not apply, the error is [ErrChanged]. With an error, it
// returns the write as it last saw it.
func (l *Ledger) Apply(ctx context.Context, current Write, event Event) (Write, error) {
	for {
		next, applies := event.transition(current)
		if !applies {
			return current, ErrChanged
		}
		next.ID, next.version = current.ID, current.version
		if _, isEdit := event.(Edit); !isEdit {
			next.ChangedAt = time.Now().UTC()
		}
		saved, err := l.save(ctx, &next)
		if err != nil {
			return current, err
		}
		if saved {
			return next, nil
		}
		latest, err := l.Peek(ctx, current.ID)
		if err != nil {
			return current, err
		}
		current = latest
	}
}

// save stores write unless someone has changed its entry since it was read, and reports
// whether it did. It updates write to match what a later read would return.
func (l *Ledger) save(ctx context.Context, write *Write) (bool, error) {
	if !write.needsEntry() {
		entry := casastore.Entry{Key: write.ID, Version: write.version}
		*write = Write{Key: Key{ID: write.ID}}
		return l.delete(ctx, entry)
	}
	write.Version = formatVersion
	if !write.Unfinished() {
		write.Summary = "" // It quotes the household's data, and is needed only to settle a doubt.
	}
	entry, err := encode(*write)
	if err != nil {
		return false, err
	}
	saved, err := l.Put(ctx, &entry)
	write.version = entry.Version
	return saved, err
}
