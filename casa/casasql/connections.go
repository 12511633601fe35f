package casasql

import (
	"context"
	"database/sql"
	"fmt"
)

// maxConnections limits the store's share of a pool that has no limit of its own. Such a pool opens a connection
// for each waiting call, and PostgreSQL refuses all its clients once it has max_connections, which is 100 by default.
const maxConnections = 10

// connection is a *sql.DB or a *sql.Conn.
type connection interface {
	querier
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

// connectionLimiter applies maxConnections without changing the settings of the pool, which is the caller's.
type connectionLimiter struct {
	db *sql.DB

	// slots holds a token for each connection in use.
	slots chan struct{}
	// handoff passes a connection, with its slot, straight to the next waiting call. By default the pool keeps only
	// two idle connections, so under load it would otherwise close and reopen the rest again and again.
	handoff chan *sql.Conn
}

func newConnectionLimiter(db *sql.DB) *connectionLimiter {
	return &connectionLimiter{db: db, slots: make(chan struct{}, maxConnections), handoff: make(chan *sql.Conn)}
}

// use calls work once a connection is free.
func (l *connectionLimiter) use(ctx context.Context, work func(connection) error) error {
	if l.db.Stats().MaxOpenConnections > 0 {
		return work(l.db)
	}
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
		return work(l.db)
	default:
	}

	conn, err := l.wait(ctx)
	if err != nil {
		return fmt.Errorf("waiting for a free connection: %w", err)
	}
	err = work(conn)
	// After an error the connection may be broken, so it goes back to the pool, which checks it.
	if err == nil {
		select {
		case l.handoff <- conn:
			return nil
		default:
		}
	}
	_ = conn.Close() // This fails only if the pool has already discarded the connection.
	<-l.slots
	return err
}

func (l *connectionLimiter) wait(ctx context.Context) (*sql.Conn, error) {
	select {
	case conn := <-l.handoff:
		return conn, nil
	case l.slots <- struct{}{}:
		conn, err := l.db.Conn(ctx)
		if err != nil {
			<-l.slots
		}
		return conn, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
