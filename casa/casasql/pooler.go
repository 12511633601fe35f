package casasql

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"strings"
)

// A pooler such as PgBouncer may give each transaction a different server connection. A driver that prepares a
// statement in one transaction and runs it in the next can then run whatever another client has prepared under the
// same name, and get a wrong answer with no error. A client cannot tell whether there is a pooler, so the store
// assumes that there is one. It checks how the driver names its prepared statements, and chooses a way to run them
// that is safe with such names.

// runner is one way to run an operation on PostgreSQL.
type runner func(context.Context, *sql.DB, operation) error

// chooseRunner returns the fastest runner that is safe with the driver of db.
func chooseRunner(ctx context.Context, db *sql.DB) (runner, error) {
	// The query returns the name under which the driver has prepared this same query. Its text is unique, so the
	// driver has to prepare it in this transaction.
	query := uniqueText(`SELECT name FROM pg_prepared_statements WHERE statement = current_query()`)
	var name string
	err := runInTransaction(ctx, db, queryValue(&name, query))
	digest := sha256.Sum256([]byte(query))
	switch {
	case errors.Is(err, sql.ErrNoRows):
		// The driver keeps no named statements. An unnamed one is safe until its transaction ends.
		return runInTransaction, nil
	case err != nil && !isPreparedElsewhere(err):
		return nil, err
	case strings.Contains(name, hex.EncodeToString(digest[:16])):
		// The driver names a statement after its text, as pgx does, so a name never means another statement.
		return runDirectly, nil
	case strings.HasPrefix(name, "PGBOUNCER_"):
		// PgBouncer has renamed the statement, which it does when it tracks each client's statements itself.
		return runDirectly, nil
	}
	return runPreparedOnce, nil
}

// isPreparedElsewhere reports whether the server and the driver disagree on which statements are prepared.
// The statement has not run after such an error.
func isPreparedElsewhere(err error) bool { return hasCode(err, duplicateStatement, unknownStatement) }

// isNameKeptByPooler reports whether PgBouncer has closed the connection because a statement was prepared twice.
// It keeps a statement's name even if the server could not prepare it, as when its table did not exist yet. The
// statement has not run after this error. PgBouncer gives the same code to errors after which it may have run, so
// the message has to match too.
func isNameKeptByPooler(err error) bool {
	return hasCode(err, protocolViolation) && strings.Contains(err.Error(), "prepared statement name is already in use")
}

func uniqueText(query string) string { return query + " /* " + rand.Text() + " */" }

// runDirectly sends the operation's statement and its commit together.
func runDirectly(ctx context.Context, db *sql.DB, op operation) error {
	err := op(ctx, db)
	// For a statement, ErrBadConn means that nothing was sent, and database/sql relies on that too. A session that
	// has timed out was idle, so the server had not read the statement.
	if errors.Is(err, driver.ErrBadConn) || hasCode(err, idleSessionTimeout) {
		return uncommittedError{err}
	}
	return err
}

// runInTransaction keeps all of the operation's round trips on one server connection.
func runInTransaction(ctx context.Context, db *sql.DB, op operation) error {
	return transact(ctx, db, func(tx *sql.Tx) error { return op(ctx, tx) })
}

// runPreparedOnce prepares, runs and closes the operation's statement inside one transaction, which bypasses
// the driver's cache of statements. It is safe with any driver, and takes five round trips.
func runPreparedOnce(ctx context.Context, db *sql.DB, op operation) error {
	return transact(ctx, db, func(tx *sql.Tx) error {
		once := &preparedOnce{tx: tx}
		defer once.close()
		return op(ctx, once)
	})
}

func transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return uncommittedError{err}
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // The first error says more.
		return uncommittedError{err}
	}
	// Any failure here can follow a commit, even driver.ErrBadConn, which lib/pq returns if the answer is lost.
	return tx.Commit()
}

// preparedOnce is a querier for one statement.
type preparedOnce struct {
	tx        *sql.Tx
	statement *sql.Stmt
}

// prepare makes the text unique, because a driver may name a statement after its text, and a cancelled call can
// leave that name behind on the server.
func (p *preparedOnce) prepare(ctx context.Context, query string) (err error) {
	p.statement, err = p.tx.PrepareContext(ctx, uniqueText(query))
	return err
}

func (p *preparedOnce) close() {
	if p.statement != nil {
		_ = p.statement.Close() // A broken connection fails the commit too.
	}
}

func (p *preparedOnce) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if err := p.prepare(ctx, query); err != nil {
		return nil, err
	}
	return p.statement.ExecContext(ctx, args...)
}

func (p *preparedOnce) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := p.prepare(ctx, query); err != nil {
		return nil, err
	}
	return p.statement.QueryContext(ctx, args...)
}
