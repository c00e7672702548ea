package router

import (
	"slices"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/config"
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
	for _, sl := range s.slots {
		old[sl.source] = sl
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
