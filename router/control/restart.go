package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/router"
)

// Restarted is what Restart found.
type Restarted struct {
	Backend  string
	Sessions int     // that have the backend
	Active   int     // those of them in which it ran or had failed
	Missed   []error // the routers that did not answer, and may have it too
}

func (r Restarted) String() string {
	switch r.Active {
	case 0:
		return fmt.Sprintf("%s is not running in any session; the next call starts it.", r.Backend)
	case 1:
		return fmt.Sprintf("Restarted %s in 1 session.", r.Backend)
	}
	return fmt.Sprintf("Restarted %s in %d sessions.", r.Backend, r.Active)
}

// Restart replaces a backend's process, and clears its failures, in every session that has it.
// With a configPath, it leaves the sessions of other configs alone.
func Restart(ctx context.Context, home, configPath, backend string) (Restarted, error) {
	done := Restarted{Backend: backend}
	processes, err := askAll(ctx, home, request{Status: true})
	req := request{Restart: backend}
	var brokers, holders []Process
	for _, p := range processes {
		switch before := done.Sessions; {
		case p.Error != "":
			done.Missed = append(done.Missed, failures([]Process{p}))
		case p.Kind == Broker:
			brokers = append(brokers, p)
		default:
			for _, status := range p.Routers {
				if configPath == "" || configPath == status.Config {
					done.count(status.Sessions)
				}
			}
			if done.Sessions > before {
				holders, req.Sessions = append(holders, p), append(req.Sessions, p.PID)
			}
		}
	}
	// The broker goes first, and replaces a shared process once. Its sessions then only connect again.
	return done, errors.Join(err, failures(ask(ctx, brokers, req)), failures(ask(ctx, holders, req)))
}

func (r *Restarted) count(sessions []router.SessionStatus) {
	for _, session := range sessions {
		if i := slices.IndexFunc(session.Backends, func(b router.BackendStatus) bool { return b.Name == r.Backend }); i >= 0 {
			if r.Sessions++; session.Backends[i].State != backends.Stopped {
				r.Active++
			}
		}
	}
}
