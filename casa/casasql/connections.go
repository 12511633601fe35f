package casasql

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/casa-sdk/casa-go/casa/internal/background"
)

// maxConnections limits the store's share of a pool that has no limit of its own. Such a pool opens a connection
// for each waiting call, and PostgreSQL refuses all its clients once it has max_connections, which is 100 by default.
const maxConnections = 10

// connectionLimiter applies maxConnections without changing the settings of the pool, which is the caller's.
//
// It runs the store's operations on that many workers. A worker starts a waiting operation as soon as it has finished
// one, and so takes a connection from the pool right after it has returned one. That matters because a pool keeps only
// two idle connections by default, and would otherwise close and reopen the rest again and again.
//
// A worker never keeps a connection between two operations, because only the pool checks that one is still usable.
type connectionLimiter struct {
	db *sql.DB

	// workers holds a token for each running worker.
	workers chan struct{}
	// waiting passes a job to a worker that has just finished another.
	waiting chan func()
}

func newConnectionLimiter(db *sql.DB) *connectionLimiter {
	return &connectionLimiter{db: db, workers: make(chan struct{}, maxConnections), waiting: make(chan func())}
}

// run calls work once a connection is free, and returns its error. work must use one connection at a time.
func (l *connectionLimiter) run(ctx context.Context, work func() error) error {
	if l.db.Stats().MaxOpenConnections > 0 {
		return work()
	}
	var err error
	var panicValue any
	done := make(chan struct{})
	job := func() {
		defer close(done)
		// A panic on the worker would end the program, so it is raised again on the caller's goroutine.
		defer func() { panicValue = recover() }()
		defer background.KeepStorePanicStack()
		err = work()
	}
	select {
	case l.waiting <- job:
	case l.workers <- struct{}{}:
		go l.runWorker(job)
	case <-ctx.Done():
		return fmt.Errorf("waiting for a free connection: %w", ctx.Err())
	}
	<-done
	if panicValue != nil {
		panic(panicValue)
	}
	return err
}

// runWorker runs job, and then other jobs until none is waiting.
func (l *connectionLimiter) runWorker(job func()) {
	defer func() { <-l.workers }()
	for {
		job()
		select {
		case job = <-l.waiting:
		default:
			return
		}
	}
}
