package backends

import (
	"fmt"
	"maps"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// Question is a request from a legacy server to a client.
type Question struct {
	Message *wire.Message // the user may edit all but its ID

	run  *run
	user User
	call *Call // nil outside any call
	// The calls whose timeouts it holds off. Where the server does not say which call asks, it may be any of the user's.
	holds []*Call
}

// stray is a cancelled call that a shared server may still be working on, and so asking about.
type stray struct {
	user  User
	until time.Time
}

// strayTime is how long a stray counts after its last sign of life, unless it is answered. MCP has no word that
// confirms a cancellation, so nothing else tells when the server has stopped.
const strayTime = 30 * time.Second

// keepStray has a cancelled call count for strayTime from now.
func (r *run) keepStray(id int64, user User) {
	now := time.Now()
	r.sweepStrays.Do(func() { maps.DeleteFunc(r.strays, func(_ int64, s stray) bool { return now.After(s.until) }) })
	r.strays[id] = stray{user, now.Add(strayTime)}
}

// owner returns whose a message is that names no request: a user, or nil if that cannot be told, and if possible a call.
func (b *Backend) owner(r *run, m *wire.Message) (User, *Call) {
	if m.Cause != 0 {
		if c := b.calls[m.Cause]; c != nil {
			return c.User, c
		}
	}
	var best *Call
	for _, c := range b.calls {
		switch {
		case c.run != r:
		case best != nil && c.User != best.User:
			return nil, nil
		case best == nil || c.likelierToAsk(best):
			best = c
		}
	}
	if b.purpose == ForSharing {
		if best == nil || m.Cause != 0 || r.othersMayAsk(best.User) {
			return nil, nil
		}
	} else if best == nil {
		for user := range b.users {
			return user, nil
		}
		return nil, nil
	}
	return best.User, best
}

// likelierToAsk compares two calls of one user. One that has waited for an answer since long ago is the least likely:
// its client may have walked away, and a question given to it would keep the real asker waiting.
func (c *Call) likelierToAsk(than *Call) bool {
	switch {
	case c.questions > 0 && than.questions > 0:
		return c.askedAt.After(than.askedAt)
	case c.questions == than.questions:
		return c.id > than.id
	}
	return c.questions == 0
}

func (r *run) othersMayAsk(than User) bool {
	for _, s := range r.strays {
		if s.user != than && time.Now().Before(s.until) {
			return true
		}
	}
	return false
}

func (c *Call) caller() Caller {
	if c == nil {
		return nil
	}
	return c.Caller
}

// maxQuestions bounds the open questions of one run.
const maxQuestions = 10_000

func (b *Backend) ask(r *run, m *wire.Message) {
	user, c := b.owner(r, m)
	if user == nil || len(r.questions) >= maxQuestions {
		reason := `it cannot be told which client the question is for; a server that asks is best run with share = "session"`
		if user != nil {
			reason = fmt.Sprintf("%d questions already wait for an answer", maxQuestions)
		}
		r.tell(wire.Unanswered(m, reason))
		b.then(func() { b.log.note("refused %s: %s", m.Method, reason) })
		return
	}
	q := &Question{Message: m.Clone(), run: r, user: user, call: c}
	q.Message.Meta.Take("io.modelcontextprotocol/related-task") // the client knows of no task
	r.questions[string(m.ID)] = q
	if c != nil {
		c.questions++
		c.askedAt = time.Now()
		for _, other := range b.calls {
			if other == c || other.run == r && m.Cause != c.id { // all are this user's, or there would be no owner
				other.held++
				q.holds = append(q.holds, other)
			}
		}
	}
	b.then(func() { user.Ask(q, c.caller()) })
}

// forget closes a question, and reports whether it was open.
func (b *Backend) forget(q *Question) bool {
	if q == nil || q.run.questions[string(q.Message.ID)] != q {
		return false
	}
	delete(q.run.questions, string(q.Message.ID))
	if q.call != nil {
		q.call.questions--
	}
	for _, c := range q.holds {
		c.held--
		if c.run != nil {
			b.extend(c, time.Now())
		}
	}
	return true
}

func (b *Backend) withdraw(q *Question) {
	if b.forget(q) {
		b.then(func() { q.user.Withdraw(q) })
	}
}

// Answer sends the server a reply, whose ID it sets.
func (q *Question) Answer(reply *wire.Message) {
	b := q.run.backend
	b.update(func() {
		if b.forget(q) {
			reply.ID = q.Message.ID
			q.run.tell(reply)
		}
	})
}

// Refuse tells the server that the client cannot be asked.
func (q *Question) Refuse(reason string) { q.Answer(wire.Unanswered(q.Message, reason)) }

// Reassign looks for another owner, when the call that the question was given to has ended before it could be asked.
func (q *Question) Reassign() {
	b := q.run.backend
	b.update(func() {
		if b.forget(q) {
			b.ask(q.run, q.Message)
		}
	})
}
