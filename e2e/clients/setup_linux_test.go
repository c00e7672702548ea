package clients

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/home"
	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

// This test needs no AI tool, only its file.
func TestSetupFromAShell(t *testing.T) {
	t.Parallel()
	h := mcptest.NewHome(t)
	const long = "a_tool_whose_name_is_too_long_to_be_listed_as_it_is"
	server := mcptest.NewBackend(t, mcptest.Script{Tools: mcptest.Named("read", long)})
	locked := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer locked.Close()
	file := filepath.Join(filepath.Dir(h.Dir), ".gemini", "settings.json")
	settings := encode(object{"mcpServers": object{
		"gh":     object{"command": server.Binary, "args": server.Args, "excludeTools": []string{long}},
		"locked": object{"httpUrl": locked.URL, "headers": object{"X-Team": "web"}},
	}})
	if err := home.WriteFile(file, []byte(settings)); err != nil {
		t.Fatal(err)
	}
	answer := func(text string, args ...string) (string, error) {
		cmd := h.Command(append([]string{"setup"}, args...)...)
		cmd.Stdin = strings.NewReader(text)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}

	for _, c := range []struct{ answer, flag, want string }{
		{"n\n", "--client=gemini", "Nothing was changed"},
		{"y\n", "--dry-run", "Nothing was changed"},
		{"", "--client=gemini", "pass --yes"},
		{"y\n", "--client=gemmini", `did you mean "gemini"`},
	} {
		out, _ := answer(c.answer, c.flag)
		if now, _ := os.ReadFile(file); !strings.Contains(out, c.want) || string(now) != settings || len(server.Starts()) > 0 {
			t.Fatalf("%+v changed or started something, or said:\n%s", c, out)
		}
	}

	if out, err := answer("y\ny\n"); err != nil || !strings.Contains(out, `"locked" stays: the AI tool holds its login`) {
		t.Fatalf("%v:\n%s", err, out)
	}
	started := len(server.Starts())
	tools := h.Run("tools", "--profile", "gemini")
	if !strings.Contains(tools, "gh__read") || strings.Contains(tools, "gh__a_tool") || len(server.Starts()) != started {
		t.Errorf("after %d more starts, the tools are:\n%s", len(server.Starts())-started, tools)
	}
	if out := h.Run("setup", "--dry-run"); !strings.Contains(out, "Nothing to change") {
		t.Errorf("a second run says:\n%s", out)
	}
	if out := h.Run("call", "socratic_shell_project_setup", `{"clients": ["zed"]}`); !strings.Contains(out, "context_servers") {
		t.Errorf("project_setup says:\n%s", out)
	}

	h.Run("setup", "--undo")
	if now, _ := os.ReadFile(file); string(now) != settings {
		t.Errorf("after undo: %s", now)
	}
	if out := h.Run("call", "--config", file, "gh__read"); !strings.Contains(out, `"read"`) {
		t.Errorf("with the tool's own file as the config: %s", out)
	}
}
