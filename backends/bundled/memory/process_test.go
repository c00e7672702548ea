package memory

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

// Sixteen servers race to make the store and record in it. Half are killed with a call in flight.
func TestNoAcknowledgedNoteIsLost(t *testing.T) {
	t.Parallel()
	const servers, calls = 16, 12
	home := mcptest.NewHome(t)
	acknowledged := make([][]string, servers)
	var all sync.WaitGroup
	for n := range servers {
		all.Go(func() {
			cmd := home.Command("memory")
			session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
			if err != nil {
				t.Error(err)
				return
			}
			defer session.Close()
			doomed := n%2 == 0
			for i := 0; i < calls || doomed; i++ {
				if doomed && i == n/2 {
					time.AfterFunc(time.Duration(n)*300*time.Microsecond, func() { cmd.Process.Kill() }) //nolint:errcheck // the loop ends only if it works
				}
				content := fmt.Sprintf("note s%dn%d", n, i)
				result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "memory_record", Arguments: recordInput{Content: content}})
				if err != nil {
					if !doomed {
						t.Error(err)
					}
					return
				}
				if result.IsError {
					t.Errorf("%s: %s", content, must(result.Content[0].MarshalJSON()))
					return
				}
				acknowledged[n] = append(acknowledged[n], content)
			}
		})
	}
	all.Wait()

	store := open(t, home.Dir, home.Work)
	for _, contents := range acknowledged {
		for _, content := range contents {
			wantNotes(t, "after the kills", must(store.Recall(t.Context(), strings.TrimPrefix(content, "note"), 1)), content)
		}
	}
	if total := must(store.Count(t.Context())); total < servers/2*calls {
		t.Errorf("only %d notes were recorded", total)
	}
}

func TestCarryingNotes(t *testing.T) {
	t.Parallel()
	from := mcptest.NewHome(t)
	other := t.TempDir()
	here := open(t, from.Dir, from.Work)
	record(t, here, Note{Content: "two\nlines <&>", Tags: []string{"pinned"}, Uses: 3, Recorded: time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)})
	record(t, here, Note{Content: "mine \x1b[2J", Scope: ScopeUser})
	record(t, open(t, from.Dir, other), Note{Content: "elsewhere"})
	if list := from.Run("memory", "list"); !strings.HasPrefix(list, "- two\n  lines <&> (id ") || strings.Contains(list, "elsewhere") || strings.Contains(list, "\x1b") {
		t.Errorf("list printed:\n%s", list)
	}

	carry := func(to *mcptest.Home, text string) string {
		file := filepath.Join(t.TempDir(), "notes.jsonl")
		if err := os.WriteFile(file, []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n\r\n")), 0o600); err != nil {
			t.Fatal(err)
		}
		return to.Run("memory", "import", file)
	}
	for _, export := range [][]string{{"memory", "export"}, {"memory", "export", "--all"}} {
		to, text := mcptest.NewHome(t), from.Run(export...)
		carry(to, text)
		if said := carry(to, text+text); !strings.HasPrefix(said, "Imported 0 new") {
			t.Errorf("the second import: %s", said)
		}
		if again := to.Run(export...); again != text {
			t.Errorf("%v gave\n%s\nand after an import\n%s", export, text, again)
		}
	}
}

func TestImportingAnArrayMergesTags(t *testing.T) {
	t.Parallel()
	store := storeOf(t, "one")
	notes := must(Decode(strings.NewReader(`[{"content": "one", "tags": ["first"]}, {"content": "two"}]` + "\n")))
	if added := must(store.Import(t.Context(), notes)); added != 1 {
		t.Errorf("%d were new", added)
	}
	wantNotes(t, "by the new tag", must(store.Search(t.Context(), "first", 5)), "one")
}

func TestDecodeTakesOtherSpellings(t *testing.T) {
	t.Parallel()
	for _, when := range []string{"2020-01-02T00:00:00.5Z", "2020-01-02 01:00:00+01:00", "2020-01-02T01:00:00+0100", "2020-01-02"} {
		note := must(Decode(strings.NewReader(`{"content": "x", "scope": " User", "recorded": "` + when + `"}`)))[0]
		if note.Scope != ScopeUser || !note.Recorded.Equal(time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC)) {
			t.Errorf("%s: got %#v", when, note)
		}
	}
}

func TestDecodeTakesAllOrNothing(t *testing.T) {
	t.Parallel()
	const line = `{"content": "x"}` + "\n"
	wantNotes(t, "at the limit", must(decodeUpTo(strings.NewReader(line), int64(len(line)))), "x")
	if notes, err := decodeUpTo(strings.NewReader(line+line), int64(len(line))); notes != nil || !strings.Contains(fmt.Sprint(err), "split it") {
		t.Errorf("past the limit: got %v, %v", notes, err)
	}
}

func TestDecodeNamesTheFaultyLine(t *testing.T) {
	t.Parallel()
	for _, bad := range []string{`{"content": ""}`, `{"content": "x", "colour": 1}`, `{"content": "x`, `plain words`, "{\"content\": \"caf\xe9\"}", `{"content": "x", "scope": "team"}`} {
		notes, err := Decode(strings.NewReader(`{"content": "fine"}` + "\n\n" + bad))
		if notes != nil || err == nil || !strings.HasPrefix(err.Error(), "line 3: ") {
			t.Errorf("%s: got %v, %v", bad, notes, err)
		}
	}
}
