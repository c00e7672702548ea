package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

type (
	backend = mcptest.Backend
	client  = mcptest.Client
	frame   = mcptest.Frame
	raw     = mcptest.JSON
	script  = mcptest.Script
	step    = mcptest.Step
	tool    = mcptest.Tool
)

const (
	toolsCall   = "tools/call"
	toolsList   = "tools/list"
	listChanged = "notifications/tools/list_changed"
	progress    = "notifications/progress"
	cancelled   = "notifications/cancelled"
)

// moment is what "at once" allows.
const moment = 200 * time.Millisecond

var (
	slack = 4 * time.Second

	crash    = step{Stderr: "out of cheese\n", Exit: 3}
	announce = step{Notify: listChanged}
)

func TestMain(m *testing.M) {
	if d, err := time.ParseDuration(os.Getenv("E2E_SLACK")); err == nil {
		slack = d
	}
	// These tests mostly wait, so more run at once than there are cores. Those that work hard are not parallel.
	_ = flag.Set("test.parallel", "10")
	os.Exit(mcptest.Run(m))
}

// healthy returns a backend with the tools "work" and "look".
func healthy(t testing.TB) *backend { return mcptest.NewBackend(t, script{}) }

// connect begins a first session with this config.
func connect(t testing.TB, config ...string) *client {
	t.Helper()
	return mcptest.NewHome(t, config...).Connect()
}

// prime runs a first session, which saves the catalog, and waits for these backends to end.
func prime(t testing.TB, h *mcptest.Home, backends ...*backend) *mcptest.Home {
	t.Helper()
	c := h.Connect()
	c.Tools()
	c.Close()
	awaitStopped(t, backends...)
	return h
}

// single begins a later session with one backend, "alpha", which has been started once and is not running.
func single(t testing.TB, s script, settings ...string) (*backend, *client) {
	t.Helper()
	b := mcptest.NewBackend(t, s)
	return b, prime(t, mcptest.NewHome(t, b.Entry("alpha", settings...)), b).Connect()
}

// pair is single with a healthy "beta" beside it.
func pair(t testing.TB, s script, settings ...string) (alpha, beta *backend, c *client) {
	t.Helper()
	alpha, beta = mcptest.NewBackend(t, s), healthy(t)
	h := mcptest.NewHome(t, alpha.Entry("alpha", settings...), beta.Entry("beta"))
	return alpha, beta, prime(t, h, alpha, beta).Connect()
}

func awaitStopped(t testing.TB, backends ...*backend) {
	t.Helper()
	for _, b := range backends {
		mcptest.Eventually(t, "the backend's processes have ended", func() bool { return len(b.Running()) == 0 })
	}
}

// deadline starts a clock, and returns a check that the promised time is not yet up.
func deadline(t testing.TB, promised time.Duration) func(what string) {
	began := time.Now()
	return func(what string) {
		t.Helper()
		if took := time.Since(began); took > promised+slack {
			t.Errorf("%s took %v; %v is promised", what, took.Round(time.Millisecond), promised)
		}
	}
}

// works checks that a scripted backend echoed the call.
func works(t testing.TB, reply frame) mcptest.Echo {
	t.Helper()
	echo := reply.Echo()
	if echo.Pid == 0 || reply.Failed() {
		t.Fatalf("the call did not work: %s", reply)
	}
	return echo
}

// fails checks for a failure result that holds these words.
func fails(t testing.TB, reply frame, words ...string) {
	t.Helper()
	if !reply.Failed() {
		t.Fatalf("want a failure result, got %s", reply)
	}
	holds(t, reply.Text(), words...)
}

// refused checks for a JSON-RPC error.
func refused(t testing.TB, reply frame, code raw) {
	t.Helper()
	if reply.Error.Get("code") != code {
		t.Errorf("want error %s, got %s", code, reply)
	}
}

func holds(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from: %.2000s", word, text)
		}
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.3000s", what, diff)
	}
}

// decode reads JSON with its numbers kept as text, and without these members of its root.
func decode(t testing.TB, text raw, without ...string) any {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(string(text)))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in %.200q", err, text)
	}
	for _, key := range without {
		delete(value.(map[string]any), key)
	}
	return value
}

func names(c *client) []string { return slices.Sorted(maps.Keys(c.Tools())) }

// lists checks the whole list, which must be given in order.
func lists(t testing.TB, c *client, want ...string) {
	t.Helper()
	equal(t, "the list", names(c), want)
}

// awaitList waits until the client has been told of a change, and the list is this one.
func awaitList(t testing.TB, c *client, toldBefore int, want ...string) {
	t.Helper()
	c.Await(listChanged, toldBefore+1)
	mcptest.Eventually(t, fmt.Sprint("the list is ", want), func() bool { return slices.Equal(names(c), want) })
}

// answers checks that the session is in good order.
func answers(t testing.TB, c *client) {
	t.Helper()
	equal(t, "the answer to ping", c.Send("ping", "").Wait().Result, "{}")
}

// beginAll sends n calls at once.
func beginAll(c *client, n int, name string, steps ...step) []*mcptest.Pending {
	calls := make([]*mcptest.Pending, n)
	for i := range calls {
		calls[i] = c.Begin(name, steps...)
	}
	return calls
}

// written returns the files that the program has made in a home.
func written(t testing.TB, h *mcptest.Home) []string {
	t.Helper()
	var paths []string
	must(t, filepath.WalkDir(h.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && path != h.Config {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func kill(t testing.TB, pid int, sig os.Signal) {
	t.Helper()
	process, err := os.FindProcess(pid)
	must(t, err)
	must(t, process.Signal(sig))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
