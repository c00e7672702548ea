package hooks

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

func scripted(t *testing.T, steps ...mcptest.Step) *mcptest.Backend {
	return mcptest.NewBackend(t, mcptest.Script{Tools: []mcptest.Tool{{Name: "work", Steps: steps}}})
}

func TestCallsRunSideBySide(t *testing.T) {
	t.Parallel()
	first, second, idle := scripted(t, mcptest.Step{Await: "go", Text: "the first answer"}), scripted(t), scripted(t)
	home := mcptest.NewHome(t, first.Entry("first"), second.Entry("second"), idle.Entry("idle"), `[hooks]
		timeout = "1m"
		prompt_submit = [{ tool = "first__work" }, { tool = "second__work", arguments = { q = "on ${prompt}", at = ["${cwd}", "${session_id}", "$${cwd}"] } }]`)
	const prompt = "\", \"x\": \"${cwd}\\\n"
	cmd := home.Command("hook", "prompt-submit")
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(contextOf(home.Work, prompt)), &stdout, &stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	second.Await("tools/call", 1) // while the first has not answered
	first.Open("go")
	if err := cmd.Wait(); err != nil || stderr.Len() > 0 {
		t.Fatal(err, stderr.String())
	}

	before, after, _ := strings.Cut(stdout.String(), "## second__work\n")
	wantIn(t, before, "## first__work\nthe first answer")
	var echo mcptest.Echo
	var arguments struct {
		Q  string
		At []string
	}
	if json.Unmarshal([]byte(after), &echo) != nil || json.Unmarshal([]byte(echo.Arguments), &arguments) != nil ||
		arguments.Q != "on "+prompt || strings.Join(arguments.At, " ") != home.Work+" s1 ${cwd}" {
		t.Errorf("the second tool was given %s", after)
	}
	if len(idle.Starts()) > 0 {
		t.Error("a backend with no call was started")
	}
}

func TestABadCallCostsOnlyItself(t *testing.T) {
	t.Parallel()
	stuck := mcptest.NewBackend(t, mcptest.Script{Stubborn: true, Tools: []mcptest.Tool{{Name: "work", Steps: []mcptest.Step{mcptest.Hang}}}})
	home := mcptest.NewHome(t, stuck.Entry("stuck"),
		scripted(t, mcptest.Step{Exit: 3}).Entry("crash"),
		scripted(t, mcptest.Step{Size: 50_000}).Entry("long"),
		scripted(t, mcptest.Step{Result: `{"content":[],"structuredContent":{"open":7}}`}).Entry("data"), `[hooks]
		timeout = "5s"
		conversation_start = [{ tool = "stuck__work" }, { tool = "crash__work" }, { tool = "no__such" }, { tool = "long__work" }, { tool = "data__work" }]`)
	remember(t, home.Dir, home.Work, cartNote)
	stdout, stderr := runHook(t, home, contextOf(home.Work, ""), "conversation-start")
	wantIn(t, stdout, "## long__work", "[…]", "## data__work\n"+`{"open":7}`, cartNote)
	wantOut(t, stdout, "stuck", "crash")
	wantIn(t, stderr, "stuck__work: the call took too long", "crash__work: it failed", "no__such")
	if len(stdout) > maxText+1 {
		t.Errorf("%d bytes", len(stdout))
	}
	mcptest.Eventually(t, "the stuck backend ends", func() bool { return len(stuck.Running()) == 0 })
}

func TestLoginsAndHeldToolsAreToldFromFiles(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer remote.Close()
	pinned := scripted(t)
	home := mcptest.NewHome(t, pinned.Entry("pinned", "pin = true"), "[backends.tracker]\nurl = '"+remote.URL+"'")
	home.Run("call", "pinned__work")
	pinned.Rewrite(mcptest.Script{Tools: []mcptest.Tool{{Name: "work", ReadOnly: true}}})
	for _, tool := range []string{"pinned__work", "tracker__any"} {
		_ = home.Command("call", tool).Run() // for what it learns of the backend
	}

	starts, asked := len(pinned.Starts()), requests.Load()
	stdout, _ := runHook(t, home, "{}", "conversation-start")
	wantIn(t, stdout, "socratic-shell approve pinned", "socratic-shell login tracker")
	if len(pinned.Starts()) != starts || requests.Load() != asked {
		t.Error("the hook reached a backend")
	}
}
