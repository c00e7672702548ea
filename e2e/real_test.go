package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

func outsideFolder(t testing.TB, variable string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skip(variable + " is not set")
	}
	dir, err := filepath.Abs(os.Getenv(variable))
	must(t, err)
	return dir
}

func TestReferenceServers(t *testing.T) {
	bin := filepath.Join(outsideFolder(t, "MCP_SERVERS_DIR"), "node_modules", ".bin")
	h := mcptest.NewHome(t, `
[backends]
everything = { binary = "mcp-server-everything" }
files = { binary = "mcp-server-filesystem", args = ["."] }
graph = { binary = "mcp-server-memory", env = { MEMORY_FILE_PATH = "~/graph.jsonl" } }
thinking = { binary = "mcp-server-sequential-thinking" }
`)
	h.Env = append(h.Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	note := filepath.Join(h.Work, "note.txt")
	must(t, os.WriteFile(note, []byte("on the table"), 0o600))

	first := h.Connect()
	mcptest.Eventually(t, "all four are listed", func() bool {
		listed := first.Tools()
		return listed["everything__echo"] != "" && listed["files__read_text_file"] != "" && listed["graph__read_graph"] != "" && listed["thinking__sequentialthinking"] != ""
	})
	direct := mcptest.Dial(t, exec.Command(filepath.Join(bin, "mcp-server-filesystem"), h.Work))
	direct.Initialize("mcptest")
	routed := first.Tools()
	for name, sent := range direct.Tools() {
		equal(t, name, decode(t, routed["files__"+name], "name"), decode(t, sent, "name", "execution"))
	}
	must(t, direct.Process.Kill()) // it would wait a minute for its roots
	first.Close()

	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			session := official(t, h, revision)
			for _, call := range []struct {
				tool      string
				arguments raw
				want      string
			}{
				{"everything__get_sum", `{"a":2,"b":40}`, "42"},
				{"files__read_text_file", `{"path":` + mcptest.Quote(note) + `}`, "on the table"},
				{"graph__create_entities", `{"entities":[{"name":"kettle","entityType":"thing","observations":[]}]}`, "["},
				{"graph__read_graph", `{}`, "kettle"},
				{"thinking__sequentialthinking", `{"thought":"Tea.","thoughtNumber":1,"totalThoughts":1,"nextThoughtNeeded":false}`, "thoughtNumber"},
			} {
				holds(t, officialCall(t, session, call.tool, call.arguments), call.want)
			}
		})
	}
}

func TestRealToolSetsPassThrough(t *testing.T) {
	sets, err := filepath.Glob(filepath.Join(outsideFolder(t, "TOOL_CATALOGS_DIR"), "*", "tools.json"))
	if len(sets) == 0 {
		t.Fatalf("found no tools.json: %v", err)
	}
	for _, path := range sets {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			sent := readToolSet(t, path)
			h := mcptest.NewHome(t, mcptest.NewBackend(t, script{Tools: sent, PageSize: 1000}).Entry("x"))
			first := h.Connect()
			mcptest.Eventually(t, "the set is listed", func() bool { return len(first.Tools()) > 0 })
			first.Close()

			listed := map[raw]raw{}
			for name, definition := range h.Connect().Tools() {
				equal(t, name+" is a valid name", validName.MatchString(name), true)
				listed[definition.Get("x-index")] = definition
			}
			for i, s := range sent {
				got := listed[raw(fmt.Sprint(i))]
				if s.Definition.Get("_meta", "ui", "visibility") == `["app"]` {
					equal(t, "a tool for a page only", got, "")
					continue
				}
				if got == "" {
					t.Errorf("not listed: %.300s", s.Definition)
					continue
				}
				equal(t, s.Name, repaired(decode(t, got, "name")), repaired(decode(t, s.Definition, "name")))
			}
		})
	}
}

// readToolSet returns a set's tools as those of one backend, each named after its server too and marked with its index.
func readToolSet(t *testing.T, path string) []tool {
	text, err := os.ReadFile(path)
	must(t, err)
	var set struct {
		Servers map[string][]map[string]json.RawMessage
	}
	must(t, json.Unmarshal(text, &set))
	var tools []tool
	seen := map[string]bool{}
	for server, definitions := range set.Servers {
		for _, members := range definitions {
			name := server + "/" + raw(members["name"]).Text()
			if seen[name] {
				continue
			}
			seen[name] = true
			members["name"], members["x-index"] = []byte(mcptest.Quote(name)), fmt.Append(nil, len(tools))
			definition, err := json.Marshal(members)
			must(t, err)
			tools = append(tools, tool{Name: name, Definition: raw(definition)})
		}
	}
	return tools
}

// repaired makes the only repairs that these sets may need: it gives each array its "items", and drops null hints.
func repaired(value any) any {
	switch v := value.(type) {
	case map[string]any:
		if v["type"] == "array" && v["items"] == nil {
			v["items"] = map[string]any{}
		}
		if hints, ok := v["annotations"].(map[string]any); ok {
			maps.DeleteFunc(hints, func(key string, hint any) bool {
				return hint == nil && (key == "title" || strings.HasSuffix(key, "Hint"))
			})
		}
		for _, member := range v {
			repaired(member)
		}
	case []any:
		for _, item := range v {
			repaired(item)
		}
	}
	return value
}
