package backends

import (
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// User is a session, as a backend sees it. Its methods are called with no lock held, and all but Listed must not block.
type User interface {
	// Listed gives the lists that the backend has just reported. Calls that waited for a start go on after it.
	Listed(*Listing)
	// Notify gives a notification, with the call that it belongs to or nil.
	Notify(*wire.Message, Caller)
	// Ask gives a question, with the call that it belongs to or nil. The user must answer it, unless it is withdrawn.
	Ask(*Question, Caller)
	// Withdraw says that a question needs no answer any more.
	Withdraw(*Question)
}

// Purpose is whom a Backend is run for.
type Purpose int

const (
	// ForClient is for one client, whose own capabilities the server is told.
	ForClient Purpose = iota
	// ForCredential is for the clients that hold one credential and have no session.
	ForCredential
	// ForSharing is for sessions that must learn nothing of each other.
	ForSharing
	// ForDiscovery is only to read the lists.
	ForDiscovery
)

// Backend is one supervised server. It starts nothing until it is used.
type Backend struct {
	def     *config.Backend
	host    *Host
	purpose Purpose
	log     *logFile
	rate    *rate.Limiter // nil for no limit

	mu    sync.Mutex
	later []func() // what update calls once it has let go of the lock

	users      map[User]*userState
	watchers   map[string]map[User]bool // by resource URI
	client     *wire.Client             // whom the last start was for
	environ    []string
	eras       Eras
	level      string // the log level to ask for
	fuse       fuse
	run        *run   // takes new calls once it is ready; nil while stopped
	runs       []*run // not yet ended: run, and those that only finish their calls
	starts     int
	wanted     bool   // start though no call waits
	retired    func() // if set, close once no call is left and call this
	closed     bool
	lastID     int64
	calls      map[int64]*Call // sent and not answered
	waiting    []*Call         // admitted and not sent, oldest first
	backlog    int             // the cost of waiting, in bytes
	idleSince  time.Time
	alarm      *time.Timer
	alarmAt    time.Time     // zero while the alarm is not set
	outgoing   wire.Message  // room to edit a request in
	number     []byte        // room for its id
	onFailure  []func(error) // of the next start
	triedOther bool          // an exit has already been taken as a hint to try the other era
}

type userState struct {
	calls     int  // sent and not answered
	lostState bool // a run that it used has ended unasked, and it has not been told
	usedRun   *run // the last run that it sent a call to
}

// New returns a stopped backend. eras is what an earlier run found out, if anything.
func (h *Host) New(def *config.Backend, purpose Purpose, eras Eras) *Backend {
	b := &Backend{
		def: def, host: h, purpose: purpose, environ: def.Environ, eras: eras, log: newLogFile(h.Home, def), fuse: newFuse(),
		users: map[User]*userState{}, watchers: map[string]map[User]bool{}, calls: map[int64]*Call{},
	}
	if def.RateLimit.Calls > 0 {
		b.rate = rate.NewLimiter(def.RateLimit.Limit(), def.RateLimit.Calls)
	}
	return b
}

// update is the only way to change a Backend. change must not block, and leaves callbacks to b.then.
func (b *Backend) update(change func()) {
	var later []func()
	func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		change()
		b.advance() // what follows from a change is decided there, once
		later, b.later = b.later, nil
	}()
	for _, do := range later {
		do()
	}
}

func (b *Backend) then(do func()) { b.later = append(b.later, do) }

// Join adds a user. It must come before the user's first call.
func (b *Backend) Join(user User) {
	b.update(func() { b.users[user] = new(userState) })
}

// Leave removes a user with its subscriptions, and cancels its calls.
func (b *Backend) Leave(user User) {
	b.update(func() {
		for _, c := range b.calls {
			if c.User == user {
				b.abandon(c, wire.Quote("the session has ended"))
			}
		}
		for place := len(b.waiting) - 1; place >= 0; place-- {
			if b.waiting[place].User == user {
				b.stopWaiting(place)
			}
		}
		for uri := range b.watchers {
			b.unwatch(user, uri)
		}
		delete(b.users, user)
	})
}

// Start starts the backend for client though no call waits. If that start fails, failed is told why.
func (b *Backend) Start(client *wire.Client, failed func(error)) {
	b.update(func() {
		if b.run == nil {
			b.client, b.wanted = client, true
		}
		b.onFailure = append(b.onFailure, failed)
		if b.closed {
			b.failWaiting(b.failure(errClosed))
		}
	})
}

// Restart replaces a running server, whose calls fail, and forgets past failures.
func (b *Backend) Restart() {
	b.update(func() {
		b.wanted = b.run != nil || b.fuse.cause != nil
		if b.run != nil {
			b.end(b.run, errors.New("the user restarted it"), lostState)
		}
		b.fuse = newFuse()
	})
}

// RootsChanged passes on a client's word that its roots have changed.
func (b *Backend) RootsChanged() {
	b.update(func() {
		if r := b.run; r != nil && r.revision != "" && !r.revision.IsModern() && b.purpose == ForClient {
			r.tell(wire.Notification(wire.MethodRootsChanged))
		}
	})
}

// Note adds a line to the backend's log.
func (b *Backend) Note(text string) { b.log.note("%s", text) }

// Inherit sets the environment of later starts. It is the one thing in an entry that an edit of another can change.
func (b *Backend) Inherit(environ []string) { b.update(func() { b.environ = environ }) }

// Retire closes the backend once its calls have ended, and then calls done.
func (b *Backend) Retire(done func()) { b.update(func() { b.retired = done }) }

// Close fails the open calls and tells the server to stop. It does not wait for that.
func (b *Backend) Close() { b.update(b.close) }
