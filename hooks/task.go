package hooks

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"time"
)

var errLate = errors.New("took too long, and was passed over")

// task is work that can neither crash the hook nor hold it up. Work that is stuck in the OS is left behind, and ends
// with the process.
type task[T any] chan outcome[T]

type outcome[T any] struct {
	value T
	err   error
}

func begin[T any](work func() (T, error)) task[T] {
	t := make(task[T], 1)
	go func() {
		growStack(false)
		value, err := guarded(work)
		t <- outcome[T]{value, err}
	}()
	return t
}

// await returns the task's outcome, if it has one by the deadline. what names the work in an error.
func (t task[T]) await(ctx context.Context, deadline time.Time, what string) (value T, err error) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if len(t) == 0 { // else it is done, though another task may have used up the time
		select {
		case o := <-t:
			return o.value, o.err
		case <-ctx.Done():
			return value, fmt.Errorf("%s %w", what, errLate)
		}
	}
	o := <-t
	return o.value, o.err
}

// guarded turns a panic in work into an error.
func guarded[T any](work func() (T, error)) (value T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v; please report this\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

// growStack gives a new goroutine the stack that SQLite needs, in one step. Left to double from the depths, it would be
// copied five times, and each copy pages in the tables of every function on it.
//
//go:noinline
func growStack(use bool) {
	if use { // never: the frame is reserved all the same, and its pages stay untouched
		var frame [48 << 10]byte
		runtime.KeepAlive(&frame)
	}
}
