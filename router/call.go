package router

import (
	"errors"
	"fmt"
	"time"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// call is one request of a client, from when it comes until it has its one reply or is cancelled.
// It is the backends.Caller of what is forwarded for it.
type call struct {
	session *Session
	method  string
	target  string // the name or URI that the client gave
	began   time.Time

	// These are set while it is routed.
	out       backends.Call
	tool      *catalog.Entry // for tools/call
	viaCaller bool           // it came through one of search mode's callers
	readOnly  bool           // which was the one for read-only tools
	wrapped   bool           // it reads a resource that is listed under another URI
	cacheAs   cacheTicket

	// Session.mu guards these. The retry of a parked call brings a new key, id, token, peer and client.
	key    callKey
	id     wire.Raw
	token  wire.Raw  // nil if the client wants no progress
	peer   wire.Peer // nil once it has ended, and while it is parked
	client *wire.Client
	slot   *slot // set once it has been routed, and then the fields above do not change
	done   bool
	pace   pace
	bridge *bridge // nil unless a question had to cross between eras

	wasAsked bool // a legacy backend has had a question for it, so its result may rest on the answer
}

// callKey is a request's id. Where ids may collide the call itself joins it, and no notification can then cancel it.
type callKey struct {
	id   string
	only *call
}

func (s *Session) newCall(m *wire.Message, client *wire.Client, peer wire.Peer) *call {
	request := m.Clone()
	c := &call{
		session: s, method: m.Method, began: time.Now(), id: request.ID, token: request.Meta.Get("progressToken"),
		peer: peer, client: client,
	}
	c.target, _ = request.Target()
	request.Body.Take("task") // tasks are not offered
	c.out.Request = request
	s.mu.Lock()
	defer s.mu.Unlock()
	s.enter(c)
	return c
}

func (c *call) request() *wire.Message { return c.out.Request }

// enter adds a call to those that the client waits for. s.mu is held.
func (s *Session) enter(c *call) {
	c.key = callKey{id: string(c.id)}
	if s.purpose == backends.ForCredential || s.calls[c.key] != nil {
		c.key.only = c
	}
	s.calls[c.key] = c
	// A heartbeat from the broker would hold off the timeout of the session that it went to.
	if c.token != nil && s.heartbeat == nil && s.router.common == nil {
		s.heartbeat = time.AfterFunc(heartbeatCheck, s.beat)
	}
}

// leave takes a call out of those that the client waits for, and returns its peer. s.mu is held.
func (s *Session) leave(c *call) (peer wire.Peer) {
	peer, c.peer = c.peer, nil
	if peer != nil {
		delete(s.calls, c.key)
	}
	if s.quiet != nil && len(s.calls) == 0 {
		close(s.quiet)
		s.quiet = nil
	}
	return peer
}

func (c *call) isOpen() bool {
	c.session.mu.Lock()
	defer c.session.mu.Unlock()
	return !c.done
}

// after calls then once the waits are over, unless the call has ended. With none, it does so at once.
func (c *call) after(waits []wait, then func()) {
	if len(waits) == 0 {
		then()
		return
	}
	c.aside(func() {
		await(c.session.ctx, waits)
		if c.isOpen() {
			then()
		}
	})
}

// aside does a part of the call that may block, on a goroutine of its own.
func (c *call) aside(do func()) {
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				c.Fail(backends.Panicked(cause))
			}
		}()
		do()
	}()
}

// forward sends the request to a backend.
func (c *call) forward(sl *slot, now time.Time, burst *wire.Burst) {
	s, b := c.session, sl.use()
	s.mu.Lock()
	c.slot, c.out.Client, c.out.User, c.out.Caller = sl, c.client, sl, c
	open := !c.done
	s.mu.Unlock()
	if !open {
		return
	}
	b.Send(&c.out, now, burst)
	if burst == nil && !c.isOpen() { // off the client's own goroutine, a cancel may have come between
		b.Cancel(&c.out, nil)
	}
}

