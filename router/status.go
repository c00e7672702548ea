package router

import (
	"cmp"
	"slices"
	"time"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/wire"
	"github.com/socratic-shell/socratic-shell/router/catalog"
)

// Status is a router's condition at one moment.
type Status struct {
	Config      string          `json:"config,omitempty"`
	ConfigError string          `json:"config_error,omitempty"` // why its last edit was not applied
	Dir         string          `json:"dir"`
	Sessions    []SessionStatus `json:"sessions"`
}

// SessionStatus is one client and its backends.
type SessionStatus struct {
	Client   string          `json:"client,omitempty"`
	Revision wire.Revision   `json:"revision"`
	PID      int             `json:"pid,omitempty"` // in the broker, the session's process
	Profile  string          `json:"profile,omitempty"`
	Began    time.Time       `json:"began"`
	Backends []BackendStatus `json:"backends"`
	Calls    []OpenCall      `json:"open_calls,omitempty"`
}

// Disabled is the state of a backend whose entry is wrong or whose program is missing.
const Disabled backends.State = "disabled"

// BackendStatus is one session's view of a backend.
type BackendStatus struct {
	Name  string       `json:"name"`
	Share config.Share `json:"share,omitempty"`
	backends.Status
	Usage
	Tools     int     `json:"tools"`
	LatencyMS float64 `json:"latency_ms"` // the mean
}

// OpenCall is a request that a backend has not answered yet.
type OpenCall struct {
	Backend string    `json:"backend"`
	Method  string    `json:"method"`
	Tool    string    `json:"tool,omitempty"`
	Began   time.Time `json:"began"`
}

// Status describes the router, with its oldest session first.
func (r *Router) Status() Status {
	r.mu.Lock()
	status := Status{Config: r.config.Path, Dir: r.config.Dir, Sessions: []SessionStatus{}}
	if r.configErr != nil {
		status.ConfigError = r.configErr.Error()
	}
	r.mu.Unlock()
	for _, s := range r.openSessions() {
		status.Sessions = append(status.Sessions, s.Status())
	}
	slices.SortFunc(status.Sessions, func(a, b SessionStatus) int { return a.Began.Compare(b.Began) })
	return status
}

// Status describes the session.
func (s *Session) Status() SessionStatus {
	client := s.client.Load()
	status := SessionStatus{Client: client.Name, Revision: client.Revision, Profile: s.profileName, PID: s.pid, Began: s.began}
	s.router.mu.Lock()
	slots := s.slots
	loadLists(slots)
	status.Backends = make([]BackendStatus, len(slots))
	for i, sl := range slots {
		status.Backends[i] = sl.listedStatus()
	}
	s.router.mu.Unlock()

	for i, sl := range slots {
		if s.router.common != nil {
			sl.use()
		}
		sl.ifUsed(func(b *backends.Backend) { status.Backends[i].Status = b.Status() })
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	for i, sl := range slots {
		status.Backends[i].Usage = sl.usage
		status.Backends[i].LatencyMS = sl.usage.Took.Seconds() * 1000 / float64(max(sl.usage.Calls, 1))
	}
	for _, c := range s.calls {
		if c.slot == nil {
			continue
		}
		open := OpenCall{Backend: c.slot.name, Method: c.method, Began: c.began}
		if c.tool != nil {
			open.Tool = c.tool.Name
		}
		status.Calls = append(status.Calls, open)
	}
	slices.SortFunc(status.Calls, func(a, b OpenCall) int { return a.Began.Compare(b.Began) })
	return status
}

// listedStatus is what is known of a backend that the session has not used. Router.mu is held.
func (sl *slot) listedStatus() BackendStatus {
	src := sl.source
	status := BackendStatus{Name: sl.name, Share: src.def.Share, Status: backends.Status{State: backends.Stopped, Breaker: "closed"}}
	if offer := sl.offer(catalog.ToolsHalf); offer != nil {
		status.Tools = len(offer.Tools)
	}
	switch trouble := cmp.Or(src.unusable, src.failure); {
	case src.unusable != nil:
		status.State, status.Error = Disabled, trouble.Error()
	case trouble != nil:
		status.State, status.Error = backends.Failed, trouble.Error()
	case src.discovery != nil:
		status.State = backends.Starting
	}
	return status
}
