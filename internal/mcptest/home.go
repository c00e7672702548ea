package mcptest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/socket"
)

// Home is a user who has just installed the built program: nothing in it leads to the real home folder.
type Home struct {
	Dir    string   // $SOCRATIC_SHELL_HOME
	Config string   // socratic.toml in Dir
	Work   string   // where commands run
	Env    []string // their whole environment; more may be appended

	t      testing.TB
	binary string
}

// NewHome makes a home whose config is these parts, joined. With none it has no config file.
func NewHome(t testing.TB, config ...string) *Home {
	t.Helper()
	user, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	h := &Home{Dir: filepath.Join(user, ".socratic-shell"), Work: filepath.Join(user, "project"), t: t, binary: Binary(t)}
	h.Config = filepath.Join(h.Dir, "socratic.toml")
	must(t, errors.Join(os.Mkdir(h.Dir, 0o700), os.Mkdir(h.Work, 0o700)))
	t.Cleanup(func() { // the sockets of a home with a long path are elsewhere
		if dir, err := socket.Dir(h.Dir); err == nil {
			awaitBrokers(t, dir)
			_ = os.RemoveAll(dir)
		}
	})
	h.Env = []string{
		home.Variable + "=" + h.Dir,
		"HOME=" + user,
		"USERPROFILE=" + user,
		"PATH=" + os.Getenv("PATH"),
		"GORACE=atexit_sleep_ms=0",
	}
	if len(config) > 0 {
		h.Configure(config...)
	}
	return h
}

// awaitBrokers waits for the brokers, which outlive their sessions by a moment, and would write logs into a home that is being removed.
func awaitBrokers(t testing.TB, sockets string) {
	locks, _ := filepath.Glob(filepath.Join(sockets, "broker-*.lock"))
	for _, path := range locks {
		lock := flock.New(path)
		Eventually(t, "the broker has left", func() bool {
			free, err := lock.TryLock()
			return free || err != nil
		})
		_ = lock.Close()
	}
}

// Configure saves the config, by renaming a new file over it.
func (h *Home) Configure(config ...string) {
	h.t.Helper()
	must(h.t, home.WriteFile(h.Config, []byte(strings.Join(config, "\n")+"\n")))
}

// Command returns the program, set to run in this home.
func (h *Home) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(h.binary, args...)
	cmd.Dir, cmd.Env = h.Work, h.Env
	return cmd
}

// Run runs a command that must succeed, and returns its stdout.
func (h *Home) Run(args ...string) string {
	h.t.Helper()
	var stderr strings.Builder
	cmd := h.Command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		h.t.Fatalf("socratic-shell %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return string(out)
}

// Serve starts the router on stdio, with more flags, and sends it nothing.
func (h *Home) Serve(flags ...string) *Client {
	h.t.Helper()
	return Dial(h.t, h.Command(append([]string{"serve"}, flags...)...))
}

// Connect starts the router and opens a legacy session.
func (h *Home) Connect(flags ...string) *Client {
	h.t.Helper()
	c := h.Serve(flags...)
	c.Initialize("mcptest")
	return c
}
