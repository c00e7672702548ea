package router

import (
	"bytes"
	"slices"
	"sync/atomic"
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
	listed  [2]gate                       // by catalog.Half
	latest  atomic.Pointer[catalog.Saved] // the tools
}

func newCommon(r *Router) *common {
	src := r.sources[r.config.Backends[0].Name]
	src.loaded, src.asked = [2]bool{true, true}, [2]bool{true, true}
	c := &common{router: r, source: src, backend: r.host.New(src.def, backends.ForSharing, r.options.Eras), listed: [2]gate{newGate(), newGate()}}
	c.backend.Join(c)
	return c
}

// Listed implements backends.User.
func (c *common) Listed(listing *backends.Listing) {
	half := halfOf(listing)
	offer := catalog.NewOffer(listing.Lists, listing.Capabilities, listing.Instructions)
	if len(offer.Problems) > 0 && !c.listed[half].isOpen() { // the sessions get it repaired, and the broker has no stderr
		c.backend.Note(describeRepairs(offer))
	}
	c.router.mu.Lock()
	defer c.router.mu.Unlock()
	c.source.saved[half] = &catalog.Saved{Time: time.Now(), Eras: listing.Eras, Full: offer}
	c.latest.Store(c.source.saved[catalog.ToolsHalf])
	for s := range c.router.sessions {
		s.invalidate(c.listed[half].isOpen())
	}
	c.listed[half].open()
}

// vet hands a call back if its tool is no longer as the session knew it. Only the session knows whether that matters.
func (c *common) vet(tool *catalog.Entry) error {
	if now := c.latest.Load().Full.Tool(tool.Key); now == nil || !bytes.Equal(now.Rest, tool.Rest) {
		return backends.ErrToolChanged
	}
	return nil
}

// introduce answers a session's opening as the backend itself would, once that has been listed.
func (c *common) introduce(opening *call, reply *wire.Message) {
	failed := make(chan error, 1)
	if !c.listed[catalog.ToolsHalf].isOpen() {
		c.backend.Start(opening.session.client.Load(), func(err error) { failed <- err })
	}
	opening.aside(func() {
		select {
		case err := <-failed:
			opening.Fail(err)
		case <-opening.session.Done():
		case <-c.listed[catalog.ToolsHalf].opened:
			latest := c.latest.Load()
			offer := latest.Full
			reply.Meta.Set(backends.KeyEras, wire.Marshal(latest.Eras))
			declared := slices.DeleteFunc(wire.ParseObject(capabilities), func(m wire.Member) bool { return m.Name != "tools" && !offer.Has(m.Name) })
			reply.Body.Set("capabilities", declared.Raw())
			reply.Body.Set("instructions", wire.Quote(offer.Instructions))
			opening.finish(reply, wire.Legacy)
		}
	})
}
