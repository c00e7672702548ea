package bot_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

const annIsAdmin = `admins = ["U0ANN"]`

func addCall(name string, b *mcptest.Backend, args ...string) string {
	arguments, _ := json.Marshal(object{"name": name, "command": b.Binary, "args": slices.Concat(b.Args, args)})
	return "call add_mcp_server " + string(arguments)
}

func (r *rig) wantApproved(text string, parts ...string) message {
	r.t.Helper()
	thread := r.ask(ann, text)
	prompt := r.press(ann, thread, "Approve")
	contains(r.t, r.answer(general, thread), parts...)
	return prompt
}

func (r *rig) configText() string {
	text, _ := os.ReadFile(r.home.Config)
	return string(text)
}

func TestAdminsAddAndRemoveServers(t *testing.T) {
	r := newRig(t, obedient, annIsAdmin+" # a comment", `auto_approve = ["*"]`)
	r.env = append(r.env, "OWNERS=private")
	r.start()
	added, before := mcptest.NewBackend(t, mcptest.Script{}), r.configText()

	r.want(bob, addCall("new", added), "only for the admins")
	lacks(t, strings.Join(r.lastRequest().Tools, " "), "add_mcp_server", "remove_mcp_server")
	r.want(bob, `run remove_mcp_server {"name":"a"}`, "only for the admins")
	r.want(ann, addCall("a", added), "already has a backend")
	r.want(ann, addCall("a b", added), "letters, digits")
	r.want(ann, `call add_mcp_server {"name":"new","command":"no-such-program"}`, "not on PATH")
	thread := r.ask(ann, addCall("new", added))
	r.press(ann, thread, "Deny")
	contains(t, r.answer(general, thread), "denied")
	if len(added.Starts()) > 0 || r.configText() != before {
		t.Fatalf("without approval: %d starts, and the config is\n%s", len(added.Starts()), r.configText())
	}

	prompt := r.wantApproved(addCall("new", added, "${OWNERS}", "$${OWNERS}"), "Added new, with the tools new__look, new__work")
	contains(t, string(prompt.Blocks), filepath.Base(added.Binary), "${OWNERS}")
	if got := added.Starts()[0].Args; !slices.Equal(got, []string{"${OWNERS}", "$${OWNERS}"}) {
		t.Errorf("the server was started with %q", got)
	}
	r.want(bob, "call new__look {}", "got: ")
	r.want(bob, "call list_mcp_servers {}", "a (2 tools)", "new (2 tools)")

	r.wantApproved(`call remove_mcp_server {"name":"new"}`, "Removed new")
	r.want(bob, "call new__look {}", "unknown tool")
	if r.configText() != before {
		t.Errorf("the config is now\n%s", r.configText())
	}
}

func TestByDefaultTheWorkspaceGetsNoneOfTheOwnersBackends(t *testing.T) {
	r := newRig(t, obedient, annIsAdmin)
	project := mcptest.NewBackend(t, mcptest.Script{})
	if err := os.WriteFile(filepath.Join(r.home.Work, "socratic.toml"), []byte(project.Entry("project")), 0o600); err != nil {
		t.Fatal(err)
	}
	r.home.Run("trust")
	r.source.Path = ""
	r.start()
	before := r.configText()
	r.want(ann, "call a__look {} & project__look {} & list_mcp_servers {}", `unknown tool "a__look"`, `unknown tool "project__look"`, "no MCP servers")
	r.want(ann, `call remove_mcp_server {"name":"a"}`, `no server "a"`)
	r.wantApproved(addCall("new", mcptest.NewBackend(t, mcptest.Script{})), "Added new")

	r.stop()
	r.start().want(bob, "call new__look {}", "got: ")
	if want := []string{"list_mcp_servers", "read_earlier_messages", "summarize_channel", "new__look", "new__work"}; !slices.Equal(r.lastRequest().Tools, want) {
		t.Errorf("after a restart the tools are %q", r.lastRequest().Tools)
	}
	if n := len(r.backend.Starts()) + len(project.Starts()); n > 0 || r.configText() != before {
		t.Errorf("the owner's backends started %d times, and the config is\n%s", n, r.configText())
	}
}

func TestAProfileChoosesTheBackends(t *testing.T) {
	r := newRig(t, obedient)
	r.configure(annIsAdmin, `profile = "team"`, "[profiles.team]", `backends = ["shared"]`, mcptest.NewBackend(t, mcptest.Script{}).Entry("shared"))
	r.source.Path = ""
	r.start()
	r.want(ann, "call a__look {} & shared__look {}", "failed: unknown tool", "got: ")
	r.want(ann, `call remove_mcp_server {"name":"a"}`, `no server "a"`)
	r.wantApproved(addCall("new", mcptest.NewBackend(t, mcptest.Script{})), "with the tools new__look")
	lacks(t, r.want(ann, "call list_mcp_servers {}", "shared (", "new ("), "a (")
	r.wantCalls(0)
}

func TestPermissionsMeantForOtherBackendsDoNotApply(t *testing.T) {
	r := newRig(t, obedient, `users = ["U0ANN"]`, `profile = "team"`, "[profiles.team]", `backends = ["a"]`).start()
	r.configure(`profile = "harmless"`, "[profiles.team]", `backends = ["a"]`, "[profiles.harmless]", "backends = []")
	mcptest.Eventually(t, "the reload", func() bool { return strings.Contains(r.logged(), "config was") })
	r.AwaitReply(general, r.ask(bob, "call a__look {}"), "not among the people")
	r.wantCalls(0)
}
