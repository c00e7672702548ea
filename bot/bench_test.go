package bot_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// crowd asks n questions at once, each of which needs a tool, and checks that each thread gets its own answer and no other.
func (r *rig) crowd(n int) {
	threads := make([]string, n)
	for i := range threads {
		threads[i] = r.ask([]string{ann, bob}[i%2], "call a__look "+do(step{Text: fmt.Sprint(i)}))
	}
	for i, thread := range threads {
		if got := r.answer(general, thread); got != fmt.Sprintf("got: %d\n", i) {
			r.t.Errorf("thread %d got %q", i, got)
		}
	}
}

func TestTwoHundredThreadsLoseNoAnswer(t *testing.T) {
	start(t, obedient).crowd(200)
}

func BenchmarkTwoHundredThreads(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		r := start(b, obedient)
		r.want(ann, "call a__look {}", "got: ")
		b.StartTimer()
		r.crowd(200)
	}
}

func BenchmarkThreeOneSecondTools(b *testing.B) {
	r := start(b, obedient)
	r.want(ann, "call a__look {}", "got: ")
	call := "a__look " + do(step{Sleep: time.Second, Text: "slept"})
	for b.Loop() {
		r.want(ann, "call "+call+" & "+call+" & "+call, strings.Repeat("got: slept\n", 3))
	}
}
