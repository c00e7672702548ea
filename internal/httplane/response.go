package httplane

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httputil"
	"strconv"
	"time"
)

// maxHeld is how much of a body is held back so that its length can be stated.
const maxHeld = 4 << 10

// response is the http.ResponseWriter of each request on a lane, in turn. Errors stay in out until it is flushed.
type response struct {
	lane   *lane
	out    *bufio.Writer
	header http.Header

	status      int
	held        []byte
	body        io.Writer      // nil until the head is written
	chunks      io.WriteCloser // body, if its length is not stated
	missing     int64          // bytes of a stated length that are still to come
	hasDeadline bool
}

func (r *response) Header() http.Header { return r.header }

func (r *response) WriteHeader(status int) {
	if r.status == 0 {
		r.status = status
	}
}

func (r *response) Write(data []byte) (int, error) {
	if r.body == nil && len(r.held)+len(data) <= maxHeld {
		r.WriteHeader(http.StatusOK)
		r.held = append(r.held, data...)
		return len(data), nil
	}
	r.writeHead(false)
	return r.writeBody(data)
}

func (r *response) writeBody(data []byte) (int, error) {
	r.missing -= int64(len(data))
	if r.chunks == nil && r.missing < 0 {
		return 0, http.ErrContentLength
	}
	return r.body.Write(data)
}

// writeHead writes the head and what is held, unless that has been done. complete says that no more will come.
func (r *response) writeHead(complete bool) {
	if r.body != nil {
		return
	}
	r.WriteHeader(http.StatusOK)
	head := append(r.out.AvailableBuffer(), "HTTP/1.1 "...)
	head = append(append(strconv.AppendInt(head, int64(r.status), 10), ' '), http.StatusText(r.status)...)
	head = append(append(head, "\r\nDate: "...), r.lane.date.now()...)
	switch stated := r.header["Content-Length"]; {
	case stated != nil:
		r.body = r.out
		r.missing, _ = strconv.ParseInt(stated[0], 10, 64) // the handler's own number
	case r.status == http.StatusNoContent:
		r.body = r.out
	case complete:
		r.body, r.missing = r.out, int64(len(r.held))
		head = strconv.AppendInt(append(head, "\r\nContent-Length: "...), r.missing, 10)
	default:
		r.chunks = httputil.NewChunkedWriter(r.out)
		r.body, head = r.chunks, append(head, "\r\nTransfer-Encoding: chunked"...)
	}
	if r.lane.server.stopping.Err() != nil {
		head = append(head, "\r\nConnection: close"...)
	}
	_, _ = r.out.Write(append(head, "\r\n"...))
	_ = r.header.Write(r.out)
	_, _ = r.out.WriteString("\r\n")
	_, _ = r.writeBody(r.held)
}

// FlushError is for http.ResponseController.
func (r *response) FlushError() error {
	r.writeHead(false)
	return r.out.Flush()
}

// SetWriteDeadline is for http.ResponseController.
func (r *response) SetWriteDeadline(deadline time.Time) error {
	r.hasDeadline = true
	return r.lane.conn.SetWriteDeadline(deadline)
}

// finish ends the response, and makes ready for the next. After an error there can be none.
func (r *response) finish() error {
	r.writeHead(true)
	if r.chunks != nil {
		_ = r.chunks.Close()
		_, _ = r.out.WriteString("\r\n")
	}
	err := r.out.Flush()
	if r.chunks == nil && r.missing != 0 {
		err = http.ErrContentLength
	}
	if r.hasDeadline {
		_ = r.lane.conn.SetWriteDeadline(time.Time{})
	}
	clear(r.header)
	*r = response{lane: r.lane, out: r.out, header: r.header, held: r.held[:0]}
	return err
}

// date is the time as a header gives it, which changes once a second.
type date struct {
	second int64
	text   []byte
}

func (d *date) now() []byte {
	if now := time.Now(); now.Unix() != d.second {
		d.second, d.text = now.Unix(), now.UTC().AppendFormat(d.text[:0], http.TimeFormat)
	}
	return d.text
}
