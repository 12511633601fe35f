package transport

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

// watchdog cancels a context when an attempt stops making progress.
type watchdog struct {
	timer   *time.Timer
	timeout time.Duration
	began   time.Time
	fedAt   atomic.Int64 // in milliseconds since began
}

func (w *watchdog) start(timeout time.Duration, cancel context.CancelCauseFunc) {
	w.timeout, w.began = timeout, time.Now()
	w.timer = time.AfterFunc(timeout, func() {
		cancel(timeoutError(fmt.Sprintf("timed out after %s without progress", timeout)))
	})
}

// feed reports progress. Moving a timer is dear, so it moves at most once a millisecond.
func (w *watchdog) feed() {
	if now := time.Since(w.began).Milliseconds(); w.fedAt.Swap(now) != now {
		w.timer.Reset(w.timeout)
	}
}

func (w *watchdog) stop() {
	if w.timer != nil {
		w.timer.Stop()
	}
}
