package e2e

import (
	"slices"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

func TestEachSideGetsOnlyItsOwnErasMembers(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		b := mcptest.NewBackend(t, script{Era: p.era})
		c := speak(t, p.revision, `{"sampling":{},"extensions":{"`+specKey+`tasks":{}}}`, b.Entry("alpha"))
		only := func(modern bool, value raw) raw { return map[bool]raw{true: value}[modern] }

		result := c.call("alpha__work").Result
		equal(t, "resultType", result.Get("resultType"), only(p.modernClient(), `"complete"`))
		equal(t, "the server's name", result.Get("_meta", specKey+"serverInfo", "name"), only(p.modernClient(), `"socratic-shell"`))
		for _, method := range []string{toolsList, "prompts/list", "resources/list", "resources/templates/list"} {
			list := c.request(method).Result
			equal(t, method+": cache hints", list.Get("ttlMs")+list.Get("cacheScope"), only(p.modernClient(), `0"private"`))
		}

		const served = `{"sampling":{}}`
		meta := lastGot(t, b, toolsCall).Params.Get("_meta")
		equal(t, "the call's revision", meta.Get(specKey+"protocolVersion"), only(p.modernBackend(), `"`+modernEra+`"`))
		equal(t, "the call's capabilities", meta.Get(specKey+"clientCapabilities"), only(p.modernBackend(), served))
		equal(t, "the call's client", meta.Get(specKey+"clientInfo", "name"), only(p.modernBackend(), `"speaker"`))
		if !p.modernBackend() {
			equal(t, "the capabilities for the catalog", b.Await("initialize", 1).Params.Get("capabilities"), everyCapability)
			equal(t, "the capabilities for the client", lastGot(t, b, "initialize").Params.Get("capabilities"), served)
		}
	})
}

func TestEachEraHasItsOwnMethods(t *testing.T) {
	t.Parallel()
	b := healthy(t)
	c := speak(t, modernEra, "{}", b.Entry("alpha"))
	for _, method := range []string{"initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe", "tasks/list", "made/up"} {
		refused(t, c.request(method), "-32601")
	}
	future := c.Send(toolsList, `{"_meta":{"`+specKey+`protocolVersion":"2099-01-01","`+specKey+`clientCapabilities":{}}}`).Wait()
	refused(t, future, "-32022")
	equal(t, "the revision that was asked for", future.Error.Get("data", "requested"), `"2099-01-01"`)
	equal(t, "starts", len(b.Starts()), 0)

	described := c.request("server/discover").Result
	equal(t, "the revisions", described.Get("supportedVersions"), future.Error.Get("data", "supported"))
	equal(t, "the capabilities", described.Get("capabilities"), `{"tools":{"listChanged":true},"prompts":{"listChanged":true},`+
		`"resources":{"listChanged":true,"subscribe":true},"completions":{},"logging":{}}`)

	c = speak(t, legacyEra, "{}", b.Entry("alpha"))
	for _, method := range []string{"server/discover", "subscriptions/listen", "tasks/list"} {
		refused(t, c.request(method), "-32601")
	}
}

func TestOlderClientsGetContentThatTheyKnow(t *testing.T) {
	t.Parallel()
	const link = `{"type":"resource_link","name":"report","uri":"note://r"}`
	rich := step{Result: `{"content":[` + link + `,{"type":"audio","mimeType":"audio/wav","data":"AA=="}]}`}
	for revision, want := range map[string][]string{
		"2024-11-05": {"text", "text"}, "2025-03-26": {"text", "audio"}, "2025-06-18": {"resource_link", "audio"},
	} {
		for _, era := range []mcptest.Era{mcptest.Legacy, mcptest.Modern} {
			_, c := pairing{revision, era}.start(t, script{Results: map[string]raw{
				"prompts/list": `{"prompts":[{"name":"p"}]}`, "prompts/get": `{"messages":[{"role":"user","content":` + link + `}]}`,
			}})
			blocks := c.call("alpha__work", rich).Result.Get("content").Items()
			equal(t, revision+": the result", []string{blocks[0].Get("type").Text(), blocks[1].Get("type").Text()}, want)
			holds(t, string(blocks[0]), "note://r")
			message := c.request("prompts/get", pairOf("name", "alpha__p")).Result.Get("messages").Items()[0]
			equal(t, revision+": the prompt", message.Get("content", "type").Text(), want[0])
		}
	}
}

func TestOlderBackendsServeNewerClients(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18"} {
		for _, client := range []string{legacyEra, modernEra} {
			_, c := pairing{client, mcptest.Legacy}.start(t, script{Revision: revision})
			_, reply := c.converse(`{"roots":[]}`, rootsQuestion)
			equal(t, client+" to "+revision, works(t, reply).Answers, []raw{`{"roots":[]}`})
		}
	}
}

