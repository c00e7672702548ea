package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

const (
	// linger is how long a stream may stay open after its reply. One that ends by itself leaves its connection for the next call.
	linger = time.Second
	// listenWait is how long requests are held back for the session's stream, whose headers some servers do not flush.
	listenWait = 500 * time.Millisecond
	// steady is how long a stream must last for its end not to count as a failure.
	steady = 5 * time.Second
	// resumeTries bounds the tries in a row that bring a broken call no further.
	resumeTries = 4
)

// errEndpoint ends a stream that turns out to be of the HTTP+SSE transport.
var errEndpoint = errors.New("it speaks the HTTP+SSE transport")

// stream is a run of events that may span several responses.
type stream struct {
	receiver
	events mcphttp.Events
	pauses *backoff.ExponentialBackOff // nil until it first breaks
	broken int                         // ends in a row that brought nothing new
}

// read passes on the messages of one response, until it ends.
func (s *stream) read(body io.Reader) error {
	began, lastID := time.Now(), s.events.LastID
	s.events.Open(body)
	defer s.events.Close()
	err := s.readMessages()
	if s.events.LastID != lastID || time.Since(began) > steady {
		s.pauses, s.broken = nil, 0
	}
	return err
}

func (s *stream) readMessages() error {
	for lingering := false; ; {
		if err := s.events.Next(); err != nil {
			return err
		}
		var err error
		switch s.events.Type {
		case "", "message":
			err = wire.ReadFrame(&s.events, s.limit, s.receiver)
		case "endpoint":
			return errEndpoint
		default:
			_, err = io.Copy(io.Discard, &s.events)
		}
		if err != nil {
			return err
		}
		if s.own != nil && s.own.settled.Load() && !lingering {
			lingering = true
			defer time.AfterFunc(linger, s.own.stop).Stop()
		}
	}
}

func newPauses() *backoff.ExponentialBackOff {
	return backoff.NewExponentialBackOff(backoff.WithInitialInterval(100*time.Millisecond),
		backoff.WithMultiplier(2), backoff.WithMaxInterval(30*time.Second), backoff.WithMaxElapsedTime(0))
}

// pause waits before a broken stream is asked for again. It reports false if ctx ends first.
func (s *stream) pause(ctx context.Context) bool {
	if s.pauses == nil {
		s.pauses = newPauses()
	}
	s.broken++
	select {
	case <-time.After(max(s.events.Retry, s.pauses.NextBackOff())):
		return true
	case <-ctx.Done():
		return false
	}
}

// get asks for the stream from after its last event, calls opened once the server has answered, and reads to the end.
// It returns the refusal, if there was one.
func (s *stream) get(ctx context.Context, opened func(ok bool)) refusal {
	out := &outgoing{}
	if s.events.LastID != "" {
		out.header = http.Header{mcphttp.HeaderLastEvent: {s.events.LastID}}
	}
	response, err := s.send(ctx, http.MethodGet, out)
	if err != nil {
		opened(false)
		return refusal{}
	}
	defer response.Body.Close()
	ok := isSuccess(response) && mediaType(response) == mcphttp.EventStream
	if opened(ok); !ok {
		return s.readRefusal(response)
	}
	_ = s.read(response.Body) // however it ended, the caller's choice is the same
	return refusal{}
}

// follow reads a call's stream. If that breaks in the legacy era after an event with an id, it asks for the rest.
func (p *pipe) follow(c *call, body io.Reader) error {
	s := stream{receiver: receiver{p, c}}
	err := s.read(body)
	if errors.Is(err, errEndpoint) {
		return err
	}
	for !c.modern && !c.settled.Load() && s.events.LastID != "" && s.broken < resumeTries && s.pause(c.ctx) {
		refused := s.get(c.ctx, func(bool) {})
		if refused.expired {
			p.expire()
		}
		if refused.isFinal() {
			break
		}
	}
	if c.settled.Load() {
		return nil
	}
	return p.dropped(err)
}

// openSession ends the legacy handshake, and then keeps open the stream for what belongs to no call.
// It calls ready once later requests may follow: a server drops what it has to say while that stream is missing.
func (p *pipe) openSession(initialized *outgoing, ready func()) {
	defer ready()
	p.notify(initialized)
	p.mu.Lock()
	isOld := p.old != nil
	p.mu.Unlock()
	if isOld {
		return
	}
	defer time.AfterFunc(listenWait, ready).Stop()
	s := stream{receiver: receiver{pipe: p}}
	for hadStream := false; ; {
		refused := s.get(p.ctx, func(ok bool) {
			hadStream = hadStream || ok
			ready()
		})
		switch {
		case refused.expired && hadStream: // a server that never offered the stream may just have no route for GET
			p.expire()
			return
		case refused.isFinal() && s.events.LastID != "": // it may have lost the events and still have the stream
			s.events.LastID = ""
		case refused.isFinal():
			return
		}
		if !s.pause(p.ctx) {
			return
		}
	}
}
