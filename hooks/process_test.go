package hooks

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/backends/bundled/memory"
	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

// runHook runs the built program, which must exit 0. Its stdin gets context, and then stays open.
func runHook(t *testing.T, home *mcptest.Home, context string, args ...string) (stdout, stderr string) {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	defer writer.Close()
	if _, err := writer.WriteString(context); err != nil {
		t.Fatal(err)
	}
	var out, faults strings.Builder
	cmd := home.Command(append([]string{"hook"}, args...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = reader, &out, &faults
	if err := cmd.Run(); err != nil {
		t.Errorf("hook %v: %v\n%s", args, err, &faults)
	}
	return out.String(), faults.String()
}

func TestAHookNeverBlocksTheEditor(t *testing.T) {
	t.Parallel()
	const prompt = `{"prompt": "Fix the cart."}`
	for name, c := range map[string]struct {
		args, context string
		spoil         func(*testing.T, *mcptest.Home)
		why           string
		answers       bool
	}{
		"no hook":         {args: "", why: "the hooks are"},
		"unknown hook":    {args: "stop --client claude", why: `"stop"`},
		"unknown flag":    {args: "prompt-submit --colour", why: "--colour"},
		"flag lacks text": {args: "prompt-submit --client", why: "needs an argument"},
		"stray argument":  {args: "prompt-submit now", why: `"now"`},
		"unknown client":  {args: "prompt-submit --client emacs", context: prompt, why: `"emacs"`},
		"not JSON":        {args: "prompt-submit", context: "fix the cart", why: "JSON object"},
		"wrong types":     {args: "conversation-start", context: `{"cwd": 5}`, why: "JSON object", answers: true},
		"no context file": {args: "prompt-submit --context nowhere.json", why: "nowhere.json"},
		"silent stdin":    {args: "conversation-start", why: "stdin stayed open", answers: true},
		"half a context":  {args: "prompt-submit", context: `{"prompt": "Fix`, why: "stdin stayed open"},
		"no config":       {args: "prompt-submit --config nowhere.toml", context: prompt, why: "nowhere.toml", answers: true},
		"broken config": {
			args: "conversation-start", context: prompt, why: "socratic.toml", answers: true,
			spoil: func(_ *testing.T, home *mcptest.Home) { home.Configure("[backends") },
		},
		"damaged store": {
			args: "prompt-submit", context: prompt, why: "is damaged",
			spoil: func(t *testing.T, home *mcptest.Home) { write(t, home.Dir, memory.FileName, strings.Repeat("?", 5000)) },
		},
		"locked store": {args: "prompt-submit", context: prompt, spoil: lockStore, why: "is locked"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := mcptest.NewHome(t)
			remember(t, home.Dir, home.Work, cartNote)
			if c.spoil != nil {
				c.spoil(t, home)
			}
			stdout, stderr := runHook(t, home, c.context, strings.Fields(c.args)...)
			wantIn(t, stderr, c.why)
			if c.answers {
				wantIn(t, stdout, cartNote)
			} else if stdout != "" {
				t.Errorf("it printed %s", stdout)
			}
		})
	}
}

func lockStore(t *testing.T, home *mcptest.Home) {
	db, err := sql.Open("sqlite", filepath.Join(home.Dir, memory.FileName))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	if _, err := db.Exec("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; UPDATE notes SET uses = 1; COMMIT"); err != nil {
		t.Fatal(err)
	}
}

func TestAHookOutlivesItsReader(t *testing.T) {
	t.Parallel()
	home := mcptest.NewHome(t)
	cmd := home.Command("hook", "prompt-submit", "--client", "cursor")
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout.Close()
	if err := cmd.Run(); err != nil {
		t.Error(err)
	}
}

func TestAHookStartsNoBackend(t *testing.T) {
	t.Parallel()
	backend := mcptest.NewBackend(t, mcptest.Script{})
	home := mcptest.NewHome(t, backend.Entry("idle"))
	remember(t, home.Dir, home.Work, cartNote)
	for _, event := range []Event{ConversationStart, PromptSubmit} {
		stdout, stderr := runHook(t, home, contextOf(home.Work, "Fix the cart."), string(event))
		wantIn(t, stdout, cartNote)
		if starts := backend.Starts(); len(starts) > 0 || stderr != "" {
			t.Errorf("%s: %d starts; %s", event, len(starts), stderr)
		}
	}
}
