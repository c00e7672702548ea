package router

import (
	"context"
	"fmt"
	"log/slog"
	"reflect"
	"time"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// Watch applies each saved edit of the config until ctx ends. One that does not load leaves the last config in force.
func (r *Router) Watch(ctx context.Context) {
	err := config.Watch(ctx, r.Config().Source, func(cfg *config.Config, err error) {
		if err == nil {
			slog.Info("config applied", "path", cfg.Path)
			r.Apply(cfg)
			return
		}
		slog.Error("the config was not applied; the last good one stays in force", "cause", err)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.configErr = err
	})
	if err != nil {
		slog.Error("edits of the config will not be applied", "cause", err)
	}
}

// Apply puts a config in force. Only the backends whose entries have changed are stopped, after their calls have ended.
func (r *Router) Apply(cfg *config.Config) {
	r.host.SetLimits(cfg.Router)
	r.change(func(then func(func())) {
		if r.closed {
			return
		}
		old := r.sources
		r.config, r.configErr, r.sources = cfg, nil, make(map[string]*source, len(cfg.Backends))
		for _, warning := range cfg.Warnings {
			r.warn(warning.Error())
		}
		for _, def := range cfg.Backends {
			if !def.Enabled {
				continue
			}
			src := old[def.Name]
			if src != nil && runAlike(src.def, def) {
				delete(old, def.Name)
				src.def = def
			} else {
				src = &source{def: def}
			}
			r.sources[def.Name] = src
			r.locate(src)
		}
		for _, src := range old {
			src.drop(then)
		}
		r.refresh(then)
		if r.reloaded != nil {
			close(r.reloaded)
			r.reloaded = nil
		}
	})
}

// Reloaded returns a channel that is closed when another config is in force.
func (r *Router) Reloaded() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.reloaded == nil {
		r.reloaded = make(chan struct{})
	}
	return r.reloaded
}

// runAlike reports whether two entries differ only in what the session applies, so that one's process serves the other.
func runAlike(a, b *config.Backend) bool {
	strip := func(entry *config.Backend) config.Backend {
		def := entry.WithoutSessionRules()
		def.Environ, def.Secrets = nil, nil // these follow from Env, and from the other entries
		return def
	}
	if a.Pin != b.Pin && a.Share != config.ShareSession {
		return false // the broker is told of a pin when the session connects
	}
	return a.Err == nil && b.Err == nil && reflect.DeepEqual(strip(a), strip(b))
}

// Refresh reads the approved tools and the lists that other sessions have saved, and looks for programs that were missing.
func (r *Router) Refresh() {
	r.change(func(then func(func())) {
		for _, src := range r.sources {
			if r.locate(src); !src.located || r.common != nil {
				continue
			}
			if saved := src.store.Load(catalog.ToolsHalf); saved != nil {
				src.saved[catalog.ToolsHalf] = saved
			}
		}
		r.refresh(then)
	})
}

// Restart replaces every session's process for a backend, and has one that could not be listed tried again now.
func (r *Router) Restart(name string) (err error) {
	r.change(func(then func(func())) {
		src := r.sources[name]
		if src == nil {
			if _, err = r.config.Find(name); err == nil {
				err = fmt.Errorf("backend %q is switched off by its entry", name)
			}
			return
		}
		if r.common != nil {
			then(r.common.backend.Restart)
			return
		}
		err = src.unusable
		if src.failure != nil {
			r.discover(src)
		}
		for s := range r.sessions {
			for _, sl := range s.slots {
				if sl.source == src {
					then(func() { sl.ifUsed((*backends.Backend).Restart) })
				}
			}
		}
	})
	return err
}

// refresh brings every session up to date with the sources. r.mu is held.
func (r *Router) refresh(then func(func())) {
	r.catalogs = map[catalogKey]builtCatalog{}
	for s := range r.sessions {
		s.arrange(then)
		s.invalidate(true)
		if s.opened {
			s.discoverAll(catalog.ToolsHalf)
		}
	}
}

// recheckEvery is how often the router looks for a program that is missing, or a login that it awaits.
const recheckEvery = time.Second

// awaitInstall looks for missing programs until there are none. r.mu is held.
func (r *Router) awaitInstall() {
	if r.recheck != nil {
		return
	}
	r.recheck = time.AfterFunc(recheckEvery, func() {
		r.change(func(then func(func())) {
			r.recheck = nil
			found := false
			for _, src := range r.sources {
				if src.unusable != nil && !r.closed {
					r.locate(src)
					found = found || src.unusable == nil
				}
			}
			if found {
				r.refresh(then)
			}
		})
	})
}
