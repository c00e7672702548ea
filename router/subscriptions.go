package router

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// watch is a client's subscription to a resource.
type watch struct {
	slot     *slot
	uri      string // as the client gave it
	own      string // as the backend knows it
	listener *call  // the subscriptions/listen that it is part of; nil in the legacy era
}

// maxWatches bounds a session's subscriptions.
const maxWatches = 10_000

func tooManyWatches() error {
	return wire.Errorf(wire.CodeInvalidParams, "a session may have %d subscriptions; end some, or subscribe to a parent URI", maxWatches)
}

// subscribe serves resources/subscribe, from a legacy client or on behalf of a listener.
func (s *Session) subscribe(c *call, listener *call) {
	params := &c.request().Body
	uri := params.Text("uri")
	s.withResource(c, uri, func(sl *slot, _ *catalog.Source, own string) {
		w := watch{sl, uri, own, listener}
		s.mu.Lock()
		openers := s.watches[w]
		refused := openers == nil && len(s.watches) >= maxWatches || listener != nil && listener.done
		if inForce := openers != nil && openers[0].done; !refused && !inForce {
			s.watches[w] = append(openers, c)
		}
		s.mu.Unlock()
		if refused {
			c.Fail(tooManyWatches())
			return
		}
		params.Set("uri", wire.Quote(own))
		c.out.Repeatable = true
		c.forward(sl, time.Now(), nil)
	})
}

// subscribeFor subscribes to a resource with no request from the client. The channel tells whether that worked.
func (s *Session) subscribeFor(listener *call, client *wire.Client, uri string) <-chan bool {
	worked := make(chan bool, 1)
	request := wire.Request(wire.Raw("null"), wire.MethodSubscribe, wire.Field("uri", wire.Quote(uri))) // no client can name that id
	c := s.newCall(request, client, &replyPeer{func(reply *wire.Message) { worked <- reply.Error == nil }})
	s.subscribe(c, listener)
	return worked
}

func (s *Session) unsubscribe(c *call) {
	uri := c.request().Body.Text("uri")
	s.unwatch(func(w watch, _ *call) bool { return w.listener == nil && w.uri == uri })
	c.finish(wire.Result(nil), wire.Legacy)
}

// unwatch takes back requests for subscriptions, and returns the subscriptions that have none left.
// A backend is told when the last one to a resource has gone.
func (s *Session) unwatch(which func(w watch, opener *call) bool) (ended []watch) {
	type resource struct {
		slot *slot
		uri  string
	}
	unwatched := map[resource]bool{}
	s.mu.Lock()
	for w, openers := range s.watches {
		s.watches[w] = slices.DeleteFunc(openers, func(opener *call) bool { return which(w, opener) })
		if len(s.watches[w]) == 0 {
			delete(s.watches, w)
			ended, unwatched[resource{w.slot, w.own}] = append(ended, w), true
		}
	}
	for w := range s.watches {
		delete(unwatched, resource{w.slot, w.own})
	}
	s.mu.Unlock()
	for r := range unwatched {
		r.slot.use().Unsubscribe(r.slot, r.uri)
	}
	return ended
}

// moveWatches carries the subscriptions of a backend whose entry has changed over to what has replaced it.
func (s *Session) moveWatches(from *slot) {
	for _, w := range s.unwatch(func(w watch, _ *call) bool { return w.slot == from }) {
		s.subscribeFor(w.listener, s.client.Load(), w.uri)
	}
}

func (s *Session) resourceUpdated(sl *slot, m *wire.Message) {
	own, told := m.Body.Text("uri"), map[*call]bool{}
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.watches {
		if w.slot != sl || told[w.listener] || !backends.Covers(w.own, own) {
			continue
		}
		told[w.listener] = true
		m.Body.Set("uri", wire.Quote(w.uri+strings.TrimPrefix(own, w.own)))
		s.tell(w.listener, m)
	}
}

// tell sends a notification to a listener that has been acknowledged, or with nil to the legacy client. s.mu is held.
func (s *Session) tell(listener *call, m *wire.Message) {
	if listener == nil {
		m.Meta.Take(wire.KeySubscription)
		_ = s.peer.Send(m) // a client with no stream open has chosen not to hear
	} else if s.listeners[listener] != nil && listener.peer != nil {
		m.Meta.Set(wire.KeySubscription, listener.id)
		_ = listener.peer.Send(m)
	}
}

func (s *Session) listChanged(list wire.ListInfo) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.client.Load().Revision.IsModern() {
		s.tell(nil, wire.Notification(list.Changed))
	}
	for listener, filter := range s.listeners {
		if filter.Get(list.Filter) != nil {
			s.tell(listener, wire.Notification(list.Changed))
		}
	}
}

// listen serves subscriptions/listen. The acknowledgement names the part that is honoured, and comes before all else.
func (s *Session) listen(c *call) {
	asked, honoured := wire.ParseObject(c.request().Body.Get("notifications")), wire.Object{}
	for _, list := range wire.Lists {
		if wire.IsTrue(asked.Get(list.Filter)) {
			honoured.Set(list.Filter, wire.Raw("true"))
		}
	}
	acknowledge := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !c.done {
			s.listeners[c] = honoured
			s.tell(c, wire.Notification(wire.MethodListening, wire.Field("notifications", honoured.Raw())))
		}
	}
	uris := wire.ParseArray(asked.Get("resourceSubscriptions"))
	switch {
	case len(uris) == 0:
		acknowledge()
		return
	case len(uris) > maxWatches:
		c.Fail(tooManyWatches())
		return
	}
	outcomes := make([]<-chan bool, len(uris))
	for i, uri := range uris {
		outcomes[i] = s.subscribeFor(c, c.client, wire.Unquote(uri))
	}
	go func() {
		var watched []wire.Raw
		for i, worked := range outcomes {
			if <-worked {
				watched = append(watched, uris[i])
			}
		}
		if watched != nil {
			honoured.Set("resourceSubscriptions", wire.Array(watched...))
		}
		acknowledge()
	}()
}

// endListeners closes each subscriptions/listen with its result. Where no response ends with that, it is cancelled too.
func (s *Session) endListeners() {
	s.mu.Lock()
	listeners := slices.Collect(maps.Keys(s.listeners))
	clear(s.listeners)
	s.mu.Unlock()
	for _, c := range listeners {
		tag := wire.Object{wire.Field(wire.KeySubscription, c.id)}
		c.finish(&wire.Message{Meta: slices.Clone(tag)}, wire.Legacy)
		_ = s.peer.Send(&wire.Message{Method: wire.MethodCancelled, Body: wire.Object{wire.Field("requestId", c.id)}, Meta: tag})
	}
}
