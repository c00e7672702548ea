package control

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/router"
	"github.com/socratic-shell/socratic-shell/router/catalog"
	"github.com/socratic-shell/socratic-shell/router/usage"
)

// Observer makes reports on one home folder. It reads from disk only what has changed since its last.
type Observer struct {
	home  string
	usage *usage.Reader

	mu       sync.Mutex
	config   *config.Config // changes are this config's,
	modified time.Time      // as of this time of the baselines' folder
	changes  []Change
}

// NewObserver returns the observer of a home folder.
func NewObserver(home string) *Observer { return &Observer{home: home, usage: usage.NewReader(home)} }

// Query says what a report is to hold.
type Query struct {
	// Own is a session that the caller has opened on its config, for what that lists. It is nil if the config does not load.
	Own  *router.Session
	Span usage.Span
	// OtherConfigs adds the changed tools of sessions that run with another config or project.
	OtherConfigs bool
}

// Report asks every running router. It starts nothing.
func (o *Observer) Report(ctx context.Context, query Query) (*Report, error) {
	r := &Report{Backends: []Backend{}, Sessions: []Session{}, Routers: []Router{}, Shared: []Shared{}, Duplicates: []Duplicate{}, Changes: []Change{}}
	var entries []*config.Backend
	var idle []router.BackendStatus
	req := request{Status: true, Changes: query.OtherConfigs}
	if query.Own != nil {
		cfg := query.Own.Config()
		r.Config, r.Changes = cfg.Path, append(r.Changes, o.changesOf(cfg)...)
		entries, idle, req.Seen = cfg.Backends, query.Own.Status().Backends, &cfg.Path
	}
	processes, err := askAll(ctx, o.home, req)
	if err != nil {
		return nil, err
	}
	r.addProcesses(processes)
	r.sumUp(entries, idle)
	r.Usage = o.Usage(query.Span) // after the routers have flushed theirs
	return r, nil
}

// Usage sums up the calls of all sessions.
func (o *Observer) Usage(span usage.Span) usage.Summary { return o.usage.Summary(span) }

// settleTime is more than the coarsest clock of a file system takes to tick.
const settleTime = 2 * time.Second

func (o *Observer) changesOf(cfg *config.Config) []Change {
	info, err := os.Stat(catalog.BaselineDir(o.home))
	if err != nil {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.config != cfg || !o.modified.Equal(info.ModTime()) {
		if o.config, o.modified = cfg, info.ModTime(); time.Since(o.modified) < settleTime {
			o.config = nil // another write may come within the same tick
		}
		o.changes = Changes(cfg)
	}
	return slices.Clone(o.changes)
}
