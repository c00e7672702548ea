package router

import (
	"context"
	"io"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/config"
)

// Options are what a Router needs beside its config.
type Options struct {
	// Builtin connects to a new server for the backend config.Builtin.
	Builtin func() io.ReadWriteCloser
	// Record, if set, is told of each tool call as it ends. It must be quick, and must not call the router.
	Record func(Record)
	// SearchTools, if set, overrides the config's tool_mode.
	SearchTools *bool
	// ManyClients says that the sessions are different people's, so what one's backend comes to list is not saved.
	ManyClients bool
	// Shared makes the router a stand-in for its one backend, whose process all sessions use and whose names are kept.
	Shared bool
	// Eras is what is known about how to open that backend.
	Eras backends.Eras
}

// Router serves sessions from one config.
type Router struct {
	options Options
	host    *backends.Host
	common  *common // nil unless Options.Shared
	prune   sync.Once
	sweep   rate.Sometimes // of old results
	saving  sync.WaitGroup // lists on their way to disk

	mu        sync.Mutex
	config    *config.Config
	configErr error              // why the last edit was not applied
	sources   map[string]*source // the enabled backends
	sessions  map[*Session]bool
	catalogs  map[catalogKey]builtCatalog // the last that was made for each kind of session
	recheck   *time.Timer                 // non-nil while a backend's program is missing
	reported  map[string]bool             // warnings that have been logged
	reloaded  chan struct{}               // if non-nil, closed when the next config is applied
	closed    bool
}

// New returns a router. It starts nothing.
func New(cfg *config.Config, options Options) *Router {
	r := &Router{
		options: options, host: &backends.Host{Home: cfg.Home, Builtin: options.Builtin, Polled: options.ManyClients},
		sweep: rate.Sometimes{Interval: time.Hour}, sessions: map[*Session]bool{}, reported: map[string]bool{},
	}
	r.host.ApprovalFile = r.approvalFile
	r.Apply(cfg)
	if options.Shared {
		r.common = newCommon(r)
	}
	return r
}

// Config returns the config in force.
func (r *Router) Config() *config.Config {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.config
}

// change runs edit under the lock, and then what edit has left to be done outside it.
func (r *Router) change(edit func(then func(func()))) {
	var later []func()
	func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		edit(func(do func()) { later = append(later, do) })
	}()
	for _, do := range later {
		do()
	}
}

// warn logs a problem once, however often the config is read. r.mu is held.
func (r *Router) warn(message string, args ...any) {
	key := slog.Group(message, args...).String()
	if !r.reported[key] {
		r.reported[key] = true
		slog.Warn(message, args...)
	}
}

func (r *Router) openSessions() []*Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.sessions))
}

// lastSaves is how long Close waits for lists that are on their way to disk.
const lastSaves = 50 * time.Millisecond

// Close ends every session and tells every backend to stop. It does not wait for them: their keepers see them out.
func (r *Router) Close() {
	var closing sync.WaitGroup
	defer closing.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	if r.recheck != nil {
		r.recheck.Stop()
	}
	for _, src := range r.sources {
		src.drop(closing.Go)
	}
	for s := range r.sessions {
		closing.Go(s.Close)
	}
	if r.common != nil {
		closing.Go(r.common.backend.Close)
	}
	saved := make(chan struct{})
	go func() { r.saving.Wait(); close(saved) }()
	closing.Go(func() { await(context.Background(), []wait{{saved, time.Now().Add(lastSaves)}}) })
}
