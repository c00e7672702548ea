package socket

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// A socket's path must stay under 104 bytes on macOS and the BSDs. This leaves MaxName of them for its name.
const (
	MaxName = 40
	maxDir  = 103 - MaxName - 1
)

// Dir returns the folder for the sockets of a home folder, having made sure that only this user can enter it.
// It is in the home folder unless that has too long a path.
func Dir(home string) (string, error) {
	dir := filepath.Join(home, "run")
	if len(dir) > maxDir {
		sum := sha256.Sum256([]byte(home))
		dir = filepath.Join(tempDir(), fmt.Sprintf("socratic-shell-%d-%x", os.Getuid(), sum[:6]))
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return dir, makePrivate(dir)
}
