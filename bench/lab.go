package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const token = "a-token-for-the-benchmark"

// lab starts the processes of one trial, in a folder of their own.
type lab struct {
	self, router string
	dir          string
	cleanups     []func()
}

func (l *lab) clear() {
	l.stopAll()
	_ = os.RemoveAll(l.dir)
}

func (l *lab) stopAll() {
	for _, cleanup := range slices.Backward(l.cleanups) {
		cleanup()
	}
	l.cleanups = nil
}

func (l *lab) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = l.dir, os.Stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + l.dir, "SOCRATIC_SHELL_HOME=" + l.dir, "SOCRATIC_SHELL_TOKEN=" + token}
	return cmd
}

// configure writes the router's config: backends of as many tools each, with more keys.
func (l *lab) configure(backends, tools int, keys string) error {
	var config strings.Builder
	for i := range backends {
		fmt.Fprintf(&config, "[backends.b%d]\nbinary = %s\nargs = [\"backend\", \"%d\"]\n%s\n", i, quote(l.self), tools, keys)
	}
	return l.write("socratic.toml", config.String())
}

func (l *lab) write(name, text string) error {
	path := filepath.Join(l.dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
}

// fill has the router save its catalog.
func (l *lab) fill() error { return l.command(l.router, "tools").Run() }

// dial starts a server on stdio.
func (l *lab) dial(modern bool, program string, args ...string) (*client, error) {
	cmd := l.command(program, args...)
	to, err1 := cmd.StdinPipe()
	from, err2 := cmd.StdoutPipe()
	if err := errors.Join(err1, err2, cmd.Start()); err != nil {
		return nil, err
	}
	l.cleanups = append(l.cleanups, func() { _, _ = to.Close(), cmd.Wait() })
	c := streamClient(from, to)
	if c.modern = modern; modern {
		return c, nil
	}
	return c, c.open()
}

// firstLine starts a program that runs on, and returns the first line that it prints.
func (l *lab) firstLine(program string, args ...string) (line string, err error) {
	cmd := l.command(program, args...)
	cmd.Stderr = nil
	out, err := cmd.StdoutPipe()
	if err := errors.Join(err, l.background(cmd)); err != nil {
		return "", err
	}
	_, err = fmt.Fscanln(out, &line)
	return line, err
}

func (l *lab) background(cmd *exec.Cmd) error {
	err := cmd.Start()
	if err == nil {
		l.cleanups = append(l.cleanups, func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	}
	return err
}

// listen starts a server whose last argument is its address, and returns its URL.
func (l *lab) listen(program string, args ...string) (string, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	address := free.Addr().String()
	cmd := l.command(program, append(args, address)...)
	cmd.Stderr = nil // it says where it listens
	if err := errors.Join(free.Close(), l.background(cmd)); err != nil {
		return "", err
	}
	for began := time.Now(); ; time.Sleep(time.Millisecond) {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			return "http://" + address + "/mcp", conn.Close()
		} else if time.Since(began) > 10*time.Second {
			return "", err
		}
	}
}
