package usage

import (
	"log/slog"
	"sync"
	"time"

	"github.com/socratic-shell/socratic-shell/router"
)

const (
	flushEvery = time.Second
	// maxSingles is how many calls between two flushes get a line of their own. The rest are summed up by tool.
	maxSingles = 32
)

// Recorder takes the calls of one process.
type Recorder struct {
	files files

	mu      sync.Mutex
	singles []Tally
	rest    map[string]*Tally // by tool
	due     *time.Timer       // non-nil while there is something to flush

	flushing sync.Mutex // guards these, and is taken before mu
	totals   sums       // all that has been flushed, by tool
	warned   bool
}

// NewRecorder returns a recorder for a home folder. It touches no file until a call has been recorded.
func NewRecorder(home string) *Recorder { return &Recorder{files: filesOf(home), totals: sums{}} }

// Record is for router.Options. Under load it allocates nothing, wakes nobody and makes no system call.
func (r *Recorder) Record(call router.Record) {
	r.mu.Lock()
	t := r.rest[call.Tool]
	if t == nil {
		t = r.newTally(&call)
	}
	micros := call.Took.Microseconds()
	t.Calls++
	t.Micros += micros
	t.Bytes += int64(call.Size)
	if call.Failed {
		t.Errors++
	}
	t.spread(micros)
	r.mu.Unlock()
}

func (r *Recorder) newTally(call *router.Record) *Tally {
	if r.due == nil {
		r.due, r.rest = time.AfterFunc(flushEvery, r.Flush), map[string]*Tally{}
	}
	t := &Tally{Time: call.Began.Add(call.Took).Truncate(time.Millisecond), Backend: call.Backend, Tool: call.Tool}
	if len(r.singles) < maxSingles {
		r.singles = append(r.singles, *t)
		return &r.singles[len(r.singles)-1]
	}
	r.rest[call.Tool] = t
	return t
}

// Flush writes what has been recorded. A process calls it before it exits.
func (r *Recorder) Flush() {
	r.flushing.Lock()
	defer r.flushing.Unlock()
	r.mu.Lock()
	tallies, rest, due := r.singles, r.rest, r.due
	r.singles, r.rest, r.due = nil, nil, nil
	r.mu.Unlock()
	if due == nil {
		return
	}
	due.Stop()
	for _, t := range rest {
		tallies = append(tallies, *t)
	}
	for i, t := range tallies {
		r.totals.add(group{backend: t.Backend, tool: t.Tool}, &tallies[i])
	}
	if err := r.files.append(tallies); err != nil && !r.warned {
		r.warned = true
		slog.Warn("calls cannot be counted in the usage records", "cause", err)
	}
}
