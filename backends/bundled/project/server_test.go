package project

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/socratic-shell/socratic-shell/backends/bundled/bundledtest"
	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/config/clients"
	"github.com/socratic-shell/socratic-shell/internal/home"
)

type arguments = map[string]any

// start makes a home folder with these files, and connects to a server whose session is in dir.
func start(t *testing.T, dir string, files map[string]string) (bundledtest.Client, clients.System) {
	t.Helper()
	user := t.TempDir()
	files["shop/.git/HEAD"], files["shop/src/main.go"] = "", ""
	for name, text := range files {
		if err := home.WriteFile(filepath.Join(user, name), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	system := clients.System{
		Source:  config.Source{Home: filepath.Join(user, ".socratic-shell"), Dir: filepath.Join(user, dir), Environ: []string{}},
		Program: program, User: user, Admin: user, OS: "linux", Getenv: func(string) string { return "" },
	}
	return bundledtest.Connect(t, newServer(func() (clients.System, error) { return system, nil })), system
}

func tree(t *testing.T, root string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(root, name))
		files[name] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestTools(t *testing.T) {
	t.Parallel()
	c, _ := start(t, "shop", map[string]string{})
	c.SnapshotTools()
}

func TestShowsThenWritesOnce(t *testing.T) {
	t.Parallel()
	const team = `"db": {"command": "db-mcp", "env": {"PASSWORD": "s3cret-db"}}`
	c, system := start(t, "shop/src", map[string]string{
		"shop/.mcp.json":          "{\n  // ours\n  \"mcpServers\": {\n    " + team + "\n  }\n}\n",
		"shop/.codex/config.toml": "model = 'small' # cheap\n",
		"shop/.cursor/rules":      "",
		".gemini/settings.json":   "{}",
		".cursor/mcp.json":        `{"mcpServers": {"hub": {"command": "socratic-shell", "args": ["serve", "--profile", "work"]}}}`,
	})
	before := tree(t, system.User)
	var shown, applied, again result
	if text := c.Call("project_setup", arguments{}, &shown); strings.Contains(text, "s3cret") || !strings.Contains(text, shown.Diff) {
		t.Errorf("the text has a secret, or lacks the diff:\n%s", text)
	}
	if diff := cmp.Diff(before, tree(t, system.User)); diff != "" || shown.Applied {
		t.Fatalf("written without apply:\n%s", diff)
	}

	c.Call("project_setup", arguments{"apply": true}, &applied)
	after := tree(t, system.User)
	if applied.Diff != shown.Diff || !applied.Applied {
		t.Errorf("wrote\n%s\nafter showing\n%s", applied.Diff, shown.Diff)
	}
	changed := map[string][]string{
		"shop/.mcp.json":             {"// ours", team, `"serve"`},
		"shop/.claude/settings.json": {"hook conversation-start --client claude"},
		"shop/.codex/config.toml":    {"model = 'small' # cheap\n", `args = ["serve", "--profile", "codex"]`},
		"shop/.codex/hooks.json":     {"hook prompt-submit --client codex"},
		"shop/.cursor/hooks.json":    {"beforeSubmitPrompt"},
		"shop/socratic.toml":         {"socratic-shell trust"},
	}
	for name, text := range after {
		if changed[name] == nil && text != before[name] {
			t.Errorf("%s has changed", name)
		}
	}
	for name, parts := range changed {
		for _, part := range parts {
			if !strings.Contains(after[name], part) {
				t.Errorf("%s lacks %q:\n%s", name, part, after[name])
			}
		}
	}
	if project, err := config.FindProject(system.Source); err != nil || project.Trusted {
		t.Errorf("the starter file is trusted, or missing: %v", err)
	}

	c.Call("project_setup", arguments{"apply": true}, &again)
	if diff := cmp.Diff(after, tree(t, system.User)); diff != "" || again.Applied {
		t.Errorf("a second run changed:\n%s", diff)
	}
}

// A project's entry names a profile that the user may not have.
func TestTheEntryGainsNoOtherToolsServers(t *testing.T) {
	t.Parallel()
	const backends = "tools.memory_search = 'memory'\nbackends.db.binary = 'db-mcp'\n"
	for text, want := range map[string]bool{backends: true, backends + "profiles.claude-desktop.backends = ['db']\n": false} {
		_, system := start(t, "shop", map[string]string{".socratic-shell/socratic.toml": text})
		cfg, err := config.Load(system.Source)
		if err != nil {
			t.Fatal(err)
		}
		if profile, err := cfg.Profile("cursor"); err != nil || !profile.Has("memory") || profile.Has("db") != want {
			t.Errorf("%s: got %+v, %v", text, profile, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for _, r := range []struct {
		want, dir string
		arguments arguments
		link      string // leads to a folder outside the project
	}{
		{"command", "shop", arguments{"apply": true, "command": "other"}, ""},
		{`"cursor"`, "shop", arguments{"apply": true, "clients": []string{"cursr"}}, ""},
		{"line 1", "shop", arguments{"apply": true, "clients": []string{"claude", "zed"}}, ""},
		{"no project", ".", arguments{"apply": true}, ""},
		{"out of the project", "shop", arguments{"apply": true, "clients": []string{"cursor"}}, "shop/.cursor"},
	} {
		c, system := start(t, r.dir, map[string]string{"shop/.zed/settings.json": "{,", "other/file": ""})
		if r.link != "" && os.Symlink(filepath.Join(system.User, "other"), filepath.Join(system.User, r.link)) != nil {
			continue
		}
		before := tree(t, system.User)
		if text := c.Fail("project_setup", r.arguments); !strings.Contains(text, r.want) {
			t.Errorf("got %q, want %q", text, r.want)
		}
		if diff := cmp.Diff(before, tree(t, system.User)); diff != "" {
			t.Errorf("%s: files changed:\n%s", r.want, diff)
		}
	}
}
