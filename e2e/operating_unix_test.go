//go:build unix

package e2e

import (
	"syscall"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/internal/oauthtest"
)

func TestARouterThatHangsHoldsUpNoCommand(t *testing.T) {
	t.Parallel()
	h := mcptest.NewHome(t, healthy(t).Entry("alpha"))
	stuck, other := h.Connect(), h.Connect()
	works(t, other.Call("alpha__work"))
	mcptest.Eventually(t, "both have a socket", func() bool { return len(controlSockets(t, h)) == 2 })
	kill(t, stuck.Process.Pid, syscall.SIGSTOP)
	defer kill(t, stuck.Process.Pid, syscall.SIGCONT)

	inTime := deadline(t, 5*time.Second)
	holds(t, h.Run("status"), "did not answer", "Session of mcptest")
	holds(t, exitsWith(t, 0, h, "restart", "alpha"), "did not answer", "Restarted alpha in 1 session")
	inTime("two commands")
	equal(t, "the sockets", len(controlSockets(t, h)), 2)
}

func TestDoctorAsksForALogin(t *testing.T) {
	t.Parallel()
	h := mcptest.NewHome(t, newFar(t, withSessions, oauthtest.NewProvider(t).Protect).entry())
	pageFile := withBrowser(t, h)
	holds(t, exitsWith(t, 1, h, "doctor"), "cure: run `socratic-shell login far`")
	logIn(t, h, pageFile)
	holds(t, h.Run("doctor"), "far lists 1 tool")
}
