package httplane

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler)) // one test panics on purpose
	goleak.VerifyTestMain(m)
}

func plainServer(handler http.HandlerFunc) *http.Server {
	return &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, IdleTimeout: time.Minute}
}

type server interface {
	Serve(net.Listener) error
	io.Closer
}

// listen runs either kind of server until the test ends.
func listen(t testing.TB, server server) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return listener.Addr().String()
}

type client struct {
	*net.TCPConn
	in *bufio.Reader
}

func dial(t testing.TB, address, send string) client {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	_, _ = io.WriteString(conn, send)
	return client{conn.(*net.TCPConn), bufio.NewReader(conn)}
}

// next describes the next response, or returns "" if the connection ends first.
func (c client) next() string {
	response, err := http.ReadResponse(c.in, nil)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s close=%t cut=%t %s", response.StatusCode, response.Header["Own"], response.Close, err != nil, body)
}

func post(path, body string, headers ...string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: h\r\nContent-Length: %d\r\n%s\r\n%s", path, len(body), strings.Join(headers, ""), body)
}

func inLane(w http.ResponseWriter) bool {
	_, ok := w.(*response)
	return ok
}

// echo answers with the request's body, in the manner that its path names.
func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header()["Own"] = r.Header["Own"]
	w.Header().Add("Own", r.URL.RawQuery+"\r\nsplit: no")
	switch r.URL.Path {
	case "/empty":
		w.WriteHeader(http.StatusNoContent)
	case "/large":
		_, _ = io.WriteString(w, strings.Repeat("x", 3*maxHeld))
	case "/stated", "/short":
		w.Header().Set("Content-Length", strconv.Itoa(len(body)+map[string]int{"/short": 1}[r.URL.Path]))
	case "/stream":
		_ = http.NewResponseController(w).Flush()
		_, _ = w.Write(nil)
	case "/refused":
		w.WriteHeader(http.StatusForbidden)
	case "/panic":
		panic(http.ErrAbortHandler)
	}
	_, _ = w.Write(body)
}

func TestLaneAnswersAsNetHTTPDoes(t *testing.T) {
	t.Parallel()
	plain, fast := listen(t, plainServer(echo)), listen(t, New(plainServer(echo)))
	requests := []string{
		post("/?q=1", "body", "own: a\r\nOwn: b\r\n"), post("/", ""), post("/empty", ""), post("/large", "end"), post("/stream", "event"),
		post("/stated", strings.Repeat("x", 2*maxHeld)), post("/short", "body"), post("/refused", "why"), post("/panic", ""),
		post("/", post("/refused", "in the body")), post("/", "body") + "\r\n",
		post("/", "body", "Connection: close\r\n"), post("/", "body", "Expect: 100-continue\r\n"), post("/", "body", "Expect: more\r\n"),
		post("/", "body", "Content-Length: 2\r\n"), post("/", "body", "Transfer-Encoding : chunked\r\n"), post("/", "body", "Host: other\r\n"),
		post("/", "0\r\n\r\n", "Transfer-Encoding: chunked\r\n"), post("/", "body", "Own: a\x00b\r\n"), post("/", "body", "Own: "+strings.Repeat("x", maxRequest)+"\r\n"),
		"POST / HTTP/1.1\r\n\r\n", "POST / HTTP/1.1\nHost: h\n\n", "POST http://h/ HTTP/1.1\r\n\r\n", "POST / HTTP/1.0\r\nHost: h\r\n\r\n",
		"POST / HTTP/1.1\r\nHost: a b\r\n\r\n", "POST / HTTP/1.1\r\nHost: h\r\nContent-Length: -1\r\n\r\n", "GET / HTTP/1.1\r\nHost: h\r\n\r\n", "\x16\x03\x01\r\n\r\n",
	}
	for size := maxRequest - 60; size < maxRequest-45; size++ { // on both sides of the limit
		requests = append(requests, post("/", strings.Repeat("x", size)))
	}
	for _, request := range requests {
		converse := func(address string) (responses []string) {
			c := dial(t, address, post("/", "before")+request+post("/", "after"))
			_ = c.CloseWrite()
			for response := c.next(); response != ""; response = c.next() {
				responses = append(responses, response)
			}
			return responses
		}
		want := converse(plain)
		if diff := cmp.Diff(want, converse(fast)); diff != "" || len(want) == 0 {
			t.Errorf("%.100q (-net/http +lane):\n%.1000s", request, diff)
		}
	}
}

