package wire

import (
	"bytes"
	"io"
)

// Queue is a run of encoded messages. Small pieces are copied into it, and large values are kept by reference.
// The zero value is empty.
type Queue struct {
	parts [][]byte // in order, before tail
	tail  []byte
	held  []*buffer
	size  int // of parts
}

// firstRoom holds a small message, so that a queue that is used once need not grow.
const firstRoom = 256

// Len returns the number of bytes in the queue.
func (q *Queue) Len() int { return q.size + len(q.tail) }

// AddText appends framing, such as a line end.
func (q *Queue) AddText(text string) { q.tail = append(q.tail, text...) }

// Add appends m as JSON that holds no line end.
func (q *Queue) Add(m *Message) {
	if q.tail == nil {
		q.tail = make([]byte, 0, firstRoom)
	}
	parts := len(q.parts)
	q.AddText(`{"jsonrpc":"2.0"`)
	if m.ID != nil {
		q.member(true, "id", m.ID)
	}
	switch {
	case m.Method == MethodCallTool:
		q.AddText(`,"method":"` + MethodCallTool + `"`)
		q.body("params", m)
	case m.Method != "":
		q.member(true, "method", Quote(m.Method))
		q.body("params", m)
	case m.Error != nil:
		q.member(true, "error", m.Error)
	default:
		q.body("result", m)
	}
	for _, member := range m.Extra {
		q.member(true, member.Name, member.Value)
	}
	q.AddText("}")
	if len(q.parts) > parts && m.buffer != nil {
		q.held = append(q.held, m.buffer.retain())
	}
}

func (q *Queue) body(name string, m *Message) {
	if m.Opaque != nil {
		q.member(true, name, m.Opaque)
		return
	}
	q.tail = append(appendName(q.tail, true, name), '{')
	comma := false
	for _, member := range m.Body {
		if len(m.Meta) == 0 || member.Name != "_meta" {
			q.member(comma, member.Name, member.Value)
			comma = true
		}
	}
	if len(m.Meta) > 0 {
		q.tail = append(appendName(q.tail, comma, "_meta"), '{')
		for i, member := range m.Meta {
			q.member(i > 0, member.Name, member.Value)
		}
		q.AddText("}")
	}
	q.AddText("}")
}

func (q *Queue) member(comma bool, name string, value Raw) {
	q.tail = appendName(q.tail, comma, name)
	if len(value) < large {
		q.tail = append(q.tail, value...)
		return
	}
	q.parts = append(q.parts, q.tail, value)
	q.size += len(q.tail) + len(value)
	q.tail = q.tail[len(q.tail):]
}

// WriteTo writes the queue and empties it. After an error it holds what was not written.
func (q *Queue) WriteTo(w io.Writer) (total int64, err error) {
	for len(q.parts) > 0 {
		n, err := w.Write(q.parts[0])
		total, q.size = total+int64(n), q.size-n
		q.parts[0] = q.parts[0][n:]
		if err != nil {
			return total, err
		}
		q.parts[0], q.parts = nil, q.parts[1:]
	}
	n, err := w.Write(q.tail)
	if err != nil {
		q.tail = q.tail[n:]
	} else {
		q.Reset()
	}
	return total + int64(n), err
}

// Reset empties the queue, keeping a little room.
func (q *Queue) Reset() {
	for _, b := range q.held {
		b.release()
	}
	*q = (Queue{tail: q.tail[:0]})
	if cap(q.tail) > 2*large {
		q.tail = nil
	}
}

// Bytes returns m as JSON that holds no line end.
func (m *Message) Bytes() []byte {
	var q Queue
	q.Add(m)
	if len(q.parts) == 0 {
		return q.tail
	}
	defer q.Reset()
	return bytes.Join(append(q.parts, q.tail), nil)
}
