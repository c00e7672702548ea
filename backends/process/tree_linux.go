package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func becomeKeeper(detach bool) {
	_ = os.WriteFile("/proc/self/comm", []byte("socratic-keeper"), 0) // or top would show "exe"
	if !detach {
		_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	}
}

// signalTree signals every descendant of the keeper that calls it.
func signalTree(_ int, sig syscall.Signal) {
	for _, pid := range descendants(os.Getpid()) {
		_ = syscall.Kill(pid, sig)
	}
}

func (p *Process) memory() (int64, error) {
	var total int64
	for _, pid := range descendants(p.tree.keeper.Process.Pid) {
		kB, ok := procField(pid, "smaps_rollup", "Pss")
		if !ok { // a sandboxed process, such as a browser's, hides its maps
			kB, _ = procField(pid, "status", "VmRSS")
		}
		total += int64(kB) << 10
	}
	return total, nil
}

func descendants(root int) []int {
	children := listedChildren
	if _, err := os.Stat("/proc/thread-self/children"); err != nil { // a kernel without CONFIG_PROC_CHILDREN
		children = scanChildren()
	}
	pids := children(root)
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children(pids[i])...)
	}
	return pids
}

// listedChildren asks the kernel, which keeps a list for each thread.
func listedChildren(parent int) []int {
	var pids []int
	tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", parent))
	for _, task := range tasks {
		list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/children", parent, task.Name()))
		for word := range strings.FieldsSeq(string(list)) {
			if pid, err := strconv.Atoi(word); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// scanChildren reads the parent of every process on the machine.
func scanChildren() func(parent int) []int {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if parent, ok := procField(pid, "status", "PPid"); ok {
				children[parent] = append(children[parent], pid)
			}
		}
	}
	return func(parent int) []int { return children[parent] }
}

// procField returns the number on the line "key: number" of a process's file in /proc.
func procField(pid int, file, key string) (n int, ok bool) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	_, rest, _ := bytes.Cut(text, []byte("\n"+key+":"))
	_, err := fmt.Sscan(string(rest), &n)
	return n, err == nil
}
