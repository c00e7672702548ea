package remote

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
)

const patience = 20 * time.Second

// news is one call of a Listener.
type news struct {
	message *wire.Message
	bad     *wire.BadFrame
	lost    int64
	err     error // with lost, or else why it closed
}

// peer drives a pipe, and listens to it.
type peer struct {
	wire.Pipe
	t    testing.TB
	news chan news
}

func (p *peer) Receive(m *wire.Message)   { p.news <- news{message: m.Clone()} }
func (p *peer) Reject(bad *wire.BadFrame) { p.news <- news{bad: bad} }
func (p *peer) Lost(id int64, err error)  { p.news <- news{lost: id, err: err} }
func (p *peer) Closed(err error)          { p.news <- news{err: err} }

func dial(t testing.TB, def config.Backend) *peer {
	t.Helper()
	p := &peer{t: t, news: make(chan news, 1000)}
	def.Name = "far"
	var err error
	if p.Pipe, err = Dial(&def, t.TempDir(), 4<<20, p); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close() })
	return p
}

func (p *peer) post(m *wire.Message) {
	p.t.Helper()
	if _, err := p.Post(m); err != nil {
		p.t.Fatal(err)
	}
}

func request(id int64, method, params string) *wire.Message {
	m := wire.Request(wire.Number(id), method)
	m.SetContent(wire.Raw(params))
	return m
}

func modern(m *wire.Message) *wire.Message {
	wire.RequestFor(wire.Modern, m, wire.AnyClient(wire.Modern))
	return m
}

func cancellation(id int64) *wire.Message {
	return wire.Notification(wire.MethodCancelled, wire.Field("requestId", wire.Number(id)))
}

// open makes the legacy handshake.
func (p *peer) open() *peer {
	p.t.Helper()
	p.post(request(1, wire.MethodInitialize, `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}`))
	p.reply(1)
	p.post(wire.Notification(wire.MethodInitialized))
	return p
}

func await[T any](t testing.TB, c <-chan T) T {
	t.Helper()
	select {
	case got := <-c:
		return got
	case <-time.After(patience):
		t.Fatal("nothing happened")
		panic("unreachable")
	}
}

func (p *peer) message() *wire.Message {
	p.t.Helper()
	got := await(p.t, p.news)
	if got.message == nil {
		p.t.Fatalf("got %+v, want a message", got)
	}
	return got.message
}

func (p *peer) reply(id int64) *wire.Message {
	p.t.Helper()
	m := p.message()
	if !m.IsReply() || wire.ParseNumber(m.ID) != id {
		p.t.Fatalf("got %s, want the reply to %d", m.Bytes(), id)
	}
	return m
}

// wantLost waits for the loss of a request, or with id 0 of the pipe, whose error wraps these sentinels and no other.
func (p *peer) wantLost(id int64, kinds ...error) error {
	p.t.Helper()
	got := await(p.t, p.news)
	if got.err == nil || got.lost != id {
		p.t.Fatalf("got %+v, want the loss of %d", got, id)
	}
	for _, kind := range []error{wire.ErrNotSent, wire.ErrExpired, wire.ErrRefused, wire.ErrDeclined, wire.ErrNeedsUser} {
		if errors.Is(got.err, kind) != errors.Is(errors.Join(kinds...), kind) {
			p.t.Errorf("%q: wrapping %q is %v", got.err, kind, errors.Is(got.err, kind))
		}
	}
	return got.err
}

// exchange is a request to a scripted server.
type exchange struct {
	http.ResponseWriter
	*http.Request
	ID  int64
	RPC string // or the HTTP method, if that is not POST
}

func (x *exchange) result(body string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":%s}`, x.ID, body)
}

func (x *exchange) json(status int, body string) {
	x.ResponseWriter.Header().Set("Content-Type", "application/json; charset=utf-8")
	x.WriteHeader(status)
	_, _ = io.WriteString(x.ResponseWriter, body)
}

func (x *exchange) stream(text string) {
	x.ResponseWriter.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(x.ResponseWriter, text)
	_ = http.NewResponseController(x.ResponseWriter).Flush()
}

func (x *exchange) hang() { <-x.Context().Done() }

// script is a legacy server with the session "s1", except for the methods that it names.
type script map[string]func(*exchange)

// server runs a script, and notes the methods that it gets.
type server struct {
	*httptest.Server
	mu  sync.Mutex
	log []string
}

func (s *server) got() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.log, " ")
}

func serve(t testing.TB, script script) *server {
	s := new(server)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		var envelope struct {
			ID     int64
			Method string
		}
		_ = json.Unmarshal(body, &envelope)
		x := &exchange{w, r, envelope.ID, envelope.Method}
		if r.Method != http.MethodPost {
			x.RPC = r.Method
		}
		s.mu.Lock()
		s.log = append(s.log, x.RPC)
		s.mu.Unlock()
		switch {
		case script[x.RPC] != nil:
			script[x.RPC](x)
		case x.RPC == wire.MethodInitialize:
			w.Header().Set("Mcp-Session-Id", "s1")
			x.json(http.StatusOK, x.result(`{"protocolVersion":"2025-06-18"}`))
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case x.ID == 0:
			w.WriteHeader(http.StatusAccepted)
		default:
			x.json(http.StatusOK, x.result("{}"))
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) dial(t testing.TB) *peer { return dial(t, config.Backend{URL: s.URL}) }
