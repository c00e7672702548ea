package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"mime"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// outgoing is an HTTP request that has yet to be made.
type outgoing struct {
	method string // of the message in body
	body   []byte
	header http.Header     // beyond those of the session
	after  <-chan struct{} // it leaves once this is closed; may be nil
}

func (out *outgoing) wait(ctx context.Context) {
	if out.after != nil {
		select {
		case <-out.after:
		case <-ctx.Done():
		}
	}
}

// send makes an HTTP request in the session.
func (p *pipe) send(ctx context.Context, method string, out *outgoing) (*http.Response, error) {
	p.mu.Lock()
	address, session, revision := p.url, p.session, p.revision
	if p.old != nil {
		address = p.old.endpoint
	}
	p.mu.Unlock()
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(out.body))
	if err != nil {
		return nil, mcphttp.Cause(err)
	}
	mcphttp.SetHeaders(request, p.def.Headers)
	maps.Copy(request.Header, out.header)
	switch method {
	case http.MethodPost:
		request.Header.Set("Content-Type", mcphttp.JSON)
		request.Header.Set("Accept", mcphttp.JSON+", "+mcphttp.EventStream)
	case http.MethodGet:
		request.Header.Set("Accept", mcphttp.EventStream)
	}
	if session != "" {
		request.Header.Set(mcphttp.HeaderSession, session)
	}
	if revision != "" {
		request.Header.Set(mcphttp.HeaderRevision, revision)
	}
	response, err := p.client.Do(request)
	if err != nil {
		return nil, mcphttp.Cause(err)
	}
	return response, nil
}

// request sends a request and passes on what comes back. Its error matters only if the call is still unsettled.
func (p *pipe) request(c *call, out *outgoing) error {
	response, err := p.post(c, out)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	c.markTaken()

	p.mu.Lock()
	old := p.old
	if c.method == wire.MethodInitialize && old == nil && isSuccess(response) {
		p.session = response.Header.Get(mcphttp.HeaderSession)
	}
	p.mu.Unlock()
	var refused refusal
	switch {
	case !isSuccess(response):
		refused = p.readRefusal(response)
	case old != nil:
		discard(response)
		return p.awaitOldReply(c, old)
	default:
		if err = p.readReply(c, response); !errors.Is(err, errEndpoint) {
			return err
		}
		// The server took the POST for a GET, and opened a stream.
		response.Body.Close()
		refused.status = http.StatusMethodNotAllowed
	}
	if c.method == wire.MethodInitialize && old == nil && refused.mayBeOldServer() {
		if found, err := p.tryOldServer(c, out); found {
			return err
		}
	}
	return p.refuse(c, refused)
}

// post sends a request, and says in its error whether the server can have got it.
func (p *pipe) post(c *call, out *outgoing) (*http.Response, error) {
	// The client tries again by itself only where nothing was acted on, so the last try tells.
	var connected atomic.Bool
	ctx := httptrace.WithClientTrace(c.ctx, &httptrace.ClientTrace{
		GetConn:      func(string) { connected.Store(false) },
		GotConn:      func(httptrace.GotConnInfo) { connected.Store(true) },
		WroteRequest: func(httptrace.WroteRequestInfo) { c.markWritten() },
	})
	response, err := p.send(ctx, http.MethodPost, out)
	switch {
	case err == nil, errors.Is(err, wire.ErrNotSent), errors.Is(err, mcphttp.ErrRedirect):
		return response, err
	case !connected.Load():
		return nil, wire.Mark(p.errorf("cannot be reached: %w", err), wire.ErrNotSent)
	}
	return nil, p.dropped(err)
}

func (p *pipe) dropped(err error) error {
	if err == nil || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return p.errorf("closed the connection before it replied")
	}
	return p.errorf("closed the connection before it replied: %w", err)
}

// readReply reads the body of a request's response.
func (p *pipe) readReply(c *call, response *http.Response) error {
	switch kind := mediaType(response); {
	case kind == mcphttp.EventStream:
		return p.follow(c, response.Body)
	case kind == mcphttp.JSON:
		if err := wire.ReadFrame(response.Body, p.limit, receiver{p, c}); err != nil {
			return p.dropped(err)
		}
		if c.settled.Load() {
			return nil
		}
		return p.errorf("answered with JSON that is no reply; check that url names an MCP endpoint")
	case response.StatusCode == http.StatusAccepted || kind == "":
		return wire.Mark(p.errorf("took the request and gave no reply"), wire.ErrRefused)
	default:
		return p.errorf("answered with %s; check that url names an MCP endpoint", kind)
	}
}

// noticeTimeout bounds a request that nobody waits for.
const noticeTimeout = 30 * time.Second

// notify sends a notification. A failure can only be logged.
func (p *pipe) notify(out *outgoing) {
	out.wait(p.ctx)
	p.logFailure(out, p.deliver(out))
}

// answer sends the reply to a server's question, with a few more tries: a call waits for it, and a second copy does no harm.
func (p *pipe) answer(out *outgoing) {
	pauses := backoff.WithContext(backoff.WithMaxRetries(newPauses(), resumeTries), p.ctx)
	p.logFailure(out, backoff.Retry(func() error { return p.deliver(out) }, pauses))
}

// deliver posts a message that has no reply.
func (p *pipe) deliver(out *outgoing) error {
	ctx, cancel := context.WithTimeout(p.ctx, noticeTimeout)
	defer cancel()
	response, err := p.send(ctx, http.MethodPost, out)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if isSuccess(response) {
		return nil
	}
	refused := p.readRefusal(response)
	if err = p.refusalError(refused); refused.isFinal() {
		return backoff.Permanent(err)
	}
	return err
}

func (p *pipe) logFailure(out *outgoing, err error) {
	if err != nil && p.ctx.Err() == nil {
		slog.Debug("a message was not delivered", "backend", p.def.Name, "method", out.method, "error", p.def.Mask(err.Error()))
	}
}

func isSuccess(response *http.Response) bool { return response.StatusCode/100 == 2 }

func mediaType(response *http.Response) string {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return kind
}

// discard reads a short body, so that its connection can be used again.
func discard(response *http.Response) { _, _ = io.CopyN(io.Discard, response.Body, 4<<10) }
