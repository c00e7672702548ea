package e2e

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

const failureTime = 2 * time.Second

// crashWithNine ends nine calls in flight by one exit.
func crashWithNine(t *testing.T, b *backend, c *client, before ...step) {
	t.Helper()
	got := len(b.Got(toolsCall))
	calls := beginAll(c, 8, "alpha__work", mcptest.Hang)
	b.Await(toolsCall, got+8)
	inTime := deadline(t, failureTime)
	for _, call := range append(calls, c.Begin("alpha__work", append(before, crash)...)) {
		fails(t, call.Wait(), "alpha", "exit status 3", "out of cheese")
	}
	inTime("the failure")
}

func TestExitFailsEveryCallInFlight(t *testing.T) {
	t.Parallel()
	alpha, _, c := pair(t, script{})
	bystander := works(t, c.Call("beta__work")).Pid
	crashWithNine(t, alpha, c)
	lists(t, c, "alpha__look", "alpha__work", "beta__look", "beta__work")
	equal(t, "the other backend's process", works(t, c.Call("beta__work")).Pid, bystander)
}

func TestExitIsSeenThoughAChildKeepsStdoutOpen(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{})
	crashWithNine(t, b, c, step{Spawn: mcptest.InGroup})
	awaitStopped(t, b)
}

func TestReplySentJustBeforeAnExitArrives(t *testing.T) {
	t.Parallel()
	_, c := single(t, script{})
	equal(t, "the result's size", len(c.Call("alpha__work", step{Size: 500_000, Exit: 1}).Text()), 500_000)
}

func TestOnlyAHarmlessCallIsSentAgain(t *testing.T) {
	t.Parallel()
	for _, kind := range []tool{{Name: "plain"}, {Name: "read_only", ReadOnly: true}, {Name: "idempotent", Idempotent: true}} {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			b, c := single(t, script{Tools: []tool{kind, {Name: "next"}}})
			reply, sent := c.Call("alpha__"+kind.Name, step{Once: true, Exit: 3}), 1
			if kind.ReadOnly || kind.Idempotent {
				works(t, reply)
				sent++
			} else {
				fails(t, reply, "alpha")
			}
			works(t, c.Call("alpha__next"))
			equal(t, "times sent", len(b.Got(toolsCall))-1, sent)
		})
	}
}

func TestHarmlessCallThatAlwaysCrashesIsNotSentForEver(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{})
	fails(t, c.Call("alpha__look", crash), "alpha", "out of cheese")
	if sent := len(b.Got(toolsCall)); sent > 3 {
		t.Errorf("it was sent %d times", sent)
	}
}

func TestCallAfterOneCrashWorksAndSaysStateWasLost(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{})
	for range 8 { // more than a breaker bears, unless a call that works resets it
		crashWithNine(t, b, c)
		inTime := deadline(t, moment)
		reply := c.Call("alpha__work")
		inTime("the next call")
		works(t, reply)
		equal(t, "blocks in the first result", len(reply.Texts()), 2)
		holds(t, reply.Text(), "state")
		equal(t, "blocks in the second", len(c.Call("alpha__work").Texts()), 1)
	}
}

func TestBackendKilledWhileIdle(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{})
	kill(t, works(t, c.Call("alpha__work")).Pid, os.Kill)
	awaitStopped(t, b)
	works(t, c.Call("alpha__work"))
	equal(t, "calls at the backend", len(b.Got(toolsCall)), 2)
}

func TestCrashLoopBacksOffAndMendsByItself(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{})
	b.Rewrite(script{OnStart: []step{crash}})
	for began := time.Now(); time.Since(began) < 3*time.Second; time.Sleep(10 * time.Millisecond) {
		inTime := deadline(t, failureTime)
		fails(t, c.Call("alpha__work"), "alpha", "out of cheese")
		inTime("the failure")
	}
	if starts := len(b.Starts()) - 1; starts > 10 {
		t.Errorf("%d starts in 3 s", starts)
	}
	lists(t, c, "alpha__look", "alpha__work")

	b.Rewrite(script{})
	inTime := deadline(t, 10*time.Second)
	mcptest.Eventually(t, "a call works", func() bool { return !c.Call("alpha__work").Failed() })
	inTime("the recovery")
	for range 10 {
		works(t, c.Call("alpha__work"))
	}
}

func TestCallThatAnEndingProcessMayStillReadIsNotSentAgain(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{Serial: true}, `memory_limit = "100MB"`)
	first := c.Begin("alpha__work", step{Await: "second sent", Hold: 110e6}, step{Await: "given up"})
	b.Await(toolsCall, 1)
	second := c.Begin("alpha__work", step{Note: "effect"})
	answers(t, c)
	b.Open("second sent")
	fails(t, first.Wait(), "memory_limit")
	b.Open("given up") // in the second that it has left, it reads the other call
	second.Wait()
	c.Close()
	awaitStopped(t, b)
	if effects := len(b.Notes()); effects > 1 {
		t.Errorf("the call ran %d times", effects)
	}
}

// BenchmarkRecovery sets the first call after a crash against the same backend's start with no router.
func BenchmarkRecovery(b *testing.B) {
	server, c := single(b, script{})
	var own, routed []time.Duration
	for b.Loop() {
		began := time.Now()
		direct := mcptest.Dial(b, exec.Command(server.Binary, server.Args...))
		direct.Initialize("mcptest")
		works(b, direct.Call("work"))
		own = append(own, time.Since(began))
		direct.Close()

		fails(b, c.Call("alpha__work", crash))
		began = time.Now()
		works(b, c.Call("alpha__work"))
		routed = append(routed, time.Since(began))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(own, 50), "own-start-ms")
	b.ReportMetric(percentile(routed, 50), "next-call-ms")
	b.ReportMetric(percentile(routed, 99), "next-call-p99-ms")
}

// percentile returns milliseconds.
func percentile(times []time.Duration, p int) float64 {
	slices.Sort(times)
	return times[len(times)*p/100].Seconds() * 1000
}

func TestProgressOfACallThatIsSentAgainKeepsRising(t *testing.T) {
	t.Parallel()
	_, c := single(t, script{})
	works(t, withToken(c, "1", "alpha__look", step{Progress: "on", Times: 3}, step{Once: true, Exit: 1}).Wait())
	last := -1.0
	for _, f := range c.Got(progress) {
		now, err := strconv.ParseFloat(string(f.Params.Get("progress")), 64)
		if err != nil || now <= last {
			t.Fatalf("after %v came %s", last, f)
		}
		last = now
	}
	equal(t, "reports", len(c.Got(progress)), 6)
}
