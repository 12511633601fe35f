package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/casa-sdk/casa-go/casa/internal/background"
	"github.com/casa-sdk/casa-go/internal/transport"
)

// storeTimeout limits an operation of the store that no caller's context limits.
const storeTimeout = 10 * time.Second

// ErrStore is a failure of the store.
var ErrStore = errors.New("the store failed")

// Detached returns the context for an operation of the store that must go on when ctx ends. It has its own timeout.
func Detached(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
}

// callStore runs one operation of the ledger's store, and wraps its error in [ErrStore].
// Unless waitsForStore is set, it returns when ctx ends, even if the operation ignores ctx.
func callStore[T any](ctx context.Context, l *Ledger, operation func() (T, error)) (T, error) {
	var zero, value T
	if ctx.Err() != nil {
		return zero, transport.ContextError(ctx)
	}
	var err error
	run := func() {
		defer background.KeepStorePanicStack()
		value, err = operation()
	}
	if l.waitsForStore {
		run()
	} else {
		task := background.Start(run)
		if !task.Wait(ctx) {
			return zero, storeTimeoutError(ctx)
		}
	}
	if err != nil {
		return zero, storeError(ctx, err)
	}
	return value, nil
}

// storeTimeoutError is the error for an operation that was still running when ctx ended.
func storeTimeoutError(ctx context.Context) error {
	const message = "it did not answer in time, as when an open cursor or transaction locks its database, " +
		"or it is overloaded"
	return storeError(ctx, fmt.Errorf("%s: %w", message, ctx.Err()))
}

// storeError wraps err in [ErrStore], unless the operation failed only because its caller cancelled it.
func storeError(ctx context.Context, err error) error {
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return transport.ContextError(ctx)
	}
	return fmt.Errorf("%w: %w", ErrStore, err)
}
