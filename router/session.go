package router

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// SessionOptions say whom a session is for.
type SessionOptions struct {
	Profile string
	// Peer gets what belongs to no request. With nil, that is dropped.
	Peer wire.Peer
	// Credential says that the session stands for all modern HTTP clients that hold one token. Their ids may collide.
	Credential bool
	// PID is the process of a client that comes through the broker.
	PID int
	// Approved is the file of that client's approved tools, if it has pinned the backend.
	Approved string
}

// Session is one client's use of a router.
type Session struct {
	router      *Router
	profileName string
	pid         int
	pin         *remotePin // nil outside the broker
	peer        wire.Peer
	purpose     backends.Purpose
	began       time.Time
	ctx         context.Context // ends with the session
	cancel      func()

	client  atomic.Pointer[wire.Client] // from initialize, or from the last modern request
	current atomic.Pointer[view]        // nil when it is to be built again

	// Router.mu guards these.
	profile    *config.Profile
	slots      []*slot // by name
	retired    []*slot // gone from the config, and finishing their calls
	kind       string  // the wire.Client.Kind that the lists are for
	opened     bool    // the client wants the whole list
	told       [len(wire.Lists)]*catalog.Catalog
	announcing bool

	mu        sync.Mutex
	calls     map[callKey]*call // those that the client waits for
	parked    map[string]*call  // by requestState
	asked     map[int64]*asked  // questions that the client has yet to answer, by our id
	lastAsked int64
	watches   map[watch][]*call              // each with its requests, which may yet fail or be cancelled
	listeners map[*call]wire.Object          // each subscriptions/listen, with its filter
	links     *simplelru.LRU[string, string] // the backends that gave out URIs in results
	results   map[string]bool                // the files of this session's results that were too large
	heartbeat *time.Timer                    // non-nil while it is set
	quiet     chan struct{}                  // if non-nil, closed when no call is left
}

// ErrClosed is returned for a session of a router that has been closed.
var ErrClosed = errors.New("the router has been closed")

// maxLinks bounds the URIs that a session remembers from results.
const maxLinks = 10_000

