package backends

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// patience is the longest back-off that a call waits out. Before a later try, it fails at once.
const patience = time.Second

// advance does what the backend's state calls for. It runs after every change, so its usual path is a few comparisons.
func (b *Backend) advance() {
	if b.closed {
		return
	}
	if b.run == nil && (len(b.waiting) > 0 || b.wanted || len(b.watchers) > 0 && b.retired == nil) {
		b.startWhenDue()
	}
	b.sendWaiting()
	if len(b.runs) > 1 || len(b.runs) == 1 && b.run == nil {
		b.endDetached()
	}
	if len(b.calls) > 0 || len(b.waiting) > 0 {
		return
	}
	switch r := b.run; {
	case b.retired != nil:
		b.close()
		b.then(b.retired)
	case r == nil || !r.ready:
	case b.fuse.isOpen(): // only timeouts do that to a server that still runs
		b.end(r, b.fuse.cause, lostState)
	case b.def.IdleTimeout > 0 && b.idleSince.IsZero():
		b.idleSince = time.Now()
		b.wakeBy(b.idleSince.Add(b.def.IdleTimeout))
	}
}

// startWhenDue begins a run, unless the back-off after a failure has yet to end.
func (b *Backend) startWhenDue() {
	due := b.fuse.nextTry()
	if wait := time.Until(due); wait > 0 {
		if wait > patience {
			b.failWaiting(b.stillFailing())
		}
		b.wakeBy(due)
		return
	}
	if len(b.waiting) > 0 {
		b.client = b.waiting[0].Client
	}
	b.wanted = false
	go b.start(b.newRun(), b.client, b.eras)
}

func (b *Backend) failWaiting(err error) {
	for len(b.waiting) > 0 {
		b.fail(b.stopWaiting(0), err)
	}
	for _, failed := range b.onFailure {
		b.then(func() { failed(err) })
	}
	b.wanted, b.onFailure = false, nil
}

// started makes r take calls.
func (b *Backend) started(r *run) {
	if r.ended {
		return
	}
	r.ready, b.onFailure, b.idleSince = true, nil, time.Time{}
	now := time.Now()
	for _, c := range b.waiting {
		b.extend(c, now)
	}
	for uri := range b.watchers {
		b.watch(r, uri)
	}
	if b.level != "" {
		b.setLevel(b.level)
	}
	go b.supervise(r)
}

// notStarted ends a start that has failed, and the calls that waited for it.
func (b *Backend) notStarted(r *run, cause error) {
	if b.run != r { // it was restarted or closed meanwhile
		return
	}
	b.end(r, cause, asPlanned)
	b.run = nil
	cause = fmt.Errorf("it did not start: %w", cause)
	if errors.Is(cause, wire.ErrNeedsUser) || errors.Is(cause, errNoPlace) {
		clear(b.watchers) // or they would start it again at once
	} else {
		b.blame(cause, time.Now())
	}
	b.failWaiting(b.failure(cause))
}

// ending says what the end of a run means.
type ending int

const (
	asPlanned ending = iota
	lostState        // its users are told that what it held is gone
	crashed          // and it counts as a failure
)

// end stops a run. Its calls are sent again or fail. A run that crashes before it is ready stays b.run, for its start to deal with.
func (b *Backend) end(r *run, cause error, how ending) {
	if r.ended {
		return
	}
	r.ended = true
	r.cancel(cause)
	b.runs = slices.DeleteFunc(b.runs, func(other *run) bool { return other == r })
	if b.run == r && (r.ready || how == lostState) {
		b.run = nil
	}
	if r.pipe == nil {
		return
	}
	taken := r.pipe.Taken()
	_ = r.pipe.Close() // there is nothing more to do about it
	if r.ready && how == crashed {
		b.blame(cause, time.Now())
	}
	for _, user := range b.users {
		user.lostState = user.lostState || user.usedRun == r && how != asPlanned
	}
	for _, q := range r.questions {
		b.withdraw(q)
	}
	// Newest first, so that those which go back to the head of the queue keep their order.
	for _, c := range slices.SortedFunc(maps.Values(b.calls), func(x, y *Call) int { return cmp.Compare(y.id, x.id) }) {
		if c.run == r {
			b.lose(c, cause, c.end > taken)
		}
	}
}

// blame counts a failure of work that began at since.
func (b *Backend) blame(cause error, since time.Time) {
	if b.fuse.failed(cause, since) {
		b.then(func() {
			b.log.note("%v", cause)
			slog.Warn("backend failed", "backend", b.def.Name, "cause", b.describe(cause))
		})
	}
}

// detach lets a run finish its calls while new ones go to the next.
func (b *Backend) detach(r *run) {
	if b.run == r {
		b.run = nil
	}
}

// endDetached ends the runs that take no new calls and have finished their last.
func (b *Backend) endDetached() {
	needed := map[*run]bool{b.run: true}
	for _, c := range b.calls {
		needed[c.run] = true
	}
	for _, r := range slices.Clone(b.runs) {
		if !needed[r] {
			b.end(r, errClosed, asPlanned)
		}
	}
}

func (b *Backend) close() {
	b.closed = true
	for len(b.runs) > 0 {
		b.end(b.runs[0], errClosed, asPlanned)
	}
	b.run = nil
	b.failWaiting(b.failure(errClosed))
	if b.alarm != nil {
		b.alarm.Stop()
	}
}

// wakeBy has wake called at t or sooner. One alarm serves every deadline, so a call seldom touches a timer.
func (b *Backend) wakeBy(t time.Time) {
	if !b.alarmAt.IsZero() && !t.Before(b.alarmAt) {
		return
	}
	b.alarmAt = t
	wait := max(time.Until(t), 5*time.Millisecond)
	if b.alarm == nil {
		b.alarm = time.AfterFunc(wait, func() { b.update(b.wake) })
	} else {
		b.alarm.Reset(wait)
	}
}

// wake ends what is overdue, and sets the alarm for the rest.
func (b *Backend) wake() {
	now := time.Now()
	b.alarmAt = time.Time{}
	overdue := func(deadline time.Time) bool {
		if deadline.After(now) {
			b.wakeBy(deadline)
		}
		return !deadline.After(now)
	}
	for _, c := range b.calls {
		if c.held == 0 && overdue(c.deadline) {
			cause := fmt.Errorf("it timed out: no answer or progress in %v, its timeout, so the call was cancelled", c.Timeout)
			b.abandon(c, wire.Quote("timed out"))
			b.blame(cause, c.sent)
			failure := b.failure(cause)
			failure.MayHaveActed = !c.Repeatable
			b.fail(c, failure)
		}
	}
	r := b.run
	if r == nil || !r.ready {
		return
	}
	for place := len(b.waiting) - 1; place >= 0; place-- {
		if c := b.waiting[place]; overdue(c.deadline) {
			b.fail(b.stopWaiting(place), b.failure(fmt.Errorf("the call timed out after %v behind others (max_concurrent), and was not sent", c.Timeout)))
		}
	}
	idle := len(b.calls)+len(b.waiting)+len(b.watchers) == 0 && !b.idleSince.IsZero()
	if idle && overdue(b.idleSince.Add(b.def.IdleTimeout)) {
		b.end(r, errors.New("it was idle"), asPlanned)
	}
}
