package router

import (
	"slices"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/backends/oauth"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

const (
	// listWait is how long after a discovery has begun a list goes out without it. The client is told when it comes.
	listWait = 4500 * time.Millisecond
	// resourceWait is how long a backend that was started for its tools has to list its resources as well.
	resourceWait = 2 * time.Second
	// retryOnCall is how soon after a failed discovery a call to that backend tries again.
	retryOnCall = time.Second
)

// discovery is a run of a backend that only reads its lists, as they are for a client with every capability.
type discovery struct {
	noClient
	router  *Router
	source  *source
	backend *backends.Backend
	began   time.Time
	read    [2]gate // by catalog.Half; opened once that half is read, or will not be
	first   bool    // nothing was known of the backend before
}

// discover fetches a source's lists, unless that is under way. r.mu is held.
func (r *Router) discover(src *source) *discovery {
	if src.discovery != nil {
		return src.discovery
	}
	d := &discovery{router: r, source: src, backend: r.host.New(src.def, backends.ForDiscovery, src.eras()), began: time.Now()}
	d.read = [2]gate{newGate(), newGate()}
	src.discovery, d.first = d, src.lacks(catalog.ToolsHalf)
	go func() {
		d.backend.Join(d)
		d.backend.Start(wire.AnyClient(wire.Legacy), d.end)
	}()
	return d
}

// Listed implements backends.User.
func (d *discovery) Listed(listing *backends.Listing) {
	r, half := d.router, halfOf(listing)
	r.adopt(d.source, listing, true, func(*catalog.Offer) {
		d.source.failure, d.source.backoff = nil, nil
		for s := range r.sessions {
			s.invalidate(false)
		}
	})
	if relisting := d.backend.Relisting(); relisting != nil && !listing.Changed {
		// Some servers add tools as soon as they know the client, and say so at once.
		go func() {
			select {
			case <-relisting:
			case <-time.After(time.Second):
			}
			d.finish(half)
		}()
	} else {
		d.finish(half)
	}
}

// finish notes that a half has been read, and ends the discovery once both have or the resources are late.
func (d *discovery) finish(half catalog.Half) {
	d.read[half].open()
	if d.read[catalog.ToolsHalf].isOpen() && d.read[catalog.ResourcesHalf].isOpen() {
		d.end(nil)
	} else if half == catalog.ToolsHalf {
		time.AfterFunc(resourceWait, d.giveUpOnResources)
	}
}

// giveUpOnResources ends the discovery: now, or after as long as a start may take if a client has asked for them.
func (d *discovery) giveUpOnResources() {
	var more time.Duration
	d.router.mu.Lock()
	if d.source.asked[catalog.ResourcesHalf] {
		more = d.source.def.StartTimeout
	}
	d.router.mu.Unlock()
	time.AfterFunc(more, func() { d.end(nil) })
}

// end stops the backend. After a failure, which is never saved, the source is tried again at growing intervals.
func (d *discovery) end(failure error) {
	r, src := d.router, d.source
	r.mu.Lock()
	if src.discovery == d {
		src.discovery, src.failedAt = nil, time.Now()
		if failure != nil && !src.dropped {
			src.failure = failure
			r.retryLater(src)
		}
	}
	r.mu.Unlock()
	d.backend.Close()
	for _, read := range d.read {
		read.open()
	}
}

func (r *Router) retryLater(src *source) {
	if src.backoff == nil {
		src.backoff = backoff.NewExponentialBackOff(backoff.WithInitialInterval(3*time.Second), backoff.WithMaxElapsedTime(0))
	}
	// A login that was made during the try counts as awaited, or the next would be a whole pause away.
	r.retryAt(src, time.Now().Add(src.backoff.NextBackOff()), src.triedWithoutLogin || oauth.NeedsLogin(src.def, r.host.Home))
}

// retryAt tries a source again when that is due, or as soon as the login that it awaits has been made. r.mu is held.
func (r *Router) retryAt(src *source, due time.Time, awaitsLogin bool) {
	if src.retry != nil {
		src.retry.Stop()
	}
	wait := time.Until(due)
	if awaitsLogin {
		wait = min(wait, recheckEvery)
	}
	src.retry = time.AfterFunc(wait, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		src.triedWithoutLogin = oauth.NeedsLogin(src.def, r.host.Home)
		switch {
		case src.dropped || !src.lacks(catalog.ToolsHalf):
		case time.Now().Before(due) && src.triedWithoutLogin:
			r.retryAt(src, due, true)
		default:
			r.discover(src).began = time.Time{} // no list waits for a backend that has failed before
		}
	})
}

// noClient is a backend's user that only wants its lists.
type noClient struct{}

// Notify implements backends.User.
func (noClient) Notify(*wire.Message, backends.Caller) {}

// Ask implements backends.User.
func (noClient) Ask(q *backends.Question, _ backends.Caller) { q.Refuse("no client is connected") }

// Withdraw implements backends.User.
func (noClient) Withdraw(*backends.Question) {}

// discoverAll fetches what the session lacks of a half of the lists, and returns what such a list waits for.
// Lists that are only old are read again with nobody waiting. r.mu is held.
func (s *Session) discoverAll(half catalog.Half) (waits []wait) {
	if common := s.router.common; common != nil {
		if listed := common.listed[half]; !listed.isOpen() {
			return []wait{{listed.opened, time.Now().Add(listWait)}}
		}
		return nil
	}
	loadLists(s.slots)
	for _, sl := range s.slots {
		src := sl.source
		if !src.located || sl.live[half] != nil {
			continue
		}
		lacks, saved := src.lacks(half), src.lists(half)
		if !src.asked[half] && src.failure == nil && (lacks || saved != nil && saved.IsStale(s.kind)) {
			src.asked[half] = true
			s.router.discover(src)
		}
		if d := src.discovery; d != nil && (lacks || d.first) && !d.read[half].isOpen() && time.Since(d.began) < listWait {
			waits = append(waits, wait{d.read[half].opened, d.began.Add(listWait)})
		}
	}
	return waits
}

// discoverFor fetches the lists of the backends that a name could belong to, and returns what its call waits for.
func (s *Session) discoverFor(name string) (waits []wait) {
	s.router.mu.Lock()
	defer s.router.mu.Unlock()
	slots := s.mayOwn(name)
	prefixed := slices.ContainsFunc(slots, func(sl *slot) bool { return sl.source.def.Prefix != "" })
	for _, sl := range slots {
		src := sl.source
		if s.router.common == nil && src.lacks(catalog.ToolsHalf) && (src.failure == nil || time.Since(src.failedAt) > retryOnCall) {
			d := s.router.discover(src)
			w := wait{done: d.read[catalog.ToolsHalf].opened}
			if prefixed && src.def.Prefix == "" { // the name is most likely another's
				w.deadline = d.began.Add(listWait)
			}
			waits = append(waits, w)
		}
	}
	return waits
}

// mayOwn returns the backends that a listed name could belong to. r.mu is held.
func (s *Session) mayOwn(name string) (slots []*slot) {
	routed := ""
	for _, route := range s.router.config.Tools {
		if catalog.RouteName(route.Name) == name {
			routed = route.Backend
		}
	}
	for _, sl := range s.slots {
		if def := sl.source.def; def.Name == routed || routed == "" && catalog.MayName(def.Prefix, name) {
			slots = append(slots, sl)
		}
	}
	return slots
}
