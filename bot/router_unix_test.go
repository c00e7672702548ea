//go:build unix

package bot_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

func TestARouterThatDiesIsStartedAgain(t *testing.T) {
	r := newRig(t, obedient)
	// The shell is the program, and finds "serve" in the working directory.
	script := fmt.Sprintf("echo $$ >pid; [ -e broken ] || exec %q serve \"$@\"\n", r.router)
	if err := os.WriteFile(filepath.Join(r.home.Work, "serve"), []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	r.router = "/bin/sh"
	r.start()
	thread := r.ask(ann, "call a__look "+do(mcptest.Hang))
	r.backend.Await("tools/call", 1)

	broken := filepath.Join(r.home.Work, "broken")
	text, _ := os.ReadFile(filepath.Join(r.home.Work, "pid"))
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || os.WriteFile(broken, nil, 0o600) != nil || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Fatalf("cannot end the router %q", text)
	}
	contains(t, r.answer(general, thread), "failed: ")
	mcptest.Eventually(t, "the bot to notice", func() bool { return strings.Contains(r.logged(), "the router is gone") })
	r.want(ann, "hello", "cannot reach my MCP servers", "heard")

	_ = os.Remove(broken)
	r.want(ann, "call a__look {}", "got: ")
	r.wantCalls(2)
}

func TestAStopWhileToolsAreListedBlamesNoServer(t *testing.T) {
	r := start(t, obedient, "[backends.mute]", `binary = "sleep"`, `args = ["60"]`)
	thread := r.ask(ann, "hello")
	r.Await("the turn", func() bool { return len(r.Requests("users.info")) > 0 })
	r.Event(object{"type": "agent_session_stopped", "channel": general, "thread_ts": thread, "user": ann})
	if got := r.answer(general, thread); got != "Stopped." {
		t.Errorf("got %q", got)
	}
}
