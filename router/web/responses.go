package web

import (
	"sync"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// keepAliveEvery is how long an open response stays silent, at most.
const keepAliveEvery = 30 * time.Second

// responses are those that a session has open. One timer keeps them all alive, which costs less than one for each.
type responses struct {
	mu    sync.Mutex
	open  map[chan struct{}]*outbox // by reader
	timer *time.Timer               // non-nil while it is set
	ended bool
}

func (r *responses) add(box *outbox, reader chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ended {
		box.end()
	}
	if r.open == nil {
		r.open = map[chan struct{}]*outbox{}
	}
	r.open[reader] = box
	if r.timer == nil {
		r.timer = time.AfterFunc(keepAliveEvery/2, r.tick)
	}
}

func (r *responses) remove(reader chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.open, reader)
}

func (r *responses) tick() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, box := range r.open {
		box.tick()
	}
	if len(r.open) > 0 {
		r.timer.Reset(keepAliveEvery / 2)
	} else {
		r.timer = nil
	}
}

// sendOnAny reports whether a response has taken m.
func (r *responses) sendOnAny(m *wire.Message) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, box := range r.open {
		if box.Send(m) == nil {
			return true
		}
	}
	return false
}

// end has each response finish with what it holds. One that is added later finishes at once.
func (r *responses) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
	for _, box := range r.open {
		box.end()
	}
}
