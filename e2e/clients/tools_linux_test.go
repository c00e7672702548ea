package clients

// An aiTool says how to run one real client without a person or a network. In its strings, $URL is the mock model,
// $MODULES the installed packages, and $BINARY with $ARGS, or $ARGV, the scripted server.
//
// Each has that server as gh, with a secret from GH_TOKEN. It approves gh's tools, denies drop, and asks before push.
type aiTool struct {
	id      string
	program string // a glob
	args    []string
	env     []string
	files   map[string]string
	live    string // a file that the tool rewrites as it runs
	hooks   bool
}

var aiTools = []aiTool{{
	id:      "claude",
	program: "$MODULES/@anthropic-ai/claude-code-linux-*/claude",
	args:    []string{"--permission-mode", "default", "-p"},
	env: []string{
		"ANTHROPIC_BASE_URL=$URL", "ANTHROPIC_API_KEY=mock", "ENABLE_TOOL_SEARCH=false",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1",
	},
	files: map[string]string{
		".claude.json": `{
  "mcpServers": {
    "gh": {"type": "stdio", "command": $BINARY, "args": $ARGS, "env": {"KEY": "${GH_TOKEN}"}}
  }
}`,
		".claude/settings.json": `{
  "permissions": {
    "allow": ["mcp__gh", "mcp__socratic-shell__socratic_shell_memory_record"],
    "ask": ["mcp__gh__push"],
    "deny": ["mcp__gh__drop"]
  }
}`,
	},
	live:  ".claude.json",
	hooks: true,
}, {
	id:      "codex",
	program: "$MODULES/@openai/codex-linux-*/vendor/*/bin/codex",
	args:    []string{"exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust"}, // the hooks are this test's own
	env:     []string{"MOCK_KEY=mock"},
	files: map[string]string{".codex/config.toml": `model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
mcp_optional_startup_grace_ms = 30000
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = { plugins = false, apps = false, daemon_auto_start = false }
model_providers.mock = { name = "mock", base_url = "$URL/v1", env_key = "MOCK_KEY", wire_api = "responses" }

[mcp_servers.gh]
command = $BINARY
args = $ARGS
env_vars = ["GH_TOKEN"]
default_tools_approval_mode = "approve"
disabled_tools = ["drop"]
tools.push.approval_mode = "prompt"
`},
	hooks: true,
}, {
	id:      "gemini",
	program: "$MODULES/@google/gemini-cli/bundle/gemini.js",
	args:    []string{"-m", "gemini-2.5-pro", "-p"},
	env:     []string{"GOOGLE_GEMINI_BASE_URL=$URL", "GEMINI_API_KEY=mock", "GEMINI_CLI_TRUST_WORKSPACE=true"},
	files: map[string]string{
		".gemini/settings.json": `{
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false},
  "tools": {"useRipgrep": false, "allowed": ["mcp_socratic-shell_socratic_shell_memory_record"]},
  "mcpServers": {
    "gh": {"command": $BINARY, "args": $ARGS, "env": {"KEY": "$GH_TOKEN"}, "trust": true}
  }
}`,
		".gemini/policies/mine.toml": `rule = [
  { mcpName = "gh", toolName = "drop", decision = "deny", priority = 500 },
  { mcpName = "gh", toolName = "push", decision = "ask_user", priority = 500 },
]`,
	},
	hooks: true,
}, {
	id:      "opencode",
	program: "$MODULES/opencode-linux-*/bin/opencode",
	args:    []string{"run", "--title", "test"},
	env: []string{
		"OPENCODE_PURE=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true",
	},
	files: map[string]string{".config/opencode/opencode.json": `{
  "$schema": "https://opencode.ai/config.json",
  "share": "disabled",
  "model": "mock/mock",
  "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "$URL/v1", "apiKey": "mock"}, "models": {"mock": {}}}},
  "experimental": {"continue_loop_on_deny": true},
  "permission": {"gh_*": "allow", "gh_push": "ask", "gh_drop": "deny"},
  "mcp": {
    "gh": {"type": "local", "command": $ARGV, "environment": {"KEY": "{env:GH_TOKEN}"}}
  }
}`},
}}
