package clients

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// busyClaude returns the file of a user with many projects, one in every few of which has a server of its own.
func busyClaude(projects, every, prompts int) string {
	type object = map[string]any
	all := object{}
	for i := range projects {
		var history []object
		for j := range prompts {
			history = append(history, object{"display": fmt.Sprint("private prompt ", i, "/", j, strings.Repeat(" and so on", 20))})
		}
		servers := object{}
		if i%every == 0 {
			servers["db"] = object{"command": fmt.Sprint("db", i, "-mcp")}
		}
		all[fmt.Sprint("/srv/p", i)] = object{"history": history, "id": i, "lastCost": 1, "lastDuration": 2, "mcpServers": servers, "name": i}
	}
	servers := object{}
	for i := range projects / 40 {
		servers[fmt.Sprint("s", i)] = object{"command": fmt.Sprint("s", i, "-mcp")}
	}
	text, _ := json.MarshalIndent(object{"mcpServers": servers, "projects": all}, "", "  ")
	return "-- .claude.json --\n" + string(text)
}

func TestTheDiffOfALargeFileShowsOnlyItsChanges(t *testing.T) {
	t.Parallel()
	m := newMachine(t, busyClaude(60, 2, 2))
	m.Confirm = func() (bool, error) { return false, nil }
	if said := m.setup(); strings.Contains(said, "display") {
		t.Errorf("the diff has %d lines", strings.Count(said, "\n"))
	}
}

func TestThePromptHistoryIsNotShown(t *testing.T) {
	t.Parallel()
	m := newMachine(t, `-- .claude.json --
{"mcpServers": {"a": {"command": "a-mcp"}}, "projects": {"/p": {"history": [{"display": "try\nghp_0123456789abcdef\nnow", "pastedContents": {"1": {"content": "it is \"hunter2\""}}}]}}}`)
	if said := m.setup(); strings.Contains(said, "ghp_") || strings.Contains(said, "hunter2") || !strings.Contains(said, "display") {
		t.Error(said)
	}
}

func BenchmarkSetup(b *testing.B) {
	for _, projects := range []int{200, 2000} {
		b.Run(fmt.Sprint(projects, " projects"), func(b *testing.B) {
			for b.Loop() {
				m := newMachine(b, busyClaude(projects, 40, 30))
				m.setup()
				m.replace(".claude.json", "prompt 7/7", "edited")
				m.undo()
			}
		})
	}
}
