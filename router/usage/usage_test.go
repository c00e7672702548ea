package usage

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/golden"
	"github.com/socratic-shell/socratic-shell/router"
)

func call(tool string, took time.Duration, failed bool) router.Record {
	return router.Record{Backend: "b", Tool: tool, Began: time.Now().Add(-took), Took: took, Failed: failed, Size: 10}
}

func TestCallsReachTheFileWithinASecond(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		r := NewRecorder(dir)
		for i := 1; i <= 100; i++ {
			r.Record(call("t", time.Duration(i)*time.Millisecond, i%10 == 0))
		}
		time.Sleep(flushEvery)
		synctest.Wait()
		summary := NewReader(dir).Summary(Hour)
		if want := (Figures{Calls: 100, Errors: 10, Bytes: 1000, MeanMS: 50.5, P95MS: 95}); summary.Total != want {
			t.Errorf("got %+v, want %+v", summary.Total, want)
		}
		if len(summary.Recent) != maxSingles+1 || summary.Steps[Hour.Steps-1].Calls != 100 {
			t.Errorf("%d lines; the last step is %+v", len(summary.Recent), summary.Steps[Hour.Steps-1])
		}
		time.Sleep(2 * time.Hour)
		if hour, day := NewReader(dir).Summary(Hour).Total.Calls, NewReader(dir).Summary(Day).Total.Calls; hour != 0 || day != 100 {
			t.Errorf("two hours on, the hour has %d calls and the day %d", hour, day)
		}
	})
}

func TestManyWritersLoseNoCountAndStayWithinTheCap(t *testing.T) {
	t.Parallel()
	const writers, flushes, calls = 4, 100, 60
	dir := t.TempDir()
	for range flushes {
		var round sync.WaitGroup
		for range writers {
			round.Go(func() {
				r := NewRecorder(dir)
				for i := range calls {
					r.Record(call(fmt.Sprint("tool", i%7), time.Millisecond, false))
				}
				r.Flush()
			})
		}
		round.Wait()
	}
	if got := NewReader(dir).Summary(Month).Total.Calls; got != writers*flushes*calls {
		t.Errorf("%d calls are counted, want %d", got, writers*flushes*calls)
	}
	f := filesOf(dir)
	for _, path := range []string{f.current, f.previous, f.folded} {
		if info, err := os.Stat(path); path != f.current && err != nil || err == nil && info.Size() > maxFileSize*5/4 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}

func TestFoldingGivesUpNamesBeforeCounts(t *testing.T) {
	t.Parallel()
	for _, backends := range []int{3, 500} {
		now := time.Now()
		tallies := []Tally{{Time: now.Add(-keepFor - day), Calls: 1}}
		for i := range 30_000 {
			tallies = append(tallies, Tally{Time: now.Add(-time.Duration(i) * time.Minute), Backend: fmt.Sprint(i % backends), Tool: fmt.Sprint(i), Calls: 1})
		}
		var total Tally
		folded := fold(tallies, now)
		for i := range folded {
			total.add(&folded[i])
		}
		if total.Calls != 30_000 || len(folded) > maxFolded || folded[len(folded)-1].Tool != "0" || (folded[0].Backend != "") != (backends == 3) {
			t.Errorf("%d calls in %d lines, from %+v to %+v", total.Calls, len(folded), folded[0], folded[len(folded)-1])
		}
	}
}

func TestADamagedLineSpoilsNoOther(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := NewRecorder(dir)
	if err := os.MkdirAll(filepath.Dir(r.files.current), 0o700); err != nil || os.WriteFile(r.files.current, []byte("\x00\n[]\n{\"time\":"), 0o600) != nil {
		t.Fatal(err)
	}
	r.Record(call("t", time.Millisecond, false))
	r.Flush()
	if got := NewReader(dir).Summary(Hour).Total; got.Calls != 1 || got.P95MS != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	r := NewRecorder(t.TempDir())
	r.Record(call("a\"b\\\n", 3*time.Millisecond, false))
	r.Flush()
	r.Record(call("t", 2*time.Second, true))
	ready := router.BackendStatus{Name: "b"}
	ready.State, ready.Memory, ready.InFlight = "ready", 1000, 2
	session := router.SessionStatus{Backends: []router.BackendStatus{ready}}
	w := httptest.NewRecorder()
	r.Metrics(func() router.Status { return router.Status{Sessions: []router.SessionStatus{session, session}} }).
		ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	var steady strings.Builder
	for line := range strings.Lines(w.Body.String()) {
		if !strings.HasPrefix(line, "socratic_shell_goroutines ") {
			steady.WriteString(line)
		}
	}
	golden.Text(t, "testdata/metrics.txt", steady.String())
}

func TestRecordingUnderLoadAllocatesNothing(t *testing.T) {
	r, c := NewRecorder(t.TempDir()), call("t", time.Millisecond, false)
	defer r.Flush()
	if n := testing.AllocsPerRun(10_000, func() { r.Record(c) }); n != 0 {
		t.Errorf("%v allocations a call", n)
	}
}

// BenchmarkRecord includes a flush for every 200,000 calls, which is a second at full speed.
func BenchmarkRecord(b *testing.B) {
	r := NewRecorder(b.TempDir())
	defer r.Flush()
	var calls [64]router.Record
	for i := range calls {
		calls[i] = call(fmt.Sprint("backend__some_tool_", i), time.Duration(i*i)*50*time.Microsecond, false)
	}
	for i := 0; b.Loop(); i++ {
		if r.Record(calls[i%len(calls)]); i%200_000 == 0 {
			r.Flush()
		}
	}
}
