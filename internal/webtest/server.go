package webtest

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

// Token is the server's own token, unless the home's environment says otherwise.
const Token = "the-servers-own-token"

// Server is a running `serve --http`.
type Server struct {
	*mcptest.Client        // for its process and its stderr
	URL             string // with no path

	t testing.TB
}

// Start runs the server on a free loopback port, with more flags, until the test ends.
func Start(t testing.TB, h *mcptest.Home, flags ...string) *Server {
	t.Helper()
	cmd := h.Command(append([]string{"serve", "--http", "127.0.0.1:0"}, flags...)...)
	cmd.Env = slices.Concat([]string{"SOCRATIC_SHELL_TOKEN=" + Token}, cmd.Env)
	s := &Server{Client: mcptest.Dial(t, cmd), t: t}
	t.Cleanup(func() { _ = s.Process.Kill() }) // it may have ended already
	address := regexp.MustCompile(`http://127\.0\.0\.1:\d+/`)
	mcptest.Eventually(t, "the server has logged its address", func() bool {
		s.URL = strings.TrimSuffix(address.FindString(s.Stderr()), "/")
		return s.URL != ""
	})
	return s
}

// Terminate sends SIGTERM, and does not wait.
func (s *Server) Terminate() {
	s.t.Helper()
	if err := s.Process.Signal(syscall.SIGTERM); err != nil {
		s.t.Fatal(err)
	}
}

// As returns a client that holds a token, and has sent nothing.
func (s *Server) As(token string) *Client { return NewClient(s.t, s.URL, token) }

// NewClient returns a client for the server at a URL with no path.
func NewClient(t testing.TB, url, token string) *Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 16}
	t.Cleanup(transport.CloseIdleConnections)
	return &Client{t: t, url: url, http: &http.Client{Transport: transport, Timeout: 2 * mcptest.Patience}, Header: http.Header{
		"Authorization": {"Bearer " + token},
		"Content-Type":  {"application/json"},
		"Accept":        {"application/json, text/event-stream"},
	}}
}
