package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/internal/socket"
)

const (
	shareUser = `share = "user"`
	elicit    = "elicitation/create"
)

var askName = step{Ask: elicit, Params: `{"message":"Name?","requestedSchema":{"type":"object","properties":{}}}`}

// sharers begins n sessions of one home, whose backend "alpha" is shared.
func sharers(t *testing.T, s script, n int) (*backend, *mcptest.Home, []*client) {
	t.Helper()
	b := mcptest.NewBackend(t, s)
	h := mcptest.NewHome(t, b.Entry("alpha", shareUser))
	clients := make([]*client, n)
	for i := range clients {
		clients[i] = h.Serve()
	}
	for _, c := range clients {
		c.Initialize("sharer")
	}
	return b, h, clients
}

func brokerSockets(t *testing.T, h *mcptest.Home) []string {
	t.Helper()
	dir, err := socket.Dir(h.Dir)
	must(t, err)
	paths, err := filepath.Glob(filepath.Join(dir, "broker-????????????"))
	must(t, err)
	return paths
}

func TestSessionsThatRaceShareOneProcess(t *testing.T) {
	t.Parallel()
	b, h, clients := sharers(t, script{Instructions: "Be brief."}, 5)
	var calls []*mcptest.Pending
	for _, c := range clients {
		calls = append(calls, c.SendAs("1", toolsCall, mcptest.CallParams("alpha__work", raw(fmt.Sprintf(`{"n":%d}`, len(calls))))))
	}
	for i, call := range calls {
		echo := works(t, call.Wait())
		equal(t, "the arguments", echo.Arguments, raw(fmt.Sprintf(`{"n":%d}`, i)))
		equal(t, "the running processes", b.Running(), []int{echo.Pid})
	}
	holds(t, h.Serve().Initialize("later").Result.Get("instructions").Text(), "Be brief.")

	equal(t, "the brokers", len(brokerSockets(t, h)), 1)
	pid := b.Running()[0]
	for _, c := range clients[1:] {
		c.Close()
	}
	equal(t, "the process once the others have left", works(t, clients[0].Call("alpha__work")).Pid, pid)
	clients[0].Close()
	awaitStopped(t, b)
	mcptest.Eventually(t, "the broker has left", func() bool { return len(brokerSockets(t, h)) == 0 })
}

func TestDefinitionsThatDifferAreNeverOneProcess(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	h := mcptest.NewHome(t, b.Entry("alpha", `share = "project"`, `env = { WHO = "${WHO}" }`))
	environ, first := h.Env, h.Work
	pidOf := func(dir string, variables ...string) int {
		h.Env, h.Work = slices.Concat(environ, variables), dir
		return works(t, h.Connect().Call("alpha__work")).Pid
	}
	one := pidOf(first, "WHO=one", "UNNAMED=of the first session")
	equal(t, "the process of a session that differs in other variables", pidOf(first, "WHO=one", "LANG=C"), one)
	if pidOf(first, "WHO=two") == one || pidOf(t.TempDir(), "WHO=one") == one {
		t.Error("another named variable or another project got the same process")
	}
	for _, start := range b.Starts() {
		if strings.Contains(strings.Join(start.Env, "\n"), "UNNAMED") {
			t.Error("a session's unnamed variable reached the shared process")
		}
	}
}

func TestProgressAndCancellationStayWithTheirSession(t *testing.T) {
	t.Parallel()
	b, _, clients := sharers(t, script{}, 2)
	var calls []*mcptest.Pending
	for i, c := range clients {
		arguments := mcptest.Do(step{Progress: fmt.Sprint("for ", i)}, step{Await: "go"})
		calls = append(calls, c.SendAs("7", toolsCall, mcptest.CallParams("alpha__work", arguments, `"_meta":{"progressToken":"same"}`)))
		c.Await(progress, 1)
	}
	clients[0].Notify(cancelled, `{"requestId":7}`)
	equal(t, "the cancelled id", b.Await(cancelled, 1).Params.Get("requestId"), b.Got(toolsCall)[0].ID)
	b.Open("go")
	works(t, calls[1].Wait())
	answers(t, clients[0])
	equal(t, "whether the cancelled call was answered", calls[0].Answered(), false)
	for i, c := range clients {
		equal(t, "the progress", len(c.Got(progress)), 1)
		equal(t, "its message", c.Got(progress)[0].Params.Get("message").Text(), fmt.Sprint("for ", i))
	}
}

