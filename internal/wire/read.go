package wire

import (
	"bytes"
	"errors"
	"io"
	"sync"
)

// Receiver takes what a peer sends, one frame at a time and in order.
type Receiver interface {
	Receive(*Message)
	Reject(*BadFrame)
}

// BatchReceiver is a Receiver that is told before it gets the messages of a batch.
type BatchReceiver interface {
	Receiver
	BeginBatch()
}

// ReadLines passes each line of from to a Receiver until the stream ends. A line over limit bytes is not kept.
// The end of the stream is no error.
func ReadLines(from io.Reader, limit int, to Receiver) error { return read(from, limit, to, true) }

// ReadFrame passes all of from, such as an HTTP body, to a Receiver as one frame.
func ReadFrame(from io.Reader, limit int, to Receiver) error { return read(from, limit, to, false) }

// reader gathers frames in a small buffer of its own, or in a borrowed one while a frame is large.
type reader struct {
	to      Receiver
	limit   int
	lines   bool
	small   [large]byte
	big     *buffer  // nil while the frame fits in small
	held    int      // bytes of an unfinished frame at the start of the room
	over    *outline // set while passing over a frame that is too large
	scanner scanner
	message Message
	burst   Burst
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func read(from io.Reader, limit int, to Receiver, lines bool) error {
	r := readers.Get().(*reader)
	r.to, r.limit, r.lines = to, limit, lines
	defer func() {
		r.keep(nil)
		r.to, r.over = nil, nil
		readers.Put(r)
	}()
	for {
		room := r.room(from)
		n, err := from.Read(room[r.held:min(len(room), r.held+large)])
		r.consume(room[:r.held+n])
		if err != nil && !awaitInput(from, err) {
			if errors.Is(err, io.EOF) {
				r.frame(room[:r.held])
				err = nil
			}
			r.burst.end()
			return err
		}
	}
}

// room returns the buffer to read into, with space after what is held.
func (r *reader) room(from io.Reader) []byte {
	room := r.small[:]
	if r.big != nil {
		room = r.big.bytes
	}
	if r.held < len(room) {
		return room
	}
	if r.big == nil {
		widen(from)
	}
	// Steps of eight keep the copying small, and pages that are never written cost nothing.
	r.big = takeBuffer(min(8*len(room), r.limit+large))
	copy(r.big.bytes, room)
	return r.big.bytes
}

// consume delivers the frames that the newest bytes of data complete, and holds the rest.
func (r *reader) consume(data []byte) {
	rest := data
	for searched := r.held; r.lines; searched = 0 {
		end := bytes.IndexByte(rest[searched:], '\n')
		if end < 0 {
			break
		}
		r.frame(rest[:searched+end])
		rest = rest[searched+end+1:]
	}
	r.burst.end()
	if r.over == nil && len(rest) > r.limit {
		r.over = new(outline)
	}
	switch {
	case r.over != nil:
		r.over.write(rest)
		r.keep(nil)
	case len(rest) < len(data):
		r.keep(rest)
	default:
		r.held = len(data)
	}
}

// keep starts a new frame in the small buffer.
func (r *reader) keep(start []byte) {
	r.held = copy(r.small[:], start)
	if r.big != nil {
		r.big.release()
		r.big, r.message, r.scanner = nil, Message{}, scanner{}
	}
}

var byteOrderMark = []byte("\ufeff")

func (r *reader) frame(frame []byte) {
	if r.over == nil && len(frame) > r.limit {
		r.over = new(outline)
	}
	if over := r.over; over != nil {
		r.over = nil
		over.write(frame)
		r.to.Reject(over.tooLarge(r.limit))
		return
	}
	frame = bytes.TrimSpace(bytes.TrimPrefix(frame, byteOrderMark))
	if len(frame) == 0 {
		return
	}
	if frame[0] == '[' {
		r.split(frame)
	} else {
		r.deliver(frame)
	}
}

// maxBatch bounds the messages of a batch.
const maxBatch = 1000

var errTooMany = errors.New("a batch may hold 1000 messages")

// split delivers the messages of a batch, which revision 2025-03-26 allows.
func (r *reader) split(frame []byte) {
	s := scanner{rest: frame}
	batch, err := s.elements(maxBatch)
	switch {
	case errors.Is(err, errTooMany):
		r.to.Reject(&BadFrame{Err: err, Code: CodeInvalidRequest, Head: string(frame[:min(len(frame), headSize)])})
	case err != nil || len(batch) == 0 || !s.atEnd():
		r.deliver(frame) // which says what is wrong with it
	default:
		if to, ok := r.to.(BatchReceiver); ok {
			to.BeginBatch()
		}
		for _, element := range batch {
			r.deliver(element)
		}
	}
}

func (r *reader) deliver(frame []byte) {
	m := &r.message
	if err := r.scanner.message(frame, m); err != nil {
		r.to.Reject(malformed(frame, err))
		return
	}
	flatten(frame, '\r')
	if !r.lines {
		flatten(frame, '\n')
	}
	m.Burst, m.buffer = &r.burst, r.big
	r.to.Receive(m)
	r.burst.count()
}
