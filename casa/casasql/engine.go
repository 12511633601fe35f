package casasql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

const (
	// patience is how long an operation keeps trying while others are in its way.
	patience     = 30 * time.Second
	firstBackoff = 500 * time.Microsecond
	lastBackoff  = 20 * time.Millisecond
)

// engine is what differs between SQLite and PostgreSQL.
type engine interface {
	read(context.Context, operation) error
	// write returns once the change is on disk.
	write(context.Context, operation) error
	// createTables returns statements that any number of processes can run at once.
	createTables() []string
}

// operation is one statement, outside any transaction. It runs again if another was in its way.
type operation func(context.Context, querier) error

// querier is a *sql.DB or a *sql.Conn.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// engineOf asks the database what it is, since a driver can be wrapped or go by any name.
func engineOf(ctx context.Context, db *sql.DB) (engine, error) {
	var version string
	err := retry(ctx, sqliteIsBusy, func() error { return db.QueryRowContext(ctx, `SELECT version()`).Scan(&version) })
	switch {
	case err != nil && strings.Contains(err.Error(), "no such function"):
		return newSQLite(ctx, db)
	case err != nil:
		return nil, fmt.Errorf("reaching the database: %w", err)
	case !strings.HasPrefix(version, "PostgreSQL"):
		return nil, fmt.Errorf("the database is %q, and only SQLite and PostgreSQL are supported", version)
	}
	return postgres{db}, nil
}

// retry runs try until its error is not contention, which always means that nothing was changed.
func retry(ctx context.Context, isContention func(error) bool, try func() error) error {
	began := time.Now()
	for backoff := firstBackoff; ; backoff = min(2*backoff, lastBackoff) {
		err := try()
		if err == nil || !isContention(err) || time.Since(began) > patience {
			return err
		}
		select {
		case <-time.After(rand.N(backoff)):
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		}
	}
}
