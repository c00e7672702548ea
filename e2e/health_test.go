package e2e

import (
	"strconv"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

func TestToolErrorsAndCancellationsAreHealthy(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{})
	pid := works(t, c.Call("alpha__work")).Pid
	for range 20 {
		equal(t, "the tool's own failure", c.Call("alpha__work", step{Result: `{"content":[{"type":"text","text":"no"}],"isError":true}`}).Text(), "no")
	}
	for range 20 {
		refused(t, c.Call("alpha__work", step{Error: `{"code":-32603,"message":"no"}`}), "-32603")
	}
	for range 20 {
		cancel(c, c.Begin("alpha__work", mcptest.Hang))
	}
	b.Await(cancelled, 20)
	equal(t, "the process", works(t, c.Call("alpha__work")).Pid, pid)
}

func TestBusyIsNotDead(t *testing.T) {
	t.Parallel()
	_, c := single(t, script{Serial: true}, `health_interval = "300ms"`)
	pid := works(t, c.Call("alpha__work")).Pid
	equal(t, "the long call's process", works(t, c.Call("alpha__work", step{Sleep: 4 * time.Second})).Pid, pid)
	equal(t, "the next call's process", works(t, c.Call("alpha__work")).Pid, pid)
}

func TestAnyAnswerToAHealthCheckShowsLife(t *testing.T) {
	t.Parallel()
	for check, s := range map[string]script{"ping": {Ping: mcptest.Refuse}, "server/discover": {Era: mcptest.Modern}} {
		t.Run(check, func(t *testing.T) {
			t.Parallel()
			b, c := single(t, s, `health_interval = "300ms"`)
			pid := works(t, c.Call("alpha__work")).Pid
			b.Await(check, len(b.Got(check))+6)
			equal(t, "the process", works(t, c.Call("alpha__work")).Pid, pid)
		})
	}
}

func TestWedgedBackendIsReplaced(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{}, `health_interval = "300ms"`)
	pid := works(t, c.Call("alpha__work", step{Deaf: true})).Pid
	inTime := deadline(t, 10*300*time.Millisecond)
	mcptest.Eventually(t, "it has been ended", func() bool { return !mcptest.Alive(pid) })
	inTime("its end")
	works(t, c.Call("alpha__work"))
	equal(t, "calls at the backend", len(b.Got(toolsCall)), 2)
}

func TestTimeoutCancelsTheCallAndKeepsTheProcess(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{}, `timeout = "1s"`)
	pid := works(t, c.Call("alpha__work")).Pid
	inTime := deadline(t, time.Second+moment)
	fails(t, c.Call("alpha__look", step{Await: "timed out", Text: "late"}, step{Note: "replied"}), "alpha", "1s")
	inTime("the timeout")
	equal(t, "the cancelled id", b.Await(cancelled, 1).Params.Get("requestId"), b.Await(toolsCall, 2).ID)

	b.Open("timed out")
	mcptest.Eventually(t, "the late reply is sent", func() bool { return len(b.Notes()) == 1 })
	equal(t, "the process", works(t, c.Call("alpha__work")).Pid, pid)
}

func TestRouteHasItsOwnTimeout(t *testing.T) {
	t.Parallel()
	c := connect(t, `tools.quick = { backend = "alpha", tool = "work", timeout = "500ms" }`, healthy(t).Entry("alpha"))
	patient := c.Begin("alpha__look", step{Sleep: time.Second})
	fails(t, c.Call("socratic_shell_quick", mcptest.Hang), "alpha", "500ms")
	works(t, patient.Wait())
}

func TestProgressHoldsTheTimeoutOff(t *testing.T) {
	t.Parallel()
	_, c := single(t, script{}, `timeout = "1s"`)
	long := step{Sleep: 100 * time.Millisecond, Progress: "on", Times: 25}
	asked, unasked := withToken(c, "1", "alpha__work", long), c.Begin("alpha__work", long)
	works(t, asked.Wait())
	works(t, unasked.Wait())
}

func TestWaitingOnTheUserHoldsTheTimeoutOff(t *testing.T) {
	t.Parallel()
	_, c := single(t, script{}, `timeout = "1s"`)
	call := c.Begin("alpha__work", question("Sure?"))
	asked := c.Await("elicitation/create", 1)
	time.Sleep(2 * time.Second)
	c.Answer(asked, `{"action":"accept"}`)
	works(t, call.Wait())
}

func TestIdleTimeoutCountsOnlyBetweenCalls(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{}, `idle_timeout = "300ms"`, `health_interval = "100ms"`)
	first := works(t, c.Call("alpha__work", step{Sleep: 2 * time.Second})).Pid
	awaitStopped(t, b)
	lists(t, c, "alpha__look", "alpha__work")
	if works(t, c.Call("alpha__work")).Pid == first {
		t.Error("the next call started no new process")
	}
	equal(t, "changes announced to the client", len(c.Got(listChanged)), 0)
}

func TestBreakerOpensOnRepeatedCrashesAndClosesAgain(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{})
	mcptest.Eventually(t, "a call fails without reaching the backend", func() bool {
		before := len(b.Got(toolsCall))
		fails(t, c.Call("alpha__work", crash), "alpha", "out of cheese")
		return len(b.Got(toolsCall)) == before
	})
	mcptest.Eventually(t, "a probe works", func() bool { return !c.Call("alpha__work").Failed() })
	for _, call := range beginAll(c, 10, "alpha__work") {
		works(t, call.Wait())
	}
}

func TestWaitingCallSendsProgress(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{})
	inTime := deadline(t, 30*time.Second)
	call := withToken(c, `"mine"`, "alpha__work", step{Await: "told"}, step{Progress: "on"})
	equal(t, "the token", c.Await(progress, 1).Params.Get("progressToken"), `"mine"`)
	inTime("the first sign of life")
	b.Open("told")
	works(t, call.Wait())
	if got := c.Got(progress); number(t, got[len(got)-1].Params.Get("progress")) <= number(t, got[0].Params.Get("progress")) {
		t.Errorf("progress does not rise: %v", got)
	}
}

func number(t *testing.T, text raw) float64 {
	t.Helper()
	n, err := strconv.ParseFloat(string(text), 64)
	must(t, err)
	return n
}

func TestWaitingOnTheUserHoldsOffTheTimeoutOfEachCallThatMayHaveAsked(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{}, `timeout = "2s"`)
	asker := c.Begin("alpha__work", step{Await: "ask"}, question("Sure?"))
	other := c.Begin("alpha__work", step{Await: "end"})
	b.Await(toolsCall, 2)
	b.Open("ask")
	asked := c.Await("elicitation/create", 1)
	b.Open("end")
	works(t, other.Wait())
	time.Sleep(2500 * time.Millisecond)
	c.Answer(asked, `{"action":"accept"}`)
	works(t, asker.Wait())
}
