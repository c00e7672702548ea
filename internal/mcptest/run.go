package mcptest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience is how long a test waits for something that should happen, before it fails.
const Patience = 40 * time.Second

// buildDir holds the built program. It is "" until a test asks for that.
var buildDir string

// Run is for TestMain. It plays a scripted backend if this process was started as one; otherwise it runs the tests,
// and returns their exit code.
func Run(m interface{ Run() int }) int {
	if len(os.Args) > 2 {
		switch os.Args[1] {
		case backendFlag:
			play(os.Args[2], os.Args[3:])
		case childFlag:
			playChild(os.Args[2])
		}
	}
	defer func() { os.RemoveAll(buildDir) }()
	return m.Run()
}

// Binary returns the path of socratic-shell, built once for the run, with the race detector if the tests have it.
// MCPTEST_BINARY names one to use instead.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("MCPTEST_BINARY"); path != "" {
		return path
	}
	path, err := build()
	must(t, err)
	return path
}

var build = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("find the module: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	noteSources(root)
	if buildDir, err = os.MkdirTemp("", "mcptest"); err != nil {
		return "", err
	}
	path := filepath.Join(buildDir, "socratic-shell")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	cmd := exec.Command("go", "build", fmt.Sprint("-race=", Race()), "-ldflags=-w", "-o", path, "./cmd/socratic-shell")
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build socratic-shell: %w\n%s", err, out)
	}
	return path, nil
})

// noteSources reads the module's folders. go test reuses a result until a file that the test looked at changes, and it
// cannot see what the compiler reads on the test's behalf.
func noteSources(root string) {
	_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == ".git" || entry.Name() == "node_modules") && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
}

// Race reports whether the race detector is on.
func Race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Eventually waits until a condition that sends no event holds, and fails the test if it never does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !holds(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
