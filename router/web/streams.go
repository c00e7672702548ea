package web

import (
	"fmt"
	"net/http"

	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// namesSession reports whether the request is a legacy client's, after initialize.
func (e *exchange) namesSession() bool {
	return header(e.r, mcphttp.HeaderSession) != "" && e.revision() != wire.Modern
}

// listen streams what belongs to no request. A new stream replaces the last, whose connection may have died unseen.
func (e *exchange) listen() {
	defer e.leave()
	if e.joinNamed(nil) {
		e.attach(e.session.stream)
		e.relay()
	}
}

func (e *exchange) delete() {
	defer e.leave()
	if e.joinNamed(nil) {
		e.session.end()
		e.w.WriteHeader(http.StatusNoContent)
	}
}

// oldSSEKey names the session in the address that a client of the old transport posts to.
const oldSSEKey = "sessionId"

// openOldSSE begins a session of the old transport, which lasts as long as this response.
func (e *exchange) openOldSSE() {
	defer e.leave()
	if !e.join(newKey(oldSSE), true) {
		return
	}
	s := e.session
	defer s.end()
	go func() {
		<-s.Done() // the router gives up on a client that takes no replies
		s.end()
	}()
	e.attach(s.stream)
	e.beginEvents()
	fmt.Fprintf(e.w, "event: endpoint\ndata: /sse?%s=%s\n\n", oldSSEKey, s.key.id)
	e.relay()
}

func (e *exchange) postOldSSE() {
	defer e.leave()
	if e.join(sessionKey{oldSSE, e.r.URL.Query().Get(oldSSEKey)}, false) {
		e.readBody()
	}
}
