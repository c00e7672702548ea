//go:build unix

package dashboard_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

const markup = `<img id=planted src=x onerror=document.title=1>`

func described(description string) mcptest.Script {
	definition := fmt.Sprintf(`{"name":"work","description":%s,"inputSchema":{"type":"object","required":["count"],`+
		`"properties":{"count":{"type":"integer","description":%[1]s}}}}`, mcptest.Quote(description))
	return mcptest.Script{Tools: []mcptest.Tool{{Name: "look"}, {Name: "work", Definition: mcptest.JSON(definition)}}}
}

func TestThePageInChromium(t *testing.T) {
	alpha, beta, extra := mcptest.NewBackend(t, described(markup)), mcptest.NewBackend(t, mcptest.Script{}), mcptest.NewBackend(t, mcptest.Script{})
	h := mcptest.NewHome(t, "# my comment", alpha.Entry("alpha", "pin = true"), beta.Entry("beta", `share = "user"`))
	c := h.Serve()
	c.Initialize(markup)
	first := c.Call("alpha__work", mcptest.Step{Stderr: markup + "\n"}).Echo().Pid
	c.Call("beta__work", mcptest.Step{Result: `{"content":[],"isError":true}`})
	c.Begin("beta__work", mcptest.Hang)
	p := openTab(t, startPage(t, h))
	inertly := func(name, selector string) {
		t.Helper()
		if p.await(selector, markup); p.eval(`document.getElementById("planted") !== null || document.title === "1"`) != "false" {
			t.Errorf("%s took a backend's text for markup", selector)
		}
		p.photograph(name)
	}

	p.await("#backends", "alpha", "ready", "pinned", "shared")
	p.await("#live", "beta__work", "running", "alpha__work")
	p.await("#figures", "1 failed (50.0%)")
	p.await("#calls-chart", "1 failed")
	p.await("#latency-chart", "p95")
	p.photograph("overview")

	p.click(`#backends [data-action=showBackend][data-value=alpha]`)
	inertly("backend", "#log")
	alpha.Rewrite(described("now " + markup))
	p.click(`#backend-dialog [data-action=restart]`)
	p.await("#toast", "Restarted alpha in 1 session")
	if pid := c.Call("alpha__look").Echo().Pid; pid == first || pid == 0 {
		t.Errorf("process %d answers after the restart of %d", pid, first)
	}
	p.click(`#backend-dialog [data-action=close]`)

	p.click(`#notices a`)
	inertly("changes", "#view-changes .added")
	if _, listed := c.Tools()["alpha__work"]; listed {
		t.Error("the changed tool is listed before it is approved")
	}
	p.click(`[data-action=approve]`)
	p.await("#view-changes", "No tool has changed")
	if reply := c.Call("alpha__work"); reply.Failed() {
		t.Errorf("after the approval: %s", reply)
	}

	p.click(`a[href="#sessions"]`)
	p.await("#view-sessions", "Shared", "beta", fmt.Sprint(c.Process.Pid))
	inertly("sessions", "#view-sessions")

	p.click(`a[href="#tools"]`)
	p.fill("#tool-filter", "now img")
	p.await("#tool-count", "1 tool, about")
	inertly("tools", "#tools")
	p.click(`#tools [data-action=showTool]`)
	p.await("#tool-detail", "count", "required", markup)
	p.fill("#arguments", "{not json")
	p.click("#try .primary")
	p.await("#result", "must be one JSON object")
	p.fill("#arguments", `{"count": 12345678901234567890}`)
	p.click("#try .primary")
	p.await("#result", "12345678901234567890")
	p.fill("#arguments", string(mcptest.Do(mcptest.Step{Text: markup})))
	p.click("#try .primary")
	inertly("try", "#result")
	p.click(`#tool-dialog [data-action=close]`)

	p.click(`a[href="#overview"]`)
	for _, action := range []string{"disable", "enable"} {
		p.click(`#backends [data-value=alpha][data-action=` + action + `]`)
		mcptest.Eventually(t, "the session follows", func() bool { return (c.Tools()["alpha__look"] != "") == (action == "enable") })
	}
	p.click(`[data-action=showAdd]`)
	p.fill("#add-name", "alpha")
	p.fill("#add-command", `"`+strings.Join(append([]string{extra.Binary}, extra.Args...), `" "`)+`" 'two words'`)
	p.fill("#add-settings", "MODE=quick")
	p.click("#add .primary")
	p.await("#add-error", "alpha")
	p.photograph("add")
	p.fill("#add-name", "extra")
	p.click("#add .primary")
	p.await("#backend-detail", "2 tools")
	if args := extra.Starts()[0].Args; len(args) != 1 || args[0] != "two words" {
		t.Errorf("the new backend got the arguments %q", args)
	}
	if text, _ := os.ReadFile(h.Config); !strings.Contains(string(text), "# my comment") || !strings.Contains(string(text), "quick") {
		t.Errorf("the config is now:\n%s", text)
	}
}

func TestALongListIsShownInParts(t *testing.T) {
	var names, entries []string
	for i := range 5000 {
		names = append(names, fmt.Sprint("tool", i))
	}
	for i := range 499 {
		entries = append(entries, fmt.Sprintf("[backends.spare%d]\nbinary = 'spare'\nenabled = false", i))
	}
	b := mcptest.NewBackend(t, mcptest.Script{Tools: mcptest.Named(names...)})
	p := openTab(t, startPage(t, mcptest.NewHome(t, append(entries, b.Entry("big"))...)))
	p.await("#backends", "450 left")
	p.fill("#backend-filter", "spare498")
	p.await("#backends", "spare498")
	p.click(`a[href="#tools"]`)
	p.await("#tools", "4900 left")
	p.click(`[data-action=moreTools]`)
	p.await("#tools", "4800 left")
	p.fill("#tool-filter", "tool4999")
	p.await("#tools", "big__tool4999")
}
