package router

import (
	"math"
	"strconv"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// Some clients give a call up after a minute without progress, so one that has been silent gets some from the router.
const (
	heartbeatCheck = 5 * time.Second
	heartbeatAfter = 15 * time.Second
)

// pace is the progress that a client has been told. It must rise, whoever reports it.
type pace struct {
	at    time.Time // zero until the first
	value float64
	mixed bool // not all of it came from one run of the call
}

// next returns the least value that is progress. It leaves the backend's own scale as it is.
func (p *pace) next() float64 {
	if p.at.IsZero() {
		return 0
	}
	return max(p.value+1e-6, math.Nextafter(p.value, math.Inf(1)))
}

func number(value float64) wire.Raw { return strconv.AppendFloat(nil, value, 'f', -1, 64) }

// Progress implements backends.Caller.
func (c *call) Progress(m *wire.Message, again bool) {
	c.session.mu.Lock()
	defer c.session.mu.Unlock()
	if c.peer == nil || c.token == nil || wouldBreak(c.client, m.Size()) {
		return
	}
	value, _ := strconv.ParseFloat(string(m.Body.Get("progress")), 64) // what is no number passes as it is
	if least := c.pace.next(); (again || c.pace.mixed) && value < least {
		value = least
		m.Body.Set("progress", number(value))
	}
	c.pace.at, c.pace.value = time.Now(), min(value, math.MaxFloat32)
	m.Body.Set("progressToken", c.token)
	_ = c.peer.Send(m) // progress may be lost
}

// beat sends progress for each call that has been silent, and goes on while any call wants progress.
func (s *Session) beat() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heartbeat = nil
	for _, c := range s.calls {
		if c.token == nil || c.method == wire.MethodListen {
			continue
		}
		if s.heartbeat == nil {
			s.heartbeat = time.AfterFunc(heartbeatCheck, s.beat)
		}
		if time.Since(c.began) >= heartbeatAfter && time.Since(c.pace.at) >= heartbeatAfter {
			c.pace = pace{time.Now(), c.pace.next(), true}
			_ = c.peer.Send(wire.Notification(wire.MethodProgress, wire.Field("progressToken", c.token), wire.Field("progress", number(c.pace.value))))
		}
	}
}
