//go:build unix

package process

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
)

// tree is the keeper, from which every process of the tree descends.
type tree struct{ keeper *exec.Cmd }

// start runs a keeper, which runs cmd, and returns the child's stderr.
func (p *Process) start(cmd *exec.Cmd, spec Spec) (*os.File, error) {
	self, err := buildinfo.Executable()
	if err != nil {
		return nil, fmt.Errorf("find this program, to run it as a keeper: %w", err)
	}
	var pipes pipeSet
	childIn, stdin := pipes.open(blocking, blocking)
	stdout, childOut := pipes.open(spec.Polled, blocking)
	stderr, childErr := pipes.open(polled, blocking)
	keeperOrders, orders := pipes.open(polled, polled)
	reports, keeperReports := pipes.open(polled, blocking)
	keeper := &exec.Cmd{
		Path: self,
		Args: []string{buildinfo.Name, keeperFlag},
		Env:  []string{"GOMAXPROCS=1"},
		// In the order of the fd constants.
		ExtraFiles:  []*os.File{keeperOrders, keeperReports, childIn, childOut, childErr, stdout, stderr},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err = pipes.err; err == nil {
		err = keeper.Start()
	}
	if err != nil {
		closeAll(pipes.files...)
		return nil, fmt.Errorf("start a keeper: %w", err)
	}
	closeAll(keeperOrders, keeperReports, childIn, childOut, childErr)
	p.Stdin, p.Stdout, p.tree = stdin, stdout, tree{keeper}
	go p.direct(orders, order{path: cmd.Path, dir: cmd.Dir, argv: cmd.Args, env: cmd.Environ(), detach: spec.Detach})
	go p.follow(reports, spec.Detach)
	return stderr, nil
}

// direct tells the keeper what to run, and later to stop it. The pipe stays open meanwhile, since its end tells the
// keeper that this program has died. A write fails only if the keeper has, which follow sees.
func (p *Process) direct(orders *os.File, run order) {
	defer orders.Close()
	_, _ = orders.Write(run.encode())
	select {
	case <-p.stopped:
		how := orderStop
		if p.hurry {
			how = orderTerminate
		}
		_, _ = orders.Write([]byte{how})
	case <-p.gone:
	}
	<-p.gone
}

// follow reads the keeper's two reports, and waits for it to leave.
func (p *Process) follow(reports *os.File, detach bool) {
	defer close(p.gone)
	defer reports.Close()
	r := bufio.NewReader(reports)
	_, _ = fmt.Fscanf(r, pidReport, &p.pid)
	close(p.started)
	var how string
	if _, err := fmt.Fscanf(r, exitReport, &how); err != nil {
		// Someone killed the keeper. The child's group is as much of the tree as can still be found.
		if target := -p.pid; target != 0 {
			if detach {
				target = p.pid
			}
			_ = syscall.Kill(target, syscall.SIGKILL)
		}
		_ = p.tree.keeper.Wait()
		p.exit(fmt.Errorf("its keeper process ended (%v)", p.tree.keeper.ProcessState))
		return
	}
	p.exit(errors.New(how))
	_, _ = r.ReadByte() // returns when the keeper leaves, and unlike Wait holds no thread until then
	_ = p.tree.keeper.Wait()
}

// The modes of a pipe's end. A polled end is non-blocking, so waiting on it holds no thread.
const (
	blocking = false
	polled   = true
)

// pipeSet opens pipes until one fails. os.Pipe would choose the mode of both ends itself.
type pipeSet struct {
	files []*os.File
	err   error
}

func (s *pipeSet) open(readMode, writeMode bool) (r, w *os.File) {
	syscall.ForkLock.RLock() // no child may start between Pipe and CloseOnExec
	defer syscall.ForkLock.RUnlock()
	var fds [2]int
	if s.err == nil {
		s.err = syscall.Pipe(fds[:])
	}
	if s.err != nil {
		return nil, nil
	}
	return s.adopt(fds[0], readMode), s.adopt(fds[1], writeMode)
}

func (s *pipeSet) adopt(fd int, mode bool) *os.File {
	syscall.CloseOnExec(fd)
	s.err = errors.Join(s.err, syscall.SetNonblock(fd, mode))
	f := os.NewFile(uintptr(fd), "pipe")
	s.files = append(s.files, f)
	return f
}
