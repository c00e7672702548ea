package usage

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Span is a stretch of time up to now, in steps.
type Span struct {
	Step  time.Duration
	Steps int
}

// The spans that the records are fine enough for.
var (
	Hour  = Span{time.Minute, 60}
	Day   = Span{time.Hour, 24}
	Month = Span{day, 30}
)

func (s Span) length() time.Duration { return s.Step * time.Duration(s.Steps) }

// Figures describe some calls. What they do not tell apart is left out.
type Figures struct {
	Time    time.Time `json:"time,omitzero"`
	Backend string    `json:"backend,omitempty"`
	Tool    string    `json:"tool,omitempty"`
	Calls   int64     `json:"calls"`
	Errors  int64     `json:"errors"`
	Bytes   int64     `json:"bytes"`
	MeanMS  float64   `json:"mean_ms"`
	P95MS   float64   `json:"p95_ms"` // estimated from a histogram
}

func figuresOf(t *Tally) Figures {
	var sum Tally
	sum.add(t)
	return Figures{
		Backend: t.Backend, Tool: t.Tool, Calls: t.Calls, Errors: t.Errors, Bytes: t.Bytes,
		MeanMS: float64(t.Micros/max(t.Calls, 1)) / 1000, P95MS: float64(int64(sum.quantile(0.95))) / 1000,
	}
}

// Summary is the calls of all sessions in a span.
type Summary struct {
	Since    time.Time `json:"since"`
	Total    Figures   `json:"total"`
	Backends []Figures `json:"backends"` // the most called first
	Tools    []Figures `json:"tools"`    // likewise
	Steps    []Figures `json:"steps,omitempty"`
	Recent   []Figures `json:"recent,omitempty"` // the newest first
}

const maxRecent = 100

// Reader sums up the records of a home folder. It reads a file again only once that has changed.
type Reader struct {
	files files

	mu    sync.Mutex
	known map[string]snapshot
}

type snapshot struct {
	size     int64
	modified time.Time
	tallies  []Tally
}

// NewReader returns the reader of a home folder.
func NewReader(home string) *Reader {
	return &Reader{files: filesOf(home), known: map[string]snapshot{}}
}

// Summary sums up a span. Files that cannot be read count as empty.
func (r *Reader) Summary(span Span) Summary {
	since := time.Now().Truncate(span.Step).Add(span.Step - span.length())
	var total Tally
	var recent []*Tally
	backends, tools, steps := sums{}, sums{}, make([]Tally, span.Steps)
	for file, tallies := range r.read() {
		for i := range tallies {
			t := &tallies[i]
			step := int(t.Time.Sub(since) / span.Step)
			if t.Time.Before(since) || step >= span.Steps {
				continue
			}
			total.add(t)
			steps[step].add(t)
			if t.Backend != "" {
				backends.add(group{backend: t.Backend}, t)
			}
			if t.Tool != "" {
				tools.add(group{backend: t.Backend, tool: t.Tool}, t)
			}
			if isFolded := file == 2; !isFolded && i >= len(tallies)-2*maxRecent { // lines are nearly in order
				recent = append(recent, t)
			}
		}
	}
	summary := Summary{Since: since, Total: figuresOf(&total), Backends: ranked(backends), Tools: ranked(tools)}
	for i := range steps {
		summary.Steps = append(summary.Steps, figuresAt(since.Add(time.Duration(i)*span.Step), &steps[i]))
	}
	slices.SortStableFunc(recent, func(a, b *Tally) int { return b.Time.Compare(a.Time) })
	for _, t := range recent[:min(len(recent), maxRecent)] {
		summary.Recent = append(summary.Recent, figuresAt(t.Time, t))
	}
	return summary
}

func figuresAt(at time.Time, t *Tally) Figures {
	figures := figuresOf(t)
	figures.Time = at
	return figures
}

func ranked(all sums) []Figures {
	list := make([]Figures, 0, len(all))
	for _, t := range all {
		list = append(list, figuresOf(t))
	}
	slices.SortFunc(list, func(a, b Figures) int {
		return cmp.Or(cmp.Compare(b.Calls, a.Calls), cmp.Compare(a.Backend, b.Backend), cmp.Compare(a.Tool, b.Tool))
	})
	return list
}

// read returns the tallies of each file, the newest file first.
func (r *Reader) read() (all [3][]Tally) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	lock := flock.New(r.files.lock)
	_, _ = lock.TryRLockContext(ctx, 5*time.Millisecond) // without it, a rotation may skew this one reading
	defer lock.Close()

	for i, path := range [...]string{r.files.current, r.files.previous, r.files.folded} {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		if old := r.known[path]; old.size != info.Size() || !old.modified.Equal(info.ModTime()) {
			tallies, _ := readTallies(path)
			r.known[path] = snapshot{info.Size(), info.ModTime(), tallies}
		}
		all[i] = r.known[path].tallies
	}
	return all
}
