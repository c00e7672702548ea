package process

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	termAfter = time.Second     // from Stop to SIGTERM
	killAfter = 3 * time.Second // from Stop to SIGKILL

	// stderrWait bounds the wait for a child's last words, since a descendant may hold the pipe open.
	stderrWait = 80 * time.Millisecond
	// pollEvery paces the watch on a tree that is ending, where the system sends no event.
	pollEvery = 20 * time.Millisecond
)

// Spec says what to run.
type Spec struct {
	Path   string    // looked up in this program's PATH if it is a bare name
	Args   []string  // without the program's own name
	Env    []string  // nil means this program's
	Dir    string    // empty means this program's
	Detach bool      // what the child starts may stay when the child ends
	Stderr io.Writer // may be nil; its errors are ignored, so the pipe is always drained

	// Polled makes a read of Stdout wait in the runtime's poller, on Unix. That suits a program that waits there for
	// its sockets anyway. One that has only pipes gets each reply sooner from a thread that blocks.
	Polled bool
}

// Process is a child and its descendants.
type Process struct {
	// Stdin and Stdout are our ends of plain pipes. Stop closes Stdin; the caller closes Stdout.
	Stdin, Stdout *os.File

	tree    tree
	stop    sync.Once
	pid     int   // set before started closes
	err     error // set before exited closes
	hurry   bool  // set before stopped closes
	started chan struct{}
	stopped chan struct{}
	drained chan struct{}
	exited  chan struct{}
	gone    chan struct{} // closed, after exited, when the whole tree has ended
}

// Start runs a child. It may return before the child is running; a failure then shows in Exited and Err.
func Start(spec Spec) (*Process, error) {
	cmd := exec.Command(spec.Path, spec.Args...)
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	cmd.Env, cmd.Dir = spec.Env, spec.Dir
	p := &Process{
		started: make(chan struct{}),
		stopped: make(chan struct{}),
		drained: make(chan struct{}),
		exited:  make(chan struct{}),
		gone:    make(chan struct{}),
	}
	stderr, err := p.start(cmd, spec)
	if err != nil {
		return nil, err
	}
	go p.drain(stderr, spec.Stderr)
	return p, nil
}

// Pid returns the child's own process id, or 0 if it could not start. It waits the moment that a start takes.
func (p *Process) Pid() int {
	<-p.started
	return p.pid
}

// Exited is closed when the child itself has ended, and what it wrote on stderr has been passed on.
// Its descendants are then ended too, unless it was detached.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Err says how the child ended, even with status 0, or why it could not start. It is nil until Exited is closed.
func (p *Process) Err() error {
	select {
	case <-p.exited:
		return p.err
	default:
		return nil
	}
}

// Stop closes Stdin and has the tree ended, politely first. It does not wait, and may be called again.
func (p *Process) Stop() { p.end(false) }

// Terminate is Stop with no wait before SIGTERM, for a child that is known not to read its input.
func (p *Process) Terminate() { p.end(true) }

func (p *Process) end(hurry bool) {
	p.stop.Do(func() {
		p.hurry = hurry
		close(p.stopped)
		p.Stdin.Close()
	})
}

// Memory returns the bytes that the whole tree holds: proportional set size on Linux, resident size elsewhere.
func (p *Process) Memory() (int64, error) {
	select {
	case <-p.gone:
		return 0, os.ErrProcessDone
	default:
		return p.memory()
	}
}

func (p *Process) drain(stderr *os.File, to io.Writer) {
	defer close(p.drained)
	defer stderr.Close()
	buf := make([]byte, 8<<10)
	for {
		n, err := stderr.Read(buf)
		if n > 0 && to != nil {
			_, _ = to.Write(buf[:n])
		}
		if err != nil {
			return
		}
	}
}

// exit announces the child's end.
func (p *Process) exit(how error) {
	select {
	case <-p.drained:
	case <-time.After(stderrWait):
	}
	p.err = how
	close(p.exited)
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}
