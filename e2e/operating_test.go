package e2e

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/backends"
	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/internal/socket"
	"github.com/socratic-shell/socratic-shell/internal/webtest"
	"github.com/socratic-shell/socratic-shell/router/control"
)

func statusOf(t testing.TB, h *mcptest.Home, flags ...string) (report control.Report) {
	t.Helper()
	must(t, json.Unmarshal([]byte(h.Run(append([]string{"status", "--json"}, flags...)...)), &report))
	return report
}

// exitsWith runs a command, checks its exit status, and returns all that it printed.
func exitsWith(t testing.TB, status int, h *mcptest.Home, args ...string) string {
	t.Helper()
	cmd := h.Command(args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		t.Errorf("%v: %v, want status %d\n%s", args, cmd.ProcessState, status, out)
	}
	return string(out)
}

func controlSockets(t testing.TB, h *mcptest.Home) []string {
	t.Helper()
	dir, err := socket.Dir(h.Dir)
	must(t, err)
	paths, err := filepath.Glob(filepath.Join(dir, "router-*"))
	must(t, err)
	return paths
}

func TestStatusShowsEverySession(t *testing.T) {
	t.Parallel()
	alpha, beta := healthy(t), healthy(t)
	h := prime(t, mcptest.NewHome(t, alpha.Entry("alpha"), beta.Entry("beta")), alpha, beta)
	first, second := h.Connect(), h.Connect()
	pid := works(t, first.Call("alpha__work")).Pid
	fails(t, first.Call("alpha__work", step{Result: `{"content":[],"isError":true}`}))
	fails(t, first.Call("beta__work", step{Stderr: "\x1b]0;owned\a\n", Exit: 3}))
	second.Begin("alpha__work", mcptest.Hang)
	alpha.Await(toolsCall, 3)

	report := statusOf(t, h)
	equal(t, "the sessions", len(report.Sessions), 2)
	a, b := report.Sessions[0].Backends[0], report.Sessions[0].Backends[1]
	equal(t, "alpha", []any{a.State, a.PID, a.Calls, a.Errors, a.Breaker}, []any{backends.Ready, pid, 2, 1, "closed"})
	equal(t, "beta", []any{b.State, b.Error}, []any{backends.Failed, "exit status 3"})
	if a.LatencyMS <= 0 || report.Routers[0].Goroutines == 0 {
		t.Errorf("a figure is missing: %+v, %+v", a, report.Routers)
	}
	equal(t, "the open call", report.Sessions[1].Calls[0].Tool, "alpha__work")
	equal(t, "the usage", []int64{report.Usage.Total.Calls, report.Usage.Total.Errors}, []int64{3, 2})
	holds(t, h.Run("status"), "Session of mcptest", "alpha: 2 processes", `share = "project"`, "Waiting for alpha__work", "exit status 3")

	log := h.Run("logs", "beta")
	if holds(t, log, `\u001b]0;owned`); strings.Contains(log, "\x1b") {
		t.Errorf("an escape reached the screen: %q", log)
	}
}

func TestStatusWhenNothingRuns(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	h := mcptest.NewHome(t, b.Entry("alpha"), b.Entry("off", "enabled = false"), "[backends.gone]\nbinary = 'no-such-program'")
	holds(t, h.Run("status"), "No session is running", "no-such-program")
	equal(t, "the starts", len(b.Starts()), 0)

	h.Run("call", "alpha__work", `{"note":"my private argument"}`)
	c := h.Connect()
	works(t, c.Call("alpha__work"))
	c.Close()
	equal(t, "the sockets", controlSockets(t, h), nil)
	report := statusOf(t, h)
	var states []backends.State
	for _, b := range report.Backends {
		states = append(states, b.State)
	}
	equal(t, "the states", states, []backends.State{"stopped", "disabled", "off"})
	equal(t, "the tools", report.Backends[0].Tools, 2)
	equal(t, "the calls", report.Usage.Tools[0].Calls, 2)
	for _, path := range written(t, h) {
		if text, _ := os.ReadFile(path); strings.Contains(string(text), "private argument") {
			t.Errorf("%s holds a call's arguments", path)
		}
	}
}

