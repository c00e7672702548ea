package home

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWithin(t *testing.T) {
	t.Parallel()
	root, outside := t.TempDir(), t.TempDir()
	for name, to := range map[string]string{"out": outside, "up": "..", "far": "out/new", "farther": "far", "near": "new", "loop": "loop/x"} {
		if err := os.Symlink(to, filepath.Join(root, name)); err != nil {
			t.Skip(err)
		}
	}
	for name, want := range map[string]bool{
		".": true, "a/b": true, "near": true, "loop": true,
		"..": false, "out": false, "out/a/b": false, "up/a": false, "far": false, "farther/a": false,
	} {
		if got := Within(root, filepath.Join(root, name)); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
