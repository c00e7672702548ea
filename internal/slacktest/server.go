package slacktest

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// A Server is a fake Slack. Its methods are safe for concurrent use.
type Server struct {
	URL string         // the Web API root, for SLACK_API_URL
	Mux *http.ServeMux // for what is served beside the Web API

	t testing.TB

	mu       sync.Mutex
	handlers map[string]Handler
	faults   map[string][]Handler // by method, each for one request
	requests []Request
	changed  chan struct{} // closed and replaced when a request has been answered
	latency  time.Duration
	workspace
}

// A Request is one call of a method.
type Request struct {
	Method string
	Args   url.Values // from a form or from JSON, without the token
	Token  string
	Cookie string
	At     time.Time
}

// An Object is a JSON object of any shape.
type Object = map[string]any

// A Handler answers a request with an [Object], to which "ok": true is added unless it has "ok", or with an http.HandlerFunc.
type Handler func(Request) any

// Error is the reply for a call that fails with code.
func Error(code string) Object { return Object{"ok": false, "error": code} }

// Status is a reply with an HTTP status and an HTML body.
func Status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>trouble</html>", code) }
}

// RateLimit is a 429 with a Retry-After header.
func RateLimit(seconds string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", seconds)
		http.Error(w, `{"ok":false,"error":"ratelimited"}`, http.StatusTooManyRequests)
	}
}

// Hang is a reply that never comes.
func Hang() http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
}

// New starts a workspace that holds only the user [Me]. It stops when the test ends.
func New(t testing.TB) *Server {
	s := &Server{
		Mux: http.NewServeMux(), t: t, workspace: newWorkspace(),
		handlers: map[string]Handler{}, faults: map[string][]Handler{}, changed: make(chan struct{}),
	}
	s.Mux.HandleFunc("/api/", s.serve)
	server := httptest.NewServer(s.Mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL + "/api/"
	return s
}

// Handle adds a method, or replaces one. The handler may call [Server.Builtin] and the server's other methods.
func (s *Server) Handle(method string, handler Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[method] = handler
}

// Next answers the coming requests for a method with these replies, one each. A nil reply is the usual one.
func (s *Server) Next(method string, replies ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, reply := range replies {
		var handler Handler
		if reply != nil {
			handler = func(Request) any { return reply }
		}
		s.faults[method] = append(s.faults[method], handler)
	}
}

// SetLatency delays every reply.
func (s *Server) SetLatency(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latency = d
}

// Requests returns the requests so far for these methods, or for all if none is named.
func (s *Server) Requests(methods ...string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return len(methods) > 0 && !slices.Contains(methods, r.Method) })
}

// Await returns once done is true, which it asks now and after each request. It fails the test if that takes half a minute.
func (s *Server) Await(what string, done func() bool) {
	s.t.Helper()
	for timeout := time.After(30 * time.Second); ; {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if done() {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			s.t.Fatalf("slacktest: gave up waiting for %s", what)
		}
	}
}

// announce wakes those who wait in Await.
func (s *Server) announce() {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	request := readRequest(r)
	s.mu.Lock()
	s.requests = append(s.requests, request)
	handler, latency := s.handlers[request.Method], s.latency
	if queue := s.faults[request.Method]; len(queue) > 0 {
		if s.faults[request.Method] = queue[1:]; queue[0] != nil {
			handler = queue[0]
		}
	}
	s.mu.Unlock()
	time.Sleep(latency)

	var reply any
	switch problem := checkArguments(request); {
	case problem != "":
		s.t.Errorf("slacktest: %s: %s", request.Method, problem)
		reply = Object{"ok": false, "error": "invalid_arguments", "response_metadata": Object{"messages": []string{problem}}}
	case request.Token == "":
		reply = Error("not_authed")
	case handler != nil:
		reply = handler(request)
	default:
		reply = s.Builtin(request)
	}
	s.announce()

	if raw, ok := reply.(http.HandlerFunc); ok {
		raw(w, r)
		return
	}
	body := Object{"ok": true}
	object, _ := reply.(Object)
	maps.Copy(body, object)
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func readRequest(r *http.Request) Request {
	body, _ := io.ReadAll(r.Body)
	args := r.URL.Query()
	var members map[string]json.RawMessage
	if json.Unmarshal(body, &members) == nil {
		for name, raw := range members {
			text := string(raw)
			_ = json.Unmarshal(raw, &text) // what is not a string stays JSON, as in a form
			args.Set(name, text)
		}
	} else {
		form, _ := url.ParseQuery(string(body))
		maps.Copy(args, form)
	}
	token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), args.Get("token"))
	args.Del("token")
	return Request{Method: path.Base(r.URL.Path), Args: args, Token: token, Cookie: r.Header.Get("Cookie"), At: time.Now()}
}
