package casasql

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	// maxLockWait is how long an operation waits and retries while another holds a lock that it needs.
	maxLockWait  = 30 * time.Second
	firstBackoff = 500 * time.Microsecond
	maxBackoff   = 20 * time.Millisecond
)

// engine is what differs between SQLite and PostgreSQL.
type engine interface {
	read(context.Context, operation) error
	// write returns once the change is on disk.
	write(context.Context, operation) error
	// createTables returns statements that any number of processes can run at once.
	createTables() []string
	isMissingTable(error) bool
	// locationQuery returns a query for a text that tells this store from others, such as the path of its file.
	locationQuery() string
}

// operation is one statement, which commits by itself. It runs again after a failure that changed nothing.
type operation func(context.Context, querier) error

// querier is the part of a *sql.DB that an operation uses.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// queryValue reads a query's first value into dest, or fails with [sql.ErrNoRows].
func queryValue(dest any, query string, args ...any) operation {
	return func(ctx context.Context, db querier) error {
		rows, err := db.QueryContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		if !rows.Next() {
			return cmp.Or(rows.Err(), sql.ErrNoRows)
		}
		return cmp.Or(rows.Scan(dest), rows.Close())
	}
}

// engineOf asks the database what it is, since a driver can be wrapped or go by any name.
func engineOf(ctx context.Context, db *sql.DB) (engine, error) {
	err := retryOnOtherConnections(ctx, db, isConnectionLost, func() error {
		// Drivers do not prepare an Exec that has no arguments, so this is safe behind a pooler.
		_, err := db.ExecContext(ctx, `SELECT version()`)
		return err
	})
	switch {
	case err == nil:
		return newPostgres(ctx, db)
	case strings.Contains(err.Error(), "no such function") || sqliteIsBusy(err):
		return newSQLite(ctx, db)
	case isExhausted(db):
		return nil, fmt.Errorf("reaching the database: %w (%s)", err, exhaustedAdvice)
	}
	return nil, fmt.Errorf("reaching the database: %w", err)
}

const exhaustedAdvice = "every connection is in use: " +
	"end the open cursor or transaction, or allow more with db.SetMaxOpenConns"

func isExhausted(db *sql.DB) bool {
	pool := db.Stats()
	return pool.MaxOpenConnections > 0 && pool.InUse >= pool.MaxOpenConnections
}

// retry runs try again for as long as mayRetry accepts its error. Such a failure must have changed nothing.
func retry(ctx context.Context, mayRetry func(error) bool, try func() error) error {
	began := time.Now()
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		err := try()
		if err == nil || !mayRetry(err) || time.Since(began) > maxLockWait {
			return err
		}
		if ctxErr := sleep(ctx, rand.N(backoff)); ctxErr != nil {
			return fmt.Errorf("%w: %w", err, ctxErr)
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
