package clients

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/spell"
)

// A client is one AI tool. The paths of its own files are absolute, and those in a project are relative.
type client struct {
	id, title string
	dialect   dialect

	folder string  // shows that it is installed, as any file of places does
	places []place // where its servers are; the entry goes in the first whose file exists, else in the first
	logins string  // the file of its OAuth logins, if it has one that names their servers

	projectPlaces []place
	projectSigns  []string // show that a project is worked on with it

	entry entryStyle
	hooks hookStyle

	rules        ruleReader // the user's own
	projectRules func(all files, dir, server string) []rule

	afterMove, afterHooks string // what the user must still do
}

// A place is an object of servers in a file.
type place struct {
	file string
	keys []string
}

func in(file string, keys ...string) place { return place{file, keys} }

const (
	claudeCode  = "claude"
	codex       = "codex"
	gemini      = "gemini"
	opencode    = "opencode"
	desktopFile = "claude_desktop_config.json"
	chooseAgain = "It keeps its tool approvals and on/off switches outside its files: choose them again."
)

func (s System) clients() []*client {
	join := filepath.Join
	xdg := cmp.Or(s.Getenv("XDG_CONFIG_HOME"), join(s.User, ".config"))
	app, zed := xdg, join(xdg, "zed")
	switch s.OS {
	case "darwin":
		app, zed = join(s.User, "Library", "Application Support"), join(s.User, ".config", "zed")
	case "windows":
		app = cmp.Or(s.Getenv("APPDATA"), join(s.User, "AppData", "Roaming"))
		zed = join(app, "Zed")
	}
	desktop := join(app, "Claude")
	if s.OS == "windows" {
		if packaged, _ := filepath.Glob(join(s.Getenv("LOCALAPPDATA"), "Packages", "Claude_*", "LocalCache", "Roaming", "Claude")); packaged != nil {
			desktop = packaged[0]
		}
	}
	claude := cmp.Or(s.Getenv("CLAUDE_CONFIG_DIR"), join(s.User, ".claude"))
	codexDir := cmp.Or(s.Getenv("CODEX_HOME"), join(s.User, ".codex"))
	geminiDir := join(cmp.Or(s.Getenv("GEMINI_CLI_HOME"), s.User), ".gemini")
	opencodeDir, cursor, vscode := join(xdg, "opencode"), join(s.User, ".cursor"), join(app, "Code", "User")
	windsurf := join(s.User, ".codeium", "windsurf")
	return []*client{{
		id: claudeCode, title: "Claude Code", folder: claude, logins: join(claude, ".credentials.json"),
		places:        []place{in(join(cmp.Or(s.Getenv("CLAUDE_CONFIG_DIR"), s.User), ".claude.json"), "mcpServers")},
		projectPlaces: []place{in(".mcp.json", "mcpServers")},
		projectSigns:  []string{".claude", "CLAUDE.md"},
		entry:         entryStyle{kind: "stdio"},
		hooks:         hookStyle{file: join(claude, "settings.json"), projectFile: ".claude/settings.json", events: [2]string{"SessionStart", "UserPromptSubmit"}},
		rules:         claudeRules,
	}, {
		id: codex, title: "Codex", dialect: literalDialect, folder: codexDir, logins: join(codexDir, ".credentials.json"),
		places:        []place{in(join(codexDir, "config.toml"), "mcp_servers")},
		projectPlaces: []place{in(".codex/config.toml", "mcp_servers")},
		projectSigns:  []string{".codex"},
		entry:         entryStyle{variableList: true, timeout: "tool_timeout_sec"},
		hooks:         hookStyle{file: join(codexDir, "hooks.json"), projectFile: ".codex/hooks.json", events: [2]string{"SessionStart", "UserPromptSubmit"}},
		rules:         codexRules,
		afterHooks:    "It skips a new hook until you approve it: run /hooks in Codex.",
	}, {
		id: gemini, title: "Gemini CLI", dialect: geminiDialect, folder: geminiDir, logins: join(geminiDir, "mcp-oauth-tokens.json"),
		places:        []place{in(join(geminiDir, "settings.json"), "mcpServers")},
		projectPlaces: []place{in(".gemini/settings.json", "mcpServers")},
		projectSigns:  []string{".gemini", "GEMINI.md"},
		entry:         entryStyle{reference: "${%s}", timeout: "timeout"},
		hooks:         hookStyle{file: join(geminiDir, "settings.json"), projectFile: ".gemini/settings.json", events: [2]string{"SessionStart", "BeforeAgent"}},
		rules:         geminiRules,
		projectRules:  geminiProjectRules,
	}, {
		id: opencode, title: "opencode", dialect: opencodeDialect, folder: opencodeDir,
		logins:        join(cmp.Or(s.Getenv("XDG_DATA_HOME"), join(s.User, ".local", "share")), "opencode", "mcp-auth.json"),
		places:        []place{in(join(opencodeDir, "opencode.json"), "mcp"), in(join(opencodeDir, "opencode.jsonc"), "mcp"), in(join(opencodeDir, "config.json"), "mcp")},
		projectPlaces: opencodeProjectPlaces(),
		projectSigns:  []string{".opencode"},
		entry:         entryStyle{kind: "local", commandList: true, timeout: "timeout"},
		rules:         opencodeRules,
		projectRules:  opencodeProjectRules,
	}, {
		id: "cursor", title: "Cursor", dialect: dialect{noWorkspace: true}, folder: cursor,
		places:        []place{in(join(cursor, "mcp.json"), "mcpServers")},
		projectPlaces: []place{in(".cursor/mcp.json", "mcpServers")},
		projectSigns:  []string{".cursor", ".cursorrules"},
		entry:         entryStyle{reference: "${env:%s}"},
		hooks:         hookStyle{file: join(cursor, "hooks.json"), projectFile: ".cursor/hooks.json", events: [2]string{"sessionStart", "beforeSubmitPrompt"}, flat: true},
		rules:         cursorRules,
		projectRules:  cursorProjectRules,
		afterMove:     "It keeps its on/off switches outside its files: switch off again what you had switched off.",
	}, {
		id: "vscode", title: "VS Code", folder: vscode,
		places:        []place{in(join(vscode, "mcp.json"), "servers"), in(join(vscode, "settings.json"), "mcp", "servers")},
		projectPlaces: []place{in(".vscode/mcp.json", "servers")},
		projectSigns:  []string{".vscode"},
		entry:         entryStyle{kind: "stdio", firstPlaceOnly: true},
		afterMove:     chooseAgain,
	}, {
		id: "claude-desktop", title: "Claude Desktop", dialect: literalDialect, folder: desktop,
		places:    []place{in(join(desktop, desktopFile), "mcpServers")},
		afterMove: chooseAgain,
	}, {
		id: "windsurf", title: "Windsurf", folder: windsurf,
		places: []place{in(join(windsurf, "mcp_config.json"), "mcpServers")},
		entry:  entryStyle{reference: "${env:%s}"},
	}, {
		id: "zed", title: "Zed", dialect: literalDialect, folder: zed,
		places:        []place{in(join(zed, "settings.json"), "context_servers")},
		projectPlaces: []place{in(".zed/settings.json", "context_servers")},
		projectSigns:  []string{".zed"},
		rules:         zedRules,
	}}
}

func (c *client) installed() bool {
	return exists(c.folder) || slices.ContainsFunc(c.places, func(p place) bool { return exists(p.file) })
}

// checkIDs returns the names as config.AITools spells them.
func checkIDs(names []string) ([]string, error) {
	var ids []string
	for _, name := range names {
		id := strings.ToLower(name)
		id = cmp.Or(map[string]string{"claude-code": claudeCode, "gemini-cli": gemini, "vs-code": "vscode"}[id], id)
		if !slices.Contains(config.AITools(), id) {
			return nil, fmt.Errorf("no AI tool %q%s", name, spell.Hint(id, config.AITools()))
		}
		ids = append(ids, id)
	}
	return ids, nil
}
