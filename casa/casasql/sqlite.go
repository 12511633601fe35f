package casasql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

type sqlite struct {
	db *sql.DB
	// turn lines up this store's operations, which would otherwise poll for the file's lock.
	turn chan struct{}
}

func newSQLite(ctx context.Context, db *sql.DB) (engine, error) {
	s := sqlite{db, make(chan struct{}, 1)}
	var file string
	err := s.read(ctx, func(ctx context.Context, db querier) error {
		return db.QueryRowContext(ctx, `SELECT file FROM pragma_database_list WHERE name = 'main'`).Scan(&file)
	})
	if err != nil {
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

func (s sqlite) read(ctx context.Context, op operation) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return retry(ctx, sqliteIsBusy, func() error {
		conn, err := s.db.Conn(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		// A driver drops a connection that was interrupted, and with it a database in memory.
		return op(context.WithoutCancel(ctx), conn)
	})
}

// writePragmas hold for each change. Below EXTRA a power cut can undo a commit,
// and a forgotten key would let its write be sent again. Without secure_delete,
// an erased account and the files of a decided request would stay in the file.
var writePragmas = map[string]string{"synchronous": "EXTRA", "secure_delete": "ON"}

// write sets the pragmas for one operation, as the connection is the caller's.
func (s sqlite) write(ctx context.Context, op operation) error {
	return s.read(ctx, func(ctx context.Context, conn querier) error {
		for name, value := range writePragmas {
			var before int
			if err := conn.QueryRowContext(ctx, "PRAGMA "+name).Scan(&before); err != nil {
				return err
			}
			if _, err := conn.ExecContext(ctx, "PRAGMA "+name+" = "+value); err != nil {
				return err
			}
			// If this fails, the caller's connection is only slower than it was.
			defer func() { _, _ = conn.ExecContext(ctx, fmt.Sprint("PRAGMA ", name, " = ", before)) }()
		}
		return op(ctx, conn)
	})
}

func (sqlite) createTables() []string { return schema("TEXT", "BLOB") }