// Reply implements backends.Caller.
func (c *call) Reply(reply *wire.Message, from wire.Revision, restarted bool) {
	size, asks := reply.Size(), reply.NeedsInput()
	if asks && wouldBreak(c.out.Client, size) {
		c.Fail(fmt.Errorf("backend %q needs an answer, but %s", c.slot.name, tooLargeToAsk))
		return
	}
	if c.cross(reply, from) {
		return
	}
	if !asks {
		if reply.Error == nil {
			c.noteLinks(reply)
		}
		if limit := c.resultLimit(size); limit > 0 && size > limit {
			reply = c.spill(reply, limit)
		}
	}
	c.cacheResult(reply, from, restarted)
	if restarted {
		reply.AddText(fmt.Sprintf("Note: backend %q was restarted since the last call, so any state that it held from earlier calls is lost.", c.slot.name))
	}
	c.finish(reply, from)
}

// Fail implements backends.Caller. A tool's failure is a result, which the model reads, unless the request itself is wrong.
func (c *call) Fail(err error) {
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		c.finish(refusal.Reply(nil), wire.Legacy)
	} else if c.method == wire.MethodCallTool {
		c.finish(wire.ToolFailure(nil, err.Error()), wire.Legacy)
	} else {
		c.finish(wire.Errorf(wire.CodeInternal, "%v", err).Reply(nil), wire.Legacy)
	}
}

// finish gives the client its reply, which is in the words of revision from. Only a call's first has any effect.
func (c *call) finish(reply *wire.Message, from wire.Revision) {
	s := c.session
	failed, size := reply.Error != nil || wire.IsTrue(reply.Body.Get("isError")), reply.Size()
	if failed && c.method == wire.MethodSubscribe {
		s.unwatch(func(_ watch, opener *call) bool { return opener == c })
	}
	var later []func()
	func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if c.done || c.bridge.keep(reply, from) {
			return
		}
		reply.ID = c.id
		wire.ReplyFor(c.client.Revision, c.method, reply, from)
		c.done, later = true, c.closeQuestions(true)
		peer := s.leave(c)
		if err := peer.Send(reply); errors.Is(err, wire.ErrFull) {
			s.overflow(c, peer)
		}
		c.cacheAs.drop(c.slot)
		c.account(failed, size)
	}()
	for _, do := range later {
		do()
	}
}

// overflow says in few words that a reply did not fit in the client's queue. s.mu is held.
func (s *Session) overflow(c *call, peer wire.Peer) {
	const text = "The result was dropped: the client has not read the ones before it. The call did run."
	reply := wire.Errorf(wire.CodeInternal, text).Reply(c.id)
	if c.method == wire.MethodCallTool {
		reply = wire.ToolFailure(c.id, text)
	}
	wire.ReplyFor(c.client.Revision, c.method, reply, wire.Legacy)
	if peer.Send(reply) != nil {
		s.cancel() // it takes nothing at all: its front sees Done and lets it go
	}
}

// cancel ends a call with no reply. Unless of is nil, it does so only if the call still belongs to that peer.
func (c *call) cancel(reason wire.Raw, of wire.Peer) {
	s := c.session
	s.mu.Lock()
	if c.done || of != nil && c.peer != of {
		s.mu.Unlock()
		return
	}
	c.done = true
	later, sl := c.closeQuestions(false), c.slot
	peer := s.leave(c)
	delete(s.listeners, c)
	c.cacheAs.drop(sl)
	s.mu.Unlock()

	if sl != nil {
		sl.use().Cancel(&c.out, reason)
	}
	if c.method != wire.MethodCallTool {
		s.unwatch(func(w watch, opener *call) bool { return w.listener == c || opener == c })
	}
	for _, do := range later {
		do()
	}
	if aborter, ok := peer.(Aborter); ok {
		aborter.Abort()
	}
}
