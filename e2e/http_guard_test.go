package e2e

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/internal/webtest"
)

func TestHTTPGuardLetsNothingThrough(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	server := webtest.Start(t, mcptest.NewHome(t, "[router]\nmax_message_size = \"100KB\"", b.Entry("alpha")))
	c := server.As(webtest.Token)
	for _, test := range []struct {
		header, value string
		status        int
	}{
		{"Authorization", "", 401}, {"Authorization", "Bearer ", 401}, {"Authorization", "Bearer " + webtest.Token + "x", 401},
		{"Authorization", "Basic " + webtest.Token, 401}, {"Origin", "https://elsewhere.invalid", 403}, {"Origin", "null", 403},
		{"Origin", "http://localhost:1", 403}, {"Host", "elsewhere.invalid", 403},
	} {
		for _, response := range []*webtest.Response{
			c.Post(webtest.Initialize(legacyEra), test.header, test.value), c.Modern(modernCall(), test.header, test.value),
			c.Do("GET", "/sse", "", test.header, test.value), c.Do("POST", "/sse?sessionId=x", pingRequest, test.header, test.value),
			c.Do("GET", "/metrics", "", test.header, test.value),
		} {
			equal(t, test.header+": "+test.value, response.Status, test.status)
			equal(t, "it has a challenge", strings.HasPrefix(response.Header.Get("WWW-Authenticate"), "Bearer"), test.status == 401)
		}
	}

	large := modernCall(step{Note: strings.Repeat("x", 110_000)})
	holds(t, hasStatus(t, c.Modern(large), 413).Text(), "max_message_size")
	hasStatus(t, c.Modern(large, "Authorization", ""), 401)
	unmeasured, err := c.Try("POST", "/mcp", io.MultiReader(strings.NewReader(string(large))), webtest.Mirror(large)...)
	must(t, err)
	hasStatus(t, unmeasured, 413)

	equal(t, "health", hasStatus(t, c.Do("GET", "/healthz", "", "Authorization", ""), 200).Text(), "ok\n")
	equal(t, "starts", len(b.Starts()), 0)
}

func TestHTTPLetsInTheOriginsAndHostsThatAreNamed(t *testing.T) {
	t.Parallel()
	const page = "https://app.invalid"
	_, _, c := serveHTTP(t, script{}, "--allow-origin", page, "--allow-host", "mcp.invalid")
	asked := c.Do("OPTIONS", "/mcp", "", "Origin", page, "Authorization", "", "Access-Control-Request-Headers", "authorization,mcp-name")
	equal(t, "the headers that a page may send", hasStatus(t, asked, 204).Header.Get("Access-Control-Allow-Headers"), "authorization,mcp-name")
	response := c.Modern(modernCall(), "Origin", page, "Host", "mcp.invalid")
	equal(t, "who may read the response", response.Header.Get("Access-Control-Allow-Origin"), page)
	works(t, response.Reply())
	hasStatus(t, c.Modern(modernCall(), "Origin", page, "Authorization", ""), 401)
	hasStatus(t, c.Do("OPTIONS", "/mcp", "", "Origin", "https://other.invalid"), 403)
}

func TestHTTPTokenIsMadeOnceAndShownNowhere(t *testing.T) {
	t.Parallel()
	h := mcptest.NewHome(t, healthy(t).Entry("alpha"))
	h.Env = append(h.Env, "SOCRATIC_SHELL_TOKEN=")
	first, path := webtest.Start(t, h), filepath.Join(h.Dir, "http-token")
	text, err := os.ReadFile(path)
	must(t, err)
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the token's file: %v, %v", info.Mode(), err)
	}
	token := strings.TrimSpace(string(text))
	for _, server := range []*webtest.Server{first, webtest.Start(t, h)} {
		hasStatus(t, server.As("").Modern(modernCall()), 401)
		works(t, server.As(token).Modern(modernCall()).Reply())
		holds(t, server.Stderr(), path)
		equal(t, "the token is in the log", strings.Contains(server.Stderr(), token), false)
	}
}

const readerProfile = "[profiles.reader]\nbackends = [\"alpha\"]\ndeny = [\"*__work\"]\n"

func listOverHTTP(c *webtest.Client) (names []string) {
	for _, tool := range c.Modern(webtest.Request(toolsList, objectOf(modernMeta))).Reply().Result.Get("tools").Items() {
		names = append(names, tool.Get("name").Text())
	}
	return names
}

func TestHTTPTokenChoosesItsProfile(t *testing.T) {
	t.Parallel()
	alpha, beta := healthy(t), healthy(t)
	h := mcptest.NewHome(t, alpha.Entry("alpha"), beta.Entry("beta"), readerProfile+`token = "${READER_TOKEN}"`, "[profiles.wide]\ntoken = \"wide-token\"")
	h.Env = append(h.Env, "READER_TOKEN=reader-token")
	server := webtest.Start(t, h)
	equal(t, "the owner's tools", len(listOverHTTP(server.As(webtest.Token))), 4)
	equal(t, "the reader's tools", listOverHTTP(server.As("reader-token")), []string{"alpha__look"})
	refused(t, server.As("reader-token").Modern(modernCall()).Reply(), "-32602")
	refused(t, server.As("reader-token").Open(legacyEra).Post(webtest.Request(toolsCall, `{"name":"beta__look"}`)).Reply(), "-32602")
	equal(t, "calls", len(alpha.Got(toolsCall))+len(beta.Got(toolsCall)), 0)
	for _, start := range alpha.Starts() {
		if env := strings.Join(start.Env, "\n"); strings.Contains(env, webtest.Token) || strings.Contains(env, "reader-token") {
			t.Errorf("a backend was given a client's token:\n%s", env)
		}
	}

	narrow := webtest.Start(t, h, "--profile", "reader")
	equal(t, "the tools with --profile", listOverHTTP(narrow.As(webtest.Token)), []string{"alpha__look"})
	hasStatus(t, narrow.As("wide-token").Modern(modernCall()), 401)
}

