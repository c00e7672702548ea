package wire

import (
	"context"
	"errors"
	"io"
	"sync"
)

// ErrFull is returned for a message that a Writer has no room for, because its peer is not reading.
var ErrFull = errors.New("it is not reading what is sent to it")

// errWouldBlock stops a write that must not wait.
var errWouldBlock = errors.New("the write would block")

// A Writer's queue takes what may be lost up to lossyRoom, large messages up to its limit, and small ones a reserve
// beyond that, so that the refusal of a large result can still be told. No limit counts as less than leastRoom: a low
// max_message_size must not make a peer that is a few messages behind look like one that has stopped reading.
const (
	leastRoom = 64 << 20
	lossyRoom = 4 << 20
	reserve   = 16 << 20
)

// Peer is the other end of a connection. Send does not block, and does not keep the message.
type Peer interface {
	Send(*Message) error
}

// Writer writes messages as lines, in order, and never makes its caller wait.
//
// The caller's own goroutine writes what the stream takes at once, which saves a hand-off on every call.
// A goroutine is started for the rest and lives until the queue is empty.
type Writer struct {
	limit   int
	waiting io.Writer // may block
	instant io.Writer // fails with errWouldBlock instead; nil if the stream cannot
	close   func() error
	broken  chan struct{} // closed when a write has failed

	mu       sync.Mutex
	queue    Queue
	queued   int64         // bytes ever accepted
	written  int64         // bytes ever written
	draining chan struct{} // non-nil while a goroutine writes; closed when it ends
	err      error         // once set, nothing more is written
}

// NewWriter returns a Writer whose queue holds about limit bytes. An empty queue takes a message of any size.
// Closing the Writer does not close to.
func NewWriter(to io.Writer, limit int) *Writer {
	w := &Writer{limit: limit, broken: make(chan struct{})}
	w.waiting, w.instant, w.close = openStream(to)
	return w
}

// Send implements Peer.
func (w *Writer) Send(m *Message) error {
	_, err := w.Post(m)
	return err
}

// Post is Send, and returns the place in the stream where the message ends. See Taken.
func (w *Writer) Post(m *Message) (end int64, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return 0, w.err
	}
	if backlog := int(w.queued - w.written); backlog > 0 && !HasRoom(m, backlog, w.limit) {
		return 0, ErrFull
	}
	before := w.queue.Len()
	w.queue.Add(m)
	w.queue.AddText("\n")
	w.queued += int64(w.queue.Len() - before)
	if m.Burst != nil {
		m.Burst.add(w)
	} else {
		w.flush()
	}
	return w.queued - 1, nil // a peer that decodes a stream of JSON acts without reading the line end
}

// HasRoom reports whether m may join backlog bytes that wait for a peer, in a queue of about limit bytes.
// Progress and logs are the first to be refused.
func HasRoom(m *Message, backlog, limit int) bool {
	limit = max(limit, leastRoom)
	switch {
	case backlog < lossyRoom:
		return true
	case m.Method == MethodProgress || m.Method == MethodLog:
		return false
	case m.Size() < large:
		return backlog < limit+reserve
	}
	return backlog < limit
}

func (w *Writer) flush() {
	if w.draining != nil || w.err != nil || w.queue.Len() == 0 {
		return
	}
	if w.instant != nil {
		n, err := w.queue.WriteTo(w.instant)
		w.written += n
		if !errors.Is(err, errWouldBlock) {
			w.fail(err)
			return
		}
	}
	w.draining = make(chan struct{})
	go w.drain()
}

func (w *Writer) drain() {
	widen(w.waiting)
	var batch Queue
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.err == nil && w.queue.Len() > 0 {
		batch, w.queue = w.queue, batch
		w.mu.Unlock()
		n, err := batch.WriteTo(w.waiting)
		w.mu.Lock()
		w.written += n
		w.fail(err)
	}
	close(w.draining)
	w.draining = nil
}

// fail notes the error of a write, if it had one.
func (w *Writer) fail(err error) {
	if err != nil && w.err == nil {
		w.err = err
		close(w.broken)
	}
}

// Broken is closed when a write has failed. Post may have accepted that message, and cannot tell.
func (w *Writer) Broken() <-chan struct{} { return w.broken }

// Taken returns how many bytes the peer may have read. A message that ends beyond that has surely not reached it.
func (w *Writer) Taken() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.draining != nil {
		return w.queued // what is being written is not counted yet
	}
	return w.written - unread(w.waiting)
}

// Drain waits until all that was sent is written, or cannot be, or ctx ends.
func (w *Writer) Drain(ctx context.Context) {
	w.mu.Lock()
	w.flush()
	draining := w.draining
	w.mu.Unlock()
	if draining != nil {
		select {
		case <-draining:
		case <-ctx.Done():
		}
	}
}

// Close writes what the stream takes at once and drops the rest.
func (w *Writer) Close() error {
	w.mu.Lock()
	w.flush()
	w.err = io.ErrClosedPipe
	w.mu.Unlock()
	return w.close()
}
