//go:build unix

package socket

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDirIsPrivateAndShortHoweverLongTheHome(t *testing.T) {
	home := filepath.Join(t.TempDir(), strings.Repeat("long", 50))
	dir, err := Dir(home)
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	if again, err := Dir(home); again != dir || err != nil {
		t.Fatalf("Dir gave %q, then %q, %v", dir, again, err)
	}
	if info, _ := os.Stat(dir); info.Mode().Perm() != 0o700 {
		t.Errorf("other users can enter: mode %v", info.Mode())
	}
	listener, err := net.Listen("unix", filepath.Join(dir, strings.Repeat("n", MaxName)))
	if err != nil {
		t.Fatal(err)
	}
	listener.Close()
}

func TestDirThatIsNotOursIsRefused(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(t.TempDir(), link); err != nil {
		t.Fatal(err)
	}
	if makePrivate(link) == nil {
		t.Error("a link to another folder was taken")
	}
	if foreign := t.TempDir(); os.Chown(foreign, os.Getuid()+1, -1) == nil && makePrivate(foreign) == nil {
		t.Error("another user's folder was taken")
	}
}
