package backends

import (
	"errors"
	"fmt"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// Receive implements wire.Listener.
func (r *run) Receive(m *wire.Message) {
	var c *Call
	defer func() {
		if cause := recover(); cause != nil {
			if err := Panicked(cause); c != nil {
				c.Caller.Fail(err)
			}
		}
	}()
	b := r.backend
	if !m.IsReply() {
		r.notice(m)
		return
	}
	if m.Error != nil && wire.ParseNumber(m.ID) == 0 {
		b.log.note("it sent an error that names no request: %s", m.Error)
	}
	var restarted bool
	var from wire.Revision
	b.update(func() {
		r.silence, from = 0, r.revision
		c = b.answered(r, wire.ParseNumber(m.ID), m)
		if c != nil && c.Request.Method == wire.MethodCallTool && m.Error == nil && !m.NeedsInput() {
			restarted, c.user.lostState = c.user.lostState, false
		}
	})
	if c != nil {
		c.Caller.Reply(m, from, restarted)
	}
}

// answered takes a reply, and returns the call that it ends, if any.
func (b *Backend) answered(r *run, id int64, reply *wire.Message) *Call {
	c := b.calls[id]
	if c == nil || c.run != r {
		delete(r.strays, id)
		r.answerOwn(id, reply, nil)
		return nil
	}
	if c.AsTask && b.awaitTask(c, reply) {
		return nil
	}
	b.settle(c)
	b.fuse.worked()
	if reply.Error == nil || c.tries > 1 {
		return c
	}
	// These errors are about what the router sent, and say that the call was not run.
	switch refusal, modern := reply.Err(), r.revision.IsModern(); {
	case modern && refusal.Code == wire.CodeHeaderMismatch, r.isBrokered() && refusal.Message == ErrToolChanged.Message:
		b.hold(r, func() { _ = r.list(toolLists) }) // if that fails, so will the second try
	case modern && refusal.Code == wire.CodeBadRevision:
		b.eras = Eras{}
		b.detach(r)
	default:
		return c
	}
	b.wait(c, 0, time.Now())
	return nil
}

// notice takes a request or a notification.
func (r *run) notice(m *wire.Message) {
	b := r.backend
	if m.Method == wire.MethodLog {
		b.log.note("%s: %s", m.Body.Text("level"), m.Body.Get("data"))
	}
	var progressed *Call
	var again bool
	b.update(func() {
		r.silence = 0
		switch {
		case r.ended:
		case m.Method == wire.MethodProgress:
			progressed = b.progressed(r, wire.ParseNumber(m.Body.Get("progressToken")))
			again = progressed != nil && progressed.tries > 1
		case m.Method == wire.MethodPing && m.IsRequest():
			r.tell(wire.Result(m.ID.Clone()))
		case m.IsRequest():
			b.ask(r, m)
		case m.Method == wire.MethodCancelled && r.revision.IsModern(): // it has nothing else to cancel
			b.listenAgain(r, wire.ParseNumber(m.Body.Get("requestId")))
		case m.Method == wire.MethodCancelled:
			b.withdraw(r.questions[string(m.Body.Get("requestId"))])
		case m.Method == wire.MethodListening:
			b.listening(r, wire.ParseNumber(m.Meta.Get(wire.KeySubscription)))
		case m.Method == wire.MethodUpdated:
			b.updated(m)
		case m.Method == wire.MethodLog, m.Method == wire.MethodElicitationDone:
			if user, c := b.owner(r, m); user != nil {
				b.then(func() { user.Notify(m, c.caller()) })
			}
		default:
			r.listChanged(m.Method)
		}
	})
	if progressed != nil {
		progressed.Caller.Progress(m, again)
	}
}

// progressed returns the call that a progress token stands for, if any, and holds its timeout off.
func (b *Backend) progressed(r *run, token int64) *Call {
	c := b.calls[token]
	if c == nil {
		c = r.tasks[token]
	}
	if c == nil || c.run != r {
		if s, ok := r.strays[token]; ok {
			r.keepStray(token, s.user)
		}
		return nil
	}
	b.extend(c, time.Now())
	return c
}

// Reject implements wire.Listener. A reply that cannot be read fails its call, and a question that is too
// large is refused. Anything else is only logged.
func (r *run) Reject(bad *wire.BadFrame) {
	if bad.IsReply && bad.ID != nil {
		r.Lost(wire.ParseNumber(bad.ID), wire.Mark(fmt.Errorf("its reply was refused: %w", bad.Err), wire.ErrDeclined))
		return
	}
	if bad.ID != nil && errors.Is(bad.Err, wire.ErrTooLarge) {
		r.backend.update(func() { r.tell(bad.Reply()) })
	}
	r.backend.log.note("skipped a line on stdout (%v): %s", bad.Err, bad.Head)
}

// Lost implements wire.Listener.
func (r *run) Lost(id int64, err error) {
	b := r.backend
	b.update(func() {
		if errors.Is(err, wire.ErrExpired) && r.ready {
			b.detach(r)
		}
		c := b.calls[id]
		if c == nil || c.run != r {
			r.answerOwn(id, nil, err)
			return
		}
		if errors.Is(err, wire.ErrDeclined) || errors.Is(err, wire.ErrNeedsUser) {
			b.settle(c)
			b.fail(c, b.failure(err))
			return
		}
		notSent := errors.Is(err, wire.ErrNotSent)
		if !errors.Is(err, wire.ErrExpired) && (!notSent || c.tries >= maxTries) { // tries in a row meet one fault
			b.blame(err, c.sent)
		}
		b.lose(c, err, notSent)
	})
}

// Closed implements wire.Listener.
func (r *run) Closed(err error) {
	b := r.backend
	b.update(func() {
		if errors.Is(err, wire.ErrExpired) || b.run != r {
			b.end(r, err, asPlanned)
		} else {
			b.end(r, err, crashed)
		}
	})
}
