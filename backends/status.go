package backends

import (
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// State is where a backend is in its life.
type State string

// The states of a backend.
const (
	Stopped  State = "stopped"
	Starting State = "starting"
	Ready    State = "ready"
	Failed   State = "failed"
)

// Status is a backend's condition at one moment.
type Status struct {
	State    State         `json:"state"`
	PID      int           `json:"pid,omitempty"`
	Memory   int64         `json:"memory,omitempty"` // of the whole process tree, in bytes
	Revision wire.Revision `json:"revision,omitempty"`
	Started  time.Time     `json:"started,omitzero"`
	Starts   int           `json:"starts"`
	InFlight int           `json:"in_flight"`
	Waiting  int           `json:"waiting"`
	Breaker  string        `json:"breaker"`
	Error    string        `json:"error,omitempty"` // the last failure, until a call works
	NextTry  time.Time     `json:"next_try,omitzero"`
}

// Status describes the backend.
func (b *Backend) Status() Status {
	status := Status{State: Stopped}
	var local *processPipe
	b.update(func() {
		status.Starts, status.InFlight, status.Waiting = b.starts, len(b.calls), len(b.waiting)
		status.Breaker = b.fuse.breaker.State().String()
		if b.fuse.cause != nil {
			status.State, status.Error, status.NextTry = Failed, b.describe(b.fuse.cause), b.fuse.nextTry()
		}
		if r := b.run; r != nil {
			status.State, status.Started = Starting, r.began
			if r.ready {
				status.State, status.Revision = Ready, r.revision
			}
			local, _ = r.pipe.(*processPipe)
		}
	})
	if local != nil {
		status.PID = local.process.Pid()
		status.Memory, _ = local.process.Memory() // it may have just ended
	}
	return status
}
