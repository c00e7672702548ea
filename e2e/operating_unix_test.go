//go:build unix

package e2e

import (
	"syscall"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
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
