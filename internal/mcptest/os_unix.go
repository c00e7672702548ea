//go:build unix

package mcptest

import (
	"bytes"
	"fmt"
	"os"
	"syscall"
)

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Alive reports whether a process runs. On Linux, one that has ended and waits to be reaped does not.
func Alive(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return !bytes.Contains(stat, []byte(") Z ")) && syscall.Kill(pid, 0) == nil
}
