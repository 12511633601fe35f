package casasql

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
)

// A pool can hand out a connection that is no longer open: the server or a pooler has restarted, or the driver has
// closed it because another call's context ended. The store then repeats the operation on another connection, unless
// it is a change that may have been committed. A repeat of such a change would find its own work done, and would
// report that it had lost the compare-and-swap.

// retryOnOtherConnections runs try again while mayRetry accepts its error, until it has had a chance to use up the
// pool's closed connections. The limit keeps it from hammering a server that drops each new connection too.
func retryOnOtherConnections(ctx context.Context, db *sql.DB, mayRetry func(error) bool, try func() error) error {
	// The idle connections alone are too few if the driver has a pool of its own, or if others are in use.
	retriesLeft := db.Stats().Idle + maxConnections
	return retry(ctx, func(err error) bool {
		retriesLeft--
		return retriesLeft >= 0 && mayRetry(err)
	}, try)
}

// isConnectionLost reports whether a connection to PostgreSQL was closed, by either side or by the network.
func isConnectionLost(err error) bool {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Op != "dial" && !network.Timeout()
	}
	closedByServer := hasCode(err, adminShutdown, idleSessionTimeout)
	return closedByServer || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF)
}

// isConnectionLostBeforeCommit is [isConnectionLost] for an operation that is certain to have changed nothing.
func isConnectionLostBeforeCommit(err error) bool {
	return errors.As(err, new(uncommittedError)) && isConnectionLost(err)
}

// uncommittedError marks the failure of an operation whose commit was never sent to the server.
type uncommittedError struct{ error }

func (e uncommittedError) Unwrap() error { return e.error }
