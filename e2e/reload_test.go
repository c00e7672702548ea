package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

const reloadTime = 3 * time.Second

func oneTool(t *testing.T) *backend {
	return mcptest.NewBackend(t, script{Tools: mcptest.Named("work")})
}

func TestEverySaveIsApplied(t *testing.T) {
	t.Parallel()
	for name, save := range map[string]func(*testing.T, *mcptest.Home, string){
		"renamed over": func(_ *testing.T, h *mcptest.Home, text string) { h.Configure(text) },
		"in place":     func(t *testing.T, h *mcptest.Home, text string) { must(t, os.WriteFile(h.Config, []byte(text), 0o600)) },
		"moved aside first": func(t *testing.T, h *mcptest.Home, text string) {
			must(t, os.Rename(h.Config, h.Config+"~"))
			must(t, os.WriteFile(h.Config, []byte(text), 0o600))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := oneTool(t)
			h := mcptest.NewHome(t, b.Entry("v0"))
			c := h.Connect()
			lists(t, c, "v0__work")
			for i := 1; i <= 3; i++ {
				told, inTime := len(c.Got(listChanged)), deadline(t, reloadTime)
				save(t, h, b.Entry(fmt.Sprint("v", i)))
				awaitList(t, c, told, fmt.Sprintf("v%d__work", i))
				inTime("the reload")
			}
		})
	}
}

func TestConfigBehindASymbolicLinkIsWatched(t *testing.T) {
	t.Parallel()
	b, h, target := oneTool(t), mcptest.NewHome(t), filepath.Join(t.TempDir(), "dotfile.toml")
	must(t, os.WriteFile(target, []byte(b.Entry("alpha")), 0o600))
	must(t, os.Symlink(target, h.Config))
	c := h.Connect()
	lists(t, c, "alpha__work")
	h.Configure(b.Entry("beta"))
	awaitList(t, c, 0, "beta__work")
}

func TestEditTouchesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	kept, removed, added := oneTool(t), oneTool(t), oneTool(t)
	h := prime(t, mcptest.NewHome(t, kept.Entry("kept"), removed.Entry("removed")), kept, removed)
	c := h.Connect()
	works(t, c.Call("removed__work"))
	pid := works(t, c.Call("kept__work")).Pid
	running := c.Begin("kept__work", step{Await: "edited"})

	h.Configure(added.Entry("added"), kept.Entry("kept"))
	awaitList(t, c, 0, "added__work", "kept__work")
	awaitStopped(t, removed)
	refused(t, c.Call("removed__work"), "-32602")
	works(t, c.Call("added__work"))
	kept.Open("edited")
	equal(t, "the running call's process", works(t, running.Wait()).Pid, pid)
	equal(t, "the next call's process", works(t, c.Call("kept__work")).Pid, pid)
	equal(t, "changes announced to the client", len(c.Got(listChanged)), 1)
}

func TestChangedBackendRestartsAfterItsCallsEnd(t *testing.T) {
	t.Parallel()
	b := oneTool(t)
	h := prime(t, mcptest.NewHome(t, b.Entry("alpha")), b)
	c := h.Connect()
	running := c.Begin("alpha__work", step{Await: "edited"})
	b.Await(toolsCall, 1)

	h.Configure(b.Entry("alpha", `env = { MODE = "new" }`), oneTool(t).Entry("marker"))
	awaitList(t, c, 0, "alpha__work", "marker__work")
	b.Open("edited")
	old := works(t, running.Wait()).Pid
	holds(t, strings.Join(startOf(t, b, c.Call("alpha__work")).Env, " "), "MODE=new")
	mcptest.Eventually(t, "the old process has ended", func() bool { return !mcptest.Alive(old) })
}

func TestNewDenyRuleHoldsAtOnce(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	h := mcptest.NewHome(t, b.Entry("alpha"))
	c := h.Connect()
	works(t, c.Call("alpha__work"))
	h.Configure(b.Entry("alpha", `deny = ["work"]`))
	awaitList(t, c, len(c.Got(listChanged)), "alpha__look")
	refused(t, c.Call("alpha__work"), "-32602")
	equal(t, "calls at the backend", len(b.Got(toolsCall)), 1)
}

func TestBrokenEditKeepsTheLastGoodConfig(t *testing.T) {
	t.Parallel()
	b := oneTool(t)
	h := prime(t, mcptest.NewHome(t, b.Entry("alpha")), b)
	c := h.Connect()
	pid := works(t, c.Call("alpha__work")).Pid

	h.Configure(b.Entry("alpha")[:30])
	mcptest.Eventually(t, "the fault is reported", func() bool { return strings.Contains(c.Stderr(), "socratic.toml") })
	equal(t, "the process", works(t, c.Call("alpha__work")).Pid, pid)

	h.Configure(b.Entry("alpha"), oneTool(t).Entry("beta"))
	awaitList(t, c, 0, "alpha__work", "beta__work")
	equal(t, "the process", works(t, c.Call("alpha__work")).Pid, pid)
}

func TestEditorThatEmptiesTheFileStopsNothing(t *testing.T) {
	t.Parallel()
	b := oneTool(t)
	h := prime(t, mcptest.NewHome(t, b.Entry("alpha")), b)
	c := h.Connect()
	pid := works(t, c.Call("alpha__work")).Pid
	text := b.Entry("alpha") + oneTool(t).Entry("beta")

	must(t, os.Truncate(h.Config, 0))
	time.Sleep(50 * time.Millisecond)
	must(t, os.WriteFile(h.Config, []byte(text), 0o600))
	awaitList(t, c, 0, "alpha__work", "beta__work")
	equal(t, "the process", works(t, c.Call("alpha__work")).Pid, pid)
}

func TestUnpinnedToolCanQueue(t *testing.T) {
	t.Parallel()
	b := mcptest.NewBackend(t, script{Tools: mcptest.Named("work")})
	h := prime(t, mcptest.NewHome(t, b.Entry("alpha", "max_concurrent = 1", "pin = true")), b)
	b.Rewrite(script{Tools: mcptest.Named("work", "more")})
	c := h.Connect()
	first := c.Begin("alpha__work", step{Await: "go"})
	b.Await(toolsCall, 1)
	h.Configure(b.Entry("alpha", "max_concurrent = 1"))
	awaitList(t, c, 0, "alpha__more", "alpha__work")
	second := c.Begin("alpha__more")
	answers(t, c)
	b.Open("go")
	works(t, first.Wait())
	works(t, second.Wait())
}
