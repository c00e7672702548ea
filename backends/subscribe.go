package backends

import (
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// Subscriptions belong to the backend and not to a run, so that each start can ask for them again.

// listChanges stands for the lists among the URIs that a run watches.
const listChanges = ""

// subscribe notes the subscription that c asks for, and restates request for the server.
// It reports whether the server has to be asked.
func (b *Backend) subscribe(c *Call, request *wire.Message) bool {
	r, uri := c.run, request.Body.Text("uri")
	if b.watchers[uri] == nil {
		b.watchers[uri] = map[User]bool{}
	}
	b.watchers[uri][c.User] = true
	if _, watching := r.watching[uri]; watching {
		b.listening(r, c.id)
		return false
	}
	r.watching[uri] = c.id
	if r.revision.IsModern() {
		request.Method, request.Body = wire.MethodListen, listenParams(uri)
	}
	return true
}

// listening answers the call that asked for a subscription, which is now in force.
func (b *Backend) listening(r *run, id int64) {
	if c := b.calls[id]; c != nil && c.run == r {
		b.settle(c)
		b.then(func() { c.Caller.Reply(wire.Result(nil), wire.Legacy, false) })
	}
}

func listenParams(uri string) wire.Object {
	filter := wire.Object{wire.Field("resourceSubscriptions", wire.Array(wire.Quote(uri)))}
	if uri == listChanges {
		filter = nil
		for _, list := range wire.Lists {
			filter.Set(list.Filter, wire.Raw("true"))
		}
	}
	return wire.Object{wire.Field("notifications", filter.Raw())}
}

// watch asks the server for changes, and does not wait for its answer.
func (b *Backend) watch(r *run, uri string) {
	r.watching[uri] = b.nextID()
	request := wire.Request(wire.Number(r.watching[uri]), wire.MethodSubscribe, wire.Field("uri", wire.Quote(uri)))
	if r.revision.IsModern() {
		request.Method, request.Body = wire.MethodListen, listenParams(uri)
	}
	r.tell(request)
}

// listenAgain replaces a modern server's subscription, if id is one, whose stream has ended.
func (b *Backend) listenAgain(r *run, id int64) {
	for uri, current := range r.watching {
		if current != id {
			continue
		}
		time.AfterFunc(time.Second, func() {
			b.update(func() {
				if !r.ended && r.watching[uri] == id {
					b.watch(r, uri)
					r.listChanged(wire.Lists[wire.Tools].Changed) // an announcement may have been missed
				}
			})
		})
	}
}

// Unsubscribe ends a user's subscription to a resource. One is begun by a Call of resources/subscribe.
func (b *Backend) Unsubscribe(user User, uri string) { b.update(func() { b.unwatch(user, uri) }) }

func (b *Backend) unwatch(user User, uri string) {
	delete(b.watchers[uri], user)
	if len(b.watchers[uri]) > 0 || uri == listChanges {
		return
	}
	delete(b.watchers, uri)
	b.idleSince = time.Time{}
	if r := b.run; r != nil && r.watching[uri] != 0 {
		if r.revision.IsModern() {
			r.cancelRequest(r.watching[uri], nil)
		} else {
			r.tell(wire.Request(wire.Number(b.nextID()), wire.MethodUnsubscribe, wire.Field("uri", wire.Quote(uri))))
		}
		delete(r.watching, uri)
	}
}

// Covers reports whether a subscription is to uri or to a parent of it.
func Covers(subscription, uri string) bool {
	rest, ok := strings.CutPrefix(uri, subscription)
	return ok && (rest == "" || strings.HasSuffix(subscription, "/") || strings.ContainsAny(rest[:1], "/#?"))
}

// updated tells each user that watches a resource, once.
func (b *Backend) updated(m *wire.Message) {
	m.Meta.Take(wire.KeySubscription)
	uri, told := m.Body.Text("uri"), map[User]bool{}
	for subscription, users := range b.watchers {
		for user := range users {
			if Covers(subscription, uri) && !told[user] {
				told[user] = true
				b.then(func() { user.Notify(m.Clone(), nil) })
			}
		}
	}
}
