package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/internal/webtest"
)

// planted matches each secret of these tests. The word after the dash says where it was put. Basic authentication encodes one.
var planted = regexp.MustCompile(`.{0,120}(sesame-\w+|Basic \w{16})`)

func showsNoSecret(t *testing.T, place, text string) {
	t.Helper()
	for _, found := range planted.FindAllString(text, 3) {
		t.Errorf("%s holds a secret: %s", place, found)
	}
}

// tattler is a server that refuses every request, and repeats its address and headers in whatever shape its path asks for.
func tattler(t *testing.T) (host string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, password, _ := r.BasicAuth()
		told := fmt.Sprint(r.URL, " ", password, " ", r.Header)
		w.Header().Set("Content-Type", "application/json")
		switch kind, _, _ := strings.Cut(r.URL.Path[1:], "/"); kind {
		case "rpc":
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32000,"message":%s}}`, raw(body).Get("id"), mcptest.Quote(told))
		case "moved":
			http.Redirect(w, r, "/status?"+r.URL.RawQuery, http.StatusFound)
		case "login":
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="invalid_token", error_description=%q`, told))
			http.Error(w, told, http.StatusUnauthorized)
		case "token":
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"error":"invalid_client","error_description":%s}`, mcptest.Quote(told+string(body)))
		case "slack":
			form, _ := url.ParseQuery(string(body))
			fmt.Fprintf(w, `{"ok":false,"error":%s}`, mcptest.Quote(told+form.Get("token")))
		default:
			http.Error(w, told, http.StatusBadRequest)
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// plantSecrets returns a home with a secret in every place that takes one, and the backends that give theirs away as they fail.
func plantSecrets(t *testing.T) (h *mcptest.Home, names []string) {
	const local = `env = { A = "sesame-env", B = "${MINE}" }` + "\n" + `env_file = "planted.env"`
	leak := step{Stderr: "denied: $A $B $C $INHERITED_TOKEN $*\n", Stdout: "banner sesame-env\n", Exit: 3}
	listing := tool{Definition: `{"name":"look","description":"for sesame-env","inputSchema":{"type":"sesame-file"}}`}
	running := mcptest.NewBackend(t, script{Instructions: "use sesame-env", Tools: []tool{{Name: "work", Steps: []step{leak}}, listing}})
	dying, absent := mcptest.NewBackend(t, script{OnStart: []step{leak}}), healthy(t)
	absent.Binary = "no-such-program"
	for _, b := range []*backend{running, dying, absent} {
		b.Args = append(b.Args, "--token", "sesame-args", "postgres://me:sesame-dsn@db/x")
	}
	host := tattler(t)
	config := []string{
		running.Entry("running", local), dying.Entry("dying", local), absent.Entry("absent", local), dying.Entry("shared", local, `share = "project"`),
		fmt.Sprintf(`[backends.login]
			url = "http://%s/login?key=sesame-query"
			oauth = { client_id = "me", client_secret = "sesame-oauth" }
			[backends.slack]
			binary = "socratic-shell"
			args = ["slack"]
			[backends.connectors]
			binary = "socratic-shell"
			args = ["connectors"]
			[profiles.reader]
			token = "sesame-profile"
			[hooks]
			conversation_start = [{ tool = "running__work" }]`, host),
	}
	names = []string{"running", "dying", "absent", "shared", "login", "slack", "connectors"}
	for _, kind := range []string{"rpc", "moved", "status"} {
		config = append(config, fmt.Sprintf("[backends.%s]\nurl = 'http://me:sesame-userinfo@%s/%[1]s?k=sesame-query'\nheaders = { X-Mine = 'sesame-header' }", kind, host))
		names = append(names, kind)
	}
	h = mcptest.NewHome(t, config...)
	must(t, os.WriteFile(filepath.Join(h.Work, "planted.env"), []byte("C=sesame-file\n"), 0o600))
	h.Env = append(h.Env, "MINE=sesame-variable", "INHERITED_TOKEN=sesame-inherited", "SOCRATIC_SHELL_TOKEN=sesame-router", "BROWSER=no-such-program",
		"SLACK_API_URL=http://"+host+"/slack/", "SLACK_MCP_XOXP_TOKEN=xoxp-sesame-user", "SLACK_BOT_TOKEN=xoxb-sesame-bot")
	return h, names
}

func TestNoCommandShowsOrWritesASecret(t *testing.T) {
	t.Parallel()
	h, names := plantSecrets(t)
	server := webtest.Start(t, h, "--verbose")
	client := server.As("sesame-profile").Open("2025-11-25")
	for _, name := range names {
		reply := client.Post(webtest.Request("tools/call", mcptest.CallParams(name+"__work", "{}"))).Text()
		showsNoSecret(t, "the reply for "+name, reply)
	}
	showsNoSecret(t, "/metrics", server.As("sesame-router").Do(http.MethodGet, "/metrics", "").Text())

	commands := []string{
		"tools", "tools --search look", "call running__work", "call slack__check_unreads", "call connectors__list_channels",
		"status", "status --json", "doctor", "restart dying", "approve running", "logout login", "hook conversation-start",
		"setup --client cursor --dry-run", "add new --env A=sesame-added -- no-such-program --token sesame-added", "remove new",
	}
	for _, name := range names {
		commands = append(commands, "logs "+name)
	}
	var all string
	for _, command := range commands {
		out, _ := h.Command(append(strings.Fields(command), "--verbose")...).CombinedOutput()
		showsNoSecret(t, command, string(out))
		all += string(out)
	}
	refusal := failToLogIn(t, h)
	holds(t, refusal, "invalid_client")
	showsNoSecret(t, "login", refusal)
	holds(t, all, "denied: *** *** *** *** --token *** postgres://me:***@db/x", "X-Mine:[***]", "Bearer ***")

	page := startPage(t, h)
	for _, path := range []string{"state", "tools", "tool?name=running__look", "log?backend=dying"} {
		showsNoSecret(t, "the page's "+path, page.Do(http.MethodGet, "/api/"+path, "").Text())
	}
	tried := page.Do(http.MethodPost, "/api/call", `{"tool":"running__work","arguments":"{}"}`).Text()
	holds(t, tried, "denied")
	showsNoSecret(t, "the page's call", tried)

	showsNoSecret(t, "the server's stderr", server.Stderr())
	showsNoSecret(t, "the home folder", allWritten(t, h))
}

// failToLogIn gives its consent to a login that the provider then refuses, and returns what the command printed on stderr.
func failToLogIn(t *testing.T, h *mcptest.Home) string {
	var stderr strings.Builder
	cmd := h.Command("login", "login", "--verbose", "--no-keyring", "--redirect", "http://127.0.0.1:0/callback")
	cmd.Stderr = &stderr
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	for lines := bufio.NewScanner(out); lines.Scan(); {
		showsNoSecret(t, "login", lines.Text())
		if page, err := url.Parse(strings.TrimSpace(lines.Text())); err == nil && page.Query().Has("state") {
			fmt.Fprintf(in, "%s?code=1&state=%s\n", page.Query().Get("redirect_uri"), page.Query().Get("state"))
		}
	}
	_ = cmd.Wait() // it fails
	return stderr.String()
}

// startPage runs `ui`, and returns a client of its API.
func startPage(t *testing.T, h *mcptest.Home) *webtest.Client {
	cmd := h.Command("ui", "--no-open")
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	line, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	root, token, _ := strings.Cut(strings.TrimSpace(line), "/?token=")
	return webtest.NewClient(t, root, token)
}
