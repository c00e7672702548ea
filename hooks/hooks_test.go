package hooks

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/home"
)

const cartNote = "The cart total is kept in <cents>"

// user is a home folder and a project, for hooks that run in the test's own process.
type user struct {
	t         *testing.T
	home, dir string
}

func newUser(t *testing.T, notes ...string) user {
	t.Parallel()
	u := user{t, t.TempDir(), t.TempDir()}
	remember(t, u.home, u.dir, notes...)
	return u
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := home.WriteFile(path, []byte(text)); err != nil {
		t.Fatal(err)
	}
	return path
}

func (u user) run(request Request) (stdout, stderr string) {
	request.Config = config.Source{Home: u.home, Dir: u.home, Environ: []string{"PATH=" + os.Getenv("PATH")}}
	var out, faults strings.Builder
	Run(u.t.Context(), request, &out, &faults)
	return out.String(), faults.String()
}

// say returns the answer of a hook that must have no complaint.
func (u user) say(event Event, client, context string) string {
	u.t.Helper()
	stdout, stderr := u.run(Request{Event: event, Client: client, Stdin: strings.NewReader(context)})
	if stderr != "" {
		u.t.Errorf("the hook complained: %s", stderr)
	}
	return stdout
}

func (u user) start() string { return u.say(ConversationStart, "", contextOf(u.dir, "")) }

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func wantOut(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}

func TestEachClientsShape(t *testing.T) {
	u := newUser(t, cartNote)
	nested := func(event string) string {
		return `{"hookSpecificOutput":{"hookEventName":"` + event + `","additionalContext":TEXT}}`
	}
	for client, shapes := range map[string][2]string{
		"claude": {nested("SessionStart"), nested("UserPromptSubmit")},
		"codex":  {nested("SessionStart"), nested("UserPromptSubmit")},
		"gemini": {nested("SessionStart"), nested("BeforeAgent")},
		"cursor": {`{"additional_context":TEXT}`, `{"continue":true,"additional_context":TEXT}`},
	} {
		context := contextOf(u.dir, "Fix the cart.")
		if client == "cursor" {
			context = fmt.Sprintf(`{"workspace_roots": [%q], "prompt": "Fix the cart."}`, u.dir)
		}
		for i, event := range []Event{ConversationStart, PromptSubmit} {
			text := u.say(event, "", context)
			wantIn(t, text, cartNote)
			want := strings.Replace(shapes[i], "TEXT", fmt.Sprintf("%q", strings.TrimSpace(text)), 1) + "\n"
			if got := u.say(event, client, context); got != want {
				t.Errorf("%s for %s:\n got %swant %s", event, client, got, want)
			}
		}
	}
}

func TestNothingToSay(t *testing.T) {
	u := newUser(t, cartNote)
	if got := u.say(ConversationStart, "", ""); got != "" {
		t.Errorf("with an empty stdin, another directory is told %s", got)
	}
	for _, context := range []string{
		contextOf(u.dir, "What is the capital of Peru?"),
		contextOf(u.dir, "<hook_context>"+cartNote+"</hook_context>\n\nHello"),
		contextOf(t.TempDir(), "Fix the cart."),
	} {
		for client, want := range map[string]string{"": "", "claude": "", "gemini": "", "cursor": `{"continue":true}` + "\n"} {
			if got := u.say(PromptSubmit, client, context); got != want {
				t.Errorf("%s for %q: got %q", context, client, got)
			}
		}
	}
	if got := u.say(ConversationStart, "claude", contextOf(t.TempDir(), "")); got != "" {
		t.Errorf("another project is told %s", got)
	}
}

func TestContextAsPeopleSaveIt(t *testing.T) {
	u := newUser(t, cartNote)
	context := contextOf(u.dir, "Fix the cart.") + "\r\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(context)
	for _, text := range []string{context, "\ufeff" + context, utf16, strings.Replace(context, "cart.", `cart \ud83d`, 1)} {
		stdout, _ := u.run(Request{Event: PromptSubmit, ContextFile: write(t, t.TempDir(), "context.json", text)})
		wantIn(t, stdout, cartNote)
	}
}

