package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// oldStream is a session of the HTTP+SSE transport: messages are posted to one address, and all that the server says
// comes on one stream. The session ends with that stream.
type oldStream struct {
	endpoint *url.URL
	ended    chan struct{} // closed once the stream's last message has been passed on
}

// endpointWait is how long a stream may take to name its endpoint.
const endpointWait = 10 * time.Second

// tryOldServer sends initialize over HTTP+SSE. It reports false if the server does not speak that either.
func (p *pipe) tryOldServer(c *call, initialize *outgoing) (found bool, err error) {
	ctx, cancel := context.WithCancel(p.ctx)
	impatient := time.AfterFunc(endpointWait, cancel)
	response, err := p.send(ctx, http.MethodGet, &outgoing{}) //nolint:bodyclose // by hangUp, maybe in another goroutine
	if err != nil {
		cancel()
		return errors.Is(err, wire.ErrNeedsUser), err
	}
	s := &stream{receiver: receiver{pipe: p}}
	s.events.Open(response.Body)
	hangUp := func() {
		cancel()
		s.events.Close()
		response.Body.Close()
	}
	endpoint := readEndpoint(response, &s.events)
	if !impatient.Stop() || endpoint == nil {
		hangUp()
		return false, nil
	}
	if !mcphttp.SameOrigin(endpoint, p.url) {
		hangUp()
		return true, p.errorf("wants its messages sent to another origin, %s, where credentials must not follow", mcphttp.Origin(endpoint))
	}
	endpoint.User = p.url.User

	old := &oldStream{endpoint, make(chan struct{})}
	p.update(func() { p.old = old })
	go func() {
		defer hangUp()
		_ = s.readMessages() // however it ended, the session is over
		p.expire()
		close(old.ended)
	}()
	return true, p.request(c, initialize)
}

// readEndpoint returns the address that a response's first event names, or nil.
func readEndpoint(response *http.Response, events *mcphttp.Events) *url.URL {
	if !isSuccess(response) || mediaType(response) != mcphttp.EventStream || events.Next() != nil {
		return nil
	}
	data, err := io.ReadAll(io.LimitReader(events, 8<<10))
	if err != nil || events.Type != "endpoint" {
		return nil
	}
	endpoint, _ := response.Request.URL.Parse(strings.TrimSpace(string(data)))
	return endpoint
}

// awaitOldReply waits until a call that the server has taken is settled, or can no longer be.
func (p *pipe) awaitOldReply(c *call, old *oldStream) error {
	select {
	case <-c.ctx.Done():
		return nil
	case <-old.ended:
		return p.dropped(nil)
	}
}
