package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

func TestMaxConcurrentQueuesInOrder(t *testing.T) {
	t.Parallel()
	alpha, _, c := pair(t, script{}, "max_concurrent = 2")
	works(t, c.Call("alpha__work"))
	c.Begin("alpha__work", mcptest.Hang)
	first := c.Begin("alpha__work", step{Await: "queued"})
	alpha.Await(toolsCall, 3)
	var queued []*mcptest.Pending
	for i := range 6 {
		queued = append(queued, c.Begin("alpha__work", step{Note: fmt.Sprint(i)}))
	}
	cancel(c, queued[2])
	works(t, c.Call("beta__work"))
	equal(t, "calls that passed the limit", len(alpha.Got(toolsCall))-3, 0)

	alpha.Open("queued")
	works(t, first.Wait())
	works(t, queued[5].Wait())
	equal(t, "the order", alpha.Notes(), []string{"0", "1", "3", "4", "5"})
}

func TestQueueIsBounded(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{}, "max_concurrent = 1")
	calls := beginAll(c, 3000, "alpha__work", mcptest.Hang)
	fails(t, calls[len(calls)-1].Wait(), "alpha", "max_concurrent")
	b.Await(toolsCall, 1)
	equal(t, "calls at the backend", len(b.Got(toolsCall)), 1)
}

func TestTimeoutFreesAPlace(t *testing.T) {
	t.Parallel()
	_, c := single(t, script{}, "max_concurrent = 1", `timeout = "1s"`)
	fails(t, c.Call("alpha__work", mcptest.Hang), "alpha")
	fails(t, c.Call("alpha__work", crash), "alpha")
	works(t, c.Call("alpha__work"))
}

func TestRateLimitLetsNoMoreThrough(t *testing.T) {
	t.Parallel()
	alpha, _, c := pair(t, script{}, `rate_limit = "3/h"`)
	for range 3 {
		works(t, c.Call("alpha__work"))
	}
	for range 10 {
		fails(t, c.Call("alpha__work"), "alpha", "rate_limit")
		works(t, c.Call("beta__work"))
	}
	equal(t, "calls at the backend", len(alpha.Got(toolsCall)), 3)
}

func TestRateLimitRefills(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{}, `rate_limit = "5/s"`)
	began := time.Now()
	mcptest.Eventually(t, "ten calls have passed", func() bool {
		c.Call("alpha__work")
		return len(b.Got(toolsCall)) == 10
	})
	if took := time.Since(began); took < 900*time.Millisecond {
		t.Errorf("ten calls passed in %v", took)
	}
}

func TestMaxProcessesRefusesAtOnceAndNamesTheHolders(t *testing.T) {
	t.Parallel()
	alpha, beta, gamma := oneTool(t), oneTool(t), oneTool(t)
	h := mcptest.NewHome(t, "router.max_processes = 2", alpha.Entry("alpha"), beta.Entry("beta"), gamma.Entry("gamma"))
	c := prime(t, h, alpha, beta, gamma).Connect()
	lists(t, c, "alpha__work", "beta__work", "gamma__work")
	pid := works(t, c.Call("alpha__work")).Pid
	works(t, c.Call("beta__work"))
	fails(t, c.Call("gamma__work"), "gamma", "max_processes", "alpha", "beta")
	equal(t, "processes of the third", len(gamma.Running()), 0)

	kill(t, pid, os.Kill)
	mcptest.Eventually(t, "the place is free", func() bool { return !c.Call("gamma__work").Failed() })
}

func TestMemoryLimitEndsTheTree(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{}, `memory_limit = "100MB"`)
	fails(t, c.Call("alpha__work", step{Spawn: mcptest.InGroup, Hold: 110e6}, mcptest.Hang), "alpha", "memory_limit")
	awaitStopped(t, b)
	works(t, c.Call("alpha__work"))
}

func TestResultTooLargeForTheClientGoesToAFile(t *testing.T) {
	const size = 11_000_000
	h := mcptest.NewHome(t, healthy(t).Entry("alpha"))
	for _, name := range []string{"claude-code", "gemini-cli-mcp-client"} {
		c := h.Serve()
		c.Initialize(name)
		reply := c.Call("alpha__work", step{Text: "The head. ", Size: size})
		holds(t, reply.Text(), "The head. xxx")
		path := regexp.MustCompile(regexp.QuoteMeta(h.Dir) + `[\w./\\-]*\w`).FindString(reply.Text())
		saved, err := os.ReadFile(path)
		if err != nil || len(reply.Line) > 100_000 || !strings.Contains(string(saved), "The head. "+strings.Repeat("x", size)) {
			t.Errorf("%s got %d bytes, and %q has %d: %v", name, len(reply.Line), path, len(saved), err)
		}
	}
}

