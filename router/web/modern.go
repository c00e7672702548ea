package web

import (
	"net/http"

	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// takeModern serves a message of the era without sessions.
func (e *exchange) takeModern(m *wire.Message) {
	if !m.IsRequest() { // this era cancels by closing the response, and has no request for a client to answer
		if revision := e.revision(); revision != "" && !revision.IsKnown() {
			e.badRequest(nil, revision.Unsupported())
		} else {
			e.w.WriteHeader(http.StatusAccepted)
		}
		return
	}
	if !e.join(sessionKey{transport: stateless}, true) {
		return
	}
	if refusal := e.checkModern(m); refusal != nil {
		e.badRequest(m.ID, refusal)
		return
	}
	e.dispatch(frame{message: m})
}

// checkModern holds a request's headers to its body. A gateway in front may have let it in by the headers alone.
func (e *exchange) checkModern(m *wire.Message) *wire.Error {
	client, refusal := wire.ModernClient(m, e.session.client.Load())
	switch {
	case refusal != nil && refusal.Code != wire.CodeBadRevision:
		return refusal
	case string(e.revision()) != m.Meta.Text(wire.KeyRevision):
		return mismatch(mcphttp.HeaderRevision)
	case refusal != nil:
		return refusal
	case header(e.r, mcphttp.HeaderMethod) != m.Method:
		return mismatch(mcphttp.HeaderMethod)
	}
	e.session.client.Store(client)

	name, isNamed := m.Target()
	if sent, ok := mcphttp.Decode(header(e.r, mcphttp.HeaderName)); isNamed && (!ok || sent != name) {
		return mismatch(mcphttp.HeaderName)
	}
	if m.Method != wire.MethodCallTool {
		return nil
	}
	if tool := e.session.Tool(e.r.Context(), name); tool != nil {
		for _, mirror := range mcphttp.ToolMirrors(tool.Rest) {
			if !mirror.Matches(e.r.Header.Values(mirror.Header), m.Body.Get("arguments")) {
				return mismatch(mirror.Header)
			}
		}
	}
	return nil
}

func mismatch(header string) *wire.Error {
	return wire.Errorf(wire.CodeHeaderMismatch, "the header %s is missing, or does not match the body", header)
}

// modernStatus returns the status of a response that holds only an error.
func modernStatus(code int) int {
	switch code {
	case wire.CodeNoMethod:
		return http.StatusNotFound
	case wire.CodeHeaderMismatch, wire.CodeMissingCapability, wire.CodeBadRevision:
		return http.StatusBadRequest
	}
	return http.StatusOK
}
