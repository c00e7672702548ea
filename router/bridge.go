package router

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// The eras differ in how a server asks a client something. A legacy server sends a request while the call stays open.
// A modern one ends the call with input_required, and is called again with the answers. This file carries each over to
// the other: it loops for a legacy client, and parks the call for a modern one.

const (
	maxRounds  = 10
	roundPause = 100 * time.Millisecond // before a round that asked nothing is repeated
	gatherTime = 20 * time.Millisecond  // questions that come this close together share a round
	parkTime   = 10 * time.Minute
)

// bridge is the state of a call whose questions cross between eras. Session.mu guards it.
type bridge struct {
	rounds int

	// For a legacy client.
	elicitations []wire.Raw // ids of the URL elicitations that it is to be told the end of

	// For a modern client.
	open    map[string]parkedQuestion // by key
	lastKey int
	state   string      // non-empty while the call is parked
	timer   *time.Timer // ends the gathering, or the wait for a retry
	outcome *wire.Message
	from    wire.Revision // of outcome, which came while the call was parked
}

type parkedQuestion struct {
	request  *wire.Message
	question *backends.Question // nil for a URL that an error asked for: the call is made again once that is accepted
}

func mayNeedInput(method string) bool {
	return method == wire.MethodCallTool || method == wire.MethodGetPrompt || method == wire.MethodRead
}

// crossing returns the call's bridge. Session.mu is held.
func (c *call) crossing() *bridge {
	if c.bridge == nil {
		c.bridge = &bridge{open: map[string]parkedQuestion{}}
	}
	return c.bridge
}

// cross takes a reply that asks for something in a way that the client's era lacks, and reports whether it was one.
func (c *call) cross(reply *wire.Message, from wire.Revision) bool {
	switch modern := c.out.Client.Revision.IsModern(); {
	case !modern && from.IsModern() && reply.NeedsInput():
		c.loop(reply.Clone())
		return true
	case modern && !from.IsModern() && reply.Error != nil && mayNeedInput(c.method):
		return reply.Err().Code == wire.CodeNeedsURL && c.parkURLs(reply.Err())
	}
	return false
}

// loop puts a modern backend's questions to a legacy client, and then calls again with the answers.
func (c *call) loop(round *wire.Message) {
	s, requests := c.session, wire.ParseObject(round.Body.Get("inputRequests"))
	answers := wire.Object{}
	again := func() {
		params := &c.request().Body
		params.Take("inputResponses")
		params.Take("requestState")
		if len(answers) > 0 {
			params.Set("inputResponses", answers.Raw())
		}
		if state := round.Body.Get("requestState"); state != nil {
			params.Set("requestState", state)
		}
		c.forward(c.slot, time.Now(), nil)
	}
	take := func(key string, answer *wire.Message) {
		if refusal := answer.Err(); refusal != nil {
			c.Fail(fmt.Errorf("backend %q needs an answer from the client, which gave none: %s", c.slot.name, refusal.Message))
			return
		}
		s.mu.Lock()
		answers = append(answers, wire.Field(key, answer.Content().Clone()))
		complete := len(answers) == len(requests)
		s.mu.Unlock()
		if complete {
			again()
		}
	}

	s.mu.Lock()
	b := c.crossing()
	b.rounds++
	c.pace.mixed = true
	var refused []func()
	tooMany := b.rounds > maxRounds
	for _, request := range requests {
		if c.done || tooMany {
			break
		}
		m := &wire.Message{Method: wire.Unquote(wire.Path(request.Value, "method"))}
		m.SetContent(wire.Path(request.Value, "params"))
		refusal := notDeclared
		if c.client.CanAnswer(m) {
			m = c.slot.restate(m, c.client)
			if id := m.Body.Get("elicitationId"); id != nil {
				b.elicitations = append(b.elicitations, id)
			}
			refusal = s.ask(m, &asked{peer: c.peer, call: c, answer: func(answer *wire.Message) { take(request.Name, answer) }})
		}
		if refusal != "" {
			refused = append(refused, func() { take(request.Name, wire.Unanswered(m, refusal)) })
		}
	}
	s.mu.Unlock()

	switch {
	case tooMany:
		c.Fail(fmt.Errorf("backend %q still wants input after %d rounds, so the call was given up", c.slot.name, maxRounds))
	case len(requests) == 0:
		time.AfterFunc(roundPause, again)
	}
	for _, do := range refused {
		do()
	}
}

// gather adds a question to a modern client's next round. Session.mu is held.
func (c *call) gather(q *backends.Question, request *wire.Message) {
	b := c.crossing()
	b.lastKey++
	b.open["q"+strconv.Itoa(b.lastKey)] = parkedQuestion{request, q}
	if b.timer == nil {
		b.timer = time.AfterFunc(gatherTime, c.park)
	}
}

