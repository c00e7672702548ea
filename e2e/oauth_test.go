//go:build unix

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/internal/oauthtest"
)

// withBrowser gives a home a $BROWSER that writes down its page, and returns where.
func withBrowser(t *testing.T, h *mcptest.Home) (pageFile string) {
	dir := t.TempDir()
	script, pageFile := filepath.Join(dir, "browser"), filepath.Join(dir, "browser.page")
	must(t, os.WriteFile(script, []byte(`printf '%s\n' "$1" > "$0.page"`), 0o600))
	h.Env = append(h.Env, "BROWSER=sh "+script)
	return pageFile
}

// logIn runs login, consents on the page that its browser is given, and returns what it printed.
func logIn(t *testing.T, h *mcptest.Home, pageFile string) string {
	t.Helper()
	var out strings.Builder
	cmd := h.Command("login", "far", "--no-keyring")
	cmd.Stdout, cmd.Stderr = &out, &out
	must(t, cmd.Start())
	defer cmd.Process.Kill() //nolint:errcheck // it has ended, unless the test has failed
	var page []byte
	mcptest.Eventually(t, "the browser is started", func() bool {
		page, _ = os.ReadFile(pageFile)
		return strings.HasSuffix(string(page), "\n")
	})
	must(t, os.Remove(pageFile))
	must(t, oauthtest.Browse(strings.TrimSpace(string(page))))
	if err := cmd.Wait(); err != nil {
		t.Fatalf("login: %v\n%s", err, &out)
	}
	return out.String()
}

func TestOneLoginServesEveryWindow(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{withSessions, stateless, oldSSE} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			provider := oauthtest.NewProvider(t)
			f := newFar(t, kind, provider.Protect)
			h := mcptest.NewHome(t, f.entry())
			pageFile := withBrowser(t, h)

			windows := []*client{h.Connect(), h.Connect(), h.Connect()}
			for _, c := range windows {
				lists(t, c)
			}
			for range 8 { // more than would open the breaker
				fails(t, beginFar(windows[0], "{}").Wait(), "`socratic-shell login far`")
			}
			if _, err := os.Stat(pageFile); err == nil || provider.Requests("/register") > 0 {
				t.Fatal("a login was begun unasked")
			}

			seen := logIn(t, h, pageFile)
			holds(t, seen, "Logged in to far")
			inTime := deadline(t, time.Second)
			for _, c := range windows {
				awaitList(t, c, 0, "far__work")
				farWorks(t, c, "")
			}
			inTime("the list after a login")

			provider.Expire()
			var calls []*mcptest.Pending
			for i := range 12 {
				calls = append(calls, beginFar(windows[i%len(windows)], `{"label":"fresh"}`))
			}
			for _, call := range calls {
				equal(t, "the result", call.Wait().Text(), "fresh")
			}
			equal(t, "refreshes", provider.Requests("refresh_token"), 1)

			holds(t, h.Run("logout", "far"), "Logged out of far")
			fails(t, beginFar(windows[1], "{}").Wait(), "`socratic-shell login far`")
			equal(t, "the calls that ran", len(f.runs()), len(windows)+len(calls))
			seen += logIn(t, h, pageFile)
			farWorks(t, windows[1], "again")

			for _, c := range windows {
				c.Close()
				seen += c.Stderr()
			}
			for _, path := range written(t, h) {
				if text, _ := os.ReadFile(path); filepath.Base(filepath.Dir(path)) != "logins" {
					seen += string(text)
				}
			}
			for _, token := range provider.Issued() {
				equal(t, "a token was shown or logged", strings.Contains(seen, token), false)
			}
		})
	}
}

func TestLoginOutlastsItsProvidersOutage(t *testing.T) {
	t.Parallel()
	provider := oauthtest.NewProvider(t)
	f := newFar(t, withSessions, provider.Protect)
	h := mcptest.NewHome(t, f.entry())
	logIn(t, h, withBrowser(t, h))
	c := h.Connect()
	farWorks(t, c, "before")
	provider.Override("/token", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	provider.Expire()
	for range 3 { // each counts as one failure, however often it was tried, so the breaker stays closed
		fails(t, beginFar(c, "{}").Wait(), "could not be refreshed", "502")
	}
	provider.Override("/token", nil)
	farWorks(t, c, "after")
	equal(t, "the calls that ran", f.runs(), []string{"after", "before"})
}

func TestLoginNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	h := mcptest.NewHome(t, newFar(t, withSessions).entry(), healthy(t).Entry("near"))
	pageFile := withBrowser(t, h)
	for name, want := range map[string]string{"fra": `"far"`, "near": "only a remote backend", "far": "does not ask for a login"} {
		out, err := h.Command("login", name).CombinedOutput()
		equal(t, "login "+name+" fails", err != nil, true)
		holds(t, string(out), want)
	}
	if _, err := os.Stat(pageFile); err == nil {
		t.Error("a browser was started")
	}
	holds(t, h.Run("logout", "far"), "has no login")
}
