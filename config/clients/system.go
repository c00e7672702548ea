package clients

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/buildinfo"
	"github.com/socratic-shell/socratic-shell/internal/home"
)

// System says where the AI tools and this program are.
type System struct {
	Source  config.Source // the config that the entries are to serve
	Program string        // this program, as an entry should name it
	User    string        // the user's home folder
	Admin   string        // the folder of settings for the whole machine, such as /etc
	OS      string        // as runtime.GOOS
	Getenv  func(string) string
}

// ThisSystem returns the System of the running process.
func ThisSystem(source config.Source) (System, error) {
	s := System{Source: source, Admin: "/etc", OS: runtime.GOOS, Getenv: os.Getenv}
	switch s.OS {
	case "darwin":
		s.Admin = "/Library/Application Support"
	case "windows":
		s.Admin = os.Getenv("ProgramData")
	}
	var err error
	if s.User, err = os.UserHomeDir(); err != nil {
		return s, fmt.Errorf("finding the AI tools: %w", err)
	}
	s.Program, err = ownProgram()
	return s, err
}

// ownProgram prefers the program's name on PATH, which is often a link that outlasts an upgrade, to where it really is.
func ownProgram() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("finding this program: %w", err)
	}
	if onPath, err := exec.LookPath(buildinfo.Name); err == nil && filepath.IsAbs(onPath) && home.SameFile(onPath, program) {
		return onPath, nil
	}
	return program, nil
}

// short writes a path as people do.
func (s System) short(path string) string {
	if rest, ok := strings.CutPrefix(path, s.User+string(filepath.Separator)); ok {
		return filepath.Join("~", rest)
	}
	return path
}

func (s System) dir() string {
	dir, _ := filepath.Abs(s.Source.Dir)
	return dir
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// filesIn is filepath.Glob for a dir whose own name is no pattern.
func filesIn(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern) // fails only for a bad pattern
	for i := range paths {
		paths[i] = filepath.Join(dir, paths[i])
	}
	return paths
}