func TestStatusReportsARefusedEdit(t *testing.T) {
	t.Parallel()
	h := mcptest.NewHome(t, healthy(t).Entry("alpha"))
	c := h.Connect()
	works(t, c.Call("alpha__work"))
	h.Configure("[backends")
	mcptest.Eventually(t, "the edit is refused", func() bool { return statusOf(t, h).Routers[0].ConfigError != "" })
	holds(t, h.Run("status"), "It does not load", "refused an edit", "alpha", "ready")
	holds(t, h.Run("restart", "alpha"), "Restarted alpha")
	holds(t, exitsWith(t, 1, h, "doctor"), "socratic.toml", "refused an edit", "cure: mend")
}

func TestTheSocketOfAKilledRouterIsRemoved(t *testing.T) {
	t.Parallel()
	h := mcptest.NewHome(t, healthy(t).Entry("alpha"))
	c := h.Connect()
	mcptest.Eventually(t, "it has a socket", func() bool { return len(controlSockets(t, h)) == 1 })
	must(t, c.Process.Kill())
	c.Exit()
	equal(t, "the routers", len(statusOf(t, h).Routers), 0)
	equal(t, "the sockets", controlSockets(t, h), nil)
}

func TestRestartReplacesEachProcessOnce(t *testing.T) {
	t.Parallel()
	for share, processes := range map[string]int{"": 2, sharedWide: 1} {
		t.Run(share, func(t *testing.T) {
			t.Parallel()
			alpha, beta := healthy(t), healthy(t)
			h := prime(t, mcptest.NewHome(t, alpha.Entry("alpha", share), beta.Entry("beta", share)), alpha, beta)
			sessions := []*client{h.Connect(), h.Connect()}
			var before []int
			for _, c := range sessions {
				before = append(before, works(t, c.Call("alpha__work")).Pid)
			}
			other, starts := works(t, sessions[0].Call("beta__work")).Pid, len(alpha.Starts())

			holds(t, h.Run("restart", "alpha"), "Restarted alpha in 2 sessions")
			for _, c := range sessions {
				reply := c.Call("alpha__work")
				if slices.Contains(before, works(t, reply).Pid) || strings.Count(reply.Text(), "was restarted") != 1 {
					t.Errorf("want a new process and one note of it, got %s", reply)
				}
			}
			equal(t, "the new processes", len(alpha.Starts())-starts, processes)
			equal(t, "the other backend", works(t, sessions[0].Call("beta__work")).Pid, other)
		})
	}
}

func TestRestartKeepsToItsConfigAndName(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	h := mcptest.NewHome(t, b.Entry("alpha"))
	other := filepath.Join(h.Work, "other.toml")
	must(t, os.WriteFile(other, []byte(b.Entry("alpha")), 0o600))
	c := h.Connect()
	pid := works(t, c.Call("alpha__work")).Pid
	holds(t, h.Run("restart", "alpha", "--config", other), "not running")
	for _, command := range []string{"restart", "logs", "approve"} {
		holds(t, exitsWith(t, 1, h, command, "alpah"), `"alpha"`)
	}
	equal(t, "the process", works(t, c.Call("alpha__work")).Pid, pid)
}

func TestStatusShowsWhoShares(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	h := prime(t, mcptest.NewHome(t, b.Entry("alpha", sharedWide)), b)
	first, second := h.Connect(), h.Connect()
	pid := works(t, first.Call("alpha__work")).Pid
	works(t, second.Call("alpha__work"))
	report := statusOf(t, h)
	equal(t, "the users", report.Shared[0].Users, control.Users{{PID: first.Process.Pid, Client: "mcptest"}, {PID: second.Process.Pid, Client: "mcptest"}})
	equal(t, "the pids", []int{report.Shared[0].PID, report.Sessions[1].Backends[0].PID}, []int{pid, pid})
	equal(t, "the duplicates", len(report.Duplicates), 0)
	equal(t, "the calls", report.Usage.Total.Calls, 2)
	holds(t, h.Run("doctor"), "alpha is one process, shared by mcptest")
}

func TestLogsFollow(t *testing.T) {
	t.Parallel()
	h := mcptest.NewHome(t, healthy(t).Entry("alpha"))
	c := h.Connect()
	works(t, c.Call("alpha__work", step{Stderr: "first\n"}))
	cmd := h.Command("logs", "alpha", "-f")
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	lines := bufio.NewScanner(out)
	for _, want := range []string{"first", "second"} {
		for lines.Scan() && lines.Text() != want { //nolint:revive // it reads up to that line
		}
		equal(t, "the line", lines.Text(), want)
		works(t, c.Call("alpha__work", step{Stderr: "\x1b[31msecond\x1b[0m\n"}))
	}
}

