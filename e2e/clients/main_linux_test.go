package clients

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

const (
	installVariable = "SOCRATIC_SHELL_TEST_CLIENTS"
	insideVariable  = "SOCRATIC_SHELL_TEST_ISOLATED"
)

func TestMain(m *testing.M) { os.Exit(mcptest.Run(isolated{m})) }

// isolated runs the tests where no AI tool can reach the network.
type isolated struct{ *testing.M }

func (m isolated) Run() int {
	var err error
	switch {
	case os.Getenv(installVariable) == "":
		return m.M.Run()
	case os.Getenv(insideVariable) == "":
		err = runAgainIsolated()
	default:
		if err = raiseLoopback(); err == nil {
			return m.M.Run()
		}
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "making a network namespace:", err)
		return 1
	}
	return 0
}

func runAgainIsolated() error {
	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), insideVariable+"=1"), os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return cmd.Run()
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
