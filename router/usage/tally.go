package usage

import (
	"slices"
	"time"
)

// bounds are the upper ends of the latency buckets, in microseconds. One more bucket takes what is slower.
// Stored tallies rely on them: a change needs new file names.
var bounds = [...]int64{250, 1e3, 2500, 5e3, 10e3, 25e3, 50e3, 100e3, 250e3, 500e3, 1e6, 2500e3, 5e6, 10e6, 30e6, 60e6, 300e6}

// Tally is one call of a tool, or the sum of several. It is a line of the files.
type Tally struct {
	Time    time.Time `json:"time"` // when the call ended; for several, the first
	Backend string    `json:"backend"`
	Tool    string    `json:"tool"` // as listed
	Calls   int64     `json:"calls"`
	Errors  int64     `json:"errors,omitzero"`
	Micros  int64     `json:"micros"` // of all the calls
	Bytes   int64     `json:"bytes"`  // of all the results

	// A single call needs neither of these.
	Slowest int64                  `json:"slowest,omitzero"`
	Buckets [len(bounds) + 1]int64 `json:"buckets,omitzero"`
}

// add counts other's calls too.
func (t *Tally) add(other *Tally) {
	t.Calls += other.Calls
	t.Errors += other.Errors
	t.Micros += other.Micros
	t.Bytes += other.Bytes
	if other.Calls == 1 {
		t.spread(other.Micros)
		return
	}
	t.Slowest = max(t.Slowest, other.Slowest)
	for i, n := range other.Buckets {
		t.Buckets[i] += n
	}
}

// spread notes one call's latency in the histogram.
func (t *Tally) spread(micros int64) {
	bucket := slices.IndexFunc(bounds[:], func(bound int64) bool { return micros <= bound })
	if bucket < 0 {
		bucket = len(bounds)
	}
	t.Buckets[bucket]++
	t.Slowest = max(t.Slowest, micros)
}

// quantile estimates the latency, in microseconds, that a share of a sum's calls were within.
func (t *Tally) quantile(share float64) float64 {
	rank, lower := share*float64(t.Calls), int64(0)
	for i, n := range t.Buckets {
		upper := t.Slowest
		if i < len(bounds) {
			upper = min(upper, bounds[i])
		}
		if n > 0 && rank <= float64(n) {
			if rank > float64(n-1) { // it is the bucket's slowest call
				return float64(upper)
			}
			return float64(lower) + float64(upper-lower)*rank/float64(n)
		}
		rank, lower = rank-float64(n), upper
	}
	return float64(t.Slowest)
}

// group names a sum. What it does not tell apart is zero.
type group struct {
	time          int64 // in Unix seconds
	backend, tool string
}

type sums map[group]*Tally

func (s sums) add(g group, t *Tally) {
	sum := s[g]
	if sum == nil {
		sum = &Tally{Time: time.Unix(g.time, 0), Backend: g.backend, Tool: g.tool}
		s[g] = sum
	}
	sum.add(t)
}