func TestDoctorReallyTriesEachBackend(t *testing.T) {
	t.Parallel()
	alpha := mcptest.NewBackend(t, release("old"))
	h := prime(t, mcptest.NewHome(t, alpha.Entry("alpha", pinned)), alpha)
	holds(t, h.Run("doctor"), "alpha lists 2 tools", "No problem found")

	alpha.Rewrite(release("new"))
	holds(t, exitsWith(t, 1, h, "doctor"), "held back: work", "socratic-shell approve alpha")
	h.Run("approve", "alpha")
	h.Run("doctor")

	alpha.Rewrite(script{OnStart: []step{crash}})
	h.Configure(alpha.Entry("alpha"),
		"[backends.gone]\nbinary = 'no-such-program'",
		"[backends.unset]\nbinary = 'sh'\nargs = ['${NO_SUCH_VARIABLE}']")
	holds(t, exitsWith(t, 1, h, "doctor"), "out of cheese", "socratic-shell logs alpha", "install the program", "NO_SUCH_VARIABLE", "found 3 problems")
	equal(t, "the calls", len(alpha.Got(toolsCall)), 0)

	slow := mcptest.NewBackend(t, script{OnStart: []step{mcptest.Hang}})
	h.Configure(slow.Entry("slow"))
	holds(t, exitsWith(t, 1, h, "doctor", "--timeout", "200ms"), "slow: it has not listed its tools in time")
	awaitStopped(t, alpha, slow)
}

func TestDoctorChecksTheAITools(t *testing.T) {
	t.Parallel()
	h := mcptest.NewHome(t, healthy(t).Entry("alpha"))
	claude := filepath.Join(filepath.Dir(h.Dir), ".claude.json")
	must(t, os.WriteFile(claude, []byte(`{"mcpServers":{}}`), 0o600))
	holds(t, h.Run("doctor"), "Claude Code: it has no entry", "socratic-shell setup --client claude")
	h.Run("setup", "--yes")
	holds(t, h.Run("doctor"), "Claude Code has the entry and the hooks")
	must(t, os.Remove(filepath.Join(filepath.Dir(h.Dir), ".claude", "settings.json")))
	holds(t, exitsWith(t, 1, h, "doctor"), "it lacks the hook conversation-start")
}

func TestAnHTTPRouterIsCountedAndFound(t *testing.T) {
	t.Parallel()
	h := mcptest.NewHome(t, healthy(t).Entry("alpha"))
	server := webtest.Start(t, h)
	c := server.As(webtest.Token)
	works(t, c.Modern(modernCall()).Reply())
	fails(t, c.Modern(modernCall(crash)).Reply())
	holds(t, h.Run("status"), "over HTTP", "2 calls, 1 failed")
	holds(t, hasStatus(t, c.Do("GET", "/metrics", ""), 200).Text(),
		`socratic_shell_tool_calls_total{backend="alpha",tool="alpha__work",outcome="ok"} 1`,
		`socratic_shell_tool_call_duration_seconds_count{backend="alpha"} 2`,
		`socratic_shell_backend_failed{backend="alpha"} 1`)
	hasStatus(t, server.As("wrong").Do("GET", "/metrics", ""), 401)
}

func TestNoCommandPassesOnABackendsEscapes(t *testing.T) {
	t.Parallel()
	b := mcptest.NewBackend(t, script{OnStart: []step{{Stderr: "\x1b]0;owned\a\n", Exit: 3}}})
	h := mcptest.NewHome(t, b.Entry("alpha"))
	h.Connect().Tools()
	add := append([]string{"add", "beta", "--", b.Binary}, b.Args...)
	for _, args := range [][]string{{"status"}, {"status", "--json"}, {"doctor"}, {"logs", "alpha"}, {"tools"}, add} {
		if out, _ := h.Command(args...).CombinedOutput(); strings.ContainsAny(string(out), "\x1b\a") || len(out) == 0 {
			t.Errorf("%s printed %q", args[0], out)
		}
	}
}
