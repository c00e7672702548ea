package mcptest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/home"
)

// The files in a backend's folder. Its processes leave when the folder goes, so none outlives its test.
const (
	scriptFile  = "script.json"
	journalFile = "journal.jsonl"
	gatePrefix  = "gate-"
)

// Backend is a test's handle on a scripted MCP server, over all the processes that run it.
type Backend struct {
	Binary string
	Args   []string // more may be appended; the backend only records them

	t   testing.TB
	dir string
}

// Start is how one process of a backend began.
type Start struct {
	Pid  int
	Args []string // the extra ones
	Env  []string
	Dir  string
}

// event is a line of the journal, with one field set.
type event struct {
	Start *Start `json:",omitempty"`
	Frame string `json:",omitempty"`
	Child int    `json:",omitempty"`
	Note  string `json:",omitempty"`
}

// NewBackend prepares a backend. It starts no process.
func NewBackend(t testing.TB, script Script) *Backend {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	dir := t.TempDir()
	b := &Backend{Binary: self, Args: []string{backendFlag, dir}, t: t, dir: dir}
	must(t, os.WriteFile(filepath.Join(dir, journalFile), nil, 0o600))
	b.Rewrite(script)
	return b
}

// Entry returns the backend's table for a config, with more lines such as `timeout = "1s"`.
func (b *Backend) Entry(name string, lines ...string) string {
	return fmt.Sprintf("[backends.%s]\nbinary = %s\nargs = %s\n%s\n", Quote(name), Quote(b.Binary), encode(b.Args), strings.Join(lines, "\n"))
}

// Rewrite changes the script, as an upgrade would. A running process takes only its tools from it, when next they are listed.
func (b *Backend) Rewrite(script Script) {
	b.t.Helper()
	must(b.t, home.WriteFile(filepath.Join(b.dir, scriptFile), []byte(encode(script))))
}

// Open lets every step that awaits this gate go on, now and later.
func (b *Backend) Open(gate string) {
	b.t.Helper()
	must(b.t, os.WriteFile(filepath.Join(b.dir, gatePrefix+gate), nil, 0o600))
}

// Starts returns every start so far.
func (b *Backend) Starts() []Start {
	var starts []Start
	for _, e := range b.journal() {
		if e.Start != nil {
			starts = append(starts, *e.Start)
		}
	}
	return starts
}

// Running returns the ids of the backend's live processes, and of the children that they spawned.
func (b *Backend) Running() []int {
	var pids []int
	for _, e := range b.journal() {
		if e.Start != nil {
			pids = append(pids, e.Start.Pid)
		} else if e.Child != 0 {
			pids = append(pids, e.Child)
		}
	}
	return slices.DeleteFunc(pids, func(pid int) bool { return !Alive(pid) })
}

// Got returns the frames with this method that the backend has read, in order. Replies have the method "".
func (b *Backend) Got(method string) []Frame {
	var frames []Frame
	for _, e := range b.journal() {
		if f, ok := parseFrame([]byte(e.Frame)); ok && f.Method == method {
			frames = append(frames, f)
		}
	}
	return frames
}

// Await waits until the backend has read n frames with this method, and returns the last of them.
func (b *Backend) Await(method string, n int) Frame {
	b.t.Helper()
	Eventually(b.t, fmt.Sprintf("the backend has got %d of %s", n, method), func() bool { return len(b.Got(method)) >= n })
	return b.Got(method)[n-1]
}

// Notes returns what Note steps have written.
func (b *Backend) Notes() []string {
	var notes []string
	for _, e := range b.journal() {
		if e.Note != "" {
			notes = append(notes, e.Note)
		}
	}
	return notes
}

func (b *Backend) journal() []event {
	b.t.Helper()
	text, err := os.ReadFile(filepath.Join(b.dir, journalFile))
	must(b.t, err)
	var events []event
	for line := range bytes.Lines(text) {
		var e event
		if json.Unmarshal(line, &e) == nil { // the last line may be half written
			events = append(events, e)
		}
	}
	return events
}