// parkURLs turns a legacy error that asks the user to open pages into questions. It reports whether it could.
func (c *call) parkURLs(refusal *wire.Error) bool {
	c.session.mu.Lock()
	defer c.session.mu.Unlock()
	var requests []*wire.Message
	for _, params := range wire.ParseArray(wire.Path(refusal.Data, "elicitations")) {
		m := &wire.Message{Method: wire.MethodElicit}
		m.SetContent(params)
		if !c.client.CanAnswer(m) {
			return false
		}
		requests = append(requests, c.slot.restate(m, c.client))
	}
	c.crossing().rounds++
	if c.done || c.bridge.rounds > maxRounds {
		return false
	}
	for _, request := range requests {
		c.gather(nil, request)
	}
	return len(requests) > 0
}

// park answers the client with the open questions, and leaves the backend's call open.
func (c *call) park() {
	s, b := c.session, c.bridge
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.done {
		return
	}
	var requests wire.Object
	for _, key := range slices.Sorted(maps.Keys(b.open)) {
		request := b.open[key].request
		requests.Set(key, wire.Object{wire.Field("method", wire.Quote(request.Method)), wire.Field("params", request.Content())}.Raw())
	}
	b.state = rand.Text()
	b.timer = time.AfterFunc(parkTime, func() { c.cancel(wire.Quote("the client did not answer"), nil) })
	s.parked[b.state] = c
	reply := wire.Result(c.id, wire.Field("resultType", wire.Raw(`"input_required"`)),
		wire.Field("inputRequests", requests.Raw()), wire.Field("requestState", wire.Quote(b.state)))
	wire.ReplyFor(c.client.Revision, c.method, reply, wire.Modern)
	_ = s.leave(c).Send(reply) // if it is lost there is no retry, and the timer ends the call
}

// keep holds the outcome of a parked call for its retry, and reports whether it did. Session.mu is held.
func (b *bridge) keep(outcome *wire.Message, from wire.Revision) bool {
	if b == nil || b.state == "" {
		return false
	}
	if b.outcome == nil {
		b.outcome, b.from = outcome.Clone(), from
	}
	return true
}

// resume hands a parked call to its retry, and the answers to the backend. The call is never sent twice.
// It returns nil if the requestState is not one of the session's: a modern backend's own, or one that a legacy backend's run refuses.
func (s *Session) resume(retry *call) *call {
	params := retry.request().Body
	s.mu.Lock()
	c := s.parked[params.Text("requestState")]
	if c == nil {
		s.mu.Unlock()
		return nil
	}
	if c.method != retry.method || c.target != retry.target {
		s.mu.Unlock()
		retry.Fail(backends.ErrUnknownState)
		return retry
	}
	b := c.bridge
	delete(s.parked, b.state)
	b.timer.Stop()
	b.state, b.timer, retry.done = "", nil, true
	c.id, c.token, c.client, c.pace, c.peer = retry.id, retry.token, retry.client, pace{}, retry.peer
	delete(s.calls, retry.key)
	s.enter(c)

	var later []func()
	opened, declined := false, false
	for _, answer := range wire.ParseObject(params.Get("inputResponses")) {
		asked, ok := b.open[answer.Name]
		if !ok || answer.Value.Kind() != '{' {
			continue
		}
		delete(b.open, answer.Name)
		if asked.question == nil {
			opened, declined = true, declined || wire.Unquote(wire.Path(answer.Value, "action")) != "accept"
		} else {
			later = append(later, func() { asked.question.Answer(&wire.Message{Opaque: answer.Value}) })
		}
	}
	switch {
	case b.outcome != nil:
		later = append(later, func() { c.finish(b.outcome, b.from) })
	case declined:
		later = append(later, func() {
			c.Fail(fmt.Errorf("backend %q needs the user to open a page, and the user did not agree", c.slot.name))
		})
	case len(b.open) > 0:
		b.timer = time.AfterFunc(gatherTime, c.park)
	case opened:
		later = append(later, func() { c.forward(c.slot, time.Now(), nil) })
	}
	s.mu.Unlock()
	for _, do := range later {
		do()
	}
	return c
}

// closeBridge is the part of closeQuestions for a call that has crossed between eras.
func (c *call) closeBridge(ordinary bool) (later []func()) {
	b := c.bridge
	if b.timer != nil {
		b.timer.Stop()
	}
	delete(c.session.parked, b.state)
	for _, id := range b.elicitations {
		_ = c.peer.Send(wire.Notification(wire.MethodElicitationDone, wire.Field("elicitationId", id))) // a courtesy
	}
	for _, asked := range b.open {
		switch q := asked.question; {
		case q == nil:
		case ordinary:
			later = append(later, q.Reassign)
		default:
			later = append(later, func() { q.Refuse("the call was cancelled") })
		}
	}
	return later
}
