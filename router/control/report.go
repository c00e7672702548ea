package control

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/router"
	"github.com/socratic-shell/socratic-shell/router/usage"
)

// Report is all that runs for one home folder, beside what one config names. It is what `status --json` prints.
type Report struct {
	Config      string        `json:"config"`
	ConfigError string        `json:"config_error,omitempty"`
	Backends    []Backend     `json:"backends"`
	Sessions    []Session     `json:"sessions"`
	Routers     []Router      `json:"routers"`
	Shared      []Shared      `json:"shared"`
	Duplicates  []Duplicate   `json:"duplicates"`
	Changes     []Change      `json:"changes"`
	Usage       usage.Summary `json:"usage"`
}

// Off is the state of a backend that its entry switches off.
const Off backends.State = "off"

// Backend is one name's condition over all sessions.
type Backend struct {
	Name       string         `json:"name"`
	State      backends.State `json:"state"` // the one that most needs attention
	Configured bool           `json:"configured"`
	Remote     bool           `json:"remote,omitempty"`
	Share      config.Share   `json:"share,omitempty"`
	Pinned     bool           `json:"pinned,omitempty"`
	Tools      int            `json:"tools"`
	PIDs       []int          `json:"pids,omitempty"`
	Memory     int64          `json:"memory"`
	Error      string         `json:"error,omitempty"`
}

// Session is a client of a router. Its PID is the router's, and a shared backend has that of the broker's process for it.
type Session struct {
	router.SessionStatus
	Kind   Kind   `json:"kind"`
	Dir    string `json:"dir"`
	Config string `json:"config"`
}

// Router is a process that serves sessions, or the broker.
type Router struct {
	PID         int    `json:"pid"`
	Kind        Kind   `json:"kind,omitempty"`
	Version     string `json:"version,omitempty"`
	Goroutines  int    `json:"goroutines,omitempty"`
	Config      string `json:"config,omitempty"`
	ConfigError string `json:"config_error,omitempty"` // why it refused the last edit
	Error       string `json:"error,omitempty"`        // it does not answer
}

// Shared is a process that the broker holds.
type Shared struct {
	Backend string       `json:"backend"`
	Share   config.Share `json:"share"`
	Dir     string       `json:"dir"`
	backends.Status
	Users Users `json:"users"`
}

// User is a session that uses a shared process.
type User struct {
	PID    int    `json:"pid"`
	Client string `json:"client,omitempty"`
}

// Users are the sessions of one shared process.
type Users []User

func (users Users) String() string {
	names := make([]string, len(users))
	for i, user := range users {
		names[i] = fmt.Sprintf("%s (%d)", cmp.Or(user.Client, "a command"), user.PID)
	}
	return strings.Join(names, ", ")
}

// Duplicate is a backend that runs several times over.
type Duplicate struct {
	Backend   string `json:"backend"`
	Processes int    `json:"processes"`
	Memory    int64  `json:"memory"`
	Advice    string `json:"advice"`
}

// addProcesses takes the routers' answers.
func (r *Report) addProcesses(processes []Process) {
	known := map[Change]bool{}
	for _, change := range r.Changes {
		known[change] = true
	}
	for _, p := range processes {
		entry := Router{PID: p.PID, Kind: p.Kind, Version: p.Version, Goroutines: p.Goroutines, Error: p.Error}
		for _, status := range p.Routers {
			if p.Kind == Broker {
				r.addShared(status)
				continue
			}
			entry.Config, entry.ConfigError = status.Config, status.ConfigError
			for _, session := range status.Sessions {
				session.PID = p.PID
				r.Sessions = append(r.Sessions, Session{session, p.Kind, status.Dir, status.Config})
			}
		}
		r.Routers = append(r.Routers, entry)
		for _, change := range p.Changes {
			if !known[change] {
				r.Changes, known[change] = append(r.Changes, change), true
			}
		}
	}
	slices.SortStableFunc(r.Sessions, func(a, b Session) int { return a.Began.Compare(b.Began) })
	slices.SortFunc(r.Shared, func(a, b Shared) int { return cmp.Or(cmp.Compare(a.Backend, b.Backend), cmp.Compare(a.PID, b.PID)) })
	for i := range r.Shared {
		r.link(&r.Shared[i])
	}
}

