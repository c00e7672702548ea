package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

// startOf returns how the process that answered a call was started.
func startOf(t *testing.T, b *backend, reply frame) mcptest.Start {
	t.Helper()
	pid, starts := works(t, reply).Pid, b.Starts()
	return starts[slices.IndexFunc(starts, func(s mcptest.Start) bool { return s.Pid == pid })]
}

const example = `
[backends]
hippo = { binary = "hippo-standalone", args = ["--mcp-mode"] }
dialectic = { binary = "dialectic-server", args = [] }

[tools]
memory_search = "hippo"
memory_record = "hippo"
review_create = "dialectic"
project_setup = "builtin"
`

func TestExampleConfigWithoutItsBinaries(t *testing.T) {
	t.Parallel()
	c := connect(t, example)
	lists(t, c, "socratic_shell_project_setup")
	lists(t, c, "socratic_shell_project_setup")
	c.Close()
	for _, binary := range []string{"hippo-standalone", "dialectic-server"} {
		lines := slices.DeleteFunc(strings.Split(c.Stderr(), "\n"), func(line string) bool { return !strings.Contains(line, binary) })
		equal(t, "lines on stderr that name "+binary, len(lines), 1)
	}
}

func TestExampleConfigWithItsBinaries(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	for binary, tools := range map[string][]tool{
		"hippo-standalone": mcptest.Named("memory_search", "memory_record", "stats"),
		"dialectic-server": mcptest.Named("review_create"),
	} {
		b := mcptest.NewBackend(t, script{Tools: tools})
		launcher := "#!/bin/sh\nexec '" + strings.Join(append([]string{b.Binary}, b.Args...), "' '") + "'\n"
		must(t, os.WriteFile(filepath.Join(bin, binary), []byte(launcher), 0o700))
	}
	h := mcptest.NewHome(t, example)
	h.Env = append(h.Env, "PATH="+bin)
	c := h.Connect()
	lists(t, c, "hippo__stats", "socratic_shell_memory_record", "socratic_shell_memory_search", "socratic_shell_project_setup", "socratic_shell_review_create")
	equal(t, "the tool reached", works(t, c.Call("socratic_shell_memory_search")).Tool, "memory_search")
}

func TestDefaultConfigHasTheBundledBackends(t *testing.T) {
	t.Parallel()
	c := connect(t)
	record := c.Send(toolsCall, mcptest.CallParams("socratic_shell_memory_record", `{"content":"The kettle is in the shed."}`)).Wait()
	found := c.Send(toolsCall, mcptest.CallParams("socratic_shell_memory_search", `{"query":"kettle"}`)).Wait()
	if !strings.Contains(found.Text(), "in the shed") {
		t.Errorf("recorded: %s\nfound: %s", record, found)
	}
}

func TestRouteRenamesATool(t *testing.T) {
	t.Parallel()
	c := connect(t, `tools.toil = { backend = "alpha", tool = "work" }`, healthy(t).Entry("alpha"))
	lists(t, c, "alpha__look", "socratic_shell_toil")
	equal(t, "the tool reached", works(t, c.Call("socratic_shell_toil")).Tool, "work")
	refused(t, c.Call("alpha__work"), "-32602")
}

func TestAllowAndDenyHoldOnCalls(t *testing.T) {
	t.Parallel()
	b := mcptest.NewBackend(t, script{Tools: mcptest.Named("file.read", "file.delete", "shell")})
	c := connect(t, `tools.sneak = { backend = "alpha", tool = "shell" }`, b.Entry("alpha", `allow = ["file.*"]`, `deny = ["*delete"]`))
	lists(t, c, "alpha__file_read")
	for _, name := range []string{"alpha__file_delete", "alpha__file.delete", "file.delete", "alpha__shell", "shell", "socratic_shell_sneak"} {
		refused(t, c.Call(name), "-32602")
	}
	works(t, c.Call("alpha__file_read"))
	equal(t, "calls at the backend", len(b.Got(toolsCall)), 1)
}