// Open begins a session. It starts nothing.
func (r *Router) Open(options SessionOptions) (s *Session, err error) {
	s = &Session{
		router: r, profileName: options.Profile, pid: options.PID, peer: options.Peer, began: time.Now(),
		calls: map[callKey]*call{}, parked: map[string]*call{}, asked: map[int64]*asked{},
		listeners: map[*call]wire.Object{}, results: map[string]bool{}, watches: map[watch][]*call{},
	}
	s.links, _ = simplelru.NewLRU[string, string](maxLinks, nil) // fails only for a size below one
	s.client.Store(wire.NewClient(wire.Legacy, nil, nil))
	if s.peer == nil {
		s.peer = peerFunc(func(*wire.Message) error { return errors.New("the client has no stream open") })
	}
	if options.Approved != "" {
		s.pin = &remotePin{file: catalog.BaselineFile{Path: options.Approved, Secrets: r.Config().Backends[0].Secrets}}
	}
	if options.Credential {
		s.purpose, s.kind = backends.ForCredential, wire.AnyClient(wire.Modern).Kind
	}
	r.change(func(then func(func())) {
		if r.closed {
			err = ErrClosed
		} else if _, err = r.config.Profile(options.Profile); err == nil {
			s.ctx, s.cancel = context.WithCancel(context.Background())
			r.sessions[s] = true
			s.arrange(then)
		}
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Config returns the config in force.
func (s *Session) Config() *config.Config { return s.router.Config() }

type peerFunc func(*wire.Message) error

func (f peerFunc) Send(m *wire.Message) error { return f(m) }

// Handle takes a message from the client, and does not block. The reply to a request goes to peer, after whatever
// else belongs to that request. If the request ends with no reply and peer is an Aborter, it is told so.
func (s *Session) Handle(m *wire.Message, peer wire.Peer) (ticket Ticket) {
	var c *call
	defer func() {
		if cause := recover(); cause != nil {
			if err := backends.Panicked(cause); c != nil {
				c.Fail(err)
			}
		}
	}()
	switch {
	case m.IsReply():
		s.answered(m)
	case !m.IsRequest():
		s.notified(m)
	default:
		client, refusal := s.identify(m)
		c = s.newCall(m, client, peer)
		if refusal != nil {
			c.Fail(refusal)
		} else {
			c = s.serve(c, m.Burst)
		}
		ticket = Ticket{c, peer}
	}
	return ticket
}

// Reject takes a frame from the client that cannot be forwarded. Only the request or question that it belongs to fails.
func (s *Session) Reject(bad *wire.BadFrame, peer wire.Peer) {
	reply := bad.Reply()
	if bad.IsReply {
		s.answered(reply)
		return
	}
	if reply.ID == nil && s.client.Load().Revision < wire.Legacy { // revisions before 2025-11-25 require the member
		reply.ID = wire.Raw("null")
	}
	_ = peer.Send(reply) // a client that does not read is not told
}

// Aborter is a peer that wants to know when its request was cancelled, such as an HTTP response.
type Aborter interface {
	Abort()
}

// Ticket stands for a request that was handed to a session.
type Ticket struct {
	call *call
	peer wire.Peer
}

// Cancel cancels the request, if it is still open.
func (t Ticket) Cancel() {
	if t.call != nil {
		t.call.cancel(nil, t.peer)
	}
}

// identify finds the client that a request speaks for.
func (s *Session) identify(request *wire.Message) (*wire.Client, *wire.Error) {
	last := s.client.Load()
	if !request.IsModern() {
		if last.Revision.IsModern() {
			return wire.NewClient(wire.Legacy, nil, nil), nil
		}
		return last, nil
	}
	client, refusal := wire.ModernClient(request, last)
	if refusal != nil {
		return wire.AnyClient(wire.Modern), refusal
	}
	if client != last {
		s.meet(client)
	}
	return client, nil
}

// meet notes what a client has said of itself.
func (s *Session) meet(client *wire.Client) {
	if s.client.Swap(client).Kind == client.Kind || s.purpose != backends.ForClient {
		return
	}
	s.router.mu.Lock()
	defer s.router.mu.Unlock()
	s.kind = client.Kind
	s.current.Store(nil)
}

// serve sends a request on its way. It returns the call that the client now waits for, which for a retry is an older one.
func (s *Session) serve(c *call, burst *wire.Burst) *call {
	modern := c.client.Revision.IsModern()
	if modern && c.request().Body.Get("requestState") != nil {
		if parked := s.resume(c); parked != nil {
			return parked
		}
	}
	switch method := c.method; {
	case method == wire.MethodCallTool:
		s.callTool(c, c.target, burst)
	case method == wire.MethodGetPrompt:
		s.getPrompt(c)
	case method == wire.MethodRead:
		s.read(c)
	case method == wire.MethodComplete:
		s.complete(c)
	case method == wire.MethodDiscover && modern:
		s.describe(c)
	case method == wire.MethodListen && modern:
		s.listen(c)
	case method == wire.MethodInitialize && !modern:
		s.initialize(c)
	case method == wire.MethodPing && !modern:
		c.finish(wire.Result(nil), wire.Legacy)
	case method == wire.MethodSetLevel && !modern:
		s.setLevel(c)
	case method == wire.MethodSubscribe && !modern:
		s.subscribe(c, nil)
	case method == wire.MethodUnsubscribe && !modern:
		s.unsubscribe(c)
	default:
		if list := slices.IndexFunc(wire.Lists[:], func(info wire.ListInfo) bool { return info.Method == method }); list >= 0 {
			s.list(c, wire.List(list))
		} else {
			c.Fail(wire.Errorf(wire.CodeNoMethod, "method not found: %s", method))
		}
	}
	return c
}

func (s *Session) notified(m *wire.Message) {
	switch m.Method {
	case wire.MethodCancelled:
		s.mu.Lock()
		c := s.calls[callKey{id: string(m.Body.Get("requestId"))}]
		s.mu.Unlock()
		if c != nil {
			c.cancel(m.Body.Get("reason").Clone(), nil) // a queue may keep it longer than m lives
		}
	case wire.MethodRootsChanged:
		s.eachBackend((*backends.Backend).RootsChanged)
	}
}

// eachBackend calls do for the backends that the session has needed so far.
func (s *Session) eachBackend(do func(*backends.Backend)) {
	s.router.mu.Lock()
	slots := s.slots
	s.router.mu.Unlock()
	for _, sl := range slots {
		sl.ifUsed(do)
	}
}

// Busy reports whether a call is open that will end in time. One that waits for a legacy client's answer may never.
func (s *Session) Busy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	stalled := map[*call]bool{}
	for _, a := range s.asked {
		if a.call != nil && !a.call.done {
			stalled[a.call] = true
		}
	}
	return len(s.calls)+len(s.parked) > len(stalled)
}

// Drain ends the subscriptions, and waits until every other request has been answered or ctx ends.
func (s *Session) Drain(ctx context.Context) {
	s.endListeners()
	s.mu.Lock()
	if s.quiet == nil && len(s.calls) > 0 {
		s.quiet = make(chan struct{})
	}
	quiet := s.quiet
	s.mu.Unlock()
	if quiet != nil {
		await(ctx, []wait{{done: quiet}})
	}
}

// Close ends the session: its open calls fail, and its backends are told to stop.
func (s *Session) Close() {
	s.endListeners()
	s.cancel()
	s.router.mu.Lock()
	slots := slices.Concat(s.slots, s.retired)
	delete(s.router.sessions, s)
	s.slots, s.retired = nil, nil
	s.router.mu.Unlock()

	var closing sync.WaitGroup // side by side, since a remote backend says goodbye
	for _, sl := range slots {
		closing.Go(sl.release)
	}
	closing.Wait()

	s.mu.Lock()
	open := slices.AppendSeq(slices.Collect(maps.Values(s.calls)), maps.Values(s.parked))
	unanswered := slices.Collect(maps.Values(s.asked))
	s.mu.Unlock()
	for _, c := range open {
		c.Fail(errors.New("the session has ended"))
		c.cancel(nil, nil) // one that is parked keeps even a failure for its retry
	}
	for _, a := range unanswered {
		if a.question != nil { // a shared process goes on, and must not wait for it
			a.question.Refuse("the session has ended")
		}
	}
}

// Done is closed when the session has ended, or has given up on a client that reads nothing.
func (s *Session) Done() <-chan struct{} { return s.ctx.Done() }
