package casasql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
)

// deadlineMargin is the most time by which an operation gives up before its context's deadline. The caller stops
// waiting at the deadline, so without a margin it would never see the error that says why the database is locked.
const deadlineMargin = 100 * time.Millisecond

type sqlite struct {
	db *sql.DB
	// semaphore lets one of this store's operations run at a time. The others wait for it, and so do not have to poll
	// for the file's lock.
	semaphore chan struct{}
}

func newSQLite(ctx context.Context, db *sql.DB) (engine, error) {
	s := sqlite{db, make(chan struct{}, 1)}
	var file string
	if err := s.read(ctx, queryValue(&file, s.locationQuery())); err != nil {
		return nil, fmt.Errorf("reading the database: %w", err)
	}
	if file == "" && db.Stats().MaxOpenConnections != 1 {
		return nil, errors.New("this SQLite database has no file, so each connection could see a different one: " +
			"give it a path, call db.SetMaxOpenConns(1) first, or use casa.NewMemoryStore")
	}
	return s, nil
}

// sqliteIsBusy goes by SQLite's own message, since each driver has its own type of error.
func sqliteIsBusy(err error) bool { return strings.Contains(err.Error(), "database is locked") }

func (sqlite) isMissingTable(err error) bool { return strings.Contains(err.Error(), "no such table") }

func (s sqlite) read(ctx context.Context, op operation) error { return s.runWithRetries(ctx, op) }

// runWithRetries runs op, and retries it while the database is locked.
func (s sqlite) runWithRetries(ctx context.Context, op operation) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-min(time.Until(deadline)/10, deadlineMargin)))
		defer cancel()
	}
	err := retry(ctx, sqliteIsBusy, func() error { return s.try(ctx, op) })
	if err == nil {
		return nil
	}
	// A driver that waits for a lock itself reports only that the deadline has passed.
	mayBeLocked := sqliteIsBusy(err) || errors.Is(err, context.DeadlineExceeded)
	if !mayBeLocked {
		return err
	}
	if isExhausted(s.db) {
		return fmt.Errorf("%w (%s)", err, exhaustedAdvice)
	}
	return fmt.Errorf("%w (SQLite is overloaded, or an open cursor or transaction has locked it: if so, end that, "+
		"or open the database with _pragma=journal_mode(WAL) and without cache=shared)", err)
}

// try holds the semaphore for one attempt only, so that reads continue while a change waits for a lock.
func (s sqlite) try(ctx context.Context, op operation) error {
	select {
	case s.semaphore <- struct{}{}:
		defer func() { <-s.semaphore }()
	case <-ctx.Done():
		return ctx.Err()
	}
	waiting, cancel := context.WithTimeout(ctx, maxLockWait)
	defer cancel()
	conn, err := s.db.Conn(waiting)
	if err != nil {
		return err
	}
	defer conn.Close()
	return op(ctx, conn)
}

func (s sqlite) write(ctx context.Context, op operation) error {
	return s.runWithRetries(ctx, func(ctx context.Context, conn querier) error {
		// In a shared cache, the driver waits for a lock as long as the context lets it.
		ctx, cancel := context.WithTimeout(ctx, maxLockWait)
		defer cancel()
		return withWritePragmas(ctx, conn, op)
	})
}

func (sqlite) createTables() []string { return schema("TEXT", "BLOB") }

func (sqlite) locationQuery() string {
	return `SELECT file FROM pragma_database_list WHERE name = 'main'`
}

// writePragmas are the settings under which each change runs.
var writePragmas = []struct {
	name string
	// levels holds the name of each level, indexed by its number. SQLite reports a level as a number,
	// but some levels can be set only by name.
	levels []string
	want   int // an index into levels
}{
	// At a lower level, a power cut can undo a commit, and a forgotten key would let its write be sent again.
	{"main.synchronous", []string{"OFF", "NORMAL", "FULL", "EXTRA"}, 3},
	// On macOS, an ordinary sync leaves the commit in the drive's cache.
	{"fullfsync", []string{"OFF", "ON"}, 1},
	// Without this, an erased account and the attachments of a decided request would stay in the file.
	{"main.secure_delete", []string{"OFF", "ON", "FAST"}, 1},
}

// withWritePragmas sets the pragmas for one operation and then restores them, since the connection is the caller's.
func withWritePragmas(ctx context.Context, conn querier, op operation) error {
	var undo []string
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		for _, statement := range undo {
			_, _ = conn.ExecContext(ctx, statement) // If this fails, the connection is only slower than it was.
		}
	}()
	for _, pragma := range writePragmas {
		var level int
		if err := queryValue(&level, "PRAGMA "+pragma.name)(ctx, conn); err != nil {
			return err
		}
		if level == pragma.want || level >= len(pragma.levels) {
			continue
		}
		undo = append(undo, "PRAGMA "+pragma.name+" = "+pragma.levels[level])
		if _, err := conn.ExecContext(ctx, "PRAGMA "+pragma.name+" = "+pragma.levels[pragma.want]); err != nil {
			return err
		}
	}
	return op(ctx, conn)
}