func (r *Report) addShared(status router.Status) {
	if len(status.Sessions) == 0 || len(status.Sessions[0].Backends) == 0 { // it is about to be stopped
		return
	}
	b := status.Sessions[0].Backends[0]
	shared := Shared{Backend: b.Name, Share: b.Share, Dir: status.Dir, Status: b.Status}
	for _, session := range status.Sessions {
		shared.Users = append(shared.Users, User{PID: session.PID})
	}
	r.Shared = append(r.Shared, shared)
}

// link names a shared process's users, and shows that process in their sessions, which know only of a connection.
func (r *Report) link(shared *Shared) {
	for _, session := range r.Sessions {
		for i, user := range shared.Users {
			if user.PID == session.PID {
				shared.Users[i].Client = session.Name()
			}
		}
		i := slices.IndexFunc(session.Backends, func(b router.BackendStatus) bool { return b.Name == shared.Backend })
		if i < 0 || session.Backends[i].State != backends.Ready || !slices.Contains(shared.Users, User{session.PID, session.Name()}) {
			continue
		}
		b := &session.Backends[i]
		b.State, b.PID, b.Memory = shared.State, shared.PID, shared.Memory
		if shared.Error != "" {
			b.Error, b.Breaker, b.NextTry = shared.Error, shared.Breaker, shared.NextTry
		}
	}
}

// Name is what to call the session.
func (s Session) Name() string {
	switch s.Kind {
	case Page:
		return "the page"
	case HTTP:
		return cmp.Or(s.Client, "a client") + " over HTTP"
	}
	return cmp.Or(s.Client, "a client")
}

// urgency orders the states by how much they matter to the user.
func urgency(state backends.State) int {
	return slices.Index([]backends.State{Off, backends.Stopped, backends.Starting, backends.Ready, router.Disabled, backends.Failed}, state)
}

// sumUp joins the config's entries, what is known of them while nothing runs, and every session's view.
func (r *Report) sumUp(entries []*config.Backend, idle []router.BackendStatus) {
	all := map[string]*Backend{}
	for _, def := range entries {
		all[def.Name] = &Backend{Name: def.Name, State: Off, Configured: true, Remote: def.URL != "", Share: def.Share, Pinned: def.Pin}
	}
	add := func(views []router.BackendStatus) {
		for _, view := range views {
			b := all[view.Name]
			if b == nil {
				b = &Backend{Name: view.Name, Share: view.Share}
				all[view.Name] = b
			}
			if b.Tools = max(b.Tools, view.Tools); urgency(view.State) > urgency(b.State) {
				b.State, b.Error = view.State, view.Error
			}
			if view.PID != 0 && !slices.Contains(b.PIDs, view.PID) {
				b.PIDs, b.Memory = append(b.PIDs, view.PID), b.Memory+view.Memory
			}
		}
	}
	add(idle)
	for _, session := range r.Sessions {
		add(session.Backends)
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		b := all[name]
		if r.Backends = append(r.Backends, *b); len(b.PIDs) > 1 {
			r.Duplicates = append(r.Duplicates, Duplicate{name, len(b.PIDs), b.Memory, sharingAdvice(b.Share)})
		}
	}
}

func sharingAdvice(share config.Share) string {
	switch share {
	case config.ShareUser:
		return "the sessions' entries or variables for it differ; make them the same to share one process"
	case config.ShareProject:
		return `each project has its own; if it does not depend on the project, set share = "user"`
	}
	return `unless it holds one session's state, set share = "project" or "user" in its entry`
}

// Idle reports whether a session has had nothing to do with a backend.
func Idle(b router.BackendStatus) bool { return b.State == backends.Stopped && b.Calls == 0 }

func since(t time.Time) time.Duration { return time.Since(t).Round(time.Second) }
