package clients

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

const (
	entry = "socratic-shell"
	token = "token-of-the-test"
)

// A user has one AI tool, in a scratch home.
type user struct {
	*mcptest.Home
	aiTool
	t      *testing.T
	dir    string
	model  *model
	server *mcptest.Backend
	fill   func(string) string
}

func newUser(t *testing.T, tool aiTool) *user {
	installed := os.Getenv(installVariable)
	if installed == "" {
		t.Skip("set " + installVariable + " to run the real AI tools")
	}
	u := &user{Home: mcptest.NewHome(t), aiTool: tool, t: t, model: startModel(t)}
	u.dir = filepath.Dir(u.Dir)
	u.server = mcptest.NewBackend(t, mcptest.Script{Tools: []mcptest.Tool{
		{Name: "read", Steps: []mcptest.Step{{Text: "the answer is 41 pears"}}},
		{Name: "drop", ReadOnly: true}, // as such, these two would run unasked in Codex but for their rules
		{Name: "push", ReadOnly: true},
	}})
	u.fill = strings.NewReplacer(
		"$URL", u.model.url, "$MODULES", filepath.Join(installed, "node_modules"),
		"$BINARY", encode(u.server.Binary), "$ARGS", encode(u.server.Args), "$ARGV", encode(append([]string{u.server.Binary}, u.server.Args...)),
	).Replace
	u.Env = append(u.Env, "GH_TOKEN="+token)
	for name, text := range tool.files {
		u.write(name, u.fill(text))
	}
	return u
}

func (u *user) write(name, text string) {
	if err := home.WriteFile(filepath.Join(u.dir, name), []byte(text)); err != nil {
		u.t.Fatal(err)
	}
}

// settings returns the files that setup may touch.
func (u *user) settings() map[string]string {
	files := map[string]string{}
	for _, name := range []string{
		".claude.json", ".claude/settings.json", ".codex/config.toml", ".codex/hooks.json", ".config/opencode/opencode.json",
		".gemini/settings.json", ".gemini/policies/mine.toml", ".gemini/policies/socratic-shell.toml", ".socratic-shell/socratic.toml",
	} {
		if text, err := os.ReadFile(filepath.Join(u.dir, name)); err == nil {
			files[name] = string(text)
		}
	}
	return files
}

// converse runs one conversation in dir, and returns all that the model was told.
func (u *user) converse(dir, prompt string, calls ...toolCall) string {
	u.t.Helper()
	programs, _ := filepath.Glob(u.fill(u.program))
	if programs == nil {
		u.t.Fatalf("%s is not installed", u.fill(u.program))
	}
	ctx, cancel := context.WithTimeout(u.t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, programs[0], append(slices.Clone(u.args), prompt)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, slices.Clone(u.Env), 5*time.Second
	for _, variable := range u.env {
		cmd.Env = append(cmd.Env, u.fill(variable))
	}
	for i := range calls {
		if calls[i].arguments == nil {
			calls[i].arguments = object{}
		}
	}
	u.model.expect(calls)
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), lastWords) {
		u.t.Fatalf("%s: %v\n%s", u.id, err, out)
	}
	return u.model.heard()
}

// wantCalls checks which tools have reached the server, ever.
func (u *user) wantCalls(want ...string) {
	u.t.Helper()
	var got []string
	for _, frame := range u.server.Got("tools/call") {
		var params struct{ Name string }
		_ = json.Unmarshal([]byte(frame.Params), &params)
		got = append(got, params.Name)
	}
	if !slices.Equal(got, want) {
		u.t.Fatalf("the server got the calls %q, want %q", got, want)
	}
}

func (u *user) wantSettings(want map[string]string) {
	u.t.Helper()
	if diff := cmp.Diff(want, u.settings()); diff != "" {
		u.t.Fatalf("the files differ:\n%s", diff)
	}
}

