package backends

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// Caller takes the outcome of a Call: Reply or Fail, once, unless it cancels. Its methods must not block.
type Caller interface {
	// Vet is asked, with the backend's lock held, before a call that had to wait is sent. An error fails the call.
	Vet() error
	// Progress gives a report. again says that the call has been sent before, so its count has begun anew.
	Progress(m *wire.Message, again bool)
	// Reply gives the answer of a server that speaks from. restarted says that state from earlier calls is gone.
	Reply(reply *wire.Message, from wire.Revision, restarted bool)
	Fail(error)
}

// Call is a client's request to a backend. It may be sent again once it has had its outcome.
type Call struct {
	Request    *wire.Message // in the backend's names; not changed until the outcome
	Client     *wire.Client
	User       User
	Caller     Caller
	Timeout    time.Duration // zero for the backend's
	Repeatable bool          // running it twice does no harm
	AsTask     bool          // a legacy server runs it only as a task

	user      *userState
	run       *run // non-nil while it is sent and not answered
	id        int64
	end       int64 // its place in the pipe
	tries     int
	sent      time.Time
	deadline  time.Time
	questions int       // open ones that it was given
	held      int       // open ones that it may have asked, which hold the deadline off
	askedAt   time.Time // of the last question
	taskID    wire.Raw  // set once the task is made and its result is awaited
	taskToken int64     // the id, and so the progress token, of the request that made it
}

// The bounds of the calls that wait for a start or for a place under max_concurrent.
const (
	maxBacklog = 64 << 20 // or max_message_size if that is more: what the server's pipe takes once it has started
	maxQueue   = 1000     // for max_concurrent
	callCost   = 1 << 10  // what a waiting call is counted as, beside its request
)

// Send forwards a call, starting the server if need be. now is when it came. With a burst, the write may wait for its end.
func (b *Backend) Send(c *Call, now time.Time, burst *wire.Burst) {
	b.update(func() {
		c.user, c.tries, c.taskID = b.users[c.User], 0, nil
		if c.Timeout == 0 {
			c.Timeout = b.def.Timeout
		}
		if err := b.admit(c, now); err != nil {
			b.fail(c, err)
		} else if len(b.waiting) == 0 && b.canSend(c) {
			b.send(c, now, burst)
		} else {
			b.wait(c, len(b.waiting), now)
		}
	})
}

// admit says why a call is refused at once, if it is.
func (b *Backend) admit(c *Call, now time.Time) error {
	switch {
	case b.closed || c.user == nil:
		return b.failure(errClosed)
	case b.fuse.isOpen():
		return b.stillFailing()
	case b.def.MaxConcurrent > 0 && len(b.waiting) >= maxQueue:
		return b.failure(fmt.Errorf("%d calls already wait behind its max_concurrent of %d; try again when some have ended", len(b.waiting), b.def.MaxConcurrent))
	case b.backlog >= maxBacklog && b.backlog >= b.host.MaxMessageSize():
		return b.failure(fmt.Errorf("%d calls already wait for it; try again when some have ended", len(b.waiting)))
	case b.rate != nil && !b.rate.AllowN(now, 1):
		wait := time.Duration((1 - b.rate.TokensAt(now)) / float64(b.rate.Limit()) * float64(time.Second))
		return b.failure(fmt.Errorf("its rate_limit of %d calls in %v is used up; try again in %v",
			b.def.RateLimit.Calls, b.def.RateLimit.Per, roundUp(wait)))
	}
	return nil
}

// canSend reports whether the server takes c now. If it must first be told a log level, that is set going.
func (b *Backend) canSend(c *Call) bool {
	if b.run == nil || !b.run.ready || b.def.MaxConcurrent > 0 && len(b.calls) >= b.def.MaxConcurrent {
		return false
	}
	if level := c.Client.LogLevel; level != "" {
		b.setLevel(level)
	}
	return b.run.holds == 0
}

// wait puts a call at a place in the queue.
func (b *Backend) wait(c *Call, place int, now time.Time) {
	b.waiting = slices.Insert(b.waiting, place, c)
	b.backlog += c.Request.Size() + callCost
	b.extend(c, now)
}

func (b *Backend) stopWaiting(place int) *Call {
	c := b.waiting[place]
	if place == 0 {
		b.waiting[0], b.waiting = nil, b.waiting[1:]
	} else {
		b.waiting = slices.Delete(b.waiting, place, place+1)
	}
	b.backlog -= c.Request.Size() + callCost
	return c
}

// sendWaiting sends what the server takes. The next to go is the oldest call of the user that has fewest in flight.
func (b *Backend) sendWaiting() {
	for len(b.waiting) > 0 {
		next := 0
		if b.def.MaxConcurrent > 0 && len(b.users) > 1 {
			for i, c := range b.waiting {
				if c.user.calls < b.waiting[next].user.calls {
					next = i
				}
			}
		}
		if !b.canSend(b.waiting[next]) {
			return
		}
		c := b.stopWaiting(next)
		if err := c.Caller.Vet(); err != nil {
			b.fail(c, err)
		} else {
			b.send(c, time.Now(), nil)
		}
	}
}

