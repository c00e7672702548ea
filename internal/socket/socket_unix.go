//go:build unix

package socket

import (
	"fmt"
	"os"
	"syscall"
)

// tempDir is not $TMPDIR, which differs between AI tools.
func tempDir() string { return "/tmp" }

func makePrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(stat.Uid) != os.Getuid() {
		return fmt.Errorf("%s is not a folder of this user's, so no socket is put there; remove it", dir)
	}
	if info.Mode().Perm() != 0o700 {
		return os.Chmod(dir, 0o700)
	}
	return nil
}
