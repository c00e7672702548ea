package router

import (
	"slices"
	"time"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// common is the one backend of a router with Options.Shared, which all its sessions use.
// Its lists come from the running process alone: the sessions at the other end of the socket do the saving.
type common struct {
	noClient
	router  *Router
	source  *source
	backend *backends.Backend
	listed  [2]gate // by catalog.Half
}

func newCommon(r *Router) *common {
	src := r.sources[r.config.Backends[0].Name]
	src.loaded, src.asked = [2]bool{true, true}, [2]bool{true, true}
	c := &common{router: r, source: src, backend: r.host.New(src.def, backends.ForSharing, backends.Eras{}), listed: [2]gate{newGate(), newGate()}}
	c.backend.Join(c)
	return c
}

// Listed implements backends.User.
func (c *common) Listed(listing *backends.Listing) {
	half := halfOf(listing)
	offer := catalog.NewOffer(listing.Lists, listing.Capabilities, listing.Instructions)
	c.router.mu.Lock()
	defer c.router.mu.Unlock()
	c.source.saved[half] = &catalog.Saved{Time: time.Now(), Full: offer}
	for s := range c.router.sessions {
		if s.pin != nil && half == catalog.ToolsHalf {
			s.slots[0].latest.Store(&catalog.Source{Tools: offer})
		}
		s.invalidate(c.listed[half].isOpen())
	}
	c.listed[half].open()
}

// introduce answers a session's opening as the backend itself would, once that has been listed.
func (c *common) introduce(opening *call, reply *wire.Message) {
	failed := make(chan error, 1)
	if !c.listed[catalog.ToolsHalf].isOpen() {
		c.backend.Start(opening.client, func(err error) { failed <- err })
	}
	opening.aside(func() {
		select {
		case err := <-failed:
			opening.Fail(err)
		case <-opening.session.Done():
		case <-c.listed[catalog.ToolsHalf].opened:
			offer := opening.session.view().Source(c.source.def.Name).Tools
			declared := slices.DeleteFunc(wire.ParseObject(capabilities), func(m wire.Member) bool { return m.Name != "tools" && !offer.Has(m.Name) })
			reply.Body.Set("capabilities", declared.Raw())
			reply.Body.Set("instructions", wire.Quote(offer.Instructions))
			opening.finish(reply, wire.Legacy)
		}
	})
}
