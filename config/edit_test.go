package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	socraticshell "github.com/socratic-shell/socratic-shell"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func adding(name string, entry Entry) func(*Editor) error {
	return func(e *Editor) error { return e.AddBackend(name, entry, e.OwnProfiles()...) }
}

func removing(name string) func(*Editor) error {
	return func(e *Editor) error { return e.RemoveBackend(name) }
}

func TestAddStartsFromTheDefault(t *testing.T) {
	t.Parallel()
	source := scratch(t, "", "SLACK_BOT_TOKEN=xoxb-1")
	must(t, Edit(source, adding("new one", Entry{Binary: `C:\x`, Args: []string{Literal("${HOME}")}})))
	config := load(t, source)
	same(t, usable(config), []string{"builtin", "connectors", "memory", "new one", "review"})
	same(t, config.Backend("new one").Args, []string{"${HOME}"})
	must(t, Edit(source, removing("new one")))
	same(t, read(t, source.file()), socraticshell.DefaultConfig)
}

func TestAddingManyLeavesOutOnlyTheFaulty(t *testing.T) {
	t.Parallel()
	source := scratch(t, "[backends]\nb = { binary = \"old\" }\n")
	entries := map[string]Entry{"a": {Binary: "a"}, "b": {Binary: "b"}, "c": {Binary: "c"}, "d": {Binary: "d", Timeout: "soon"}, "e": {Binary: "e"}}
	var refused []string
	must(t, Edit(source, func(e *Editor) error {
		e.AddBackends([]string{"e", "d", "c", "b", "a"}, entries, func(name string, _ error) { refused = append(refused, name) })
		return nil
	}))
	same(t, refused, []string{"d", "b"})
	same(t, read(t, source.file()), `[backends]
b = { binary = "old" }
e = { binary = "e" }
c = { binary = "c" }
a = { binary = "a" }
`)
}

func TestEditsKeepTheRest(t *testing.T) {
	t.Parallel()
	dress := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	source := scratch(t, dress(`# mine
[Backends]
a = { Binary = "a", Enabled = true } # first
b = { binary = "b" }
[tools]
x = "b"
y = "a"
[profiles]
editor.backends = ["a", "b"]
guest = { backends = ["b"], token = "t" }
bot.backends = []
[bot]
profile = "bot"
`))
	must(t, Edit(source, adding("c", Entry{URL: "https://example.com", Headers: map[string]string{"K": "${UNSET}"}})))
	must(t, Edit(source, removing("b")))
	must(t, Edit(source, func(e *Editor) error { return e.SetKey("a", "enabled", false) }))
	must(t, Edit(source, func(e *Editor) error { return e.SetProfile("new", ProfileEntry{Backends: []string{}}) }))
	same(t, read(t, source.file()), dress(`# mine
[Backends]
a = { Binary = "a", Enabled = false } # first
c = { url = "https://example.com", headers = { K = "${UNSET}" } }
[tools]
y = "a"
[profiles]
editor.backends = ["a", "c"]
guest = { backends = [], token = "t" }
bot.backends = []
new = { backends = [] }
[bot]
profile = "bot"
`))
}

func TestRefusedEditsWriteNothing(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		text   string
		change func(*Editor) error
		want   string
	}{
		{example, adding("hippo", Entry{Binary: "x"}), "already has"},
		{example, adding("", Entry{Binary: "x"}), "one line"},
		{example, adding(Builtin, Entry{Binary: "x"}), "is taken"},
		{example, adding("n", Entry{}), "needs a binary"},
		{example, adding("n", Entry{Binary: "x", Timeout: "soon"}), "backends.n.timeout: must be"},
		{example, removing("hipo"), `no backend "hipo"; did you mean "hippo"?`},
		{example, func(e *Editor) error { return e.SetKey("hippo", "enabeld", false) }, `did you mean "enabled"?`},
		{example, func(e *Editor) error { return e.Join("p", "hippo") }, `no profile "p"`},
		{example, func(e *Editor) error { return e.SetProfile("p", ProfileEntry{Deny: []string{"[x"}}) }, "not a glob"},
		{example, func(e *Editor) error { e.text = make([]byte, maxFileSize+1); return nil }, "would grow past"},
		{"[backends", adding("n", Entry{Binary: "x"}), ":1: not valid TOML"},
		{`{"mcpServers": {}}`, adding("n", Entry{Binary: "x"}), "is not edited"},
	} {
		source := scratch(t, test.text)
		wantError(t, Edit(source, test.change), test.want)
		same(t, read(t, source.file()), test.text)
	}
}

func TestEditsAtOnceAllLand(t *testing.T) {
	t.Parallel()
	source := scratch(t, "# empty\n")
	var editors sync.WaitGroup
	for i := range 12 {
		editors.Go(func() {
			if err := Edit(source, adding(fmt.Sprint("b", i), Entry{Binary: "x"})); err != nil {
				t.Error(err)
			}
		})
	}
	editors.Wait()
	same(t, len(usable(load(t, source))), 12)
}

func TestCommandLine(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"run", "server.js"} {
		write(t, name, "")
	}
	typed := CommandLine{Words: []string{"./run", "server.js", "run", ".", "absent.js"}, Env: []string{"A=b=c", "PASSED"}}
	env := map[string]string{"A": "b=c", "PASSED": "${PASSED}"}
	for configDir, want := range map[string]Entry{
		dir:         {Binary: "./run", Args: typed.Words[1:], Env: env},
		t.TempDir(): {Binary: filepath.Join(dir, "run"), Args: []string{filepath.Join(dir, "server.js"), "run", ".", "absent.js"}, Env: env},
	} {
		entry, err := typed.Entry(configDir)
		must(t, err)
		same(t, entry, want)
	}
	url := []string{"https://example.com"}
	entry, err := CommandLine{Words: url, Headers: []string{"Authorization: Basic a:b"}}.Entry(dir)
	must(t, err)
	same(t, entry, Entry{URL: url[0], Headers: map[string]string{"Authorization": "Basic a:b"}})
	for want, typed := range map[string]CommandLine{
		"give a URL":            {},
		"headers are for a URL": {Words: []string{"run"}, Headers: []string{"A: b"}},
		"takes no arguments":    {Words: url, Env: []string{"A=b"}},
		"'Name: value'":         {Words: url, Headers: []string{"A=b"}},
	} {
		_, err := typed.Entry(dir)
		wantError(t, err, want)
	}
}
