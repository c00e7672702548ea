//go:build unix

package process

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// What is left when the child ends unasked is ended sooner. The first pause lets an order to stop catch up with
	// the end of input that came with it.
	orphanTermAfter = 50 * time.Millisecond
	orphanKillAfter = time.Second
	// giveUpAfter ends the attempts on a process that SIGKILL does not reach, such as one of another user's.
	giveUpAfter = 10 * time.Second
)

// KeepIfAsked does a keeper's work and exits, if [Start] ran this process as one. Otherwise it returns at once.
func KeepIfAsked() {
	if len(os.Args) != 2 || os.Args[1] != keeperFlag {
		return
	}
	if err := keep(); err != nil {
		fmt.Fprintf(os.Stderr, "%s is for the program's own use: %v\n", keeperFlag, err)
		os.Exit(2)
	}
	syscall.Exit(0) // under the race detector, os.Exit would linger for a second
}

// Linger does nothing on Unix, where the keepers give their trees time after this program has gone.
func Linger() {}

// keeper is the parent of one child.
type keeper struct {
	pid      int
	detach   bool
	exited   bool // the child has been reaped, so pid may be another process's by now
	reports  *os.File
	reapable chan os.Signal // SIGCHLD
	ordered  chan byte      // how to end the tree
}

func keep() error {
	orders := bufio.NewReader(os.NewFile(fdOrders, "orders"))
	run, err := readOrder(orders)
	if err != nil {
		return err
	}
	k := &keeper{
		detach:   run.detach,
		reports:  os.NewFile(fdReports, "reports"),
		reapable: make(chan os.Signal, 1),
		ordered:  make(chan byte, 2), // for the program and for a signal
	}
	// Caught and not ignored, because a child inherits what its parent ignores.
	signal.Notify(k.reapable, syscall.SIGCHLD)
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	go func() {
		<-stop
		k.ordered <- orderStop
	}()
	k.pid, err = spawn(run)
	fmt.Fprintf(k.reports, pidReport, k.pid)
	if err != nil {
		fmt.Fprintf(k.reports, exitReport, err)
		return nil
	}
	_ = os.Chdir("/") // keep no folder busy
	go k.obey(orders)
	k.watch()
	return nil
}

func spawn(run order) (int, error) {
	for fd := fdOrders; fd <= fdStderrReader; fd++ {
		syscall.CloseOnExec(fd)
	}
	defer func() {
		for fd := fdChildStdin; fd <= fdChildStderr; fd++ {
			syscall.Close(fd)
		}
	}()
	becomeKeeper(run.detach)
	if run.dir != "" {
		if err := syscall.Chdir(run.dir); err != nil {
			return 0, fmt.Errorf("cannot work in %s: %w", run.dir, err)
		}
	}
	pid, err := syscall.ForkExec(run.path, run.argv, &syscall.ProcAttr{
		Env:   run.env,
		Files: []uintptr{fdChildStdin, fdChildStdout, fdChildStderr},
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		return 0, fmt.Errorf("cannot run %s: %w", run.path, err)
	}
	return pid, nil
}

// obey waits for the order to stop, which the program's death is too. After that death it takes the child's output,
// so that a child that writes while it saves its data does not die of SIGPIPE.
func (k *keeper) obey(orders *bufio.Reader) {
	how, _ := orders.ReadByte()
	k.ordered <- how
	discard(orders)
	go discard(os.NewFile(fdStdoutReader, "stdout"))
	discard(os.NewFile(fdStderrReader, "stderr"))
}

func discard(r io.Reader) { _, _ = io.Copy(io.Discard, r) }

// watch returns when the tree has ended.
func (k *keeper) watch() {
	var term, kill, giveUp, poll <-chan time.Time // all nil until the tree is to end
	ending := func(untilTerm, untilKill time.Duration) {
		term, kill, giveUp = time.After(untilTerm), time.After(untilKill), time.After(giveUpAfter)
		poll = time.Tick(pollEvery)
	}
	ordered := k.ordered // nil once it could only put the end off
	for {
		select {
		case how := <-ordered:
			if ordered = nil; how == orderTerminate {
				ending(0, killAfter-termAfter)
			} else {
				ending(termAfter, killAfter)
			}
		case <-term:
			ordered = nil
			k.signal(syscall.SIGTERM)
			k.signal(syscall.SIGCONT) // a stopped process acts on SIGTERM only once it runs
		case <-kill:
			k.signal(syscall.SIGKILL)
			kill = time.After(pollEvery) // again, for whatever was forked meanwhile
		case <-giveUp:
			return
		case <-k.reapable:
		case <-poll:
		}
		childless := k.reap()
		switch {
		case !k.exited:
		case k.detach, childless && !groupLives(k.pid):
			return
		case giveUp == nil:
			ending(orphanTermAfter, orphanKillAfter)
		}
	}
}

// reap collects every child that has ended, adopted ones too, and reports whether none is left.
func (k *keeper) reap() (childless bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return errors.Is(err, syscall.ECHILD)
		}
		if pid == k.pid && !k.exited {
			k.exited = true
			fmt.Fprintf(k.reports, exitReport, describe(status))
		}
	}
}

func (k *keeper) signal(sig syscall.Signal) {
	if k.detach {
		_ = syscall.Kill(k.pid, sig)
		return
	}
	signalTree(k.pid, sig)
}

func groupLives(leader int) bool { return syscall.Kill(-leader, 0) == nil }

func describe(status syscall.WaitStatus) string {
	if status.Signaled() {
		return "killed by " + unix.SignalName(status.Signal())
	}
	return fmt.Sprintf("exit status %d", status.ExitStatus())
}
