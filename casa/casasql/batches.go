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

// DeleteAccount removes all that is stored for the account. A write that reuses one of its idempotency keys is then
// sent again. It deletes in batches, as [Store.DeleteExpired] does, so some entries may be left after an error. In
// that case, call it again.
func (s *Store) DeleteAccount(ctx context.Context, account string) error {
	return s.deleteInBatches(ctx, `account = $1 ORDER BY entry_key`, account)
}

// deleteInBatches deletes the entries of a selection, which is a condition followed by the ORDER BY of its index.
func (s *Store) deleteInBatches(ctx context.Context, selection string, arg any) error {
	// Another process may update an entry while this statement waits for the row's lock. The entry then has a new
	// version, so matching on the version keeps it from being deleted.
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
		// A batch can delete nothing although rows remain, if another process deleted that batch's rows first. So a
		// query decides whether the work is done.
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
		// Other processes poll for SQLite's lock. To let them take it, pause for as long as the batch took, and for
		// at least the longest interval between two polls.
		pause = max(time.Since(began), maxBackoff)
	}
}
