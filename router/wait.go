package router

import (
	"context"
	"sync"
	"time"
)

// gate is opened once.
type gate struct {
	opened chan struct{}
	open   func()
}

func newGate() gate {
	opened := make(chan struct{})
	return gate{opened, sync.OnceFunc(func() { close(opened) })}
}

func (g gate) isOpen() bool {
	select {
	case <-g.opened:
		return true
	default:
		return false
	}
}

// wait is something that a request waits for, until a deadline if that is not zero.
type wait struct {
	done     <-chan struct{}
	deadline time.Time
}

// await returns once each wait is over, or ctx has ended.
func await(ctx context.Context, waits []wait) {
	for _, w := range waits {
		var expired <-chan time.Time
		if !w.deadline.IsZero() {
			expired = time.After(time.Until(w.deadline))
		}
		select {
		case <-w.done:
		case <-expired:
		case <-ctx.Done():
		}
	}
}
