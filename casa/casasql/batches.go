package casasql

import (
	"context"
	"fmt"
	"time"
)

const (
	batchRows  = 1000
	batchBytes = 8 << 20
)

// DeleteExpired implements [casastore.Store]. It deletes at most 1,000 entries
// and 8 MiB at a time, or one larger entry, and pauses for other writers in between.
func (s *Store) DeleteExpired(ctx context.Context, now time.Time) error {
	return s.deleteInBatches(ctx, `expires_ms <= $1 ORDER BY expires_ms`, now.UnixMilli())
}

// DeleteAccount removes all that is stored for the account. Its idempotency keys
// are then as new. It works in the batches of [Store.DeleteExpired], so after an
// error some entries may be left: call it again.
func (s *Store) DeleteAccount(ctx context.Context, account string) error {
	return s.deleteInBatches(ctx, `account = $1 ORDER BY entry_key`, account)
}

// deleteInBatches deletes the entries of a selection, which is a condition followed by the ORDER BY of its index.
func (s *Store) deleteInBatches(ctx context.Context, selection string, arg any) error {
	// Matching the version spares an entry that is replaced while the statement waits for it.
	deleteBatch := fmt.Sprintf(`DELETE FROM casa_entries WHERE (account, entry_key, version) IN (
	SELECT account, entry_key, version FROM (
		SELECT account, entry_key, version, row_number() OVER so_far AS place, sum(bytes) OVER so_far AS total
		FROM (
			SELECT account, entry_key, version, coalesce(length(value), 0) AS bytes FROM casa_entries WHERE %s LIMIT %d
		) AS oldest
		WINDOW so_far AS (ROWS UNBOUNDED PRECEDING)
	) AS counted WHERE place = 1 OR total <= %d
)`, selection, batchRows, batchBytes)

	var pause time.Duration
	for {
		// A batch that deletes nothing may only have lost its rows to another process.
		more, err := s.exists(ctx, `SELECT 1 FROM casa_entries WHERE `+selection+` LIMIT 1`, arg)
		if err != nil || !more {
			return err
		}
		if err := sleep(ctx, pause); err != nil {
			return fmt.Errorf("casasql: %w", err)
		}
		began := time.Now()
		if _, err := s.change(ctx, deleteBatch, arg); err != nil {
			return err
		}
		// Other processes poll for SQLite's lock, so it stays free half of the time and for at least one poll.
		pause = max(time.Since(began), lastBackoff)
	}
}