func TestSharedQuestionReachesOnlyItsAsker(t *testing.T) {
	t.Parallel()
	b, _, clients := sharers(t, script{}, 2)
	asker, other := clients[0], clients[1]
	works(t, other.Call("alpha__work"))

	call := asker.Begin("alpha__work", askName)
	question := asker.Await(elicit, 1)
	equal(t, "the message", question.Params.Get("message").Text(), "[alpha] Name?")
	asker.Answer(question, `{"action":"accept","content":{}}`)
	equal(t, "the answer", works(t, call.Wait()).Answers[0].Get("action").Text(), "accept")

	// With another session's call in flight, or cancelled and perhaps still running, the asker cannot be told.
	busy := other.Begin("alpha__work", mcptest.Hang)
	b.Await(toolsCall, 3)
	equal(t, "the answer", works(t, asker.Call("alpha__work", askName)).Answers[0].Get("action").Text(), "cancel")
	other.Notify(cancelled, `{"requestId":`+busy.ID+`}`)
	b.Await(cancelled, 1)
	equal(t, "the answer", works(t, asker.Call("alpha__work", askName)).Answers[0].Get("action").Text(), "cancel")
	equal(t, "the questions that were put", []int{len(asker.Got(elicit)), len(other.Got(elicit))}, []int{1, 0})
}

func TestModernClientIsAskedByASharedLegacyBackend(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	c := mcptest.NewHome(t, b.Entry("alpha", shareUser)).Serve()
	first := c.Send(toolsCall, mcptest.CallParams("alpha__work", mcptest.Do(askName), mcptest.ModernMeta)).Wait().Result
	equal(t, "the message", first.Get("inputRequests", "q1", "params", "message").Text(), "[alpha] Name?")
	retry := mcptest.CallParams("alpha__work", mcptest.Do(askName), mcptest.ModernMeta,
		`"requestState":`+first.Get("requestState"), `"inputResponses":{"q1":{"action":"decline"}}`)
	equal(t, "the answer", works(t, c.Send(toolsCall, retry).Wait()).Answers[0].Get("action").Text(), "decline")
	equal(t, "the calls that the backend got", len(b.Got(toolsCall)), 1)
}

func TestSharedSubscriptionStaysWithItsSession(t *testing.T) {
	t.Parallel()
	const updated = "notifications/resources/updated"
	_, _, clients := sharers(t, script{Results: map[string]raw{
		"resources/list": `{"resources":[{"uri":"note://1","name":"one"}]}`, "resources/subscribe": `{}`,
	}}, 2)
	equal(t, "the answer", clients[0].Send("resources/subscribe", `{"uri":"note://1"}`).Wait().Result, "{}")
	works(t, clients[1].Call("alpha__work", step{Notify: updated, Params: `{"uri":"note://1"}`}))
	clients[0].Await(updated, 1)
	equal(t, "the other session's updates", len(clients[1].Got(updated)), 0)
}

func TestOneSessionsDeathOrSlownessDoesNotTouchTheOthers(t *testing.T) {
	t.Parallel()
	b, _, clients := sharers(t, script{}, 3)
	pid := works(t, clients[0].Call("alpha__work")).Pid

	resume := clients[1].Pause()
	slow := beginAll(clients[1], 8, "alpha__work", step{Size: 500_000})
	clients[2].Begin("alpha__work", mcptest.Hang)
	b.Await(toolsCall, 10)
	must(t, clients[2].Process.Kill())
	b.Await(cancelled, 1)

	equal(t, "the process", works(t, clients[0].Call("alpha__work")).Pid, pid)
	resume()
	for _, call := range slow {
		equal(t, "the slow session's result", len(call.Wait().Text()), 500_000)
	}
}

func TestSharedCrashIsExplainedToEachSession(t *testing.T) {
	t.Parallel()
	_, _, clients := sharers(t, script{}, 2)
	works(t, clients[1].Call("alpha__work"))
	fails(t, clients[0].Call("alpha__work", crash), "alpha", "exit status 3", "out of cheese")
	for _, c := range clients {
		reply := c.Call("alpha__work")
		works(t, reply)
		holds(t, reply.Text(), "restarted")
	}
}

func TestSharedBackendThatDoesNotStartSaysWhyOnce(t *testing.T) {
	t.Parallel()
	_, _, clients := sharers(t, script{OnStart: []step{crash}}, 1)
	reply := clients[0].Call("alpha__work")
	fails(t, reply, "exit status 3", "out of cheese")
	equal(t, "how often the backend is named", strings.Count(reply.Text(), `Backend "alpha"`), 1)
}