func TestCacheHoldsOnlyGoodResultsOfReadOnlyTools(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	h := prime(t, mcptest.NewHome(t, b.Entry("alpha", `cache_ttl = "1h"`)), b)
	c, other := h.Connect(), h.Connect()
	for _, next := range []struct {
		what    string
		c       *client
		tool    string
		step    step
		reaches int
	}{
		{"the first read", c, "alpha__look", step{Text: "a"}, 1},
		{"the same again", c, "alpha__look", step{Text: "a"}, 0},
		{"other arguments", c, "alpha__look", step{Text: "b"}, 1},
		{"another session", other, "alpha__look", step{Text: "a"}, 1},
		{"a failure", c, "alpha__look", step{Result: `{"content":[],"isError":true}`}, 1},
		{"the failure again", c, "alpha__look", step{Result: `{"content":[],"isError":true}`}, 1},
		{"an error", c, "alpha__look", step{Error: `{"code":1,"message":"no"}`}, 1},
		{"the error again", c, "alpha__look", step{Error: `{"code":1,"message":"no"}`}, 1},
		{"a write", c, "alpha__work", step{Text: "a"}, 1},
		{"the write again", c, "alpha__work", step{Text: "a"}, 1},
		{"a read after it", c, "alpha__look", step{Text: "a"}, 1},
	} {
		before := len(b.Got(toolsCall))
		equal(t, next.what, next.c.Call(next.tool, next.step).Text(), next.step.Text)
		equal(t, "calls at the backend for "+next.what, len(b.Got(toolsCall))-before, next.reaches)
	}
}

func TestReadThatOverlapsAWriteIsNotCached(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{}, `cache_ttl = "1h"`)
	write := c.Begin("alpha__work", step{Await: "read"})
	b.Await(toolsCall, 1)
	works(t, c.Call("alpha__look"))
	b.Open("read")
	works(t, write.Wait())
	works(t, c.Call("alpha__look"))
	equal(t, "calls at the backend", len(b.Got(toolsCall)), 3)

	read := c.Begin("alpha__look", step{Await: "written"})
	b.Await(toolsCall, 4)
	works(t, c.Call("alpha__work"))
	b.Open("written")
	works(t, read.Wait())
	works(t, c.Call("alpha__look", step{Await: "written"}))
	equal(t, "calls at the backend", len(b.Got(toolsCall)), 6)
}

func TestCachedResultExpires(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{}, `cache_ttl = "300ms"`)
	mcptest.Eventually(t, "the backend is asked again", func() bool {
		works(t, c.Call("alpha__look"))
		return len(b.Got(toolsCall)) == 2
	})
}

func TestSilentBackendTakesNoPlaceFromACall(t *testing.T) {
	t.Parallel()
	beta, silent := oneTool(t), mcptest.NewBackend(t, script{OnStart: []step{mcptest.Hang}})
	h := prime(t, mcptest.NewHome(t, beta.Entry("beta")), beta)
	h.Configure("router.max_processes = 1", silent.Entry("alpha"), beta.Entry("beta"))
	c := h.Connect()
	mcptest.Eventually(t, "the silent backend has the place", func() bool { return len(silent.Running()) > 0 })
	works(t, c.Call("beta__work"))
	equal(t, "processes of the silent backend", len(silent.Running()), 0)
}

func TestNoOtherMessageIsTooLargeForTheClient(t *testing.T) {
	huge := strings.Repeat("x", 9_000_000)
	c := mcptest.NewHome(t, healthy(t).Entry("alpha")).Serve()
	c.Initialize("gemini-cli-mcp-client")
	reply := withToken(c, "1", "alpha__work",
		step{Progress: huge}, step{Notify: "notifications/message", Params: raw(`{"level":"error","data":"` + huge + `"}`)},
		step{Ask: "sampling/createMessage", Params: raw(`{"systemPrompt":"` + huge + `"}`)}, step{Text: "done"}).Wait()
	equal(t, "the result", reply.Text(), "done")
	for _, f := range c.Frames() {
		if len(f.Line) > len(huge) {
			t.Errorf("%s of %d bytes was sent", f.Method, len(f.Line))
		}
	}
}

func TestCallReadsNoMoreThanAMessageFromStdin(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	h := mcptest.NewHome(t, `router.max_message_size = "100KB"`, b.Entry("alpha"))
	for _, size := range []int{40_000, 100_001} {
		cmd := h.Command("call", "alpha__work", "-")
		cmd.Stdin = strings.NewReader(string(padded(size)))
		out, err := cmd.CombinedOutput()
		equal(t, "whether it is refused", err != nil && strings.Contains(string(out), "stdin holds more than max_message_size"), size > 100_000)
	}
	equal(t, "calls at the backend", len(b.Got(toolsCall)), 1)
}
