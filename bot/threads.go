package bot

import (
	"context"
	"sync"
)

// Questions past these limits are refused.
const (
	maxPerThread = 50
	maxThreads   = 2000
)

type threadKey struct{ channel, ts string }

// threads runs one turn at a time in a thread, in the order asked, and threads side by side.
type threads struct {
	mu   sync.Mutex
	busy map[threadKey]*queue // only threads that have a worker
}

type queue struct {
	waiting []*event
	cancel  context.CancelCauseFunc // of the latest turn; nil before the first
}

// enqueue adds a question, unless too many wait. If it is its thread's first, the caller must start work.
func (t *threads) enqueue(e *event) (first, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	q := t.busy[e.key()]
	if first = q == nil; first && len(t.busy) >= maxThreads || !first && len(q.waiting) >= maxPerThread {
		return false, false
	}
	if t.busy == nil {
		t.busy = map[threadKey]*queue{}
	}
	if first {
		q = new(queue)
		t.busy[e.key()] = q
	}
	q.waiting = append(q.waiting, e)
	return first, true
}

// work answers a thread's questions until none is left.
func (t *threads) work(ctx context.Context, key threadKey, answer func(context.Context, *event)) {
	for {
		turn, cancel := context.WithCancelCause(ctx)
		e := t.next(key, cancel)
		if e != nil {
			answer(turn, e)
		}
		if cancel(nil); e == nil {
			return
		}
	}
}

func (t *threads) next(key threadKey, cancel context.CancelCauseFunc) *event {
	t.mu.Lock()
	defer t.mu.Unlock()
	q := t.busy[key]
	if len(q.waiting) == 0 {
		delete(t.busy, key)
		return nil
	}
	e := q.waiting[0]
	q.waiting, q.cancel = q.waiting[1:], cancel
	return e
}

// stop cancels a thread's running turn, and reports whether there was one.
func (t *threads) stop(key threadKey) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	q := t.busy[key]
	if q == nil || q.cancel == nil {
		return false
	}
	q.cancel(errStopped)
	return true
}
