package router

import (
	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// asked is a request that a legacy client has been sent and has not answered.
type asked struct {
	peer     wire.Peer
	call     *call              // nil outside any call
	question *backends.Question // nil if it is part of a modern backend's input_required
	answer   func(*wire.Message)
}

const notDeclared = "the client has not declared that capability"

// Ask implements backends.User.
func (sl *slot) Ask(q *backends.Question, caller backends.Caller) {
	s := sl.session
	c, _ := caller.(*call)
	refusal := func() string {
		s.mu.Lock()
		defer s.mu.Unlock()
		client, peer := s.client.Load(), s.peer
		if c != nil {
			client, peer, c.wasAsked = c.client, c.peer, true
		}
		switch {
		case c != nil && c.done:
			return "the call has ended"
		case !client.CanAnswer(q.Message):
			return notDeclared
		case wouldBreak(client, q.Message.Size()):
			return tooLargeToAsk
		case client.Revision.IsModern() && (c == nil || !mayNeedInput(c.method)):
			return "this client can be asked only during a call"
		case client.Revision.IsModern():
			c.gather(q, sl.restate(q.Message, client))
			return ""
		}
		return s.ask(sl.restate(q.Message, client), &asked{peer, c, q, q.Answer})
	}()
	if refusal != "" {
		q.Refuse(refusal)
	}
}

// restate returns a backend's question as the client is to get it.
func (sl *slot) restate(question *wire.Message, client *wire.Client) *wire.Message {
	m := question.Clone()
	name := sl.name
	if sl.session.router.common != nil && !client.Revision.IsModern() {
		name = "" // the session at the other end adds it
	}
	wire.QuestionFor(client.Revision, m, name)
	return m
}

// ask sends a legacy client a request under an id of the session's. It returns why it could not, if so. s.mu is held.
func (s *Session) ask(m *wire.Message, a *asked) (refusal string) {
	s.lastAsked++
	m.ID = wire.Number(s.lastAsked)
	if err := a.peer.Send(m); err != nil {
		return err.Error()
	}
	s.asked[s.lastAsked] = a
	return ""
}

// answered passes a legacy client's reply to whoever asked. A late one is dropped.
func (s *Session) answered(m *wire.Message) {
	id := wire.ParseNumber(m.ID)
	s.mu.Lock()
	a := s.asked[id]
	delete(s.asked, id)
	s.mu.Unlock()
	if a != nil {
		a.answer(m)
	}
}

// Withdraw implements backends.User.
func (sl *slot) Withdraw(q *backends.Question) {
	s := sl.session
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, a := range s.asked {
		if a.question == q {
			s.retract(id, a)
			return
		}
	}
}

// retract tells the client that a request needs no answer. s.mu is held.
func (s *Session) retract(id int64, a *asked) {
	delete(s.asked, id)
	peer := s.peer
	if a.call != nil && a.call.peer != nil {
		peer = a.call.peer
	}
	_ = peer.Send(wire.Notification(wire.MethodCancelled, wire.Field("requestId", wire.Number(id)))) // at worst a dialog stays open
}

// closeQuestions deals with the open questions of a call that is ending, and returns what is left to do once
// Session.mu, which is held, has been let go. A legacy server names no call when it asks, so after an ordinary end
// its questions may be another call's, and stay open.
func (c *call) closeQuestions(ordinary bool) (later []func()) {
	s := c.session
	if len(s.asked) == 0 && c.bridge == nil { // nearly every call
		return nil
	}
	for id, a := range s.asked {
		if a.call != c || ordinary && a.question != nil {
			continue
		}
		s.retract(id, a)
		if a.question != nil {
			later = append(later, func() { a.question.Refuse("the call was cancelled") })
		}
	}
	if c.bridge != nil {
		later = append(later, c.closeBridge(ordinary)...)
	}
	return later
}
