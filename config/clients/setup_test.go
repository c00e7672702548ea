package clients

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	socraticshell "github.com/socratic-shell/socratic-shell"
	"github.com/socratic-shell/socratic-shell/internal/golden"
)

func scenario(t *testing.T, name string) string {
	t.Helper()
	archive, err := os.ReadFile(filepath.Join("testdata", "setup", name+".txtar"))
	must(t, err)
	return string(archive)
}

// Each archive is a home folder. Its .golden file holds what setup says and the files that it changes.
func TestSetup(t *testing.T) {
	t.Parallel()
	for _, path := range filesIn("testdata/setup", "*.txtar") {
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, scenario(t, name))
			before := m.tree()
			said := m.setup()
			if strings.Contains(said, "s3cret") {
				t.Errorf("a secret is on the screen:\n%s", said)
			}
			after := m.tree()
			result := new(txtar.Archive)
			for line := range strings.Lines(said) {
				if !strings.ContainsAny(line[:1], "+-@\\ \n") || strings.HasPrefix(line, "  ") && strings.HasSuffix(line, ".\n") {
					result.Comment = append(result.Comment, line...)
				}
			}
			for _, name := range sortedKeys(after) {
				if after[name] != before[name] {
					text := strings.Replace(after[name], socraticshell.DefaultConfig, "(the default config)\n", 1)
					result.Files = append(result.Files, txtar.File{Name: name, Data: []byte(text)})
				}
				if strings.HasPrefix(name, "shop/") && strings.Count(after[name], "s3cret") > strings.Count(before[name], "s3cret") {
					t.Errorf("a secret has landed in %s", name)
				}
			}
			if runtime.GOOS != "windows" {
				golden.Text(t, strings.TrimSuffix(path, ".txtar")+".golden", string(txtar.Format(result)))
			}
			for _, in := range m.Inspect() {
				equal(t, in.Title+"'s findings", in.Findings, nil)
			}
			m.setup()
			equal(t, "after a second run", m.tree(), after)
			m.undo()
			equal(t, "after undo", m.tree(), before)
		})
	}
}

// Whatever edit a file has had since, undo gives the old file with that edit.
func TestUndoKeepsEdits(t *testing.T) {
	t.Parallel()
	m := newMachine(t, scenario(t, "nine-tools"))
	edit := func() {
		m.replace(".claude.json", `"numStartups": 7`, `"numStartups": 8`)
		m.replace(".codex/config.toml", `model = "small"`, `model = "large"`)
		m.replace(".config/zed/settings.json", `"vim_mode": true`, `"vim_mode": false`)
		m.replace(".gemini/settings.json", `"theme": "dark"`, `"theme": "light"`)
	}
	before := m.tree()
	edit()
	want := m.tree()
	for name, text := range before {
		m.write(name, text)
	}
	m.setup()
	edit()
	m.undo()
	equal(t, "files", m.tree(), want)
}

