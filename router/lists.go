package router

import (
	"bytes"
	"context"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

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