func TestHTTPRevokedTokenLosesItsSessions(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	h := mcptest.NewHome(t, b.Entry("alpha"), "[profiles.guest]\ntoken = \"old-token\"")
	server := webtest.Start(t, h)
	owner, guest := server.As(webtest.Token).Open(legacyEra), server.As("old-token").Open(legacyEra)
	ownerPid, guestPid := works(t, owner.Post(legacyCall()).Reply()).Pid, works(t, guest.Post(legacyCall()).Reply()).Pid
	stream, call := guest.Do("GET", "/mcp", ""), server.As("old-token").Modern(modernCall(step{Progress: "on"}, mcptest.Hang))

	h.Configure(b.Entry("alpha"), "[profiles.guest]\ntoken = \"new-token\"")
	stream.All()
	fails(t, call.Reply())
	hasStatus(t, guest.Post(pingRequest), 401)
	hasStatus(t, guest.Post(pingRequest, "Authorization", "Bearer new-token"), 404)
	mcptest.Eventually(t, "the guest's backend has ended", func() bool { return !mcptest.Alive(guestPid) })
	works(t, server.As("new-token").Modern(modernCall()).Reply())
	equal(t, "the owner's backend", works(t, owner.Post(legacyCall()).Reply()).Pid, ownerPid)
}

func TestHTTPNothingCrossesBetweenCredentials(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	server := webtest.Start(t, mcptest.NewHome(t, b.Entry("alpha", `cache_ttl = "1h"`), "[profiles.guest]\ntoken = \"guest-token\""))
	const asGuest = "Bearer guest-token"

	owner := server.As(webtest.Token).Open(legacyEra)
	endpoint := string(owner.Do("GET", "/sse", "").Event())
	for _, method := range []string{"POST", "GET", "DELETE"} {
		hasStatus(t, owner.Do(method, "/mcp", legacyCall(), "Authorization", asGuest), 404)
	}
	hasStatus(t, owner.Do("POST", endpoint, legacyCall(), "Authorization", asGuest), 404)
	equal(t, "calls", len(b.Got(toolsCall)), 0)

	// Another session has the same ids, and can neither answer this one's question nor cancel its call.
	other := server.As(webtest.Token).Open(legacyEra)
	call := owner.Post(legacyCall(formQuestion))
	question := call.Next()
	other.Post(answerTo(question, `{"action":"decline"}`))
	other.Post(`{"jsonrpc":"2.0","method":"` + cancelled + `","params":{"requestId":1}}`)
	owner.Post(answerTo(question, accepted))
	equal(t, "the answers", works(t, call.Reply()).Answers, []raw{accepted})

	modern, guest := server.As(webtest.Token), server.As("guest-token")
	look, pids := webtest.Request(toolsCall, mcptest.CallParams("alpha__look", "{}", modernMeta)), map[int]bool{}
	for _, c := range []*webtest.Client{modern, modern, guest} {
		pids[works(t, c.Modern(look).Reply()).Pid] = true
	}
	equal(t, "processes that answered two credentials", len(pids), 2)
	state := modern.Modern(modernCall(formQuestion)).Reply().Result.Get("requestState")
	refused(t, guest.Modern(webtest.Request(toolsCall, mcptest.CallParams("alpha__work", "{}", modernMeta, `"requestState":`+state))).Reply(), "-32602")
}

func TestHTTPSessionsAreLimitedForEachToken(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, mcptest.NewHome(t, healthy(t).Entry("alpha"), "[profiles.guest]\ntoken = \"guest-token\""), "--max-sessions", "2")
	c, first := server.As(webtest.Token), server.As(webtest.Token).Open(legacyEra)
	works(t, c.Modern(modernCall()).Reply())
	hasStatus(t, c.Do("GET", "/sse", ""), 200)
	holds(t, hasStatus(t, c.Post(webtest.Initialize(legacyEra)), 429).Text(), "--max-sessions")
	hasStatus(t, c.Do("GET", "/sse", ""), 429)
	server.As("guest-token").Open(legacyEra)
	first.Do("DELETE", "/mcp", "")
	c.Open(legacyEra)
}

func TestHTTPIdleSessionsEndWithTheirBackends(t *testing.T) {
	t.Parallel()
	b, server, modern := serveHTTP(t, script{}, "--session-timeout", "1500ms")
	listening := server.As(webtest.Token).Open(legacyEra)
	listening.Do("GET", "/mcp", "")
	dropped := server.As(webtest.Token).Open(legacyEra)
	dropped.Post(legacyCall(step{Progress: "on"}, mcptest.Hang)).Close()
	server.As(webtest.Token).Open(legacyEra).Post(legacyCall(formQuestion)).Close() // nobody will answer
	idle := server.As(webtest.Token).Open(legacyEra)

	for _, pid := range []int{works(t, idle.Post(legacyCall()).Reply()).Pid, works(t, modern.Modern(modernCall()).Reply()).Pid} {
		mcptest.Eventually(t, "an idle session's backend has ended", func() bool { return !mcptest.Alive(pid) })
	}
	mcptest.Eventually(t, "only the backend that has work to do still runs", func() bool { return len(b.Running()) == 1 })
	hasStatus(t, idle.Post(pingRequest), 404)
	hasStatus(t, listening.Post(pingRequest), 200)
	hasStatus(t, dropped.Post(pingRequest), 200)
	works(t, modern.Modern(modernCall()).Reply())
}
