package clients

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/config"
)

const (
	claudeWithGH   = "-- .claude.json --\n{\"mcpServers\": {\"gh\": {\"command\": \"gh-mcp\", \"env\": {\"GH_TOKEN\": \"s3cret\"}}}}\n"
	geminiWithGH   = "-- .gemini/settings.json --\n{\"mcpServers\": {\"gh\": {\"command\": \"gh-mcp\"}}}\n"
	opencodeWithGH = "-- .config/opencode/opencode.json --\n{\"mcp\": {\"gh\": {\"type\": \"local\", \"command\": [\"gh-mcp\"]}}}\n"
)

func TestWhatKeepsAServerInPlace(t *testing.T) {
	t.Parallel()
	for archive, stays := range map[string]bool{
		claudeWithGH + "-- .claude/agents/a.md --\ndisallowedTools: Bash, mcp__gh\n":                              true,
		claudeWithGH + "-- .claude/agents/a.md --\ndisallowedTools: mcp__gh-2, mcp__gh_old__drop\n":               false,
		claudeWithGH + "-- .claude/settings.json --\n{\"hooks\": {\"A\": [{\"matcher\": \"mcp__gh.*\"}]}}":        true,
		claudeWithGH + "-- .claude/settings.json --\n{\"hooks\": {\"A\": [{\"matcher\": \"mcp__.*\"}]}}":          false,
		opencodeWithGH + "-- .config/opencode/agent/a.md --\npermission:\n  gh_drop: deny\n":                      true,
		opencodeWithGH + "-- shop/.opencode/agents/a.md --\ntools: {\"gh*\": false}\n":                            true,
		opencodeWithGH + "-- .config/opencode/agent/a.md --\nhigh_score: 1\nUse gh_token.\n":                      false,
		geminiWithGH + "-- shop/.gemini/agents/a.md --\ntools: [mcp_gh_read]\n":                                   true,
		geminiWithGH + "-- shop/.gemini/settings.json --\n{\"hooks\": {\"A\": [{\"matcher\": \"mcp_gh_drop\"}]}}": true,
		strings.Replace(geminiWithGH, "{", `{"mcp": {"allowed": ["GH"]}, `, 1):                                    true,
	} {
		m := newMachine(t, archive)
		if said := m.setup(); strings.Contains(said, `"gh" stays`) != stays || (m.filled == nil) != stays {
			t.Errorf("want it to stay: %v, in\n%s\nsetup said:\n%s", stays, archive, said)
		}
	}
}

func TestNoSecretMovesIntoARepository(t *testing.T) {
	t.Parallel()
	m := newMachine(t, claudeWithGH+geminiWithGH)
	m.Source.Path = filepath.Join(m.User, "shop", "team.toml")
	m.setup()
	if text := m.tree()["shop/team.toml"]; strings.Contains(text, "s3cret") || !strings.Contains(text, "gh-mcp") {
		t.Errorf("the repository's config is:\n%s", text)
	}
}

func TestAReadOnlyFileIsLeftAlone(t *testing.T) {
	t.Parallel()
	for _, locked := range []string{".claude.json", ".claude/settings.json"} {
		m := newMachine(t, claudeWithGH+geminiWithGH+"-- .claude/settings.json --\n{}\n")
		must(t, os.Chmod(filepath.Join(m.User, locked), 0o400))
		before := m.tree()
		if err := m.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "read-only") {
			t.Errorf("got %v", err)
		}
		for _, name := range []string{".claude.json", ".claude/settings.json"} {
			equal(t, name, m.tree()[name], before[name])
		}
		equal(t, "the other tool", m.reach("gemini", ""), []string{"gh-mcp read", "gh-mcp drop"})
	}
}

func TestAFailureHalfwayCanBeUndoneOrFinished(t *testing.T) {
	t.Parallel()
	m := newMachine(t, claudeWithGH+"-- .codex --\na file where a folder should be\n")
	before := m.tree()
	fail := func() {
		t.Helper()
		if err := m.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "--undo") {
			t.Fatalf("got %v", err)
		}
	}
	fail()
	m.undo()
	equal(t, "files", m.tree(), before)
	fail()
	must(t, os.Remove(filepath.Join(m.User, ".codex")))
	m.setup()
	equal(t, "tools", m.reach("claude", ""), []string{"gh-mcp read", "gh-mcp drop"})
}

