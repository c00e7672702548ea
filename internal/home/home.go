package home

import (
	"fmt"
	"os"
	"path/filepath"
)

// Variable moves the home folder.
const Variable = "SOCRATIC_SHELL_HOME"

// Dir returns the absolute path of the home folder, which may not exist yet.
func Dir() (string, error) {
	if dir := os.Getenv(Variable); dir != "" {
		return filepath.Abs(dir)
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; set %s to a folder for socratic-shell's files", err, Variable)
	}
	return filepath.Join(user, ".socratic-shell"), nil
}

// Checkout returns the top of the git working tree that holds dir, or dir itself if there is none.
func Checkout(dir string) string {
	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
		if at == filepath.Dir(at) {
			return dir
		}
	}
}
