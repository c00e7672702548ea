//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

// socat, inetd and some sshd builds give a program one socket as both stdin and stdout, so the two share their mode.
func TestStdinAndStdoutAreOneSocket(t *testing.T) {
	t.Parallel()
	syscall.ForkLock.RLock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	syscall.ForkLock.RUnlock()
	must(t, err)
	ours, theirs := os.NewFile(uintptr(fds[0]), "ours"), os.NewFile(uintptr(fds[1]), "theirs")
	cmd := mcptest.NewHome(t, "[backends]").Command("serve")
	cmd.Stdin, cmd.Stdout = theirs, theirs
	must(t, cmd.Start())
	theirs.Close()
	replies := bufio.NewReader(ours)
	for id := range 50 {
		fmt.Fprintf(ours, `{"jsonrpc":"2.0","id":%d,"method":"ping"}`+"\n", id)
		reply, _ := replies.ReadString('\n')
		if want := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{}}`+"\n", id); reply != want {
			t.Errorf("got %q, want %q", reply, want)
			break
		}
	}
	ours.Close()
	must(t, cmd.Wait())
}
