package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/windows"
)

// KeepIfAsked does nothing on Windows, where a job object does a keeper's work.
func KeepIfAsked() {}

// trees are the processes whose trees have not ended, as keys.
var trees sync.Map

// Linger waits for the trees that have been told to stop, which would be killed with this program before they have saved.
func Linger() {
	for key := range trees.Range {
		select {
		case <-key.(*Process).stopped:
			<-key.(*Process).gone
		default:
		}
	}
}

type tree struct{ job *job }

// start runs cmd inside a new job, and returns its stderr.
func (p *Process) start(cmd *exec.Cmd, spec Spec) (*os.File, error) {
	// Suspended, so that it starts nothing before it is in the job; in its own group, so that Ctrl-C passes it by.
	cmd.SysProcAttr = &syscall.SysProcAttr{
		CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW,
	}
	if err := wrapBatch(cmd); err != nil {
		return nil, err
	}
	childIn, stdin, errIn := os.Pipe()
	stdout, childOut, errOut := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childIn, childOut, childErr)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childIn, childOut, childErr
	err := errors.Join(errIn, errOut, errErr)
	if err == nil {
		p.tree.job, err = startInJob(cmd, spec.Detach)
	}
	if err != nil {
		closeAll(stdin, stdout, stderr)
		return nil, err
	}
	p.Stdin, p.Stdout, p.pid = stdin, stdout, cmd.Process.Pid
	close(p.started)
	go func() {
		_ = cmd.Wait()
		p.exit(errors.New(cmd.ProcessState.String()))
	}()
	trees.Store(p, nil)
	go p.watch()
	return stderr, nil
}

// wrapBatch makes cmd run through cmd.exe if it is a script.
func wrapBatch(cmd *exec.Cmd) error {
	path := cmd.Path
	if !filepath.IsAbs(path) {
		var err error
		if path, err = filepath.Abs(filepath.Join(cmd.Dir, path)); err != nil {
			return err
		}
	}
	path, err := exec.LookPath(path) // adds the extension
	if err != nil {
		return err
	}
	if ext := strings.ToLower(filepath.Ext(strings.TrimRight(path, ". "))); ext != ".cmd" && ext != ".bat" {
		return nil
	}
	system, err := windows.GetSystemDirectory()
	if err != nil {
		return fmt.Errorf("find cmd.exe: %w", err)
	}
	line, err := batchCommandLine(path, cmd.Args[1:])
	cmd.Path, cmd.SysProcAttr.CmdLine = filepath.Join(system, "cmd.exe"), line
	return err
}

// watch ends the tree when the child ends unasked, or when its time after Stop is up. Windows has no polite signal.
func (p *Process) watch() {
	defer trees.Delete(p)
	defer close(p.gone)
	select {
	case <-p.exited:
	case <-p.stopped:
		if !p.hurry {
			p.tree.job.waitEmpty(killAfter)
		}
	}
	p.tree.job.end()
	<-p.exited
}

func (p *Process) memory() (int64, error) { return p.tree.job.memory() }