func TestALinkToAMissingFileStaysALink(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "-- .cursor/mcp.json --\n-- dotfiles/README --\n")
	link, target := filepath.Join(m.User, ".cursor", "hooks.json"), filepath.Join(m.User, "dotfiles", "hooks.json")
	if err := os.Symlink(filepath.Join("..", "dotfiles", "hooks.json"), link); err != nil {
		t.Skip(err)
	}
	m.setup()
	equal(t, "the target exists", exists(target), true)
	m.undo()
	equal(t, "the target exists after undo", exists(target), false)
	_, err := os.Readlink(link)
	must(t, err)
}

func TestADeviceIsNotRead(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("no link leads to a device")
	}
	m := newMachine(t, "")
	must(t, os.Symlink(os.DevNull, filepath.Join(m.User, "shop", ".mcp.json")))
	if _, err := m.SetUpProject([]string{"claude"}, false); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("got %v", err)
	}
}

func TestMaskingLeavesThePlanReadable(t *testing.T) {
	t.Parallel()
	m := newMachine(t, `
-- .claude/settings.json --
{"env":{"AUTH_TOKEN":"s3cret-1"},"permissions":{"deny":["mcp__gh__drop"]}}
-- .claude.json --
{"mcpServers": {"gh": {"command": "gh-mcp", "args": ["-u", "dev:s3cret-2"]}}} // was --token s3cret-3
`)
	if said := m.setup(); strings.Contains(said, "s3cret") || !strings.Contains(said, "mcp__socratic-shell__gh__drop") {
		t.Error(said)
	}
}

func TestGeminiPoliciesKeptElsewhere(t *testing.T) {
	t.Parallel()
	m := newMachine(t, `
-- .gemini/settings.json --
{"policyPaths": ["~/rules"], "mcpServers": {"gh": {"command": "gh-mcp"}}}
-- rules/mine.toml --
rule = [{ mcpName = "gh", toolName = "drop", decision = "ask_user", priority = 500 }]
`)
	m.setup()
	paths := read[[]string](openFile(filepath.Join(m.User, ".gemini", "settings.json")).at("policyPaths"))
	equal(t, "the last policy file", read[[]map[string]any](openFile(paths[len(paths)-1]).at("rule"))[0]["toolName"], "gh__drop")
}

func TestUndoTakesOutHooksThatWereEdited(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "-- .claude/settings.json --\n{\"model\":\"small\"}\n")
	m.setup()
	m.replace(".claude/settings.json", `conversation-start --client claude"}`, `conversation-start --client claude"},{"command":"mine"}`)
	m.replace(".claude/settings.json", `prompt-submit --client claude"`, `prompt-submit --client claude","timeout":5`)
	m.undo()
	equal(t, "settings", m.tree()[".claude/settings.json"], `{"model":"small","hooks":{"SessionStart":[{"hooks":[{"command":"mine"}]}]}}`+"\n")
}

func TestAPartOfOneServerHidesNoOther(t *testing.T) {
	t.Parallel()
	for allowed, want := range map[string][]string{`["read"]`: {"gh-mcp read"}, `[]`: nil} {
		m := newMachine(t, geminiWithGH+"-- .codex/config.toml --\nmcp_servers.gh = { command = 'gh-mcp', enabled_tools = "+allowed+" }\n")
		m.setup()
		must(t, config.Edit(m.Source, func(e *config.Editor) error {
			return e.AddBackend("later", config.Entry{Binary: "later-mcp"}, e.OwnProfiles()...)
		}))
		equal(t, "codex", m.reach("codex", ""), append(want, "later-mcp read", "later-mcp drop"))
		equal(t, "gemini", len(m.reach("gemini", "")), 4)
		must(t, config.Edit(m.Source, func(e *config.Editor) error { return e.RemoveBackend("gh") }))
		cfg, err := config.Load(m.Source)
		must(t, err)
		equal(t, "warnings", len(cfg.Warnings), 0)
	}
}
