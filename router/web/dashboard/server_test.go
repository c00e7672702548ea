package dashboard_test

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/router"
	"github.com/socratic-shell/socratic-shell/router/web/dashboard"
)

func TestMain(m *testing.M) { os.Exit(mcptest.Run(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startPage runs `ui`, and returns the address that it prints.
func startPage(t *testing.T, h *mcptest.Home) string {
	cmd := h.Command("ui", "--no-open")
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		if cmd.Process.Signal(os.Interrupt) != nil {
			_, _ = cmd.Process.Kill(), cmd.Wait()
		} else if err := cmd.Wait(); err != nil {
			t.Errorf("ui ended with %v", err)
		}
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	return strings.TrimSpace(line)
}

// fetch takes headers as names and values in turn.
func fetch(t *testing.T, method, address, body string, headers ...string) (status int, text string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	must(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	if !strings.Contains(response.Header.Get("Content-Security-Policy"), "default-src 'none'") {
		t.Errorf("%s has no policy", address)
	}
	data, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(data)
}

func TestNothingIsDoneWithoutTheToken(t *testing.T) {
	t.Parallel()
	b := mcptest.NewBackend(t, mcptest.Script{})
	h := mcptest.NewHome(t, b.Entry("alpha", `env = { API_TOKEN = "hunter2hunter2" }`))
	before, _ := os.ReadFile(h.Config)
	address, err := url.Parse(startPage(t, h))
	must(t, err)
	root, token := "http://"+address.Host, "Bearer "+address.Query().Get("token")

	const body = `{"backend":"alpha","tool":"alpha__work","arguments":"{}","name":"new","words":["true"]}`
	for _, headers := range [][]string{
		nil,
		{"Authorization", "Bearer wrong"},
		{"Authorization", token, "Origin", "https://example.com"},
		{"Authorization", token, "Host", "example.com"},
	} {
		for _, route := range []string{"GET /", "GET /?token=", "GET /?ticket=", "GET /api/state", "GET /api/tools", "GET /api/log?backend=alpha", "POST /api/call", "POST /api/enable", "POST /api/add"} {
			method, path, _ := strings.Cut(route, " ")
			if status, text := fetch(t, method, root+path, body, headers...); status != 401 && status != 403 || strings.Contains(text, "alpha") {
				t.Errorf("%s with %q: %d %s", route, headers, status, text)
			}
		}
	}
	if after, _ := os.ReadFile(h.Config); string(after) != string(before) || len(b.Got("tools/call")) > 0 {
		t.Error("a refused request had an effect")
	}

	for _, route := range []string{"POST /api/call", "GET /api/state", "GET /api/tools"} {
		method, path, _ := strings.Cut(route, " ")
		if status, text := fetch(t, method, root+path, body, "Authorization", token); status != 200 || strings.Contains(text, "hunter2") {
			t.Errorf("%s with the token: %d %s", route, status, text)
		}
	}
	if status, text := fetch(t, "POST", root+"/api/approve", `{"backend":"alpha","ids":["stale"]}`, "Authorization", token); status != 400 {
		t.Errorf("an approval of what is not there: %d %s", status, text)
	}
}

func TestTheBrowsersAddressWorksOnce(t *testing.T) {
	t.Parallel()
	cfg, err := config.LoadText(config.Source{Home: t.TempDir(), NoProject: true}, []byte("[backends]\n"))
	must(t, err)
	r := router.New(cfg, router.Options{})
	defer r.Close()
	server, err := dashboard.Listen(r, 0)
	must(t, err)
	go server.Serve(t.Context()) //nolint:errcheck // the requests below would fail
	for _, want := range []int{200, 401} {
		if status, _ := fetch(t, "GET", server.OnceURL(), ""); status != want {
			t.Errorf("status %d, want %d", status, want)
		}
	}
}