func TestUnusableEntryDisablesOnlyItself(t *testing.T) {
	t.Parallel()
	off := healthy(t)
	c := connect(t, off.Entry("misspelt", `timout = "1s"`), off.Entry("unset", `env = { A = "${NOT_SET}" }`),
		off.Entry("hidden", "enabled = false"), oneTool(t).Entry("beta"))
	lists(t, c, "beta__work")
	holds(t, c.Stderr(), "socratic.toml:4", "timout", "timeout", "NOT_SET")
	equal(t, "starts of the others", len(off.Starts()), 0)
}

func TestVariablesExpandOnceIntoOneWord(t *testing.T) {
	t.Parallel()
	const value = "two words ${HOME} $HOME"
	b := healthy(t)
	b.Args = append(b.Args, "${ODD}", "${NOT_SET:-by default}", "pa$word", "$${ODD}")
	h := mcptest.NewHome(t, b.Entry("alpha", `env = { GIVEN = "<${ODD}>" }`))
	h.Env = append(h.Env, "ODD="+value)
	start := startOf(t, b, h.Connect().Call("alpha__work"))
	equal(t, "the arguments", start.Args, []string{value, "by default", "pa$word", "${ODD}"})
	equal(t, "GIVEN is set", slices.Contains(start.Env, "GIVEN=<"+value+">"), true)
	equal(t, "the folder", start.Dir, h.Work)
}

func TestBackendDoesNotInheritAnothersToken(t *testing.T) {
	t.Parallel()
	alpha, beta := healthy(t), healthy(t)
	h := mcptest.NewHome(t, alpha.Entry("alpha", `env = { KEY = "${ITS_TOKEN}" }`), beta.Entry("beta"))
	h.Env = append(h.Env, "ITS_TOKEN=private-1", "SOCRATIC_SHELL_TOKEN=private-2", "ORDINARY=yes")
	c := h.Connect()
	holds(t, strings.Join(startOf(t, alpha, c.Call("alpha__work")).Env, " "), "KEY=private-1")
	env := strings.Join(startOf(t, beta, c.Call("beta__work")).Env, " ")
	holds(t, env, "ORDINARY=yes", "PATH=")
	if strings.Contains(env, "private-") {
		t.Errorf("beta has %s", env)
	}
}

func TestTokensAreWrittenNowhere(t *testing.T) {
	t.Parallel()
	secrets := []string{"tok-by-variable-4f1d9c", "tok-in-env-8a2e7b", "tok-in-args-3c6f0d"}
	const env = `env = { API_TOKEN = "${ITS_TOKEN}", OTHER_KEY = "tok-in-env-8a2e7b" }`
	leak := step{Stderr: "denied: $API_TOKEN $OTHER_KEY $*\n", Stdout: "banner " + secrets[0] + "\n", Exit: 3}
	running, dying, absent := healthy(t), mcptest.NewBackend(t, script{OnStart: []step{leak}}), healthy(t)
	absent.Binary = "no-such-program"
	for _, b := range []*backend{running, dying, absent} {
		b.Args = append(b.Args, "--token", secrets[2])
	}
	h := mcptest.NewHome(t, running.Entry("running", env), dying.Entry("dying", env), absent.Entry("absent", env))
	h.Env = append(h.Env, "ITS_TOKEN="+secrets[0])
	c := h.Connect("--verbose")
	works(t, c.Call("running__work"))
	// A token that comes in two writes is a token still.
	fails(t, c.Call("running__work", step{Stderr: secrets[0][:9]}, step{Sleep: 20 * time.Millisecond, Stderr: secrets[0][9:] + "\n"}, leak), "running", "denied")
	c.Call("dying__work")
	c.Call("absent__work")
	c.Close()

	places := map[string]string{"stderr": c.Stderr(), "the home folder": allWritten(t, h)}
	for _, f := range c.Frames() {
		places["stdout"] += string(f.Line)
	}
	for place, text := range places {
		for _, secret := range secrets {
			if at := strings.Index(text, secret); at >= 0 {
				t.Errorf("%s holds %q", place, text[max(0, at-100):at+len(secret)])
			}
		}
	}
}
