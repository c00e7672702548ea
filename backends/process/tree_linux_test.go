package process

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOrphanInItsOwnSessionEndsToo(t *testing.T) {
	t.Parallel()
	p := start(t, shell(`(setsid sh -c 'echo $$; exec sleep 60' &); cat`))
	orphan := readPid(t, p)
	keeper := p.tree.keeper.Process.Pid
	if scanned := scanChildren()(keeper); !slices.Contains(scanned, p.Pid()) {
		t.Errorf("a scan finds %v under the keeper, without %d", scanned, p.Pid())
	}
	p.Stop()
	await(t, p.gone)
	if alive(orphan) {
		t.Error("the orphan was left running")
	}
}

func TestMemoryCountsGrandchildren(t *testing.T) {
	t.Parallel()
	p := start(t, shell(`sh -c 'big=$(head -c 20000000 /dev/zero | tr "\0" x); echo $$; read line'; true`))
	readPid(t, p)
	if got, err := p.Memory(); got < 20e6 || got > 200e6 || err != nil {
		t.Errorf("got %d, %v; want a little over 20 MB", got, err)
	}
}

func TestKeeperShowsNoSecretAndChildInheritsNoPipe(t *testing.T) {
	t.Parallel()
	spec := shell(`echo $PPID; cat # hunter2`)
	spec.Env = append(os.Environ(), "TOKEN=hunter2")
	p := start(t, spec)
	keeper := readPid(t, p)
	for _, file := range []string{"cmdline", "environ"} {
		if text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", keeper, file)); err != nil || strings.Contains(string(text), "hunter2") {
			t.Errorf("the keeper's %s: %q, %v", file, text, err)
		}
	}
	if session, _ := unix.Getsid(keeper); session != keeper {
		t.Errorf("the keeper is in session %d, not its own", session)
	}
	for fd := fdOrders; fd <= fdStderrReader; fd++ {
		if file, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", p.Pid(), fd)); err == nil && strings.HasPrefix(file, "pipe:") {
			t.Errorf("the child inherited descriptor %d", fd)
		}
	}
}