func TestUndoAfterEditsAmongItsOwn(t *testing.T) {
	t.Parallel()
	m := newMachine(t, `
-- .claude.json --
{"mcpServers": {"gh": {"command": "gh-mcp", "args": ["x"]}, "db": {"command": "db-mcp"}}, "n": 12345678901234567890}
-- .claude/settings.json --
{"permissions": {"deny": ["mcp__gh__drop"]}}
-- .codex/config.toml --
[mcp_servers.gh]
command = "gh-mcp"
args = ["x"]
tool_timeout_sec = 90
-- .cursor/mcp.json --
`)
	m.setup()
	m.replace(".claude.json", `"mcpServers": {`, `"mcpServers": {"db": {"command": "newer-mcp"}, "new": {"command": "new-mcp"},`)
	m.replace(".claude.json", `"--profile"`, `"--verbose","--profile"`)
	m.replace(".claude/settings.json", `"mcp__gh__drop"`, `"mcp__gh__drop","Bash(rm *)"`)
	m.replace(".codex/config.toml", "[mcp_servers.socratic-shell]", "[mcp_servers.new]\ncommand = 'new-mcp'\n[mcp_servers.socratic-shell]\nrequired = true")
	m.replace(".socratic-shell/socratic.toml", `binary = "db-mcp"`, "binary = \"db-mcp\"\nshare = \"user\"")
	m.replace(".cursor/hooks.json", `"hooks": {`, `"hooks": {"stop": [{"command": "bell"}],`)
	m.undo()

	for name, want := range map[string]string{
		".claude.json":          `{"mcpServers": {"gh": {"command": "gh-mcp", "args": ["x"]}, "db": {"command": "newer-mcp"}, "new": {"command": "new-mcp"}}, "n": 12345678901234567890}`,
		".claude/settings.json": `{"permissions": {"deny": ["mcp__gh__drop", "Bash(rm *)"]}}`,
		".cursor/hooks.json":    `{"version": 1, "hooks": {"stop": [{"command": "bell"}]}}`,
		".codex/config.toml":    `{"mcp_servers": {"new": {"command": "new-mcp"}, "gh": {"command": "gh-mcp", "args": ["x"], "tool_timeout_sec": 90}}}`,
	} {
		equal(t, name, read[any](openFile(filepath.Join(m.User, name)).at()), decode[any]([]byte(want)))
	}
	equal(t, "the config", m.tree()[".socratic-shell/socratic.toml"], socraticshell.DefaultConfig+"\n[backends.db]\nbinary = \"db-mcp\"\nshare = \"user\"\n")
}

func TestEachToolKeepsWhatItHad(t *testing.T) {
	t.Parallel()
	m := newMachine(t, scenario(t, "projects"))
	m.setup()
	want := map[[2]string][]string{
		{"claude", ""}:     {"gh-mcp read", "gh-mcp drop", "wiki-mcp read", "wiki-mcp drop"},
		{"claude", "shop"}: {"shop-mcp read", "shop-mcp drop", "gh-mcp read"},
		{"claude", "blog"}: {"blog-mcp read", "blog-mcp drop", "wiki-mcp read", "wiki-mcp drop"},
		{"claude", "idle"}: {"gh-mcp read", "gh-mcp drop", "wiki-mcp read", "wiki-mcp drop"},
		{"gemini", ""}:     {"gh-mcp read"},
	}
	for where, tools := range want {
		equal(t, where[0]+" in "+where[1], m.reach(where[0], where[1]), tools)
	}

	// A server that is added later reaches every project of that AI tool, and no other tool.
	before := m.tree()
	m.replace(".claude.json", "\n  \"mcpServers\": {", "\n  \"mcpServers\": {\n    \"zoo\": {\"command\": \"zoo-mcp\"},")
	m.setup()
	for where, tools := range want {
		if where[0] == "claude" {
			tools = append(slices.Clone(tools), "zoo-mcp read", "zoo-mcp drop")
		}
		equal(t, where[0]+" in "+where[1], m.reach(where[0], where[1]), tools)
	}
	equal(t, "the entries", m.tree()[".claude.json"], before[".claude.json"])
	m.undo()
	equal(t, "servers after both runs are undone", slices.Sorted(slices.Values(openFile(filepath.Join(m.User, ".claude.json")).at("mcpServers").keys())), []string{"gh", "wiki", "zoo"})
}

func TestOneToolAtATime(t *testing.T) {
	t.Parallel()
	m := newMachine(t, `
-- .socratic-shell/socratic.toml --
backends.mine.binary = "mine-mcp"
-- .claude.json --
{"mcpServers": {"gh": {"command": "gh-mcp"}}}
-- .cursor/mcp.json --
{"mcpServers": {"router": {"command": "$HOME/bin/socratic-shell", "args": ["serve"]}, "db": {"command": "db-mcp"}}}
-- .codex/config.toml --
mcp_servers.github = { command = "gh-mcp", tool_timeout_sec = 3600 }
`)
	before := m.tree()
	m.Only = []string{"Claude-Code"}
	m.setup()
	equal(t, "Codex's file", m.tree()[".codex/config.toml"], before[".codex/config.toml"])
	equal(t, "claude", m.reach("claude", ""), []string{"gh-mcp read", "gh-mcp drop"})
	equal(t, "an entry that served all", m.reach("cursor", ""), []string{"mine-mcp read", "mine-mcp drop"})

	m.Only = []string{"codex"}
	m.setup()
	equal(t, "the longer timeout", read[string](openFile(filepath.Join(m.Source.Home, "socratic.toml")).at("backends", "gh", "timeout")), "60m")
	equal(t, "backends tried", m.filled, []string{"gh", "gh"})
	m.Only = []string{"claude"}
	m.undo()
	equal(t, "Claude Code's file", m.tree()[".claude.json"], before[".claude.json"])
	equal(t, "codex", m.reach("codex", ""), []string{"gh-mcp read", "gh-mcp drop"})
	m.Only = nil
	m.undo()
	equal(t, "files", m.tree(), before)
}

func TestDecliningChangesNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t, scenario(t, "nine-tools"))
	before := m.tree()
	m.Confirm = func() (bool, error) { return false, nil }
	if said := m.setup(); !strings.Contains(said, "+[backends.gh]") || !strings.Contains(said, "Nothing was changed") {
		t.Errorf("no plan in:\n%s", said)
	}
	equal(t, "files", m.tree(), before)
	equal(t, "servers started", m.filled, nil)
	equal(t, "the home folder exists", exists(m.Source.Home), false)
}

func TestFilesThatChangeMeanwhile(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "-- .claude.json --\n{\n\"n\": 0,\n\"mcpServers\": {\n\"gh\": {\"command\": \"gh-mcp\"}\n}\n}\n")
	asked := 0
	m.Confirm = func() (bool, error) {
		switch asked++; asked {
		case 1: // this needs asking again
			m.replace(".claude.json", `"gh":`, `"db": {"command": "db-mcp"},`+"\n"+`"gh":`)
		case 2: // this does not
			m.replace(".claude.json", `"n": 0`, `"n": 1`)
		}
		return true, nil
	}
	m.setup()
	equal(t, "questions", asked, 2)
	equal(t, "tools", m.reach("claude", ""), []string{"db-mcp read", "db-mcp drop", "gh-mcp read", "gh-mcp drop"})
	equal(t, "the other edit", read[int](openFile(filepath.Join(m.User, ".claude.json")).at("n")), 1)
}

func TestAToolWithAFaultIsLeftAlone(t *testing.T) {
	t.Parallel()
	for fault, archive := range map[string]string{
		"line 1":          "-- .claude/settings.json --\n{\"permissions\": {\"deny\": [\"mcp__gh__drop\"}}\n",
		"not a list":      "-- .claude/settings.json --\n{\"hooks\": {\"SessionStart\": 1}}\n",
		"rename it":       "-- .claude.json --\n{\"mcpServers\": {\"socratic-shell\": {\"command\": \"other\"}}}\n",
		"another config;": "-- .claude.json --\n{\"mcpServers\": {\"s\": {\"command\": \"socratic-shell\", \"args\": [\"serve\", \"--config=/work.toml\"]}}}\n",
	} {
		m := newMachine(t, "-- .claude.json --\n{\"mcpServers\": {\"gh\": {\"command\": \"gh-mcp\"}}}\n-- .cursor/mcp.json --\n"+archive)
		before := m.tree()
		if err := m.Run(t.Context()); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("got %v, want %q", err, fault)
		}
		after := m.tree()
		equal(t, "cursor", m.reach("cursor", ""), nil)
		maps.DeleteFunc(after, func(name, _ string) bool { return !strings.HasPrefix(name, ".claude") })
		maps.DeleteFunc(before, func(name, _ string) bool { return !strings.HasPrefix(name, ".claude") })
		equal(t, fault, after, before)
	}
}

