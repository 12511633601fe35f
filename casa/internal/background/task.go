// Package background runs work that its caller may stop waiting for.
package background

import (
	"context"
	"runtime/debug"
)

// Task is a function that runs on a goroutine of its own.
type Task struct {
	done       chan struct{}
	panicValue any // nil unless the function panicked
}

// Start runs work as a task.
func Start(work func()) *Task {
	return start(work, func(any, []byte) {})
}

// start runs work as a task, and calls ended before it wakes any waiter.
// If work has panicked, ended gets the value and the stack of the panic. Otherwise both are nil.
func start(work func(), ended func(panicValue any, panicStack []byte)) *Task {
	task := &Task{done: make(chan struct{})}
	go func() {
		defer close(task.done)
		returned := false
		defer func() {
			if returned {
				ended(nil, nil)
				return
			}
			task.panicValue = recover()
			if task.panicValue == nil {
				task.panicValue = "casa: a transport or store called runtime.Goexit"
			}
			ended(task.panicValue, debug.Stack())
		}()
		work()
		returned = true
	}()
	return task
}

// Done returns a channel that is closed when the task ends.
func (t *Task) Done() <-chan struct{} { return t.done }

// Wait reports whether the task ended before ctx did. If the task panicked, Wait panics with the same value.
func (t *Task) Wait(ctx context.Context) bool {
	ended := Await(ctx, t.done)
	if ended && t.panicValue != nil {
		panic(t.panicValue)
	}
	return ended
}

// Await waits until done is closed or ctx ends, and reports whether done is closed.
func Await(ctx context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
	case <-ctx.Done():
	}
	// If both have happened, the select above chose at random. This one prefers done.
	select {
	case <-done:
		return true
	default:
		return false
	}
}
