package backends

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/socratic-shell/socratic-shell/config"
)

// Host is what the backends of one router have in common.
type Host struct {
	Home    string
	Builtin func() io.ReadWriteCloser // connects to config.Builtin
	// ApprovalFile returns where a pinned backend's approved tools are, for the broker.
	ApprovalFile func(*config.Backend) string
	// Polled is process.Spec.Polled, for a router whose clients are on sockets.
	Polled bool

	mu     sync.Mutex
	limits config.Router
	places map[*place]bool
	freed  chan struct{} // closed and replaced when a place is given up
}

// place is a running process, counted against max_processes.
type place struct {
	backend string
	passing bool   // it will be free soon: the process is stopping, or only has its lists read
	yield   func() // ends a process that only has its lists read; nil for any other
	free    chan struct{}
}

// SetLimits applies to the processes that start from now on.
func (h *Host) SetLimits(limits config.Router) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.limits = limits
}

// MaxMessageSize returns the size of the largest frame that is read.
func (h *Host) MaxMessageSize() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.limits.MaxMessageSize
}

var errNoPlace = errors.New("max_processes is reached")

// handoverTime is how long a start waits for the same backend's last process to end. That one may hold a port or a lock.
const handoverTime = time.Second

// yieldTime is how long a call waits for the place of a process that only has its lists read. That one may be hanging.
const yieldTime = 2 * time.Second

// takePlace finds room for a process. It waits only for places that will be free soon.
func (h *Host) takePlace(ctx context.Context, backend string, yield func()) (*place, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.places == nil {
		h.places, h.freed = map[*place]bool{}, make(chan struct{})
	}
	wait := func(until <-chan struct{}, limit <-chan time.Time) {
		h.mu.Unlock()
		defer h.mu.Lock()
		select {
		case <-until:
		case <-limit:
		case <-ctx.Done():
		}
	}
	for p := range h.places {
		if p.backend == backend && p.passing {
			wait(p.free, time.After(handoverTime))
			break
		}
	}
	for began := time.Now(); ctx.Err() == nil; {
		limit := h.limits.MaxProcesses
		if limit == 0 || len(h.places) < limit {
			p := &place{backend: backend, passing: yield != nil, yield: yield, free: make(chan struct{})}
			h.places[p] = true
			return p, nil
		}
		var holders []string
		for p := range h.places {
			if !p.passing {
				holders = append(holders, p.backend)
			}
		}
		if len(holders) >= limit {
			slices.Sort(holders)
			return nil, fmt.Errorf("%w: its %d places are held by %s; raise it under [router], or give one of those an idle_timeout",
				errNoPlace, limit, strings.Join(slices.Compact(holders), ", "))
		}
		if yield == nil && time.Since(began) >= yieldTime {
			h.evict()
		}
		wait(h.freed, time.After(yieldTime))
	}
	return nil, context.Cause(ctx)
}

// evict ends one of the processes that only have their lists read. h.mu is held.
func (h *Host) evict() {
	for p := range h.places {
		if p.yield != nil {
			go p.yield()
			return
		}
	}
}

func (h *Host) leavePlace(p *place) {
	h.mu.Lock()
	defer h.mu.Unlock()
	p.passing, p.yield = true, nil
}

func (h *Host) freePlace(p *place) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.places, p)
	close(p.free)
	close(h.freed)
	h.freed = make(chan struct{})
}
