package router

import (
	"sync"
	"sync/atomic"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// slot is one session's hold on one backend. It is that backend's backends.User.
type slot struct {
	session *Session
	source  *source
	name    string

	live   [2]*catalog.Offer              // what this session's own run has listed, by catalog.Half; guarded by Router.mu
	latest atomic.Pointer[catalog.Source] // the tools of live, for a call that waited while they were read
	judged catalog.Source                 // the tools that were last held against a baseline, and that baseline; guarded by Router.mu

	create  sync.Once
	backend atomic.Pointer[backends.Backend] // nil until it is first needed

	// Session.mu guards these.
	cache resultCache
	usage Usage
}

// use returns the backend, which may be stopped.
func (sl *slot) use() *backends.Backend {
	sl.create.Do(func() {
		s := sl.session
		var b *backends.Backend
		if s.router.common != nil {
			b = s.router.common.backend
		} else {
			s.router.mu.Lock()
			b = s.router.host.New(sl.source.def, s.purpose, sl.source.eras())
			s.router.mu.Unlock()
		}
		b.Join(sl)
		sl.backend.Store(b)
	})
	return sl.backend.Load()
}

// ifUsed calls do with the backend if the session has needed it.
func (sl *slot) ifUsed(do func(*backends.Backend)) {
	if b := sl.backend.Load(); b != nil {
		do(b)
	}
}

// release gives the backend up for good. A call that races with this finds even an unused one closed.
func (sl *slot) release() {
	if b := sl.use(); sl.session.router.common != nil {
		b.Leave(sl)
	} else {
		b.Close()
	}
}

// Listed implements backends.User.
func (sl *slot) Listed(listing *backends.Listing) {
	s, half := sl.session, halfOf(listing)
	if s.router.common != nil {
		return // common.Listed takes it, for all sessions
	}
	s.router.adopt(sl.source, listing, false, func(offer *catalog.Offer) {
		sl.live[half] = offer
		if half == catalog.ToolsHalf {
			sl.judged = catalog.Source{}
			sl.judgeLive()
		}
		s.invalidate(true)
	})
}

// Notify implements backends.User.
func (sl *slot) Notify(m *wire.Message, caller backends.Caller) {
	s := sl.session
	if m.Method == wire.MethodUpdated {
		s.resourceUpdated(sl, m)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	client, peer := s.client.Load(), s.peer
	c, _ := caller.(*call)
	inCall := c != nil && c.peer != nil
	if inCall {
		client, peer = c.client, c.peer
	}
	switch {
	case wouldBreak(client, m.Size()):
	case client.Revision.IsModern() && (!inCall || m.Method != wire.MethodLog): // that era has only a call's own log
	case m.Method == wire.MethodLog && !client.Wants(m.Body.Text("level")):
	default:
		_ = peer.Send(m) // these may be lost
	}
}
