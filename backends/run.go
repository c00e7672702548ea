package backends

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// run is one process or connection, from its start to its end. The backend's lock guards what changes.
type run struct {
	backend *Backend
	ctx     context.Context // ends with the run, for the same cause
	cancel  context.CancelCauseFunc
	began   time.Time
	changed chan struct{}             // wakes the reader of the lists
	listing [len(wire.Lists)]listTurn // by the first of a pair

	// These are set while it opens.
	pipe         wire.Pipe
	client       *wire.Client // whom the router's own requests speak for
	revision     wire.Revision
	capabilities wire.Raw
	instructions string

	ready     bool
	ended     bool
	holds     int // calls wait while this is above zero
	silence   int // health intervals since it last said anything
	level     string
	stale     map[listPair]bool      // lists that it has said are changed
	listed    chan struct{}          // non-nil while lists are stale or being read; closed after
	listTTL   time.Duration          // how long a modern server says that its tools stay the same
	own       map[int64]chan outcome // the router's own requests, by id
	tasks     map[int64]*Call        // by progress token
	questions map[string]*Question   // by the server's id
	watching  map[string]int64       // by URI, the request that subscribed

	strays      map[int64]stray // by the cancelled call's id
	sweepStrays rate.Sometimes
}

// listTurn is held while a pair of lists is read, so that an older reading never replaces a newer.
type listTurn struct {
	sync.Mutex
	taken bool // the pair has been read before
}

type outcome struct {
	reply *wire.Message
	err   error
}

func (b *Backend) newRun() *run {
	r := &run{
		backend: b, began: time.Now(), changed: make(chan struct{}, 1), stale: map[listPair]bool{},
		own: map[int64]chan outcome{}, tasks: map[int64]*Call{}, questions: map[string]*Question{}, watching: map[string]int64{},
		strays: map[int64]stray{}, sweepStrays: rate.Sometimes{Interval: strayTime},
	}
	r.ctx, r.cancel = context.WithCancelCause(context.Background())
	b.run, b.runs = r, append(b.runs, r)
	return r
}

func (r *run) offers(capability string) bool { return wire.Path(r.capabilities, capability) != nil }

// tell posts a message of the router's own whose fate does not matter: a pipe that is broken or full shows otherwise.
func (r *run) tell(m *wire.Message) {
	if r.pipe == nil { // the server has asked something before it was spoken to
		return
	}
	if m.IsRequest() {
		wire.RequestFor(r.revision, m, r.client)
	}
	_, _ = r.pipe.Post(m)
}

func (r *run) cancelRequest(id int64, reason wire.Raw) {
	m := wire.Notification(wire.MethodCancelled, wire.Field("requestId", wire.Number(id)))
	if reason != nil {
		m.Body.Set("reason", reason)
	}
	r.tell(m)
}

// request asks the server something for the router itself, and waits. A JSON-RPC error is returned as a *wire.Error.
func (r *run) request(ctx context.Context, m *wire.Message) (*wire.Message, error) {
	b, done := r.backend, make(chan outcome, 1)
	var id int64
	b.update(func() {
		id = b.nextID()
		m.ID, r.own[id] = wire.Number(id), done
		r.tell(m)
	})
	select {
	case got := <-done:
		if got.err == nil && got.reply.Error != nil {
			return nil, got.reply.Err()
		}
		return got.reply, got.err
	case <-ctx.Done():
		b.update(func() { delete(r.own, id) })
		return nil, context.Cause(ctx)
	}
}

// answerOwn takes the outcome of a request that is no call's. A late one is dropped.
func (r *run) answerOwn(id int64, reply *wire.Message, err error) {
	done := r.own[id]
	switch {
	case done == nil:
		if r.revision.IsModern() && (err != nil || reply.Error == nil) {
			r.backend.listenAgain(r, id)
		}
	case err != nil:
		done <- outcome{err: err}
	default:
		done <- outcome{reply: reply.Clone()}
	}
	delete(r.own, id)
}

// hold keeps calls waiting until prepare, which may block, has returned.
func (b *Backend) hold(r *run, prepare func()) {
	r.holds++
	go func() {
		prepare()
		b.update(func() { r.holds-- })
	}()
}
