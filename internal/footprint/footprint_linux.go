package footprint

import (
	"fmt"
	"os"
	"reflect"
	"strings"

	"golang.org/x/sys/unix"
)

// Trim unmaps the program's own code and constants, which come back page by page as they are used.
//
// Linux maps a file in large runs around each page that is touched, so starting up leaves nearly the whole binary
// resident, with the code of commands that this process never runs. The pages stay in the page cache, where the
// kernel can now take them first.
func Trim() {
	maps, _ := os.ReadFile("/proc/self/smaps")
	for _, r := range cleanRanges(string(maps), reflect.ValueOf(Trim).Pointer()) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, r.start, r.end-r.start, unix.MADV_DONTNEED) // only advice
	}
}

type mapping struct {
	start, end uintptr
	inode      uint64
}

// cleanRanges returns the read-only mappings of the file that holds the address code. One with a changed page, as after
// relocation or under a debugger, is left out: unmapping would undo the change.
func cleanRanges(smaps string, code uintptr) (ranges []mapping) {
	var clean []mapping
	var current mapping
	var mode string
	var program uint64
	for line := range strings.Lines(smaps) {
		name, rest, _ := strings.Cut(line, " ")
		switch {
		case !strings.HasSuffix(name, ":"):
			var offset, device string
			if _, err := fmt.Sscanf(line, "%x-%x %s %s %s %d", &current.start, &current.end, &mode, &offset, &device, &current.inode); err != nil {
				return nil
			}
			if current.start <= code && code < current.end {
				program = current.inode
			}
		case name == "Anonymous:" && strings.TrimSpace(rest) == "0 kB" && !strings.Contains(mode, "w"):
			clean = append(clean, current)
		}
	}
	for _, m := range clean {
		if program != 0 && m.inode == program {
			ranges = append(ranges, m)
		}
	}
	return ranges
}
