package router

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// view is a session's catalog and the backends behind it. It is never changed, so a call reads it with no lock.
type view struct {
	*catalog.Catalog
	slots map[string]*slot
}

// Sessions of one profile and kind nearly always have the same catalog, which is then built once.
type catalogKey struct{ profile, kind string }

type builtCatalog struct {
	*catalog.Catalog
	from []catalog.Source
}

// arrange gives the session a slot for each backend of its profile, and retires the others. r.mu is held.
func (s *Session) arrange(then func(func())) {
	r := s.router
	var err error
	if s.profile, err = r.config.Profile(s.profileName); err != nil {
		r.warn("a session's profile is gone, so it has no backends", "cause", err.Error())
		s.profile = &config.Profile{Backends: []string{}}
	}
	old := map[*source]*slot{}
	for _, slot := range s.slots {
		old[slot.source] = slot
	}
	s.slots = nil
	for _, def := range r.config.Backends {
		src := r.sources[def.Name]
		if src == nil || !s.profile.Has(def.Name) && def.Name != config.Builtin {
			continue
		}
		sl := old[src]
		delete(old, src)
		if sl == nil {
			sl = &slot{session: s, source: src, name: def.Name}
		} else {
			sl.judgeLive()
			then(func() { sl.ifUsed(func(b *backends.Backend) { b.Inherit(def.Environ) }) })
		}
		s.slots = append(s.slots, sl)
	}
	for _, sl := range old {
		s.retired = append(s.retired, sl)
		then(func() {
			sl.use().Retire(func() { s.forgetRetired(sl) })
			s.moveWatches(sl)
		})
	}
}

func (s *Session) forgetRetired(gone *slot) {
	s.router.mu.Lock()
	defer s.router.mu.Unlock()
	s.retired = slices.DeleteFunc(s.retired, func(sl *slot) bool { return sl == gone })
}

// view returns the session's current view. It is built when it is first wanted, so a burst of changes costs one build.
func (s *Session) view() *view {
	if v := s.current.Load(); v != nil {
		return v
	}
	r := s.router
	r.mu.Lock()
	defer r.mu.Unlock()
	if v := s.current.Load(); v != nil {
		return v
	}
	v := &view{slots: make(map[string]*slot, len(s.slots))}
	loadLists(s.slots)
	var sources []catalog.Source
	for _, sl := range s.slots {
		source := catalog.Source{Def: sl.source.def, Tools: sl.offer(catalog.ToolsHalf)}
		if source.Tools == nil {
			continue
		}
		if source.Approved = sl.approval(source.Tools); source.Tools.Has("resources") {
			source.Resources = sl.offer(catalog.ResourcesHalf)
		}
		sources, v.slots[sl.name] = append(sources, source), sl
	}
	key := catalogKey{s.profileName, s.kind}
	built := r.catalogs[key]
	if built.Catalog == nil || !slices.Equal(built.from, sources) {
		built = builtCatalog{catalog.Build(r.plan(s.profile, sources)), sources}
		r.catalogs[key] = built
		for _, problem := range built.Problems {
			r.warn(problem)
		}
	}
	v.Catalog = built.Catalog
	s.current.Store(v)
	return v
}

// offer returns what the session lists of one half, or nil. r.mu is held.
func (sl *slot) offer(half catalog.Half) *catalog.Offer {
	if sl.live[half] != nil {
		return sl.live[half]
	}
	return sl.source.lists(half).For(sl.session.kind)
}

func (r *Router) plan(profile *config.Profile, sources []catalog.Source) catalog.Plan {
	plan := catalog.Plan{Sources: sources, Routes: r.config.Tools, Filter: profile.Filter, Only: profile.Only, Search: r.config.Router.SearchTools, Verbatim: r.options.Shared}
	if r.options.SearchTools != nil {
		plan.Search = *r.options.SearchTools
	}
	if plan.Search {
		plan.Own = searchTools()
	}
	if slices.ContainsFunc(sources, func(s catalog.Source) bool { return s.Def.MaxResultSize > 0 }) ||
		slices.ContainsFunc(plan.Routes, func(route config.Route) bool { return route.MaxResultSize > 0 }) {
		plan.Own = append(plan.Own, readResultTool())
	}
	return plan
}

// invalidate has the view built again, and the client told if a list that it holds has changed.
// With always, it is told of changes in lists that it has not asked for, too. r.mu is held.
func (s *Session) invalidate(always bool) {
	if old := s.current.Swap(nil); old != nil && always {
		for list := range s.told {
			if s.told[list] == nil {
				s.told[list] = old.Catalog
			}
		}
	}
	if !s.announcing && s.told != [len(wire.Lists)]*catalog.Catalog{} {
		s.announcing = true
		go s.announce()
	}
}

// announceWait is how long news waits for backends that are being discovered, so that one edit is announced once.
const announceWait = 1500 * time.Millisecond

func (s *Session) announce() {
	r := s.router
	r.mu.Lock()
	var waits []wait
	if s.opened {
		waits = s.discoverAll(catalog.ToolsHalf)
	}
	r.mu.Unlock()
	ctx, cancel := context.WithTimeout(s.ctx, announceWait)
	defer cancel()
	await(ctx, waits)

	r.mu.Lock()
	s.announcing = false
	r.mu.Unlock()
	v, client := s.view(), s.client.Load()
	r.mu.Lock()
	before := s.told
	for list := range s.told {
		if s.told[list] != nil {
			s.told[list] = v.Catalog
		}
	}
	r.mu.Unlock()

	announced := ""
	for i, info := range wire.Lists {
		list, old := wire.List(i), before[i]
		if old != nil && old != v.Catalog && info.Changed != announced && !bytes.Equal(old.List(list, client), v.List(list, client)) {
			announced = info.Changed
			s.listChanged(info)
		}
	}
}

// prepare fetches what the session lacks of a half of the lists, and returns what a request for them waits for.
func (s *Session) prepare(half catalog.Half) []wait {
	s.router.mu.Lock()
	defer s.router.mu.Unlock()
	s.opened = true
	return s.discoverAll(half)
}

// list answers a request for a list, in one page.
func (s *Session) list(c *call, list wire.List) {
	half := catalog.ToolsHalf
	if list == wire.Resources || list == wire.Templates {
		half = catalog.ResourcesHalf
	}
	c.after(s.prepare(half), func() {
		v := s.view()
		reply := wire.Result(nil, wire.Field(wire.Lists[list].Member, v.List(list, c.client)))
		c.finish(reply, wire.Legacy)
		s.router.mu.Lock()
		defer s.router.mu.Unlock()
		s.told[list] = v.Catalog
		if s.current.Load() != v {
			s.invalidate(false)
		}
	})
}
