package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

func TestEditedEntryDoesNotUseTheSavedTools(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]func(*testing.T, *backend) string{
		"binary": func(t *testing.T, b *backend) string {
			link := filepath.Join(t.TempDir(), "server")
			must(t, os.Symlink(b.Binary, link))
			b.Binary = link
			return b.Entry("alpha")
		},
		"args": func(_ *testing.T, b *backend) string {
			b.Args = append(b.Args, "--more")
			return b.Entry("alpha")
		},
		"env": func(_ *testing.T, b *backend) string { return b.Entry("alpha", `env = { MODE = "more" }`) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := healthy(t)
			h := prime(t, mcptest.NewHome(t, b.Entry("alpha")), b)
			b.Rewrite(script{Tools: mcptest.Named("new")})
			h.Configure(edit(t, b))
			lists(t, h.Connect(), "alpha__new")
		})
	}
}

func TestUpgradeIsNoticedWhenTheBackendRuns(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	h := prime(t, mcptest.NewHome(t, b.Entry("alpha")), b)
	b.Rewrite(script{Tools: mcptest.Named("work", "new")})
	c := h.Connect()
	lists(t, c, "alpha__look", "alpha__work")
	works(t, c.Call("alpha__work"))
	awaitList(t, c, 0, "alpha__new", "alpha__work")
	works(t, c.Call("alpha__new"))
	mcptest.Eventually(t, "a new session has the new tools", func() bool { return strings.Contains(h.Run("tools"), "alpha__new") })
}

func TestNewProjectIsNoColdStart(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	h := prime(t, mcptest.NewHome(t, b.Entry("alpha")), b)
	h.Work = t.TempDir()
	lists(t, h.Connect(), "alpha__look", "alpha__work")
	equal(t, "starts", len(b.Starts()), 1)
}

func TestDamagedCatalogIsRebuilt(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func([]byte) []byte{
		"cut short":   func(text []byte) []byte { return text[:len(text)/2] },
		"empty":       func([]byte) []byte { return nil },
		"garbage":     func([]byte) []byte { return []byte("\x00\xff garbage") },
		"other JSON":  func([]byte) []byte { return []byte("{}") },
		"a JSON null": func([]byte) []byte { return []byte("null") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := healthy(t)
			h := prime(t, mcptest.NewHome(t, b.Entry("alpha")), b)
			for _, path := range written(t, h) {
				text, err := os.ReadFile(path)
				must(t, err)
				must(t, os.WriteFile(path, damage(text), 0o600))
			}
			lists(t, prime(t, h, b).Connect(), "alpha__look", "alpha__work")
			equal(t, "starts in three sessions", len(b.Starts()), 2)
		})
	}
}

func TestFourFirstRunsAtOnce(t *testing.T) {
	t.Parallel()
	alpha, beta := mcptest.NewBackend(t, script{OnStart: []step{{Await: "all there"}}}), healthy(t)
	h := mcptest.NewHome(t, alpha.Entry("alpha"), beta.Entry("beta"))
	var clients []*client
	var asked []*mcptest.Pending
	for range 4 {
		clients = append(clients, h.Serve())
	}
	for _, c := range clients {
		asked = append(asked, c.Send(toolsList, "{"+mcptest.ModernMeta+"}"))
	}
	mcptest.Eventually(t, "no router waits for another", func() bool { return len(alpha.Running()) == 4 })
	alpha.Open("all there")
	for i, c := range clients {
		equal(t, "tools", len(asked[i].Wait().Result.Get("tools").Items()), 4)
		c.Close()
	}
	starts := len(alpha.Starts()) + len(beta.Starts())
	equal(t, "tools in the next session", len(h.Connect().Tools()), 4)
	equal(t, "starts", len(alpha.Starts())+len(beta.Starts()), starts)
}

func TestWeekOldListIsRefreshedInTheBackground(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	h := prime(t, mcptest.NewHome(t, b.Entry("alpha")), b)
	for _, path := range written(t, h) {
		text, err := os.ReadFile(path)
		must(t, err)
		aged := fmt.Appendf(nil, `"time":%q`, time.Now().AddDate(0, 0, -8).Format(time.RFC3339))
		must(t, os.WriteFile(path, regexp.MustCompile(`"time":"[^"]*"`).ReplaceAll(text, aged), 0o600))
	}
	b.Rewrite(script{Tools: mcptest.Named("new"), OnStart: []step{{Await: "listed"}}})
	c := h.Connect()
	lists(t, c, "alpha__look", "alpha__work")
	b.Open("listed")
	awaitList(t, c, 0, "alpha__new")
	awaitStopped(t, b)
}
