package dashboard

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/httpguard"
	"github.com/socratic-shell/socratic-shell/internal/inert"
	"github.com/socratic-shell/socratic-shell/router"
	"github.com/socratic-shell/socratic-shell/router/catalog"
	"github.com/socratic-shell/socratic-shell/router/control"
)

//go:embed index.html assets
var files embed.FS

const (
	maxBody = 8 << 20
	policy  = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)

// Server serves the page. Its token is new for each run, and is as good as a shell: the page can add a backend.
type Server struct {
	router   *router.Router
	session  *router.Session // lists the tools, and makes the calls that the user tries
	observer *control.Observer
	listener net.Listener
	guard    *httpguard.Guard

	token, ticket string
	ticketUsed    atomic.Bool

	mu      sync.Mutex
	changes []control.Change // as of the last report
	list    *catalog.Catalog // as of the last request
	cost    cost             // of list
	rows    []toolRow        // of list, with no calls
}

// Listen takes a port on loopback; zero is any that is free.
func Listen(r *router.Router, port int) (s *Server, err error) {
	s = &Server{router: r, observer: control.NewObserver(r.Config().Home), token: rand.Text(), ticket: rand.Text()}
	if s.session, err = r.Open(router.SessionOptions{}); err != nil {
		return nil, err
	}
	if s.listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err != nil {
		return nil, fmt.Errorf("%w; choose another port", err)
	}
	if s.guard, err = httpguard.New(s.listener.Addr(), httpguard.Options{MaxBody: maxBody}); err != nil {
		_ = s.listener.Close() // it was never used
		return nil, err
	}
	s.guard.SetTokens(s.token)
	return s, nil
}

// URL returns the page's address, with its token.
func (s *Server) URL() string { return fmt.Sprintf("http://%s/?token=%s", s.listener.Addr(), s.token) }

// OnceURL returns an address that leads to URL one time. It is for a browser's command line, which other users can read.
func (s *Server) OnceURL() string {
	return fmt.Sprintf("http://%s/?ticket=%s", s.listener.Addr(), s.ticket)
}

// Serve answers until ctx ends. It first has the backends listed whose tools are not known.
func (s *Server) Serve(ctx context.Context) error {
	go s.session.Catalog(ctx)
	api := http.NewServeMux()
	api.Handle("GET /api/state", get(s.state))
	api.Handle("GET /api/tools", get(s.tools))
	api.Handle("GET /api/tool", get(s.tool))
	api.Handle("GET /api/log", get(s.log))
	api.Handle("POST /api/enable", post(s.enable))
	api.Handle("POST /api/restart", post(s.restart))
	api.Handle("POST /api/add", post(s.add))
	api.Handle("POST /api/approve", post(s.approve))
	api.Handle("POST /api/call", post(s.call))

	site := http.NewServeMux()
	site.Handle("/api/", s.guard.Wrap(api))
	site.HandleFunc("GET /{$}", s.index)
	site.HandleFunc("GET /assets/{file}", func(w http.ResponseWriter, r *http.Request) {
		if path.Ext(r.URL.Path) == ".js" { // the registry of Windows may say otherwise
			w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		}
		http.ServeFileFS(w, r, files, r.URL.Path)
	})
	return httpguard.Serve(ctx, s.listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		if refusal := s.guard.CheckSite(r.Host, r.Header.Get("Origin")); refusal != nil {
			refusal.ServeHTTP(w, r)
			return
		}
		site.ServeHTTP(w, r)
	}), 200*time.Millisecond)
}

// index takes the token from the address and sets no cookie, which every other server on loopback would be sent.
func (s *Server) index(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	switch {
	case s.guard.Passes(query.Get("token")):
		http.ServeFileFS(w, r, files, "index.html")
	case subtle.ConstantTimeCompare([]byte(query.Get("ticket")), []byte(s.ticket)) == 1 && !s.ticketUsed.Swap(true):
		http.Redirect(w, r, s.URL(), http.StatusSeeOther)
	default:
		http.Error(w, "Open the address that `socratic-shell ui` printed; it holds this run's token.", http.StatusUnauthorized)
	}
}

// get sends what answer returns as JSON, or its error as text.
func get[Out any](answer func(*http.Request) (Out, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		out, err := answer(r)
		if err != nil {
			http.Error(w, inert.Log(err.Error()), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(out) // the page has gone
	})
}

// post is get for a request with a JSON body.
func post[In, Out any](act func(context.Context, In) (Out, error)) http.Handler {
	return get(func(r *http.Request) (out Out, err error) {
		var in In
		if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
			return out, fmt.Errorf("the request cannot be read: %w", err)
		}
		return act(r.Context(), in)
	})
}
