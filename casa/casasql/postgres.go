package casasql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
)

// setupLock is the advisory lock under which the tables are created. It is "casa" in ASCII.
const setupLock = 0x63617361

// These are PostgreSQL's error codes.
const (
	serializationFailure = "40001"
	deadlockDetected     = "40P01"
	undefinedTable       = "42P01"
	duplicateStatement   = "42P05"
	unknownStatement     = "26000"
	protocolViolation    = "08P01"
	adminShutdown        = "57P01"
	idleSessionTimeout   = "57P05"
)

type postgres struct {
	db          *sql.DB
	connections *connectionLimiter
	run         runner

	// bypassStatementCache is set once the server and the driver have disagreed on which statements are prepared,
	// which happens when a pooler switches server connections. From then on, every operation uses [runPreparedOnce].
	bypassStatementCache atomic.Bool
}

func newPostgres(ctx context.Context, db *sql.DB) (engine, error) {
	var version string
	if err := runPreparedOnce(ctx, db, queryValue(&version, `SELECT version()`)); err != nil {
		return nil, fmt.Errorf("reading the database's version: %w", err)
	}
	if !strings.HasPrefix(version, "PostgreSQL") {
		return nil, fmt.Errorf("the database is %q, and only SQLite and PostgreSQL are supported", version)
	}
	run, err := chooseRunner(ctx, db)
	if err != nil {
		return nil, fmt.Errorf("checking how the driver prepares statements: %w", err)
	}
	return &postgres{db: db, connections: newConnectionLimiter(db), run: run}, nil
}

func hasCode(err error, codes ...string) bool {
	var coded interface{ SQLState() string }
	return errors.As(err, &coded) && slices.Contains(codes, coded.SQLState())
}

// postgresMayRetry reports whether a statement has changed nothing, and is likely to succeed if it runs again.
func postgresMayRetry(err error) bool {
	lostRace := hasCode(err, serializationFailure, deadlockDetected)
	return lostRace || isNameKeptByPooler(err)
}

func (*postgres) isMissingTable(err error) bool { return hasCode(err, undefinedTable) }

func (p *postgres) read(ctx context.Context, op operation) error {
	return p.runWithRetries(ctx, op, isConnectionLost)
}

// write needs no special settings to make its commit durable.
func (p *postgres) write(ctx context.Context, op operation) error {
	return p.runWithRetries(ctx, op, isConnectionLostBeforeCommit)
}

// runWithRetries runs op. It retries after a lost race, and after a lost connection if mayReconnect accepts the error.
func (p *postgres) runWithRetries(ctx context.Context, op operation, mayReconnect func(error) bool) error {
	tryConnections := func() error {
		return retryOnOtherConnections(ctx, p.db, mayReconnect, func() error { return p.try(ctx, op) })
	}
	err := retry(ctx, postgresMayRetry, func() error { return p.connections.run(ctx, tryConnections) })
	return withContextError(ctx, err)
}

// withContextError adds the error of a context that has ended to err. lib/pq reports only the effect, such as a
// cancelled statement, and a caller has to know that it was its own deadline or cancellation.
func withContextError(ctx context.Context, err error) error {
	if err == nil || ctx.Err() == nil || errors.Is(err, ctx.Err()) {
		return err
	}
	return fmt.Errorf("%w: %w", err, ctx.Err())
}

func (p *postgres) try(ctx context.Context, op operation) error {
	if !p.bypassStatementCache.Load() {
		err := p.run(ctx, p.db, op)
		if !isPreparedElsewhere(err) {
			return err
		}
		p.bypassStatementCache.Store(true)
	}
	return runPreparedOnce(ctx, p.db, op)
}

// createTables takes a lock, because two CREATE TABLE IF NOT EXISTS statements that run at once can collide.
// If casa_entries already exists, it works in that table's schema, since a new table earlier in the search
// path would hide the entries.
func (*postgres) createTables() []string {
	return []string{fmt.Sprintf(`DO $$ BEGIN
PERFORM pg_advisory_xact_lock(%d);
PERFORM set_config('search_path', relnamespace::regnamespace::text, true)
	FROM pg_class WHERE oid = to_regclass('casa_entries');
%s;
END $$`, setupLock, strings.Join(schema(`TEXT COLLATE "C"`, "BYTEA"), ";\n"))}
}

func (*postgres) locationQuery() string {
	return `SELECT current_database() || ' ' || 'casa_entries'::regclass::oid`
}
