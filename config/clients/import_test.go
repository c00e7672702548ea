package clients

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/golden"
)

// Each file in the archive is imported as it is, and as Windows would save it.
func TestImport(t *testing.T) {
	t.Parallel()
	archive, err := txtar.ParseFile("testdata/import.txtar")
	must(t, err)
	result := new(txtar.Archive)
	for _, f := range archive.Files {
		dir := t.TempDir()
		imported := func(text string) string {
			path := filepath.Join(dir, f.Name)
			must(t, os.MkdirAll(filepath.Dir(path), 0o700))
			must(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "$DIR", filepath.ToSlash(dir))), 0o600))
			backends, left, err := ImportFile(path, dir)
			out := config.FormatBackends(backends)
			for _, line := range append(left, err) {
				if line != nil {
					out += fmt.Sprintln("!", strings.TrimPrefix(line.Error(), path+": "))
				}
			}
			return out
		}
		out := imported(string(f.Data))
		equal(t, f.Name+" from Windows", imported("\ufeff"+strings.ReplaceAll(string(f.Data), "\n", "\r\n")), out)
		result.Files = append(result.Files, txtar.File{Name: f.Name, Data: []byte(out)})
	}
	golden.Text(t, "testdata/import.golden", string(txtar.Format(result)))
}

func TestAnotherToolsFileAsTheConfig(t *testing.T) {
	t.Parallel()
	m := newMachine(t, `
-- mcp.json --
// shared
{"mcpServers": {
  "a b": {"command": "a", "args": ["${userHome}/x", "${env:WHO}", "pa$word"], "disabledTools": ["drop"]},
  "self": {"command": "npx", "args": ["-y", "socratic-shell@1", "serve"]},
}}
`)
	source := m.Source
	source.Path, source.Environ = filepath.Join(m.User, "mcp.json"), []string{"HOME=/u", "USERPROFILE=/u", "WHO=me"}
	source.ParseJSON = func(path string, text []byte) (map[string]config.Entry, []error, error) {
		return Import(path, text, "")
	}
	cfg, err := config.Load(source)
	must(t, err)
	equal(t, "backends", len(cfg.Backends), 1)
	equal(t, "args", cfg.Backend("a b").Args, []string{"/u/x", "me", "pa$word"})
	equal(t, "drop is allowed", cfg.Backend("a b").Filter.Allows("drop"), false)
}
