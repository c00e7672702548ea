package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/socratic-shell/socratic-shell/backends/oauth"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// Dial returns a pipe to the server at def.URL, without touching the network. Logins are kept in the folder home.
// A message over limit bytes is rejected.
//
// Once the server has forgotten the session, every request that did not reach it is lost with wire.ErrNotSent and
// wire.ErrExpired. The calls that it had taken go on, and Closed follows the last of them.
func Dial(def *config.Backend, home string, limit int, to wire.Listener) (wire.Pipe, error) {
	address, err := mcphttp.ParseURL(def.URL)
	if err != nil {
		return nil, err
	}
	account, err := oauth.Open(def, home)
	if err != nil {
		return nil, err
	}
	p := &pipe{
		def: def, url: address, client: account.Client(), limit: limit, to: to,
		calls: map[int64]*call{}, mirrors: map[string][]mcphttp.Mirror{},
	}
	p.ctx, p.stop = context.WithCancel(context.Background())
	return p, nil
}

type pipe struct {
	def    *config.Backend
	url    *url.URL
	client *http.Client
	limit  int
	to     wire.Listener

	ctx  context.Context // ends with the pipe
	stop context.CancelFunc

	mu       sync.Mutex
	calls    map[int64]*call             // requests whose goroutine still runs
	modern   bool                        // the era of the last request
	revision string                      // the last request's, or what initialize agreed
	session  string                      // "" if the server keeps none
	old      *oldStream                  // non-nil once the server is known to speak HTTP+SSE
	barrier  <-chan struct{}             // closed when later messages may leave; nil before the first
	mirrors  map[string][]mcphttp.Mirror // by tool, for those that have any
	expired  bool                        // the server has forgotten the session; no more requests are sent
}

// call is a request in flight.
type call struct {
	id     int64
	method string
	modern bool

	ctx     context.Context // ends with a cancel, the pipe, or soon after the reply
	stop    context.CancelFunc
	settled atomic.Bool // it has had its one outcome: a reply, a loss or a cancel
	left    atomic.Bool // it is on its way, or a cancel has made sure that it never will be

	written  chan struct{} // closed when the request is on a connection
	taken    chan struct{} // closed when the server has begun to answer, or never will
	wrote    sync.Once
	answered sync.Once
}

func (c *call) markWritten() { c.wrote.Do(func() { close(c.written) }) }

func (c *call) markTaken() {
	c.markWritten()
	c.answered.Do(func() { close(c.taken) })
}

var (
	errClosed  = errors.New("the connection is closed")
	errExpired = wire.Mark(wire.ErrExpired, wire.ErrNotSent)
)

// Post implements wire.Pipe.
func (p *pipe) Post(m *wire.Message) (int64, error) {
	out := &outgoing{method: m.Method, body: m.Bytes()}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return 0, errClosed
	}
	if m.IsRequest() {
		p.modern = m.IsModern()
		if p.modern {
			p.revision = m.Meta.Text(wire.KeyRevision)
		} else if m.Method == wire.MethodInitialize {
			p.revision, p.session = "", ""
		}
	}
	if p.modern {
		out.header = modernHeader(m, p.mirrors)
	}
	out.after = p.barrier

	switch {
	case m.IsRequest():
		c := &call{id: wire.ParseNumber(m.ID), method: m.Method, modern: p.modern, written: make(chan struct{}), taken: make(chan struct{})}
		c.ctx, c.stop = context.WithCancel(p.ctx)
		p.calls[c.id] = c
		if m.Method == wire.MethodSetLevel { // it is meant for the calls that follow it
			p.barrier = c.taken
		}
		go p.run(c, out)
	case m.Method == wire.MethodCancelled:
		if c := p.calls[wire.ParseNumber(m.Body.Get("requestId"))]; c != nil && !c.settled.Swap(true) {
			go p.cancel(c, out)
		}
	case m.Method == wire.MethodInitialized:
		opened := make(chan struct{})
		p.barrier = opened
		go p.openSession(out, sync.OnceFunc(func() { close(opened) }))
	case m.IsReply(): // it passes the barrier, since the server may need it to get on
		go p.answer(out)
	default:
		go p.notify(out)
	}
	return 0, nil
}

// Taken implements wire.Pipe.
func (p *pipe) Taken() int64 { return 0 }

// run sees one request through.
func (p *pipe) run(c *call, out *outgoing) {
	out.wait(c.ctx)
	p.mu.Lock()
	expired := p.expired
	p.mu.Unlock()
	err := errExpired
	if !expired && !c.left.Swap(true) {
		err = p.request(c, out)
	}
	c.markTaken()
	c.stop()
	if !c.settled.Swap(true) && p.ctx.Err() == nil {
		p.to.Lost(c.id, err)
	}
	p.update(func() { delete(p.calls, c.id) })
}

// overtaking is how long after a request was written its cancel may follow, if the server has shown no sign of it.
// The two travel on separate connections.
const overtaking = 100 * time.Millisecond

// cancel ends a call. In the modern era closing its response says so; in the legacy era that is only a disconnection.
func (p *pipe) cancel(c *call, notice *outgoing) {
	defer c.stop()
	if c.modern || !c.left.Swap(true) {
		return
	}
	<-c.written
	select {
	case <-c.taken:
	case <-time.After(overtaking):
	}
	p.notify(notice)
}

// expire records that the server has forgotten the session.
func (p *pipe) expire() { p.update(func() { p.expired = true }) }

// update changes the pipe's state, and ends the pipe if its session has expired and no call is left.
func (p *pipe) update(change func()) {
	p.mu.Lock()
	change()
	ended := p.expired && len(p.calls) == 0 && p.ctx.Err() == nil
	if ended {
		p.stop()
	}
	p.mu.Unlock()
	if ended {
		p.client.CloseIdleConnections()
		p.to.Closed(wire.ErrExpired)
	}
}

// goodbye bounds the wait for the request that ends a session. The program may exit as soon as Close returns.
const goodbye = 150 * time.Millisecond

// Close implements wire.Pipe.
func (p *pipe) Close() error {
	p.mu.Lock()
	inSession := p.session != "" && !p.expired && p.ctx.Err() == nil
	p.stop()
	p.mu.Unlock()
	if !inSession {
		p.client.CloseIdleConnections()
		return nil
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer p.client.CloseIdleConnections()
		ctx, cancel := context.WithTimeout(context.Background(), noticeTimeout)
		defer cancel()
		if response, err := p.send(ctx, http.MethodDelete, &outgoing{}); err == nil {
			response.Body.Close()
		}
	}()
	select {
	case <-done:
	case <-time.After(goodbye):
	}
	return nil
}

// errorf returns an error about the server. It names only the origin, as the rest of an address may be a secret.
func (p *pipe) errorf(format string, args ...any) error {
	return fmt.Errorf("%s %w", mcphttp.Origin(p.url), fmt.Errorf(format, args...))
}