// send gives a call an id of the backend's, restates it for the server's revision, and posts it.
func (b *Backend) send(c *Call, now time.Time, burst *wire.Burst) {
	r, m := b.run, &b.outgoing
	if !r.revision.IsModern() && c.Client.Revision.IsModern() && c.Request.Body.Get("requestState") != nil {
		b.fail(c, ErrUnknownState) // a legacy server gives out none, and would take the retry for a new call
		return
	}
	c.run, c.id, c.sent = r, b.nextID(), now
	c.tries++
	c.user.calls++
	c.user.usedRun = r
	b.calls[c.id] = c
	b.extend(c, now)

	m.Borrow(c.Request)
	b.number = strconv.AppendInt(b.number[:0], c.id, 10)
	m.ID, m.Burst = b.number, burst
	m.Meta.Set("progressToken", m.ID) // asked for even if the client did not: progress holds the timeout off
	if c.AsTask && !r.revision.IsModern() {
		m.Body.Set("task", wire.Raw("{}"))
	}
	if m.Method == wire.MethodSubscribe && !b.subscribe(c, m) {
		return
	}
	wire.RequestFor(r.revision, m, c.Client)
	b.post(c, m)
	clear(m.Body)
}

func (b *Backend) post(c *Call, m *wire.Message) {
	r := c.run
	end, err := r.pipe.Post(m)
	c.end = end
	if errors.Is(err, wire.ErrFull) {
		b.settle(c)
		b.fail(c, b.failure(fmt.Errorf("%w, so this call was not sent; try again when earlier ones have ended", err)))
	} else if err != nil {
		// The pipe is broken. Its reader will say why in a moment, and the call then goes to the next run.
		c.end = math.MaxInt64
		time.AfterFunc(exitGrace*2, func() { r.Closed(err) })
	}
}

func (b *Backend) nextID() int64 {
	b.lastID++
	return b.lastID
}

// extend gives a call its whole timeout from now.
func (b *Backend) extend(c *Call, now time.Time) {
	c.deadline = now.Add(c.Timeout)
	b.wakeBy(c.deadline)
}

// settle takes a call out of those in flight.
func (b *Backend) settle(c *Call) {
	delete(b.calls, c.id)
	delete(c.run.tasks, c.taskToken)
	c.user.calls--
	c.run = nil
	b.idleSince = time.Time{}
}

func (b *Backend) fail(c *Call, err error) { b.then(func() { c.Caller.Fail(err) }) }

// maxTries is how often a call is sent that never arrives.
const maxTries = 3

// lose deals with a call that will get no reply: it is sent again if that cannot repeat a side effect, and else fails.
func (b *Backend) lose(c *Call, cause error, notSent bool) {
	b.settle(c)
	notSent = notSent && c.taskID == nil
	if !b.closed && (notSent && c.tries < maxTries || c.Repeatable && c.tries < 2) {
		c.taskID = nil
		b.wait(c, 0, time.Now())
		return
	}
	failure := b.failure(cause)
	failure.MayHaveActed = !notSent && !c.Repeatable
	b.fail(c, failure)
}

// Cancel ends a call, which then has no outcome. reason is a JSON string or nil.
func (b *Backend) Cancel(c *Call, reason wire.Raw) {
	b.update(func() {
		if c.run != nil {
			b.abandon(c, reason)
		} else if place := slices.Index(b.waiting, c); place >= 0 {
			b.stopWaiting(place)
		}
	})
}

// abandon tells the server to stop work on a call.
func (b *Backend) abandon(c *Call, reason wire.Raw) {
	r := c.run
	b.settle(c)
	if b.purpose == ForSharing {
		r.keepStray(c.id, c.User)
	}
	r.cancelRequest(c.id, reason)
	if c.taskID != nil {
		r.tell(wire.Request(wire.Number(b.nextID()), "tasks/cancel", wire.Field("taskId", c.taskID)))
	}
}

// awaitTask reports whether reply only says that c's task was made. It then asks for the task's result.
func (b *Backend) awaitTask(c *Call, reply *wire.Message) bool {
	taskID := wire.Path(reply.Body.Get("task"), "taskId")
	if taskID == nil || c.taskID != nil {
		return false
	}
	delete(b.calls, c.id)
	c.taskID, c.taskToken, c.id = taskID.Clone(), c.id, b.nextID()
	b.calls[c.id], c.run.tasks[c.taskToken] = c, c
	b.post(c, wire.Request(wire.Number(c.id), "tasks/result", wire.Field("taskId", c.taskID)))
	return true
}
