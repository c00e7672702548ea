//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

const (
	exitTime = 400 * time.Millisecond
	treeTime = 4 * time.Second
)

// everyEnding runs a test for each way in which a session ends. Its end function returns once the router has exited.
func everyEnding(t *testing.T, test func(t *testing.T, end func(*client))) {
	t.Parallel()
	for name, sig := range map[string]os.Signal{"EOF": nil, "SIGINT": os.Interrupt, "SIGTERM": syscall.SIGTERM, "SIGKILL": os.Kill} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, func(c *client) {
				t.Helper()
				inTime := deadline(t, exitTime)
				if sig == nil {
					c.Stdin.Close()
				} else {
					must(t, c.Process.Signal(sig))
				}
				if state := c.Exit(); !state.Success() && sig != os.Kill {
					t.Errorf("the router ended with %v", state)
				}
				inTime("the router's exit")
			})
		})
	}
}

// behindLauncher puts a shell before the backend, which passes no signal on.
func behindLauncher(b *backend) *backend {
	b.Binary, b.Args = "sh", append([]string{"-c", `trap "" TERM; "$0" "$@"; true`, b.Binary}, b.Args...)
	return b
}

// stubbornLater returns a stubborn backend behind a launcher and a later session for it.
func stubbornLater(t *testing.T, settings ...string) (*backend, *mcptest.Home, *client) {
	b := behindLauncher(healthy(t))
	h := prime(t, mcptest.NewHome(t, b.Entry("alpha", settings...)), b)
	b.Rewrite(script{Stubborn: true})
	return b, h, h.Connect()
}

func TestBackendSavesItsDataAfterTheRouterHasExited(t *testing.T) {
	everyEnding(t, func(t *testing.T, end func(*client)) {
		b, c := single(t, script{})
		// Logging as it saves must not cost it a SIGPIPE.
		b.Rewrite(script{OnEOF: []step{{Sleep: 500 * time.Millisecond, Stderr: "saving\n", Stdout: "saving\n"}, {Note: "saved"}}})
		works(t, c.Call("alpha__work"))
		end(c)
		awaitStopped(t, b)
		equal(t, "the backend's notes", b.Notes(), []string{"saved"})
	})
}

func TestExitDoesNotWaitForACall(t *testing.T) {
	everyEnding(t, func(t *testing.T, end func(*client)) {
		b, c := single(t, script{Serial: true})
		c.Begin("alpha__work", mcptest.Hang)
		b.Await(toolsCall, 1)
		end(c)
		awaitStopped(t, b)
	})
}

func TestHookThatIsToldToStopExitsWithZero(t *testing.T) {
	t.Parallel()
	slow := []step{{Sleep: 200 * time.Millisecond}, {Note: "waiting"}, mcptest.Hang}
	b := mcptest.NewBackend(t, script{Tools: []mcptest.Tool{{Name: "slow", Steps: slow}}})
	h := mcptest.NewHome(t, b.Entry("alpha"), "[hooks]", `timeout = "1m"`, `conversation_start = [{ tool = "alpha__slow" }]`)
	hook := h.Command("hook", "conversation-start")
	must(t, hook.Start())
	mcptest.Eventually(t, "the call is under way", func() bool { return len(b.Notes()) == 1 })
	inTime := deadline(t, exitTime)
	must(t, hook.Process.Signal(syscall.SIGTERM))
	must(t, hook.Wait())
	inTime("the hook's exit")
	awaitStopped(t, b)
}

func TestExitDoesNotWaitForAStart(t *testing.T) {
	everyEnding(t, func(t *testing.T, end func(*client)) {
		b := mcptest.NewBackend(t, script{OnStart: []step{mcptest.Hang}})
		c := connect(t, b.Entry("alpha"))
		c.Send(toolsList, "")
		mcptest.Eventually(t, "the backend runs", func() bool { return len(b.Running()) == 1 })
		end(c)
		awaitStopped(t, b)
	})
}

func TestExitDoesNotWaitForAClientThatStoppedReading(t *testing.T) {
	everyEnding(t, func(t *testing.T, end func(*client)) {
		b, c := single(t, script{})
		c.Pause()
		beginAll(c, 4, "alpha__work", step{Size: 1 << 20}, step{Note: "sent"})
		mcptest.Eventually(t, "the results are sent", func() bool { return len(b.Notes()) == 4 })
		end(c)
		awaitStopped(t, b)
	})
}

