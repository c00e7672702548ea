package bot_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/config"
	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

const routerToken = config.TokenVariable + "=0123456789abcdef0123456789abcdef"

// serveHTTP starts a router of its own for the rig's backend, and returns its address.
func (r *rig) serveHTTP(address string, flags ...string) (string, *mcptest.Client) {
	home := mcptest.NewHome(r.t, r.backend.Entry("a"))
	home.Env = append(home.Env, routerToken)
	router := home.Serve(append(flags, "--http", address)...)
	r.t.Cleanup(func() { _ = router.Process.Kill() })
	var found []string
	mcptest.Eventually(r.t, "the router to listen", func() bool {
		found = regexp.MustCompile(`http://(\S+)/mcp`).FindStringSubmatch(router.Stderr())
		return found != nil
	})
	return found[1], router
}

func (r *rig) useRouterAt(address string, lines ...string) {
	r.home.Configure(fmt.Sprintf("[bot]\nrouter_url = \"http://%s/mcp\"\n", address), strings.Join(lines, "\n"))
	r.env, r.router = append(r.env, routerToken), ""
}

func TestARouterByURL(t *testing.T) {
	r := newRig(t, obedient)
	address, router := r.serveHTTP("127.0.0.1:0")
	r.useRouterAt(address, annIsAdmin)
	r.env = append(r.env, config.TokenVariable+"=wrong")
	contains(t, fmt.Sprint(r.run(t.Context())), "no connection to the router", "Unauthorized")
	r.env = append(r.env, routerToken)
	r.start()
	r.want(ann, "call list_mcp_servers {}", "a__look, a__work")
	r.want(ann, addCall("new", r.backend), "runs elsewhere")
	thread := r.ask(ann, "call a__look "+do(asking("")))
	r.press(ann, thread, "Accept")
	contains(t, string(r.answerGot(thread)), "accept")

	_ = router.Process.Kill()
	router.Exit()
	r.serveHTTP(address)
	r.want(ann, "call a__look {}", "got: ")
}

func TestARouterThatIsItselfInSearchMode(t *testing.T) {
	r := newRig(t, obedient)
	r.backend.Rewrite(manyTools())
	address, _ := r.serveHTTP("127.0.0.1:0", "--tool-mode", "search")
	r.useRouterAt(address, searchRule)
	r.start().checkSearchMode()
}
