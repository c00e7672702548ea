package control

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/socket"
	"github.com/socratic-shell/socratic-shell/router"
	"github.com/socratic-shell/socratic-shell/router/usage"
)

// Kind is what a router process serves.
type Kind string

// The kinds of process.
const (
	Stdio  Kind = "stdio"
	HTTP   Kind = "http"
	Broker Kind = "broker"
	Page   Kind = "ui"
)

// Process is what a router process says of itself.
type Process struct {
	PID        int             `json:"pid"`
	Kind       Kind            `json:"kind,omitempty"`
	Version    string          `json:"version,omitempty"`
	Goroutines int             `json:"goroutines,omitempty"`
	Routers    []router.Status `json:"routers,omitempty"` // one; in the broker, one for each shared process
	Changes    []Change        `json:"changes,omitempty"`
	Error      string          `json:"error,omitempty"` // why it did not answer, or do as it was asked

	socket string
}

// request is answered with a Process. Other releases send and read it too, so members are only ever added.
type request struct {
	Status   bool    `json:"status,omitempty"`
	Changes  bool    `json:"changes,omitempty"`
	Seen     *string `json:"seen,omitempty"` // the config whose changes the asker has read for itself
	Refresh  bool    `json:"refresh,omitempty"`
	Restart  string  `json:"restart,omitempty"`
	Sessions []int   `json:"sessions,omitempty"` // the broker restarts only the processes that these use
}

// hasSeen reports whether the asker has read the same baselines as cfg has, in whatever directory it is.
func (r request) hasSeen(cfg *config.Config) bool {
	return r.Seen != nil && *r.Seen == cfg.Path && cfg.Project == "" &&
		!slices.ContainsFunc(cfg.Backends, func(def *config.Backend) bool { return def.DirMatters })
}

const (
	socketPrefix = "router-"
	maxRequest   = 1 << 20
	sweepAfter   = 2 * time.Second
)

// Server is the control socket of this process.
type Server struct {
	Kind    Kind
	Routers func() []*router.Router
	Usage   *usage.Recorder // flushed before each answer; nil in the broker, whose sessions count their own calls
}

// Start opens the socket in the background, and returns what removes it. The router works without one.
func (s Server) Start(home string) (stop func()) {
	opened := make(chan net.Listener, 1)
	go func() {
		listener, err := listen(home)
		if opened <- listener; err != nil {
			slog.Warn("`status` and `restart` will not find this router", "cause", err)
			return
		}
		defer time.AfterFunc(sweepAfter, func() { sweep(filepath.Dir(listener.Addr().String())) }).Stop()
		for {
			if conn, err := listener.Accept(); err == nil {
				go s.serve(conn)
			} else if errors.Is(err, net.ErrClosed) {
				return
			} else {
				time.Sleep(100 * time.Millisecond) // out of descriptors, most likely
			}
		}
	}()
	return func() {
		if listener := <-opened; listener != nil {
			_ = listener.Close() // a socket that stays is swept up later
		}
	}
}

func listen(home string) (net.Listener, error) {
	dir, err := socket.Dir(home)
	if err != nil {
		return nil, err
	}
	// Containers that share a home folder repeat each other's process ids.
	return net.Listen("unix", filepath.Join(dir, fmt.Sprintf("%s%d-%.8s", socketPrefix, os.Getpid(), rand.Text())))
}

func (s Server) serve(conn net.Conn) {
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(2 * patience))
	var req request
	if json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&req) == nil {
		_ = json.NewEncoder(conn).Encode(s.answer(req)) // the asker has given up
	}
}

func (s Server) answer(req request) Process {
	p := Process{PID: os.Getpid(), Kind: s.Kind, Version: buildinfo.Version(), Goroutines: runtime.NumGoroutine()}
	for _, r := range s.Routers() {
		if req.Refresh {
			r.Refresh()
		}
		if req.Restart != "" && (s.Kind != Broker || serves(r, req.Restart, req.Sessions)) {
			if err := r.Restart(req.Restart); err != nil {
				p.Error = err.Error()
			}
		}
		if req.Status {
			p.Routers = append(p.Routers, r.Status())
		}
		if cfg := r.Config(); req.Changes && s.Kind != Broker && !req.hasSeen(cfg) {
			p.Changes = Changes(cfg)
		}
	}
	if s.Usage != nil {
		s.Usage.Flush()
	}
	return p
}

// serves reports whether a router of the broker holds that backend for one of these processes.
func serves(r *router.Router, backend string, pids []int) bool {
	return r.Config().Backend(backend) != nil &&
		slices.ContainsFunc(r.Status().Sessions, func(s router.SessionStatus) bool { return slices.Contains(pids, s.PID) })
}
