package home

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/natefinch/atomic"
)

// WriteFile replaces a file in one step, so that no reader sees half of it.
// A symbolic link stays a link and an existing file keeps its mode; a new file or folder is private to the user.
func WriteFile(path string, data []byte) error {
	path = Target(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(data))
}

// CheckWritable refuses a file that its owner has made read-only. WriteFile would replace it all the same.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&0o200 == 0 {
		return fmt.Errorf("%s is read-only; make it writable, or change whatever generates it", path)
	}
	return nil
}

// RemoveOld removes the files of a folder that have not been written for a time. What it cannot remove, it leaves.
func RemoveOld(dir string, age time.Duration) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > age {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
