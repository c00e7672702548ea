package footprint

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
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
	smaps, err := os.Open("/proc/self/smaps")
	if err != nil {
		return
	}
	defer smaps.Close()
	for _, r := range cleanRanges(smaps, reflect.ValueOf(Trim).Pointer()) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, r.start, r.end-r.start, unix.MADV_DONTNEED) // only advice
	}
}

type mapping struct {
	start, end uintptr
	inode      uint64
}

// cleanRanges returns the read-only mappings of the file that holds the address code. One with a changed page, as after
// relocation or under a debugger, is left out: unmapping would undo the change.
func cleanRanges(smaps io.Reader, code uintptr) (ranges []mapping) {
	var clean []mapping
	var current mapping
	var mode string
	var program uint64
	for lines := bufio.NewScanner(smaps); lines.Scan(); {
		name, rest, _ := bytes.Cut(lines.Bytes(), []byte(" "))
		switch {
		case !bytes.HasSuffix(name, []byte(":")):
			var offset, device string
			if _, err := fmt.Sscanf(lines.Text(), "%x-%x %s %s %s %d", &current.start, &current.end, &mode, &offset, &device, &current.inode); err != nil {
				return nil
			}
			if current.start <= code && code < current.end {
				program = current.inode
			}
		case string(name) == "Anonymous:" && string(bytes.TrimSpace(rest)) == "0 kB" && !strings.Contains(mode, "w"):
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