func TestStructuredContentIsAnObjectForALegacyClient(t *testing.T) {
	t.Parallel()
	for revision, want := range map[string][]raw{legacyEra: {"", "", "[1,2]"}, modernEra: {`{"type":"array"}`, "[1,2]", ""}} {
		_, c := pairing{revision, mcptest.Modern}.start(t, script{Tools: []tool{
			{Definition: `{"name":"work","inputSchema":{"type":"object"},"outputSchema":{"type":"array"}}`},
		}})
		schema := c.request(toolsList).Result.Get("tools").Items()[0].Get("outputSchema")
		reply := c.call("alpha__work", step{Result: `{"content":[],"structuredContent":[1,2]}`})
		equal(t, revision+": schema, structure and text", []raw{schema, reply.Result.Get("structuredContent"), raw(reply.Text())}, want)
	}
}

func TestBatchOnStdioIsSplit(t *testing.T) {
	t.Parallel()
	_, c := pairing{"2025-03-26", mcptest.Legacy}.start(t, script{})
	first, second := c.Expect("1"), c.Expect("2")
	c.Write(`[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"alpha__work"}}]` + "\n")
	equal(t, "the answer to ping", first.Wait().Result, "{}")
	works(t, second.Wait())
}

func TestBackendOfBothErasIsSpokenToInTheClients(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		revision, setting string
		modern            bool
	}{{legacyEra, "", false}, {modernEra, "", true}, {legacyEra, `protocol = "modern"`, true}, {modernEra, `protocol = "legacy"`, false}} {
		b, c := pairing{test.revision, mcptest.BothEras}.start(t, script{}, test.setting)
		works(t, c.call("alpha__work"))
		equal(t, test.revision+" "+test.setting+": the call is modern", lastGot(t, b, toolsCall).Params.Get("_meta", specKey+"protocolVersion") != "", test.modern)
	}
}

func TestEraIsProbedOnceAndRemembered(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		pairing
		early mcptest.Reaction
		probe string
	}{{parking, mcptest.Refuse, "server/discover"}, {parking, mcptest.Quit, "server/discover"}, {looping, 0, "initialize"}} {
		b, c := test.start(t, script{Early: test.early})
		works(t, c.call("alpha__work"))
		c.Close()
		equal(t, "probes in the first session", len(b.Got(test.probe)), 1)

		c = speakIn(t, c.home, test.revision, everyCapability)
		works(t, c.call("alpha__work"))
		equal(t, "probes in both sessions", len(b.Got(test.probe)), 1)

		// An upgrade takes away the era that was remembered.
		c.Close()
		b.Rewrite(script{Era: map[bool]mcptest.Era{false: mcptest.Modern, true: mcptest.Legacy}[test.modernBackend()]})
		works(t, speakIn(t, c.home, test.revision, everyCapability).call("alpha__work"))
	}
}

func TestModernBackendsErrorsAboutTheRouterAreRetriedOnce(t *testing.T) {
	t.Parallel()
	for _, code := range []raw{"-32020", "-32022"} {
		b, c := pairing{modernEra, mcptest.Modern}.start(t, script{})
		refusal := step{Once: true, Error: `{"code":` + code + `,"message":"not like that"}`}
		works(t, c.call("alpha__work", refusal))
		refusal.Once = false
		refused(t, c.call("alpha__work", refusal), code)
		equal(t, "calls", len(b.Got(toolsCall)), 4)
	}
}

func TestModernClientGetsNoLegacyErrorCode(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		_, c := p.start(t, script{})
		reply := c.call("alpha__work", step{Error: `{"code":-32002,"message":"gone","data":{"uri":"note://x"}}`})
		refused(t, reply, map[bool]raw{false: "-32002", true: "-32602"}[p.modernClient()])
		equal(t, "the data", reply.Error.Get("data"), `{"uri":"note://x"}`)
	})
}

func TestModernBackendIsCheckedWithoutPingAndIdlesDespiteItsSubscription(t *testing.T) {
	t.Parallel()
	b, c := looping.start(t, script{}, `health_interval = "100ms"`, `idle_timeout = "1s"`)
	pid := works(t, c.call("alpha__work")).Pid
	b.Await("subscriptions/listen", 1)
	b.Await("server/discover", 3)
	mcptest.Eventually(t, "the backend has been stopped", func() bool { return !slices.Contains(b.Running(), pid) })
	equal(t, "pings", len(b.Got("ping")), 0)
}
