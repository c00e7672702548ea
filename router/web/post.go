package web

import (
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router"
)

// crowd is how many POSTs must be open for the server to count as busy.
const crowd = 4

// lastWithBatches is the last revision that allows them.
const lastWithBatches wire.Revision = "2025-03-26"

// exchange is one HTTP request that has passed the guard, and its response.
type exchange struct {
	server    *Server
	token     string
	w         http.ResponseWriter
	r         *http.Request
	streaming bool // the head of an event stream has been written

	// These are set as the body of a POST is read.
	hasFrame bool
	isBatch  bool
	batch    []frame
	session  *session
	box      *outbox // nil if no reply is due on this response
	reader   chan struct{}
	ticket   router.Ticket
}

// frame is a message, or what was sent in place of one.
type frame struct {
	message *wire.Message
	bad     *wire.BadFrame
}

func (f frame) wantsReply() bool {
	if f.bad != nil {
		return !f.bad.IsReply
	}
	return f.message.IsRequest()
}

func (e *exchange) post() {
	defer e.leave()
	e.readBody()
	if e.box == nil {
		return
	}
	e.relay()
	if e.box.isModern {
		e.ticket.Cancel() // a modern client cancels by going away; a legacy one may come back to do so
	}
}

func (e *exchange) leave() {
	if e.session != nil {
		e.session.leave()
	}
}

// readBody hands the body's messages to a session, or answers why not. A single message is not copied for that.
func (e *exchange) readBody() {
	limit := e.server.maxBody.Load()
	var err error = &http.MaxBytesError{Limit: limit}
	if length := e.r.ContentLength; length <= limit {
		body := e.r.Body
		if length < 0 {
			body = http.MaxBytesReader(e.w, body, limit)
		}
		err = wire.ReadFrame(body, int(limit), e)
	}
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		http.Error(e.w, fmt.Sprintf("the body is over max_message_size (%s)", humanize.Bytes(uint64(limit))), http.StatusRequestEntityTooLarge)
	case err != nil:
		http.Error(e.w, "the body was cut short", http.StatusBadRequest)
	case !e.hasFrame:
		e.badRequest(nil, wire.Errorf(wire.CodeParse, "the body is empty; send a JSON-RPC message"))
	case e.isBatch:
		e.takeBatch()
	}
}

// BeginBatch implements wire.BatchReceiver.
func (e *exchange) BeginBatch() { e.isBatch = true }

func (e *exchange) badRequest(id wire.Raw, refusal *wire.Error) {
	e.fail(http.StatusBadRequest, refusal.Reply(id))
}

// Receive implements wire.Receiver.
func (e *exchange) Receive(m *wire.Message) {
	e.hasFrame = true
	switch {
	case e.isBatch:
		e.batch = append(e.batch, frame{message: m.Clone()})
	case e.session != nil: // the address named it
		e.dispatch(frame{message: m})
	case m.IsModern() || e.revision().IsModern():
		e.takeModern(m)
	case m.Method == wire.MethodInitialize && m.IsRequest():
		if e.join(newKey(streamable), true) {
			e.w.Header().Set(mcphttp.HeaderSession, e.session.key.id)
			e.dispatch(frame{message: m})
		}
	case e.joinNamed(m.ID):
		e.dispatch(frame{message: m})
	}
}

// Reject implements wire.Receiver.
func (e *exchange) Reject(bad *wire.BadFrame) {
	e.hasFrame = true
	if e.isBatch {
		e.batch = append(e.batch, frame{bad: bad})
		return
	}
	if bad.IsReply { // the backend that asked must not be left waiting
		if e.session == nil {
			e.session, _ = e.server.join(e.token, sessionKey{streamable, header(e.r, mcphttp.HeaderSession)}, false)
		}
		if e.session != nil {
			e.session.Reject(bad, nil)
		}
	}
	e.fail(http.StatusBadRequest, bad.Reply())
}

func (e *exchange) takeBatch() {
	standsAlone := func(f frame) bool {
		return f.message != nil && (f.message.IsModern() || f.message.Method == wire.MethodInitialize)
	}
	switch {
	case e.revision() > lastWithBatches || slices.ContainsFunc(e.batch, standsAlone):
		e.badRequest(nil, wire.Errorf(wire.CodeInvalidRequest, "send these messages one by one: only MCP %s has batches, and not for initialize", lastWithBatches))
	case e.session != nil || e.joinNamed(nil):
		e.dispatch(e.batch...)
	}
	e.batch = nil
}

// dispatch gives frames to the session. The response is then complete, unless e.box is set.
func (e *exchange) dispatch(frames ...frame) {
	due := 0
	for _, f := range frames {
		if f.wantsReply() {
			due++
		}
	}
	peer := e.session.stream
	if due == 0 || e.session.key.transport == oldSSE {
		e.w.WriteHeader(http.StatusAccepted)
	} else {
		peer = &outbox{
			limit: e.server.queueLimit(), isBatch: e.isBatch, isModern: e.session.key.transport == stateless,
			jsonOnly: !e.acceptsEvents(), status: http.StatusOK, due: due,
		}
		e.attach(peer)
	}
	for _, f := range frames {
		if f.bad != nil {
			e.session.Reject(f.bad, peer)
		} else {
			e.ticket = e.session.Handle(f.message, peer)
		}
	}
	// The write to the backend comes when the body's reader returns. If others go first, one write serves them all.
	if e.server.posts.Load() > crowd {
		runtime.Gosched()
	}
}

func (e *exchange) acceptsEvents() bool {
	accept := header(e.r, "Accept")
	return accept == "" || strings.Contains(accept, mcphttp.EventStream) || strings.Contains(accept, "/*")
}

func (e *exchange) revision() wire.Revision {
	return wire.Revision(header(e.r, mcphttp.HeaderRevision))
}

// join sets e.session, or answers why it cannot. With open, a session that is missing is begun.
func (e *exchange) join(key sessionKey, open bool) bool {
	var err error
	if e.session, err = e.server.join(e.token, key, open); err != nil {
		e.refuse(err)
	}
	return err == nil
}

// joinNamed joins the legacy session that the headers name. An error is the reply to the request with this id.
func (e *exchange) joinNamed(id wire.Raw) bool {
	revision, name := e.revision(), header(e.r, mcphttp.HeaderSession)
	switch {
	case revision != "" && !revision.IsKnown():
		e.badRequest(id, revision.Unsupported())
	case name == "":
		e.badRequest(id, wire.Errorf(wire.CodeInvalidRequest, "the header %s is missing; send initialize first, and then the id that it gives", mcphttp.HeaderSession))
	default:
		return e.join(sessionKey{streamable, name}, false)
	}
	return false
}
