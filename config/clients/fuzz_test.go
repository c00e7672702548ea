package clients

import (
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/socratic-shell/socratic-shell/config"
)

// FuzzImport holds that whatever is read from an AI tool's file can be written as TOML, with no server lost.
func FuzzImport(f *testing.F) {
	f.Add(`{"mcpServers": {"a b": {"command": "npx -y 'x y'", "env": {"K": 1, "L": "${env:L:-x} ${input:k}"}, "timeout": 1e3, "cwd": "${userHome}"}}}`)
	f.Add(`{"mcp": {"a": {"type": "local", "command": ["x", "{env:A}", "{file:b}"]}, "b": {"type": "remote", "url": "https://e.test", "headers": {"A": null}}}}`)
	f.Add(`{"context_servers": {"a": {"command": {"path": "npx", "args": ["mcp-remote", "https://e.test", "--header", "A:b"]}}}} // Zed`)
	f.Add("[mcp_servers.a]\ncommand = 'cmd'\nargs = ['/c', '${A}']\nenv_vars = ['B']\ntool_timeout_sec = 1.5\nenabled_tools = ['t']")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		backends, _, err := Import("pasted", []byte(text), dir)
		if err != nil {
			return
		}
		written := config.FormatBackends(backends)
		var back struct{ Backends map[string]config.Entry }
		if _, err := toml.Decode(written, &back); err != nil || len(back.Backends) != len(backends) {
			t.Fatalf("%d servers were written as %s: %v", len(backends), written, err)
		}
	})
}

// FuzzTranslate holds that a value in which its AI tool sees no variable names none once it has moved.
func FuzzTranslate(f *testing.F) {
	f.Add("${A} $B $${C} ${ ${${D}}")
	f.Add("{env:A} {file:b}")
	f.Fuzz(func(t *testing.T, value string) {
		for _, d := range []dialect{{}, geminiDialect, {noWorkspace: true}} {
			(&server{dialect: d}).translate(value)
		}
		moved := config.Entry{Binary: "x", Args: []string{(&server{dialect: literalDialect}).translate(value)}}
		if names := moved.Variables(); len(names) > 0 {
			t.Fatalf("%q names %q", moved.Args[0], names)
		}
	})
}
