//go:build unix

package process

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	KeepIfAsked()
	goleak.VerifyTestMain(m)
}

func shell(script string) Spec { return Spec{Path: "sh", Args: []string{"-c", script}} }

// readPid reads a process id that the child prints.
func readPid(t *testing.T, p *Process) (pid int) {
	t.Helper()
	if _, err := fmt.Fscanln(p.Stdout, &pid); err != nil {
		t.Fatal(err)
	}
	return pid
}

func alive(pid int) bool { return syscall.Kill(pid, 0) == nil }

func TestChildGetsExactlyItsSpec(t *testing.T) {
	t.Parallel()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	odd, long := "a \"b\"\n\xff\\", strings.Repeat("x", 100_000)
	spec := shell(`read line; printf '%s|' $$ "$line" "$0" "$1" "$V" "$GOMAXPROCS" "$(pwd -P)"`)
	spec.Args, spec.Env, spec.Dir = append(spec.Args, odd, ""), []string{"V=" + long}, dir
	p := start(t, spec)
	fmt.Fprintln(p.Stdin, "hello")
	got, _ := io.ReadAll(p.Stdout)
	if want := fmt.Sprintf("%d|hello|%s||%s||%s|", p.Pid(), odd, long, dir); string(got) != want {
		t.Errorf("got %.80q, want %.80q", got, want)
	}
}

func TestErrSaysHowItEnded(t *testing.T) {
	t.Parallel()
	for want, spec := range map[string]Spec{
		"exit status 0":                  shell("true"),
		"exit status 3":                  shell("exit 3"),
		"killed by SIGKILL":              shell("kill -9 $$"),
		"cannot run /no/such: no such":   {Path: "/no/such"},
		"cannot work in /no/dir: no suc": {Path: "sh", Dir: "/no/dir"},
	} {
		p := start(t, spec)
		await(t, p.Exited())
		if !strings.HasPrefix(p.Err().Error(), want) {
			t.Errorf("got %q, want %q", p.Err(), want)
		}
	}
}

func TestStderrArrivesBeforeExited(t *testing.T) {
	t.Parallel()
	var stderr bytes.Buffer
	spec := shell("head -c 1000000 /dev/zero >&2; echo last words >&2")
	spec.Stderr = &stderr
	await(t, start(t, spec).Exited())
	if !strings.HasSuffix(stderr.String(), "last words\n") {
		t.Errorf("got %d bytes, without the last line", stderr.Len())
	}
}

func TestExitIsSeenThoughAChildHoldsThePipes(t *testing.T) {
	t.Parallel()
	p := start(t, shell(`trap "" TERM; sleep 60 & echo $!`))
	child := readPid(t, p)
	await(t, p.Exited())
	await(t, p.gone)
	if alive(child) {
		t.Error("the child was left running")
	}
	if _, err := p.Memory(); !errors.Is(err, os.ErrProcessDone) {
		t.Errorf("Memory of an ended tree: %v", err)
	}
}

func TestStopEscalates(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script, want string
		notBefore    time.Duration
	}{
		"ends with its input": {`echo $$; cat; sleep 0.2; exit 7`, "exit status 7", 0},
		"needs SIGTERM":       {`echo $$; exec sleep 60`, "killed by SIGTERM", termAfter},
		"is stopped":          {`trap "exit 8" TERM; echo $$; kill -STOP $$; sleep 60`, "exit status 8", termAfter},
		"needs SIGKILL":       {`trap "" TERM; sleep 60 & echo $!; wait`, "killed by SIGKILL", killAfter},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := start(t, shell(c.script))
			pid, began := readPid(t, p), time.Now()
			p.Stop()
			await(t, p.gone)
			if took := time.Since(began); p.Err().Error() != c.want || took < c.notBefore || alive(pid) {
				t.Errorf("%v after %v, alive: %v; want %s", p.Err(), took, alive(pid), c.want)
			}
		})
	}
}

func TestTerminateLeavesNoTimeBeforeSIGTERM(t *testing.T) {
	t.Parallel()
	p := start(t, shell(`echo $$; cat; sleep 0.9`))
	readPid(t, p)
	p.Terminate()
	if await(t, p.gone); p.Err().Error() != "killed by SIGTERM" {
		t.Errorf("it ended with %v", p.Err())
	}
}

func TestDetachLetsChildrenStay(t *testing.T) {
	t.Parallel()
	spec := shell(`sleep 60 & echo $!; wait`)
	spec.Detach = true
	p := start(t, spec)
	child := readPid(t, p)
	p.Stop()
	await(t, p.gone)
	if err := syscall.Kill(child, syscall.SIGKILL); err != nil || alive(p.Pid()) {
		t.Errorf("its child: %v; itself alive: %v", err, alive(p.Pid()))
	}
}

func TestKilledKeeperTakesTheChildAlong(t *testing.T) {
	t.Parallel()
	p := start(t, shell(`echo $PPID; exec sleep 60`))
	p.Pid()
	if err := syscall.Kill(readPid(t, p), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	await(t, p.gone)
	if _, err := bufio.NewReader(p.Stdout).ReadByte(); !errors.Is(err, io.EOF) || !strings.Contains(p.Err().Error(), "keeper") {
		t.Errorf("stdout: %v; Err: %v", err, p.Err())
	}
}
