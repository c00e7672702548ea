package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
)

// ErrNotInstalled means that a backend's program cannot be found, for now.
var ErrNotInstalled = errors.New("not installed")

// LookPath returns the absolute path of the program to run, going by the backend's own PATH and Dir.
func (b *Backend) LookPath() (string, error) {
	if b.Binary == buildinfo.Name {
		return os.Executable()
	}
	if hasDir(b.Binary) {
		path, err := exec.LookPath(absolute(b.Dir, b.Binary))
		switch {
		case err == nil:
			return path, nil
		case errors.Is(err, fs.ErrPermission):
			return "", b.notInstalled(absolute(b.Dir, b.Binary), "it may not be run; make it executable")
		default:
			return "", b.notInstalled(absolute(b.Dir, b.Binary), "there is no such program; install it, or correct binary in the config")
		}
	}
	_, ownPath := b.Env["PATH"]
	for _, dir := range filepath.SplitList(b.searchPath()) {
		// An inherited "." would let a cloned repository supply the program.
		if !filepath.IsAbs(dir) && (!ownPath || dir == "" || dir == ".") {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(absolute(b.Dir, dir), b.Binary)); err == nil {
			return path, nil
		}
	}
	return "", b.notInstalled(b.Binary, "it is not on PATH; install it, or give binary a full path in the config")
}

func (b *Backend) searchPath() string {
	for _, pair := range b.Environ {
		if name, value, _ := strings.Cut(pair, "="); canonical(name) == "PATH" {
			return value
		}
	}
	return "/usr/local/bin:/usr/bin:/bin"
}

func (b *Backend) notInstalled(program, cure string) error {
	if strings.Contains(b.Binary, " ") && len(b.Args) == 0 {
		cure += " (binary is the program alone: its arguments go in args)"
	}
	return fmt.Errorf("%s is %w: %s", b.Mask(program), ErrNotInstalled, cure)
}
