package remote

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// refusal is a response whose status is not 2xx.
type refusal struct {
	status     int
	retryAfter string
	rpcError   wire.Raw // the JSON-RPC error in its body, or nil
	code       int      // of rpcError
	expired    bool     // it says that the session is unknown
}

// maxRefusal is how much of a refusal's body is read.
const maxRefusal = 1 << 20

// readRefusal reads a response that is no success.
func (p *pipe) readRefusal(response *http.Response) refusal {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal))
	r := refusal{status: response.StatusCode, retryAfter: response.Header.Get("Retry-After")}
	var reply struct {
		Error *wire.Error `json:"error"`
	}
	if wire.Unmarshal(body, &reply) == nil && reply.Error != nil && reply.Error.Code < 0 {
		r.rpcError, r.code = wire.Path(body, "error"), reply.Error.Code
		_ = r.rpcError.Compact() // a message holds no line end
	}
	p.mu.Lock()
	inSession := p.old != nil || response.Request.Header.Get(mcphttp.HeaderSession) != ""
	p.mu.Unlock()
	// The only 401 that gets here asks for no credentials, which is how Rust's SDK says that a session is unknown.
	r.expired = inSession && (r.status == http.StatusNotFound || r.status == http.StatusUnauthorized ||
		r.status == http.StatusBadRequest && blamesSession(body))
	return r
}

// blamesSession reports whether the body of a 400 says that the session is unknown. The status for that is 404, but the
// examples of the TypeScript and Python SDKs used 400, and so do the many servers that were copied from them.
func blamesSession(body []byte) bool {
	text := strings.ToLower(string(body))
	return strings.Contains(text, "valid session") || strings.Contains(text, "server not initialized") ||
		strings.Contains(text, "session not found") || strings.Contains(text, "no transport found")
}

// isOfKind reports whether the server objects to the kind of request, rather than to the caller or the moment.
func (r refusal) isOfKind() bool {
	switch r.status {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusUnprocessableEntity:
		return true
	}
	return false
}

// isFinal reports whether the same request, made again, would be refused too.
func (r refusal) isFinal() bool {
	return r.status != 0 && r.status < http.StatusInternalServerError &&
		r.status != http.StatusConflict && r.status != http.StatusTooManyRequests && r.status != http.StatusRequestTimeout
}

// mayBeOldServer reports whether an initialize that was refused like this may have met the HTTP+SSE transport.
func (r refusal) mayBeOldServer() bool {
	return r.isOfKind() && r.code != wire.CodeBadRevision && r.code != wire.CodeHeaderMismatch
}

// refuse settles a call that was refused, or returns why it is lost.
func (p *pipe) refuse(c *call, r refusal) error {
	// An error in reply to an opening would be taken to tell the server's era, of which other statuses say nothing.
	opening := c.method == wire.MethodInitialize || c.method == wire.MethodDiscover
	if r.rpcError != nil && !r.expired && (r.isOfKind() || !opening) {
		receiver{p, c}.Receive(&wire.Message{ID: wire.Number(c.id), Error: r.rpcError})
		return nil
	}
	return p.refusalError(r)
}

// refusalError explains a refusal, and ends the session if that is what it means.
// The body is left out: servers like to repeat the address and the credentials that they were sent.
func (p *pipe) refusalError(r refusal) error {
	status := fmt.Sprintf("HTTP %d %s", r.status, http.StatusText(r.status))
	later := "try again later"
	if seconds, err := strconv.Atoi(r.retryAfter); err == nil {
		later = fmt.Sprintf("try again in %d s", seconds)
	}
	switch {
	case r.expired:
		p.expire()
		return errExpired
	case r.isOfKind():
		return wire.Mark(p.errorf("answered %s; check that url names an MCP endpoint", status), wire.ErrRefused)
	case r.status == http.StatusForbidden:
		return wire.Mark(p.errorf("answered %s; check what the account or the key in headers may do", status), wire.ErrDeclined)
	case r.status == http.StatusRequestEntityTooLarge, r.status == http.StatusRequestHeaderFieldsTooLarge:
		return wire.Mark(p.errorf("answered %s; send less at a time", status), wire.ErrDeclined)
	case r.status == http.StatusTooManyRequests:
		return wire.Mark(p.errorf("answered %s; %s", status, later), wire.ErrDeclined)
	case r.retryAfter != "":
		return p.errorf("answered %s; %s", status, later)
	}
	return p.errorf("answered %s", status)
}