func TestConnectionStaysInTheLaneUntilAnUnusualRequest(t *testing.T) {
	t.Parallel()
	request := post("/", "in two parts")
	c := dial(t, listen(t, New(plainServer(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, inLane(w)) }))), request+request[:len(request)-3])
	for i, step := range []struct{ want, then string }{
		{"true", request[len(request)-3:]}, {"true", "GET / HTTP/1.1\r\nHost: h\r\n\r\n"}, {"false", request}, {"false", ""},
	} {
		if got := c.next(); !strings.HasSuffix(got, step.want) {
			t.Fatalf("response %d is %q; want %s", i, got, step.want)
		}
		_, _ = io.WriteString(c, step.then)
	}
}

// waiter is a handler that says when it has begun, and waits to be let go or for its client to leave.
type waiter struct{ begun, release, left chan struct{} }

func newWaiter() waiter {
	return waiter{make(chan struct{}, 9), make(chan struct{}), make(chan struct{}, 9)}
}

func (h waiter) serve(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/wait" {
		h.begun <- struct{}{}
		select {
		case <-h.release:
		case <-r.Context().Done():
			h.left <- struct{}{}
		}
	}
	_, _ = io.Copy(w, r.Body)
}

func TestSlowHandlerOutlastsTheTimeoutsAndLearnsThatItsClientHasGone(t *testing.T) {
	t.Parallel()
	h := newWaiter()
	plain := plainServer(h.serve)
	plain.ReadHeaderTimeout, plain.IdleTimeout = time.Second, time.Millisecond
	address := listen(t, New(plain))
	staying, leaving := dial(t, address, post("/wait", "first")), dial(t, address, post("/wait", ""))
	<-h.begun
	<-h.begun
	if _, err := dial(t, address, "").in.ReadByte(); !errors.Is(err, io.EOF) {
		t.Errorf("a connection that sends nothing: %v", err)
	}

	_, _ = io.WriteString(staying, post("/", "second"))
	_ = leaving.Close()
	<-h.left
	close(h.release)
	for _, want := range []string{"first", "second"} {
		if got := staying.next(); !strings.HasSuffix(got, want) {
			t.Errorf("got %q; want %s", got, want)
		}
	}
	if _, err := staying.in.ReadByte(); !errors.Is(err, io.EOF) || len(h.left) > 0 {
		t.Errorf("an idle connection: %v; %d more handlers were told that their client had gone", err, len(h.left))
	}
}

func TestShutdownClosesIdleConnectionsAndWaitsForTheOthers(t *testing.T) {
	t.Parallel()
	h := newWaiter()
	server := New(plainServer(h.serve))
	address := listen(t, server)
	idle, busy := dial(t, address, post("/", "")), dial(t, address, post("/wait", "done"))
	idle.next()
	<-h.begun

	short, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if err := server.Shutdown(short); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Shutdown with a request open: %v", err)
	}
	if _, err := idle.in.ReadByte(); !errors.Is(err, io.EOF) {
		t.Errorf("the idle connection: %v", err)
	}
	close(h.release)
	if got, want := busy.next(), "200 [] close=true cut=false done"; got != want {
		t.Errorf("got %q; want %q", got, want)
	}
	if err := server.Shutdown(t.Context()); err != nil {
		t.Error(err)
	}
}

func BenchmarkSmallPost(b *testing.B) {
	for name, server := range map[string]server{"plain": plainServer(echo), "lane": New(plainServer(echo))} {
		b.Run(name, func(b *testing.B) {
			c, request := dial(b, listen(b, server), ""), post("/", "body")
			for b.Loop() {
				_, _ = io.WriteString(c, request)
				c.next()
			}
		})
	}
}
