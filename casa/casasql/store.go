// Package casasql is a casa.Store in a SQLite or PostgreSQL database.
//
// It imports no driver. It is tested with modernc.org/sqlite,
// github.com/jackc/pgx/v5/stdlib and github.com/lib/pq.
package casasql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa/casastore"
)

// sweepAccount is a reserved account name, which [Store.Accounts] leaves out. Clients keep one entry under it, which
// tells them when to call DeleteExpired next.
const sweepAccount = "casa-go: sweep"

// Store keeps entries in the table casa_entries. It is safe for many
// goroutines, and for many processes on one database.
type Store struct{ engine engine }

var (
	_ casastore.Store        = (*Store)(nil)
	_ casastore.PrefixLister = (*Store)(nil)
)

// New returns the store in db, and creates its tables if they are missing.
// Several processes may call it at once. The caller closes db when it is done
// with the store.
//
// On SQLite, each change runs with synchronous=EXTRA, fullfsync and secure_delete, and the connection then gets its
// own settings back. A change waits for a lock until its context ends, or for 30 seconds.
//
// Open a SQLite database with journal_mode(WAL) and fullfsync(1), as the example does. Without the write-ahead log,
// any open cursor blocks a change. The connection needs its own fullfsync because SQLite also runs checkpoints
// outside the store's changes, such as when the database is closed. On macOS, those are not otherwise safe from a
// power cut.
//
// On PostgreSQL each change is one commit, as durable as the server's settings make it. Any driver is safe behind a
// pooler such as PgBouncer. The fastest is pgx with its default settings, which takes one round trip for each
// statement. With other drivers or settings, or behind a pooler that does not track prepared statements, the store
// runs each statement in a transaction, which takes three to five round trips. The store uses at most 10 connections
// at once, unless db.SetMaxOpenConns has set another limit.
//
// If a connection to PostgreSQL turns out to be closed, as after a restart, the store uses another. The exception is a
// change that may have been committed, which returns an error and is not repeated.
func New(ctx context.Context, db *sql.DB) (*Store, error) {
	if db == nil {
		return nil, errors.New("casasql: the database is nil")
	}
	database, err := engineOf(ctx, db)
	if err == nil {
		err = prepareTables(ctx, database)
	}
	if err != nil {
		return nil, fmt.Errorf("casasql: %w", withContextError(ctx, err))
	}
	return &Store{database}, nil
}

// Get implements [casastore.Store].
func (s *Store) Get(ctx context.Context, account, key string) (casastore.Entry, error) {
	entries, err := s.entries(ctx, `entry_key = $2`, account, key)
	if err != nil || len(entries) == 0 {
		return casastore.Entry{}, err
	}
	return entries[0], nil
}

// inGroup selects one group. It is written as a range, because for an equality PostgreSQL
// may reuse the plan that suited a large group, and then read the whole table for a small one.
const inGroup = `entry_group >= $2 AND entry_group <= $2`

// List implements [casastore.Store].
func (s *Store) List(ctx context.Context, account, group string) ([]casastore.Entry, error) {
	return s.entries(ctx, inGroup, account, group)
}

// Put implements [casastore.Store].
func (s *Store) Put(ctx context.Context, account string, entry casastore.Entry, ifVersion string) (bool, error) {
	group := sql.NullString{String: entry.Group, Valid: entry.Group != ""}
	expires := sql.NullInt64{Int64: entry.Expires.UnixMilli(), Valid: !entry.Expires.IsZero()}
	value := entry.Value
	if len(value) == 0 {
		value = nil // Drivers differ on whether an empty slice is NULL.
	}
	if ifVersion == "" {
		return s.change(ctx, `INSERT INTO casa_entries (version, entry_group, value, expires_ms, account, entry_key)
			VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING`,
			entry.Version, group, value, expires, account, entry.Key)
	}
	return s.change(ctx, `UPDATE casa_entries SET version = $1, entry_group = $2, value = $3, expires_ms = $4
		WHERE account = $5 AND entry_key = $6 AND version = $7`,
		entry.Version, group, value, expires, account, entry.Key, ifVersion)
}

// Delete implements [casastore.Store].
func (s *Store) Delete(ctx context.Context, account, key, ifVersion string) (bool, error) {
	return s.change(ctx, `DELETE FROM casa_entries WHERE account = $1 AND entry_key = $2 AND version = $3`,
		account, key, ifVersion)
}

// Accounts returns the names of the accounts that have entries in the store, in sorted order.
func (s *Store) Accounts(ctx context.Context) ([]string, error) {
	scanName := func(rows *sql.Rows) (name string, err error) {
		err = rows.Scan(&name)
		return name, err
	}
	const query = `SELECT DISTINCT account FROM casa_entries WHERE account <> $1 ORDER BY account`
	return queryRows(ctx, s, scanName, query, sweepAccount)
}

// change runs one statement, and reports whether it touched a row.
func (s *Store) change(ctx context.Context, statement string, args ...any) (bool, error) {
	var rows int64
	err := s.engine.write(ctx, func(ctx context.Context, db querier) error {
		result, err := db.ExecContext(ctx, statement, args...)
		if err == nil {
			rows, err = result.RowsAffected()
		}
		return err
	})
	if err != nil {
		return false, fmt.Errorf("casasql: %w", err)
	}
	return rows > 0, nil
}

// entries returns an account's entries that meet a condition. The account is the first of args.
func (s *Store) entries(ctx context.Context, condition string, args ...any) ([]casastore.Entry, error) {
	const query = `SELECT entry_key, version, entry_group, value, expires_ms FROM casa_entries WHERE account = $1 AND `
	return queryRows(ctx, s, scanEntry, query+condition, args...)
}

// queryRows returns what scan makes of each row of a query.
func queryRows[T any](
	ctx context.Context, s *Store, scan func(*sql.Rows) (T, error), query string, args ...any,
) ([]T, error) {
	var values []T
	err := s.engine.read(ctx, func(ctx context.Context, db querier) error {
		values = nil // An earlier attempt may have read some rows.
		rows, err := db.QueryContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			value, err := scan(rows)
			if err != nil {
				return err
			}
			values = append(values, value)
		}
		return rows.Err()
	})
	if err != nil {
		return nil, fmt.Errorf("casasql: %w", err)
	}
	return values, nil
}

// exists reports whether a query for the number 1 finds a row.
func (s *Store) exists(ctx context.Context, query string, args ...any) (bool, error) {
	err := s.engine.read(ctx, queryValue(new(int), query, args...))
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return false, fmt.Errorf("casasql: %w", err)
	}
	return err == nil, nil
}

func scanEntry(rows *sql.Rows) (casastore.Entry, error) {
	var entry casastore.Entry
	var group sql.NullString
	var expires sql.NullInt64
	err := rows.Scan(&entry.Key, &entry.Version, &group, &entry.Value, &expires)
	entry.Group = group.String
	if expires.Valid {
		entry.Expires = time.UnixMilli(expires.Int64)
	}
	return entry, err
}
