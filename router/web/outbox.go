package web

import (
	"errors"
	"net/http"
	"sync"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// format is how a response carries its messages.
type format int

const (
	undecided format = iota // until something is to be written
	asJSON
	asEvents
)

// unreadRoom is how many bytes are kept for a stream that the client has not opened.
const unreadRoom = 64 << 10

var (
	errGone     = errors.New("the client has closed its connection")
	errNoEvents = errors.New("the client does not accept text/event-stream")
	errNoStream = errors.New("the client has no stream open")
)

// outbox is a wire.Peer that holds messages until the goroutine of a response takes them.
// It serves one POST, or all the streams that a session's client opens in turn.
type outbox struct {
	limit    int
	isStream bool // it outlives its responses
	isBatch  bool
	isModern bool
	jsonOnly bool

	mu       sync.Mutex
	reader   chan struct{} // wakes the goroutine that writes, and is closed to send it away; nil while there is none
	format   format
	status   int
	queue    wire.Queue
	writing  int             // bytes that the reader has taken and not yet written
	due      int             // replies that have yet to come
	replies  []*wire.Message // of a batch, while it may still be answered with an array
	gathered int             // the size of replies
	ticks    int             // calls of tick
	ended    bool            // its session is over
}

func newStream(limit int) *outbox {
	return &outbox{limit: limit, isStream: true, format: asEvents, status: http.StatusOK}
}

// attach makes the caller the reader, in place of any other.
func (o *outbox) attach() chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.reader != nil {
		close(o.reader)
	}
	o.reader, o.writing = make(chan struct{}, 1), 0
	return o.reader
}

func (o *outbox) detach(reader chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.reader != reader {
		return
	}
	o.reader, o.writing = nil, 0
	if !o.isStream {
		o.queue.Reset()
		o.replies = nil
	}
}

func (o *outbox) hasReader() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.reader != nil
}

// Send implements wire.Peer.
func (o *outbox) Send(m *wire.Message) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.admit(m); err != nil {
		return err
	}
	switch {
	case !m.IsReply():
		o.useEvents()
		o.addEvent(m)
	case o.format == asEvents:
		o.addEvent(m)
		o.due--
	case o.isBatch:
		o.replies = append(o.replies, m.Clone())
		o.gathered += m.Size()
		o.due--
	default:
		o.format = asJSON
		if o.isModern && m.Error != nil {
			o.status = modernStatus(m.Err().Code)
		}
		o.queue.Add(m)
		o.due--
	}
	o.wake()
	return nil
}

// admit says why m cannot be queued, if so. A POST always has room for a reply, since it asked for it,
// except that the large ones of a batch share the limit.
func (o *outbox) admit(m *wire.Message) error {
	backlog := o.queue.Len() + o.writing + o.gathered
	switch {
	case o.isStream && o.reader == nil && backlog >= unreadRoom:
		return errNoStream
	case o.isStream:
	case o.reader == nil || o.due == 0:
		return errGone
	case m.IsReply() && (!o.isBatch || m.Size() <= smallBody):
		return nil
	case o.jsonOnly && !m.IsReply():
		return errNoEvents
	}
	if !wire.HasRoom(m, backlog, o.limit) {
		return wire.ErrFull
	}
	return nil
}

// Abort implements router.Aborter.
func (o *outbox) Abort() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.due--
	o.wake()
}

func (o *outbox) wake() {
	select {
	case o.reader <- struct{}{}:
	default:
	}
}

func (o *outbox) useEvents() {
	o.format = asEvents
	for _, reply := range o.replies {
		o.addEvent(reply)
	}
	o.replies, o.gathered = nil, 0
}

func (o *outbox) addEvent(m *wire.Message) {
	o.queue.AddText("event: message\ndata: ")
	o.queue.Add(m)
	o.queue.AddText("\n\n")
}

// tick gives a response something to write, so that proxies and clients do not give up on it. It acts at every other
// call, since the first may come as soon as the response has begun.
func (o *outbox) tick() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.ticks++; o.ticks%2 == 0 && o.format != asJSON && !o.jsonOnly {
		o.useEvents()
		o.queue.AddText(":\n\n")
		o.wake()
	}
}

// end has the reader finish with what is queued now.
func (o *outbox) end() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.ended = true
	o.wake()
}

// delivery is what a response is to write next.
type delivery struct {
	queue  wire.Queue
	format format
	status int
	last   bool
}

// take hands what has gathered to the reader.
func (o *outbox) take(reader chan struct{}) delivery {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.reader != reader {
		return delivery{format: o.format, status: o.status, last: true}
	}
	last := !o.isStream && o.due == 0
	if last && o.format == undecided {
		o.conclude()
	}
	d := delivery{o.queue, o.format, o.status, last || o.ended}
	o.queue, o.writing = wire.Queue{}, o.queue.Len()
	return d
}

// conclude answers a batch that drew nothing but replies, or requests that were all cancelled.
func (o *outbox) conclude() {
	if len(o.replies) == 0 {
		o.format = asEvents // which, unlike JSON, can be empty
		return
	}
	o.format = asJSON
	separator := "["
	for _, reply := range o.replies {
		o.queue.AddText(separator)
		o.queue.Add(reply)
		separator = ","
	}
	o.queue.AddText("]")
}

// written says that what the reader took no longer counts against the limit.
func (o *outbox) written(reader chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.reader == reader {
		o.writing = 0
	}
}