func TestStubbornTreeEndsAfterTheRouter(t *testing.T) {
	everyEnding(t, func(t *testing.T, end func(*client)) {
		b, _, c := stubbornLater(t)
		steps := []step{{Spawn: mcptest.InGroup}}
		if runtime.GOOS == "linux" {
			steps = append(steps, step{Spawn: mcptest.OwnSession})
		}
		works(t, c.Call("alpha__work", steps...))
		inTime := deadline(t, treeTime)
		end(c)
		equal(t, "processes that still have time to save", len(b.Running()), 1+len(steps))
		awaitStopped(t, b)
		inTime("the end of the tree")
	})
}

func TestSignalToTheRoutersGroupLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	b, h, _ := stubbornLater(t)
	cmd := h.Command("serve")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c := mcptest.Dial(t, cmd)
	c.Initialize("mcptest")
	works(t, c.Call("alpha__work", step{Spawn: mcptest.InGroup}))
	must(t, syscall.Kill(-c.Process.Pid, syscall.SIGKILL))
	awaitStopped(t, b)
}

func TestIdleStopEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	b, _, c := stubbornLater(t, `idle_timeout = "200ms"`)
	works(t, c.Call("alpha__work", step{Spawn: mcptest.InGroup}))
	awaitStopped(t, b)
	answers(t, c)
}

func TestReloadEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	b, h, c := stubbornLater(t)
	works(t, c.Call("alpha__work", step{Spawn: mcptest.InGroup}))
	h.Configure(healthy(t).Entry("beta"))
	awaitStopped(t, b)
	answers(t, c)
}

func TestFailedStartEndsTheWholeTree(t *testing.T) {
	t.Parallel()
	b, _, c := stubbornLater(t, `start_timeout = "2s"`)
	b.Rewrite(script{Stubborn: true, OnStart: []step{{Spawn: mcptest.InGroup}, mcptest.Hang}})
	fails(t, c.Call("alpha__work"), "alpha")
	awaitStopped(t, b)
}

func TestDetachLetsABackendsChildrenStay(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{}, "detach = true")
	pid := works(t, c.Call("alpha__work", step{Spawn: mcptest.OwnSession})).Pid
	c.Close()
	mcptest.Eventually(t, "the backend has ended", func() bool { return !mcptest.Alive(pid) })
	time.Sleep(treeTime) // for nothing to happen
	equal(t, "children left", len(b.Running()), 1)
}

func TestBackendStillStartsAfterTheProgramIsUpgraded(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can run a file that has been replaced")
	}
	b := healthy(t)
	h := prime(t, mcptest.NewHome(t, b.Entry("alpha")), b)
	cmd := h.Command("serve")
	program, err := os.ReadFile(cmd.Path)
	must(t, err)
	cmd.Path = filepath.Join(h.Work, "socratic-shell")
	must(t, os.WriteFile(cmd.Path, program, 0o700))
	c := mcptest.Dial(t, cmd)
	c.Initialize("mcptest")
	must(t, os.Remove(cmd.Path))
	works(t, c.Call("alpha__work"))
}

func TestRequestsSentJustBeforeTheEndOfInputAreAnswered(t *testing.T) {
	t.Parallel()
	_, c := single(t, script{})
	works(t, c.Call("alpha__work"))
	list := c.Send(toolsList, "")
	c.Close()
	equal(t, "tools", len(list.Wait().Result.Get("tools").Items()), 2)
}

func TestClosedOutputsAreNoCrash(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	cmd := mcptest.NewHome(t, `backends.absent.binary = "no-such-program"`, b.Entry("alpha")).Command("serve")
	closed, output, err := os.Pipe()
	must(t, err)
	defer output.Close()
	closed.Close()
	cmd.Stdout, cmd.Stderr = output, output
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}` + "\n" + `{"jsonrpc":"2.0","id":2,"method":"ping"}` + "\n")
	must(t, cmd.Run())
	awaitStopped(t, b)
}
