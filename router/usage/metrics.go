package usage

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/router"
)

// Metrics serves this process's calls since it began, and its router's condition, in the text format of Prometheus.
// It is written out here because the client library's initialisers would be paid for on every hook run.
func (r *Recorder) Metrics(status func() router.Status) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		var page exposition
		page.calls(r.sinceStart())
		page.condition(status())
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, _ = io.WriteString(w, page.String()) // the scraper has gone
	})
}

func (r *Recorder) sinceStart() (tools []Tally) {
	r.Flush()
	r.flushing.Lock()
	defer r.flushing.Unlock()
	for _, t := range r.totals {
		tools = append(tools, *t)
	}
	slices.SortFunc(tools, func(a, b Tally) int { return cmp.Or(cmp.Compare(a.Backend, b.Backend), cmp.Compare(a.Tool, b.Tool)) })
	return tools
}

type exposition struct {
	strings.Builder
	name string // of the family that is being written
}

func (e *exposition) family(name, kind, help string) {
	e.name = "socratic_shell_" + name
	fmt.Fprintf(e, "# HELP %[1]s %[2]s\n# TYPE %[1]s %[3]s\n", e.name, help, kind)
}

// sample takes labels as names and values in turn.
func (e *exposition) sample(suffix string, value any, labels ...string) {
	e.WriteString(e.name + suffix)
	opener := "{"
	for pair := range slices.Chunk(labels, 2) {
		text := strings.ReplaceAll(strings.ToValidUTF8(pair[1], "?"), `\`, `\\`)
		fmt.Fprintf(e, `%s%s="%s"`, opener, pair[0], strings.ReplaceAll(strings.ReplaceAll(text, `"`, `\"`), "\n", `\n`))
		opener = ","
	}
	if labels != nil {
		e.WriteByte('}')
	}
	fmt.Fprintln(e, "", value)
}

func (e *exposition) calls(tools []Tally) {
	e.family("tool_calls_total", "counter", "Tool calls that have been answered.")
	byBackend := sums{}
	for i, t := range tools {
		e.sample("", t.Calls-t.Errors, "backend", t.Backend, "tool", t.Tool, "outcome", "ok")
		e.sample("", t.Errors, "backend", t.Backend, "tool", t.Tool, "outcome", "error")
		byBackend.add(group{backend: t.Backend}, &tools[i])
	}
	e.family("tool_result_bytes_total", "counter", "The size of their results.")
	for _, t := range tools {
		e.sample("", t.Bytes, "backend", t.Backend, "tool", t.Tool)
	}
	e.family("tool_call_duration_seconds", "histogram", "How long they took.")
	for _, t := range slices.SortedFunc(maps.Values(byBackend), func(a, b *Tally) int { return cmp.Compare(a.Backend, b.Backend) }) {
		var within int64
		for i, bound := range bounds {
			within += t.Buckets[i]
			e.sample("_bucket", within, "backend", t.Backend, "le", strconv.FormatFloat(float64(bound)/1e6, 'f', -1, 64))
		}
		e.sample("_bucket", t.Calls, "backend", t.Backend, "le", "+Inf")
		e.sample("_sum", float64(t.Micros)/1e6, "backend", t.Backend)
		e.sample("_count", t.Calls, "backend", t.Backend)
	}
}

func (e *exposition) condition(status router.Status) {
	gauge := func(name, help string, value int64) {
		e.family(name, "gauge", help)
		e.sample("", value)
	}
	gauge("sessions", "Open sessions.", int64(len(status.Sessions)))
	gauge("goroutines", "Goroutines of the router.", int64(runtime.NumGoroutine()))
	gauge("config_refused", "1 while the last edit of the config has not been applied.", oneIf(status.ConfigError != ""))

	perBackend := func(name, help string, value func(router.BackendStatus) int64) {
		values := map[string]int64{}
		for _, session := range status.Sessions {
			for _, b := range session.Backends {
				values[b.Name] += value(b)
			}
		}
		e.family(name, "gauge", help)
		for _, backend := range slices.Sorted(maps.Keys(values)) {
			e.sample("", values[backend], "backend", backend)
		}
	}
	perBackend("backend_ready", "Sessions in which it runs.", func(b router.BackendStatus) int64 { return oneIf(b.State == backends.Ready) })
	perBackend("backend_failed", "Sessions in which it has failed or cannot run.", func(b router.BackendStatus) int64 {
		return oneIf(b.State == backends.Failed || b.State == router.Disabled)
	})
	perBackend("backend_breaker_open", "Sessions in which its breaker is open.", func(b router.BackendStatus) int64 { return oneIf(b.Breaker == "open") })
	perBackend("backend_open_calls", "Calls that are sent or waiting.", func(b router.BackendStatus) int64 { return int64(b.InFlight + b.Waiting) })
	perBackend("backend_memory_bytes", "The memory of its process trees.", func(b router.BackendStatus) int64 { return b.Memory })
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
