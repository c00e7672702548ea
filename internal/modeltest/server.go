package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// Reply is what the model does with a request.
type Reply struct {
	Text   string
	More   <-chan string // further text, streamed until the channel closes
	Calls  []Call
	Stop   string // the API's own word; "" is an ordinary end
	Status int    // an HTTP error instead, with Text as its message
	Break  bool   // end the stream before the reply is whole
}

// Call is a tool call in a Reply.
type Call struct{ Name, Arguments string }

// Server is a running fake.
type Server struct {
	URL string // without /v1

	mu       sync.Mutex
	requests []Request
}

// New starts a server that answers as script says. Requests reach script concurrently.
func New(t testing.TB, script func(Request) Reply) *Server {
	s := new(Server)
	writers := map[string]func(stream, Reply){Messages: writeMessage, Completions: writeCompletion, Responses: writeResponse}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		request, err := readRequest(r, body)
		if err != nil {
			t.Errorf("the model's server refuses %s: %v\n%s", r.URL.Path, err, body)
			refuse(w, http.StatusBadRequest, err.Error())
			return
		}
		s.mu.Lock()
		s.requests = append(s.requests, request)
		s.mu.Unlock()
		reply := script(request)
		if reply.Status != 0 {
			refuse(w, reply.Status, reply.Text)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		writers[request.API](stream{w, r, len(request.Results)}, reply)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	return s
}

// Requests returns the requests so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After-Ms", "1")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":"api_error","message":%s}}`, quote(message))
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text)
	return quoted
}
