package memory

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/home"
)

// projectOf returns the path that stands for dir's project: the same from every subfolder and worktree of a
// repository, and dir itself outside one. It reads git's files, since a hook has no time to run git.
func projectOf(dir string) string {
	checkout := home.Checkout(home.Target(dir))
	gitDir, ok := follow(checkout, ".git", "gitdir:")
	if !ok {
		return checkout
	}
	// A worktree's git folder points at the repository's, and holds those of the worktree's submodules.
	for at := gitDir; at != filepath.Dir(at); at = filepath.Dir(at) {
		if common, ok := follow(at, "commondir", ""); ok {
			gitDir = filepath.Join(common, gitDir[len(at):])
			break
		}
	}
	if filepath.Base(gitDir) == ".git" {
		return filepath.Dir(gitDir)
	}
	return gitDir // of a bare repository or a submodule
}

// follow returns the folder that the file dir/name points at, in the manner of gitrepository-layout(5).
func follow(dir, name, prefix string) (string, bool) {
	text, err := os.ReadFile(filepath.Join(dir, name))
	target, ok := strings.CutPrefix(string(text), prefix)
	if err != nil || !ok {
		return "", false
	}
	if target = strings.TrimSpace(target); !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return home.Target(target), true
}
