package web

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/httpguard"
	"github.com/socratic-shell/socratic-shell/internal/httplane"
	"github.com/socratic-shell/socratic-shell/internal/mcphttp"
	"github.com/socratic-shell/socratic-shell/router"
)

// The defaults of Options.
const (
	DefaultMaxSessions    = 2000
	DefaultSessionTimeout = 30 * time.Minute
	DefaultDrainTimeout   = 25 * time.Second // within the 30 s that Kubernetes allows
)

// Options say who may use a Server, and how much.
type Options struct {
	// Token is the server's own bearer token. The config adds those of profiles.
	Token string
	// Profile, if set, is the only one that is served, and is what Token gets.
	Profile string
	// Origins and Hosts are allowed beside the loopback ones. See httpguard.Options.
	Origins, Hosts []string
	// Metrics, if set, answers /metrics. It tells of every client, so it takes Token and no other.
	Metrics http.Handler

	MaxSessions    int           // for each token
	SessionTimeout time.Duration // ends a session that has had nothing open for so long
	DrainTimeout   time.Duration // for the calls that are open when the server is told to stop
}

// Server is the HTTP front of a router, which should have router.Options.ManyClients.
type Server struct {
	router   *router.Router
	options  Options
	listener net.Listener
	guard    *httpguard.Guard
	maxBody  atomic.Int64
	posts    atomic.Int64 // that are being served

	mu          sync.Mutex
	credentials map[string]*credential // by token
	closed      bool
}

// New returns a server for a listener. It answers nothing until Serve.
func New(r *router.Router, listener net.Listener, options Options) (*Server, error) {
	if _, err := r.Config().Profile(options.Profile); err != nil {
		return nil, err
	}
	guard, err := httpguard.New(listener.Addr(), httpguard.Options{Origins: options.Origins, Hosts: options.Hosts})
	if err != nil {
		return nil, err
	}
	options.MaxSessions = cmp.Or(options.MaxSessions, DefaultMaxSessions)
	options.SessionTimeout = cmp.Or(options.SessionTimeout, DefaultSessionTimeout)
	options.DrainTimeout = cmp.Or(options.DrainTimeout, DefaultDrainTimeout)
	return &Server{router: r, options: options, listener: listener, guard: guard}, nil
}

// Serve answers requests until ctx ends. Then it closes the listener, lets the open calls finish, and ends every session.
func (s *Server) Serve(ctx context.Context) error {
	server := httplane.New(&http.Server{
		Handler:           http.HandlerFunc(s.serveHTTP),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       5 * time.Minute, // ends with the request's body, so it does not bound a call
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	})
	defer server.Close()
	reloaded := s.followConfig()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	for {
		select {
		case <-reloaded:
			reloaded = s.followConfig()
		case err := <-failed:
			s.drain(server)
			return err
		case <-ctx.Done():
			s.drain(server)
			return nil
		}
	}
}

const (
	drainPause = 20 * time.Millisecond
	lastWrites = time.Second // for responses to go out once their sessions have ended
)

func (s *Server) drain(server *httplane.Server) {
	calls, cancel := context.WithTimeout(context.Background(), s.options.DrainTimeout)
	defer cancel()
	writes, cancel := context.WithTimeout(context.Background(), s.options.DrainTimeout+lastWrites)
	defer cancel()

	var closing sync.WaitGroup
	defer closing.Wait()
	closing.Go(func() { _ = server.Shutdown(writes) }) // what outlasts it is cut by Close

	// A POST that has begun may not have reached its session yet, so no session ends while there is one.
	for quiet := false; !quiet && calls.Err() == nil; time.Sleep(drainPause) {
		quiet = s.posts.Load() == 0
		s.eachSession(func(session *session) { session.Drain(calls) })
	}
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.eachSession((*session).end)
}

// eachSession calls do for all sessions side by side, and waits.
func (s *Server) eachSession(do func(*session)) {
	var all sync.WaitGroup
	defer all.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.credentials {
		for _, session := range c.sessions {
			all.Go(func() { do(session) })
		}
	}
}

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	origin := strings.Join(r.Header["Origin"], ",")
	if refusal := s.guard.CheckSite(r.Host, origin); refusal != nil {
		refusal.ServeHTTP(w, r)
		return
	}
	if origin != "" && shareWithPage(w, r, origin) {
		return
	}
	if r.URL.Path == "/healthz" {
		_, _ = io.WriteString(w, "ok\n")
		return
	}
	token, refusal := s.guard.Check(r.Host, origin, header(r, "Authorization"), r.ContentLength)
	if refusal != nil {
		refusal.ServeHTTP(w, r)
		return
	}
	if r.Method == http.MethodPost {
		s.posts.Add(1)
		defer s.posts.Add(-1)
	}
	e := &exchange{server: s, token: token, w: w, r: r}
	switch path, method := r.URL.Path, r.Method; {
	case path == "/mcp" && method == http.MethodPost:
		e.post()
	case path == "/mcp" && method == http.MethodGet && e.namesSession():
		e.listen()
	case path == "/mcp" && method == http.MethodDelete && e.namesSession():
		e.delete()
	case path == "/mcp":
		notAllowed(w, http.MethodPost, "POST messages here; GET and DELETE need the "+mcphttp.HeaderSession+" that initialize gave")
	case path == "/sse" && method == http.MethodGet:
		e.openOldSSE()
	case path == "/sse" && method == http.MethodPost && r.URL.Query().Has(oldSSEKey):
		e.postOldSSE()
	case path == "/sse":
		notAllowed(w, http.MethodGet, "GET this address for the old HTTP+SSE transport; Streamable HTTP is at /mcp")
	case path == "/metrics" && s.options.Metrics != nil:
		s.serveMetrics(w, r, token)
	default:
		http.Error(w, "nothing is here; MCP is at /mcp", http.StatusNotFound)
	}
}

func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request, token string) {
	if token != s.options.Token {
		http.Error(w, "metrics need the server's own token, not a profile's", http.StatusForbidden)
		return
	}
	s.options.Metrics.ServeHTTP(w, r)
}

// shareWithPage lets a page of an allowed origin read the response. It reports whether the request was only the
// browser's question before the real one, which carries no token.
func shareWithPage(w http.ResponseWriter, r *http.Request, origin string) (answered bool) {
	h := w.Header()
	h.Set("Access-Control-Allow-Origin", origin)
	h.Set("Access-Control-Expose-Headers", mcphttp.HeaderSession+", WWW-Authenticate")
	h.Set("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return false
	}
	h.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	h["Access-Control-Allow-Headers"] = r.Header["Access-Control-Request-Headers"] // each tool may have its own Mcp-Param-*
	h.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
	return true
}

func notAllowed(w http.ResponseWriter, allow, advice string) {
	w.Header().Set("Allow", allow)
	http.Error(w, advice, http.StatusMethodNotAllowed)
}

// header returns a header of a canonical name. One that came twice is joined, so that it equals neither of its values.
func header(r *http.Request, name string) string { return strings.Join(r.Header[name], ", ") }
