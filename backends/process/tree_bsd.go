//go:build unix && !linux

package process

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
)

// becomeKeeper has nothing to set up: macOS cannot adopt orphans, so the tree is the child's process group.
func becomeKeeper(bool) {}

func signalTree(leader int, sig syscall.Signal) { _ = syscall.Kill(-leader, sig) }

// memory asks ps, since macOS tells another process's size only through its C library.
func (p *Process) memory() (int64, error) {
	table, err := exec.Command("/bin/ps", "-A", "-o", "pgid=", "-o", "rss=").Output()
	if err != nil {
		return 0, fmt.Errorf("measure memory with ps: %w", err)
	}
	var total int64
	for line := range strings.Lines(string(table)) {
		var group int
		var kB int64
		if _, err := fmt.Sscan(line, &group, &kB); err == nil && group != 0 && group == p.Pid() {
			total += kB << 10
		}
	}
	return total, nil
}