func TestBrokersDeathFailsOnlyTheCallsInFlight(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the broker is found through /proc")
	}
	t.Parallel()
	b, _, clients := sharers(t, script{}, 2)
	before := works(t, clients[1].Call("alpha__work")).Pid
	call := clients[0].Begin("alpha__work", mcptest.Hang)
	b.Await(toolsCall, 2)
	kill(t, parentOf(t, parentOf(t, before)), os.Kill)

	fails(t, call.Wait(), "alpha", "broker")
	after := works(t, clients[0].Call("alpha__work")).Pid
	equal(t, "the other session's process", works(t, clients[1].Call("alpha__work")).Pid, after)
	mcptest.Eventually(t, "only the new process runs", func() bool { return slices.Equal(b.Running(), []int{after}) })
}

func parentOf(t *testing.T, pid int) (parent int) {
	t.Helper()
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	must(t, err)
	var state string
	_, err = fmt.Sscan(string(stat[strings.LastIndexByte(string(stat), ')')+1:]), &state, &parent)
	must(t, err)
	return parent
}

func TestAnotherBuildHasABrokerOfItsOwn(t *testing.T) {
	t.Parallel()
	_, h, clients := sharers(t, script{}, 1)
	program, err := os.ReadFile(mcptest.Binary(t))
	must(t, err)
	upgrade := h.Command("serve")
	upgrade.Path = filepath.Join(t.TempDir(), filepath.Base(upgrade.Path))
	syscall.ForkLock.RLock() // a child forked while the file is open for writing would keep it from being run
	err = os.WriteFile(upgrade.Path, append(program, 0), 0o700)
	syscall.ForkLock.RUnlock()
	must(t, err)
	old := works(t, clients[0].Call("alpha__work")).Pid

	c := mcptest.Dial(t, upgrade)
	c.Initialize("upgraded")
	if works(t, c.Call("alpha__work")).Pid == old {
		t.Error("a session of another build used the old broker")
	}
}

func TestWithoutABrokerTheSessionRunsTheBackend(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	h := mcptest.NewHome(t, b.Entry("alpha", shareUser))
	dir, err := socket.Dir(h.Dir)
	must(t, err)
	must(t, os.Remove(dir))
	must(t, os.WriteFile(dir, nil, 0o600))
	t.Cleanup(func() { _ = os.Remove(dir) })
	c := h.Connect()
	works(t, c.Call("alpha__work"))
	holds(t, c.Stderr(), "no broker")
}

func TestBrokerProbesALegacyBackendOnlyOnce(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	h := prime(t, mcptest.NewHome(t, b.Entry("alpha", `share = "user"`)), b)
	for range 2 {
		c := h.Serve()
		works(t, c.Send(toolsCall, mcptest.CallParams("alpha__work", "{}", mcptest.ModernMeta)).Wait())
		c.Close()
		awaitStopped(t, b)
	}
	equal(t, "probes", len(b.Got("server/discover")), 1)
}

func TestReadOnlyCallerRefusesASharedToolThatARestartMadeOtherwise(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{}, `share = "user"`, "[router]", `tool_mode = "search"`)
	fails(t, c.Call("alpha__work", crash), "alpha")
	b.Rewrite(script{Tools: mcptest.Named("look", "work")})
	reply := c.Send(toolsCall, mcptest.CallParams("socratic_shell_call_read_only_tool", `{"name":"alpha__look"}`)).Wait()
	fails(t, reply, "not marked read-only")
	equal(t, "calls that reached it", len(b.Got(toolsCall)), 1)
}

func TestSharedCallThatStartsAnUpgradeRunsOnce(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{}, `share = "user"`)
	fails(t, c.Call("alpha__work", crash), "alpha")
	b.Rewrite(script{Tools: []tool{{Name: "work", Definition: `{"name":"work","description":"New.","inputSchema":{"type":"object"}}`}}})
	works(t, c.Call("alpha__work"))
	equal(t, "calls that reached it", len(b.Got(toolsCall)), 2)
}

func TestSharedResultTooLargeForTheClientCanBeRead(t *testing.T) {
	c := mcptest.NewHome(t, healthy(t).Entry("alpha", `share = "user"`, `max_result_size = "1MB"`)).Serve()
	c.Initialize("claude-code")
	holds(t, c.Call("alpha__work", step{Size: 9_000_000}).Text(), "socratic_shell_read_result")
}

func TestSharedBackendsLogSaysWhyAToolIsLeftOut(t *testing.T) {
	t.Parallel()
	b := mcptest.NewBackend(t, script{Tools: []tool{{Name: "work"}, {Name: "odd", Definition: `{"name":"odd","inputSchema":{"type":"array"}}`}}})
	h := mcptest.NewHome(t, b.Entry("alpha", `share = "user"`))
	lists(t, h.Connect(), "alpha__work")
	holds(t, h.Run("logs", "alpha"), `"odd"`, "left out")
}
