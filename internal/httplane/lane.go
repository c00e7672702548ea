package httplane

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"sync"
	"time"
)

const (
	// maxRequest is the size, with its head, from which a request leaves the lane.
	maxRequest = 16 << 10
	// watchAfter is how late, at most, a handler learns that its client has gone.
	watchAfter = 50 * time.Millisecond
	// deadlineSlack is how much of the idle time may go by before its deadline is moved, which spares most requests a timer.
	deadlineSlack = time.Second
)

// lane serves one connection.
type lane struct {
	server *Server
	conn   net.Conn
	remote string
	ctx    context.Context
	hangUp func()

	held        []byte // what has been read, from the start of the current request
	heads       heads
	body        body
	response    response
	date        date
	deadlineSet time.Time

	mu       sync.Mutex
	busy     bool // a request is being answered
	alarm    *time.Timer
	alarmSet bool
	watching chan struct{} // non-nil while watch reads; closed when it has stopped
}

// body is io.NopCloser without the allocation for each request.
type body struct{ bytes.Reader }

func (*body) Close() error { return nil }

func newLane(s *Server, conn net.Conn) *lane {
	l := &lane{server: s, conn: conn, remote: conn.RemoteAddr().String(), held: make([]byte, 0, maxRequest)}
	l.ctx, l.hangUp = context.WithCancel(s.stopped)
	l.heads.parser = bufio.NewReader(nil)
	l.response = response{lane: l, header: http.Header{}, out: bufio.NewWriter(conn)}
	return l
}

// run answers requests until the connection is to be closed, or is to leave the lane with some bytes unread.
func (l *lane) run() (unread []byte, leaves bool) {
	defer l.hangUp()
	defer context.AfterFunc(l.server.stopping, l.closeIfIdle)()
	defer context.AfterFunc(l.server.stopped, func() { _ = l.conn.Close() })()
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("panic while serving a request", "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	// A deadline cannot be set only if the connection is closed, which the next read tells.
	_ = l.conn.SetReadDeadline(time.Now().Add(l.server.plain.ReadHeaderTimeout))
	for l.fill(1) == nil {
		if l.held[0] == '\r' || l.held[0] == '\n' { // some clients end a body with a line end that its length leaves out
			l.drop(len(l.held) - len(bytes.TrimLeft(l.held, "\r\n")))
			continue
		}
		request, head := l.heads.parse(l.held)
		if request == nil {
			_ = l.conn.SetReadDeadline(time.Time{})
			return l.held, true
		}
		end := head + int(request.ContentLength)
		if l.fill(end) != nil {
			break
		}
		l.body.Reset(l.held[head:end])
		if request.Body != &l.body {
			request.Body, request.RemoteAddr = &l.body, l.remote
			*request = *request.WithContext(l.ctx) // in place, since heads may give it again
		}
		if !l.answer(request) {
			break
		}
		l.drop(end)
		if now := time.Now(); now.Sub(l.deadlineSet) > deadlineSlack {
			l.deadlineSet = now
			_ = l.conn.SetReadDeadline(now.Add(l.server.plain.IdleTimeout + deadlineSlack))
		}
	}
	return nil, false
}

// fill reads until size bytes are held.
func (l *lane) fill(size int) error {
	n, err := io.ReadAtLeast(l.conn, l.held[len(l.held):cap(l.held)], size-len(l.held))
	l.held = l.held[:len(l.held)+n]
	return err
}

func (l *lane) drop(size int) { l.held = l.held[:copy(l.held, l.held[size:])] }

// answer runs the handler, and reports whether the connection may take another request.
func (l *lane) answer(request *http.Request) bool {
	if !l.begin() {
		return false
	}
	l.server.plain.Handler.ServeHTTP(&l.response, request)
	err := l.response.finish()
	l.end()
	return err == nil && l.ctx.Err() == nil && l.server.stopping.Err() == nil
}

func (l *lane) begin() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.server.stopping.Err() != nil { // closeIfIdle may have come first
		return false
	}
	if l.alarm == nil {
		l.alarm = time.AfterFunc(watchAfter, l.watch)
	} else if !l.alarmSet {
		l.alarm.Reset(watchAfter)
	}
	l.busy, l.alarmSet = true, true
	return true
}

// watch reads on while a handler runs, since only a read tells that the client has gone.
func (l *lane) watch() {
	l.mu.Lock()
	l.alarmSet = false
	if !l.busy {
		l.mu.Unlock()
		return
	}
	stopped := make(chan struct{})
	defer close(stopped)
	l.watching = stopped
	_ = l.conn.SetReadDeadline(time.Time{})
	l.mu.Unlock()
	for len(l.held) < cap(l.held) {
		if err := l.fill(len(l.held) + 1); err != nil {
			if !errors.Is(err, os.ErrDeadlineExceeded) {
				l.hangUp()
			}
			return
		}
	}
}

// end takes the connection back from watch.
func (l *lane) end() {
	l.mu.Lock()
	watching := l.watching
	l.busy, l.watching = false, nil
	l.mu.Unlock()
	if watching != nil {
		_ = l.conn.SetReadDeadline(time.Unix(1, 0))
		<-watching
		l.deadlineSet = time.Time{}
	}
}

func (l *lane) closeIfIdle() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.busy {
		_ = l.conn.Close()
	}
}
