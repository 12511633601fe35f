package casasql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
)

// setupLock is the advisory lock under which the tables are made: "casa" in ASCII.
const setupLock = 0x63617361

type postgres struct{ db *sql.DB }

// postgresLostRace matches a deadlock, and the failures of the stricter isolation levels.
func postgresLostRace(err error) bool {
	var coded interface{ SQLState() string }
	return errors.As(err, &coded) && (coded.SQLState() == "40001" || coded.SQLState() == "40P01")
}

func (p postgres) read(ctx context.Context, op operation) error {
	return retry(ctx, postgresLostRace, func() error { return op(ctx, p.db) })
}

func (p postgres) write(ctx context.Context, op operation) error { return p.read(ctx, op) }

// createTables takes a lock, because two of CREATE TABLE IF NOT EXISTS at once can collide.
func (postgres) createTables() []string {
	statements := strings.Join(schema(`TEXT COLLATE "C"`, "BYTEA"), ";\n")
	return []string{fmt.Sprintf("DO $$ BEGIN PERFORM pg_advisory_xact_lock(%d);\n%s;\nEND $$", setupLock, statements)}
}