func TestEncodingsAndLinksSurvive(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "")
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	text, err := utf16.NewEncoder().String("{\r\n\t\"mcpServers\": {\r\n\t\t\"é\": {\"command\": \"gh-mcp\"}\r\n\t}\r\n}")
	must(t, err)
	m.write("dotfiles/cursor.json", text)
	m.write(".cursor/hooks.json", "\ufeff{}")
	link := filepath.Join(m.User, ".cursor", "mcp.json")
	if err := os.Symlink(filepath.Join(m.User, "dotfiles", "cursor.json"), link); err != nil {
		t.Skip(err)
	}
	before := m.tree()
	m.setup()
	text, err = utf16.NewDecoder().String(m.tree()["dotfiles/cursor.json"])
	must(t, err)
	if !strings.Contains(text, "\r\n\t\t\"socratic-shell\": {\r\n") || !strings.HasPrefix(m.tree()[".cursor/hooks.json"], "\ufeff{") {
		t.Errorf("the encoding is lost: %q", m.tree())
	}
	equal(t, "tools", m.reach("cursor", ""), []string{"gh-mcp read", "gh-mcp drop"})
	m.undo()
	equal(t, "files", m.tree(), before)
	_, err = os.Readlink(link)
	must(t, err)
}

func TestInspectionAndItsCure(t *testing.T) {
	t.Parallel()
	m := newMachine(t, `
-- .socratic-shell/socratic.toml --
backends.gh = { binary = "gh-mcp", env = { T = "${GH_TOKEN}" }, timeout = "2h" }
-- .codex/config.toml --
mcp_servers.hub = { command = "/gone/socratic-shell", args = ["serve"], tool_timeout_sec = 3600 }
-- .codex/hooks.json --
{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "'/go ne/socratic-shell' hook conversation-start --client codex"}]}]}}
-- .config/zed/settings.json --
`)
	var problems []string
	for _, in := range m.Inspect() {
		for _, finding := range in.Findings {
			problems = append(problems, in.ID+": "+finding.Problem)
			equal(t, "cure", finding.Cure, "run `socratic-shell setup --client "+in.ID+"`")
		}
	}
	equal(t, "problems", problems, []string{
		`codex: its entry "hub" runs /gone/socratic-shell, which is not there`,
		`codex: its entry "hub" does not forward GH_TOKEN`,
		`codex: its entry "hub" gives up on a call before the router does, which is after 123m`,
		"codex: its hook conversation-start runs /go ne/socratic-shell, which is not there",
		"codex: it lacks the hook prompt-submit",
		"zed: it has no entry for the router",
	})
	m.setup()
	for _, in := range m.Inspect() {
		equal(t, in.ID, in, Installation{ID: in.ID, Title: in.Title, File: in.File, Entry: true, Hooks: in.ID == "codex"})
	}
}

func TestANewerJournalIsLeftAlone(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "-- .cursor/mcp.json --\n-- .socratic-shell/setup/journal.json --\n{\"version\": 2, \"steps\": {}}\n")
	before := m.tree()
	for _, err := range []error{m.Run(t.Context()), m.Undo()} {
		if err == nil || !strings.Contains(err.Error(), "newer") {
			t.Errorf("got %v", err)
		}
	}
	equal(t, "files", m.tree(), before)
}

func TestSetupWithAConfigThatHasNoBackends(t *testing.T) {
	t.Parallel()
	m := newMachine(t, `-- .socratic-shell/socratic.toml --
[tools]
memory_search = "memory"
-- .claude.json --
{"mcpServers": {"a": {"command": "a-mcp"}}}`)
	m.setup()
	if text := m.tree()[".socratic-shell/socratic.toml"]; !strings.Contains(text, "[backends.a]\nbinary = \"a-mcp\"") {
		t.Error(text)
	}
}

func TestUndoRefusesADamagedCopy(t *testing.T) {
	t.Parallel()
	c := change{path: "mcp.json", client: "cursor", before: []byte(`{"a": 1}`), after: []byte(`{"b": `)}
	if got, err := c.revert([]byte(`{"b": 1, "c": 1}`)); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestUndoHasNoLimitOnValues(t *testing.T) {
	t.Parallel()
	text := []byte("{" + strings.Repeat(",", 2_000_000)) // past the count, the parser stops at once
	c := change{path: "mcp.json", client: "cursor", before: []byte("{}"), after: []byte("{}")}
	_, undoErr := c.revert(text)
	for err, want := range map[error]string{parseFile(c.path, text, false).err: "values", undoErr: "line 1"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}
