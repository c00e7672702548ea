package backends

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/socratic-shell/socratic-shell/internal/wire"
)

// maxSilence is how many health intervals an idle server may leave its pings unanswered. It is several, because
// a server with one thread may still be working on a call that was cancelled.
const maxSilence = 7

const memoryInterval = 500 * time.Millisecond

// supervise checks a run until it ends.
func (b *Backend) supervise(r *run) {
	var weigh <-chan time.Time
	local, isLocal := r.pipe.(*processPipe)
	if isLocal && b.def.MemoryLimit > 0 {
		weigh = time.Tick(memoryInterval)
	}
	for check := time.Tick(b.def.HealthInterval); ; {
		select {
		case <-r.ctx.Done():
			return
		case <-check:
			b.update(func() { b.checkHealth(r) })
		case <-weigh:
			if used, err := local.process.Memory(); err == nil && used > b.def.MemoryLimit {
				r.Closed(fmt.Errorf("its processes used %s of memory, over its memory_limit of %s, and were ended",
					humanize.Bytes(uint64(used)), humanize.Bytes(uint64(b.def.MemoryLimit))))
			}
		}
	}
}

// checkHealth pings a run that has been silent for a whole interval, and ends one that stays so.
func (b *Backend) checkHealth(r *run) {
	r.silence++
	switch {
	case len(b.calls) > 0 || len(r.questions) > 0: // busy is not dead: a call has its own timeout
		r.silence = 0
	case r.silence > maxSilence:
		if local, ok := r.pipe.(*processPipe); ok {
			local.process.Terminate() // it would not see its input end either
		}
		b.end(r, fmt.Errorf("it answered no health check for %v, and was ended", maxSilence*b.def.HealthInterval), crashed)
	case r.silence > 1 && r.revision.IsModern():
		r.tell(wire.Request(wire.Number(b.nextID()), wire.MethodDiscover))
	case r.silence > 1:
		r.tell(wire.Request(wire.Number(b.nextID()), wire.MethodPing))
	}
}
