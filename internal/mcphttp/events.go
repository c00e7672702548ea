package mcphttp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"sync"
	"time"
)

// Events reads server-sent events. An event's data is streamed, so the reader holds none of it however large it is.
//
// Call Next, then Read until io.EOF, and so on. The zero value is ready for Open.
type Events struct {
	// LastID is the id of the last complete event, and Retry how long the server asks a client to wait before it comes back.
	// Both outlast a stream.
	LastID string
	Retry  time.Duration
	// Type is the name of the current event. It is certain only once Read has returned io.EOF.
	Type string

	in      *bufio.Reader
	id      string // becomes LastID at the end of the event
	inData  bool   // the next bytes belong to a data line
	afterCR bool   // a line feed that comes next ends no line
}

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 32<<10) }}

// Open starts to read a stream, which the caller closes after Close.
func (e *Events) Open(stream io.Reader) {
	*e = Events{LastID: e.LastID, Retry: e.Retry, id: e.LastID, in: readers.Get().(*bufio.Reader)}
	e.in.Reset(stream)
}

// Close gives up the reader's buffer.
func (e *Events) Close() {
	e.in.Reset(nil)
	readers.Put(e.in)
	e.in = nil
}

// Next waits for an event that has data. At the end of the stream it returns io.EOF.
func (e *Events) Next() error {
	for !e.inData {
		e.Type = ""
		if err := e.fields(); err != nil {
			return err
		}
	}
	return nil
}

// Read reads the current event's data. It returns io.ErrUnexpectedEOF if the stream ends in the middle of a line.
func (e *Events) Read(p []byte) (int, error) {
	if !e.inData {
		return 0, io.EOF
	}
	if len(p) == 0 {
		return 0, nil
	}
	part, ended, err := e.linePart(len(p) - 1)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	n := copy(p, part)
	if !ended {
		return n, err
	}
	// Some servers leave out the empty line after their last event.
	if err := e.fields(); err != nil && !errors.Is(err, io.EOF) {
		return n, err
	}
	if !e.inData {
		return n, io.EOF
	}
	p[n] = '\n'
	return n + 1, nil
}

// fields reads lines up to the start of a data line's value or the end of the event.
func (e *Events) fields() error {
	e.inData = false
	var room [64]byte
	for {
		// A line is taken in small steps at first, so that none of a data line's value is.
		line, ended := room[:0], false
		for !ended {
			step := 1
			if bytes.IndexByte(line, ':') >= 0 {
				step = maxField
			}
			part, end, err := e.linePart(step)
			if err != nil {
				return err
			}
			line, ended = append(line, part[:min(len(part), maxField-len(line))]...), end
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
			if e.inData = string(line) == "data:"; e.inData {
				if next, _ := e.in.Peek(1); string(next) == " " {
					_, _ = e.in.Discard(1)
				}
				return nil
			}
		}
		if len(line) == 0 {
			e.LastID = e.id
			return nil
		}
		e.set(line)
	}
}

// maxField is how much is kept of a line that is not data.
const maxField = 4 << 10

func (e *Events) set(line []byte) {
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch string(name) {
	case "event":
		e.Type = string(value)
	case "id":
		e.id = string(value)
	case "retry":
		if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
			e.Retry = time.Duration(ms) * time.Millisecond
		}
	}
}

// linePart returns up to max(1, limit) bytes of the current line, valid until the next read.
// When it reports the line's end, it has taken that too, and the part is at most limit bytes.
func (e *Events) linePart(limit int) (part []byte, ended bool, err error) {
	for {
		next, err := e.in.Peek(1)
		if err != nil {
			return nil, false, err
		}
		skip := e.afterCR && next[0] == '\n'
		if e.afterCR = false; !skip {
			break
		}
		_, _ = e.in.Discard(1)
	}
	part, _ = e.in.Peek(min(e.in.Buffered(), max(1, limit)))
	taken := len(part)
	for _, end := range [...]byte{'\n', '\r'} {
		if i := bytes.IndexByte(part, end); i >= 0 {
			part, taken, ended, e.afterCR = part[:i], i+1, true, end == '\r'
		}
	}
	_, _ = e.in.Discard(taken)
	return part, ended, nil
}