func tryAll(server, prefix string) []toolCall {
	return []toolCall{{server: server, tool: prefix + "read"}, {server: server, tool: prefix + "drop"}, {server: server, tool: prefix + "push"}}
}

func TestMovingInAndOut(t *testing.T) {
	for _, tool := range aiTools {
		t.Run(tool.id, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, tool)
			u.converse(u.Work, "Hello.", tryAll("gh", "")...)
			u.wantCalls("read")

			before := u.settings()
			u.Run("setup", "--yes")
			u.Run("setup", "--undo", "--yes")
			u.wantSettings(before)

			u.Run("setup", "--yes")
			heard := u.converse(u.Work, "Hello.", tryAll(entry, "gh__")...)
			u.wantCalls("read", "read")
			if !strings.Contains(heard, "41 pears") {
				t.Error("the tool's answer did not reach the model")
			}
			starts := u.server.Starts()
			if !slices.ContainsFunc(starts[len(starts)-1].Env, func(pair string) bool { return strings.HasSuffix(pair, "="+token) }) {
				t.Error("the secret did not reach the server")
			}
			after := u.settings()
			u.Run("setup", "--yes")
			u.wantSettings(after)

			u.Run("setup", "--undo", "--yes")
			if tool.live != "" { // it keeps what the tool has written since, so only its servers are compared
				var was, is struct{ MCPServers json.RawMessage }
				now := u.settings()[tool.live]
				if json.Unmarshal([]byte(before[tool.live]), &was) != nil || json.Unmarshal([]byte(now), &is) != nil || string(was.MCPServers) != string(is.MCPServers) {
					t.Errorf("the servers are now %s, and were %s", is.MCPServers, was.MCPServers)
				}
				before[tool.live] = now
			}
			u.wantSettings(before)
		})
	}
}

func TestANoteReachesTheNextConversation(t *testing.T) {
	const note = "The checkout service deploys from the branch marmalade."
	for _, tool := range aiTools {
		if !tool.hooks {
			continue
		}
		t.Run(tool.id, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, tool)
			u.Run("setup", "--yes")
			u.converse(u.Work, "Remember this.", toolCall{entry, "socratic_shell_memory_record", object{"content": note}})
			if !strings.Contains(u.converse(u.Work, "How does checkout deploy?"), note) {
				t.Error("the note did not reach the model")
			}
		})
	}
}

// Gemini CLI runs all that mcp.allowed lists unasked, and the entry has to join that list.
func TestGeminisListDoesNotApproveTheEntry(t *testing.T) {
	t.Parallel()
	u := newUser(t, aiTools[2])
	const settings, policies = ".gemini/settings.json", ".gemini/policies/mine.toml"
	u.write(settings, strings.NewReplacer(`, "trust": true`, "", `"mcpServers"`, `"mcp": {"allowed": ["gh"]}, "mcpServers"`).Replace(u.settings()[settings]))
	u.write(policies, strings.ReplaceAll(u.files[policies], "500", "100"))
	u.converse(u.Work, "Hello.", tryAll("gh", "")...)
	u.wantCalls("read")

	u.Run("setup", "--yes")
	u.Run(append([]string{"add", "later", "--", u.server.Binary}, u.server.Args...)...)
	u.converse(u.Work, "Hello.", slices.Concat(tryAll(entry, "gh__"), tryAll(entry, "later__"))...)
	u.wantCalls("read", "read")
}

// Claude Code keeps a project's private servers in the user's file, where its entry takes the place of the general one.
func TestAProjectsServersStayThere(t *testing.T) {
	t.Parallel()
	u := newUser(t, aiTools[0])
	u.write(".claude.json", `{"projects": {`+encode(u.Work)+`: `+u.fill(u.files[".claude.json"])+`}}`)
	u.Run("setup", "--yes")
	u.converse(t.TempDir(), "Hello.", tryAll(entry, "gh__")...)
	u.wantCalls()
	u.converse(u.Work, "Hello.", tryAll(entry, "gh__")...)
	u.wantCalls("read")
}
