package web

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

const (
	// A client that takes less than writeStep bytes in writeTime loses its connection.
	writeStep = 4 << 20
	writeTime = time.Minute

	// smallBody is a size up to which net/http counts a body itself, and the socket takes it without waiting.
	smallBody = 1 << 10
)

// These header values are shared by all responses. net/http only reads them.
var (
	jsonType   = []string{mcphttp.JSON}
	eventsType = []string{mcphttp.EventStream}
)

// attach makes the response the reader of an outbox of its session. relay must follow.
func (e *exchange) attach(box *outbox) {
	e.box, e.reader = box, box.attach()
	e.session.responses.add(box, e.reader)
}

// relay writes what comes into the outbox until that is complete, the session has ended or the client has gone.
func (e *exchange) relay() {
	defer e.box.detach(e.reader)
	defer e.session.responses.remove(e.reader)
	for {
		switch d := e.box.take(e.reader); {
		case d.format != undecided:
			if e.deliver(&d) != nil || d.last {
				return
			}
		case d.last: // the session has ended before anything came
			e.refuse(errNoSession)
			return
		}
		e.box.written(e.reader)
		select {
		case <-e.reader:
		case <-e.r.Context().Done():
			return
		}
	}
}

func (e *exchange) deliver(d *delivery) error {
	defer d.queue.Reset()
	if d.format == asJSON {
		return e.writeJSON(d.status, &d.queue)
	}
	e.beginEvents()
	if _, err := d.queue.WriteTo(patientWriter{e.w}); err != nil || d.last {
		return err
	}
	return http.NewResponseController(e.w).Flush()
}

func (e *exchange) beginEvents() {
	if e.streaming {
		return
	}
	e.streaming = true
	h := e.w.Header()
	h["Content-Type"] = eventsType
	h.Set("Cache-Control", "no-store")
	h.Set("X-Accel-Buffering", "no")
	e.w.WriteHeader(http.StatusOK)
}

func (e *exchange) writeJSON(status int, body *wire.Queue) (err error) {
	h := e.w.Header()
	h["Content-Type"] = jsonType
	if body.Len() <= smallBody {
		e.w.WriteHeader(status)
		_, err = body.WriteTo(e.w)
		return err
	}
	h.Set("Content-Length", strconv.Itoa(body.Len()))
	e.w.WriteHeader(status)
	_, err = body.WriteTo(patientWriter{e.w})
	return err
}

// patientWriter waits for a slow client, but not for one that has stopped reading.
type patientWriter struct{ to http.ResponseWriter }

func (w patientWriter) Write(data []byte) (written int, err error) {
	controller := http.NewResponseController(w.to)
	for err == nil && written < len(data) {
		_ = controller.SetWriteDeadline(time.Now().Add(writeTime)) // if the connection is gone, the write says so
		var n int
		n, err = w.to.Write(data[written:min(len(data), written+writeStep)])
		written += n
	}
	return written, err
}

// fail answers with a JSON-RPC error.
func (e *exchange) fail(status int, reply *wire.Message) {
	var body wire.Queue
	body.Add(reply)
	_ = e.writeJSON(status, &body) // a client that has gone needs no answer
}

// refuse says why there is no session for the request. It does so in plain text: the Go SDK takes a 404 that holds a
// JSON-RPC error for the failure of one call, and does not begin a new session.
func (e *exchange) refuse(err error) {
	status := http.StatusServiceUnavailable
	switch {
	case errors.Is(err, errNoSession):
		status = http.StatusNotFound
	case errors.Is(err, errRevoked):
		status = http.StatusUnauthorized
		e.w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
	case errors.Is(err, errTooMany):
		status = http.StatusTooManyRequests
		e.w.Header().Set("Retry-After", "60")
	}
	http.Error(e.w, err.Error(), status)
}