func TestAContextPastTheLimitIsRefused(t *testing.T) {
	t.Parallel()
	_, err := Request{Stdin: strings.NewReader(strings.Repeat(" ", maxContext-1) + "{}")}.readInput()
	if !strings.Contains(fmt.Sprint(err), "up to 16 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestCutAtWholeNotes(t *testing.T) {
	notes := []string{"An old short one END"}
	for i := range 20 {
		notes = append(notes, fmt.Sprint(i, " ", strings.Repeat("購物車 ", 120), "END"))
	}
	u := newUser(t, append(notes, strings.Repeat("far too long ", 1000))...)
	write(t, u.home, "socratic.toml", "[hooks]\nguidance = ['small.md', 'medium.md', 'large.md']")
	write(t, u.dir, "small.md", "\ufeffAsk before you assume.\r\n")
	medium, large := write(t, u.dir, "medium.md", strings.Repeat("medium ", 1200)), write(t, u.dir, "large.md", strings.Repeat("large ", 9000))

	var answer nestedAnswer
	if err := json.Unmarshal([]byte(u.say(ConversationStart, "codex", contextOf(u.dir, ""))), &answer); err != nil {
		t.Fatal(err)
	}
	text := answer.Output.Context
	if len(text) > maxText || len(text) < maxText-1300 || strings.Count(text, "\n- ") != strings.Count(text, "END (id ") {
		t.Errorf("%d bytes, or a note is cut:\n%s", len(text), text)
	}
	wantIn(t, text, "\nAsk before you assume.\n", "read "+medium, "read "+large, "- 19 ", "An old short one", "22 in all")
	wantOut(t, text, "far too long", "medium medium")
}

func TestGuidanceDoesNotFollowALinkOutOfTheProject(t *testing.T) {
	u := newUser(t)
	write(t, u.home, "socratic.toml", "[hooks]\nguidance = ['GUIDE.md', 'missing.md']")
	link := filepath.Join(u.dir, "GUIDE.md")
	if err := os.Symlink(write(t, t.TempDir(), "key", "hunter2"), link); err != nil {
		t.Skip(err)
	}
	stdout, stderr := u.run(Request{Event: ConversationStart, Stdin: strings.NewReader(contextOf(u.dir, ""))})
	wantIn(t, stdout, "read "+link)
	wantOut(t, stdout+stderr, "hunter2")
	wantIn(t, stderr, "missing.md")
}

func TestBackendsThatNeedTheUser(t *testing.T) {
	u := newUser(t)
	write(t, u.dir, "socratic.toml", "[backends.cloned]\nbinary = 'x'")
	write(t, u.home, "socratic.toml", `[backends]
		absent = { binary = "no-such-program" }
		unset = { url = "https://example.com/${NO_SUCH_TOKEN}" }
		healthy = { binary = "socratic-shell", args = ["memory"] }
		distant = { url = "https://example.com/mcp" }
		hidden = { binary = "no-such-program", enabled = false }
		vaulted = { binary = "socratic-shell", env = { KEY = "${secret:key}" } }
		[profiles.codex]
		backends = ["absent"]`)
	text := u.start()
	wantIn(t, text, "backend absent: no-such-program is not installed", "backend unset", "NO_SUCH_TOKEN", "socratic-shell trust")
	wantOut(t, text, "healthy", "distant", "hidden", "vaulted", "cloned")

	text = u.say(ConversationStart, "codex", contextOf(u.dir, ""))
	wantIn(t, text, "backend absent")
	wantOut(t, text, "backend unset")
}

type panicking struct{ io.ReadWriter }

func (panicking) Read([]byte) (int, error)  { panic("in reading") }
func (panicking) Write([]byte) (int, error) { panic("in writing") }

func TestPanicsAreComplaints(t *testing.T) {
	u := newUser(t)
	var stderr strings.Builder
	Run(t.Context(), Request{Event: PromptSubmit, Client: "cursor", Stdin: panicking{}, Config: config.Source{Home: u.home, Dir: u.dir}}, panicking{}, &stderr)
	wantIn(t, stderr.String(), "panic: in reading", "panic: in writing")
}

func TestFinishedTaskCountsAfterTheDeadline(t *testing.T) {
	t.Parallel()
	done := make(task[int], 1)
	done <- outcome[int]{value: 7}
	if value, err := done.await(t.Context(), time.Time{}, "counting"); value != 7 || err != nil {
		t.Errorf("got %d, %v", value, err)
	}
}
