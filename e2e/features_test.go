package e2e

import (
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

const logMessage = "notifications/message"

func logs(level, text string) step {
	return step{Notify: logMessage, Params: objectOf(pairOf("level", level), pairOf("data", text))}
}

func TestPromptsAreListedAndFetched(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		const messages = `[{"role":"user","content":{"type":"text","text":"hello"}}]`
		b, c := p.start(t, script{Results: map[string]raw{
			"prompts/list": `{"prompts":[{"name":"greet.warmly","arguments":[{"name":"who"}]}]}`,
			"prompts/get":  `{"messages":` + messages + `}`,
		}})
		listed := c.listed("prompts/list", "prompts", "name")
		equal(t, "the number of prompts", len(listed), 1)
		holds(t, listed[0], "alpha__greet_warmly")

		reply := c.request("prompts/get", pairOf("name", listed[0]), `"arguments":{"who":"you"}`)
		equal(t, "the messages", reply.Result.Get("messages"), messages)
		got := lastGot(t, b, "prompts/get").Params
		equal(t, "the request", []raw{got.Get("name"), got.Get("arguments")}, []raw{`"greet.warmly"`, `{"who":"you"}`})

		refused(t, c.request("prompts/get", pairOf("name", "alpha__other")), "-32602")
		equal(t, "requests that reached the backend", len(b.Got("prompts/get")), 1)
	})
}

func TestCompletionGoesToTheOwnerOfItsReference(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		const prompts = `{"prompts":[{"name":"greet"}]}`
		able := withResources(p, "able", nil, "file:///{path}")
		able.Results["prompts/list"], able.Results["completion/complete"] = prompts, `{"completion":{"values":["one"]}}`
		alpha, beta := mcptest.NewBackend(t, able), mcptest.NewBackend(t, script{Era: p.era, Results: map[string]raw{"prompts/list": prompts}})
		c := speak(t, p.revision, "{}", alpha.Entry("alpha"), beta.Entry("beta"))
		complete := func(ref raw) raw {
			return c.request("completion/complete", `"ref":`+ref, `"argument":{"name":"path","value":"o"}`).Result.Get("completion", "values")
		}

		equal(t, "for a prompt", complete(`{"type":"ref/prompt","name":"alpha__greet"}`), `["one"]`)
		equal(t, "the prompt's name", lastGot(t, alpha, "completion/complete").Params.Get("ref", "name"), `"greet"`)
		equal(t, "for a template", complete(`{"type":"ref/resource","uri":"file:///{path}"}`), `["one"]`)
		equal(t, "from a backend that has none", complete(`{"type":"ref/prompt","name":"beta__greet"}`), `[]`)
		equal(t, "requests to that backend", len(beta.Got("completion/complete")), 0)
	})
}

func TestLogsArriveFromTheLevelAskedFor(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		b, c := p.start(t, script{Results: map[string]raw{"logging/setLevel": "{}"}})
		c.hear("warning")
		works(t, c.call("alpha__work", logs("info", "chatter"), logs("error", "trouble")))
		heard := c.Got(logMessage)
		equal(t, "the number of messages", len(heard), 1)
		equal(t, "the message", heard[0].Params.Get("data"), `"trouble"`)
		if p.modernBackend() {
			equal(t, "the call's level", lastGot(t, b, toolsCall).Params.Get("_meta", specKey+"logLevel"), `"warning"`)
		} else {
			equal(t, "the level that was set", lastGot(t, b, "logging/setLevel").Params.Get("level"), `"warning"`)
		}
		c.meta = ""
		if p.modernClient() {
			works(t, c.call("alpha__work", logs("error", "unasked")))
			equal(t, "messages after a call with no level", len(c.Got(logMessage)), 1)
		}
	})
}

func TestChangedToolsAreAnnouncedOnceTheyAreListed(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		b, c := p.start(t, script{Tools: mcptest.Named("work")})
		equal(t, "the first list", c.listed(toolsList, "tools", "name"), []string{"alpha__work"})
		var tag raw
		if p.modernClient() {
			c.listen(`{"promptsListChanged":true}`) // which must hear nothing
			listening, honoured := c.listen(`{"toolsListChanged":true,"somethingElse":true}`)
			equal(t, "what is honoured", honoured, `{"toolsListChanged":true}`)
			tag = listening.ID
		}
		works(t, c.call("alpha__work"))

		b.Rewrite(script{Era: p.era, Tools: mcptest.Named("rest", "work")})
		works(t, c.call("alpha__work", announce))
		equal(t, "the subscription's tag", c.Await(listChanged, 1).Params.Get("_meta", specKey+"subscriptionId"), tag)
		equal(t, "the next list", c.listed(toolsList, "tools", "name"), []string{"alpha__rest", "alpha__work"})
		equal(t, "announcements", len(c.Got(listChanged)), 1)
	})
}

func TestPromptsAndResourcesOfANewBackendAreAnnounced(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		s := withResources(p, "new", []string{"note://new"})
		s.Results["prompts/list"] = `{"prompts":[{"name":"greet"}]}`
		old := healthy(t).Entry("alpha")
		c := speak(t, p.revision, "{}", old)
		equal(t, "the lists at first", len(c.listed("prompts/list", "prompts", "name"))+len(c.listed("resources/list", "resources", "uri")), 0)
		if p.modernClient() {
			c.listen(`{"promptsListChanged":true,"resourcesListChanged":true}`)
		}

		c.home.Configure(old, mcptest.NewBackend(t, s).Entry("beta"))
		c.Await("notifications/prompts/list_changed", 1)
		c.Await("notifications/resources/list_changed", 1)
		equal(t, "the prompts", c.listed("prompts/list", "prompts", "name"), []string{"beta__greet"})
		equal(t, "the resources", c.listed("resources/list", "resources", "uri"), []string{"note://new"})
	})
}

func TestTraceContextAndProgressPass(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		b, c := p.start(t, script{})
		c.meta = `"traceparent":"00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01","tracestate":"a=b","baggage":"k=v","progressToken":"mine"`
		works(t, c.call("alpha__work", step{Progress: "half"}))
		got := lastGot(t, b, toolsCall).Params.Get("_meta")
		for _, key := range []string{"traceparent", "tracestate", "baggage"} {
			equal(t, key, got.Get(key), objectOf(c.meta).Get(key))
		}
		equal(t, "the progress token", c.Await(progress, 1).Params.Get("progressToken"), `"mine"`)
	})
}

func TestCancellationCrossesEras(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		b, c := p.start(t, script{})
		pending := c.beginCall("alpha__work", []step{mcptest.Hang})
		sent := b.Await(toolsCall, 1)
		c.Notify(cancelled, `{"requestId":`+pending.ID+`}`)
		equal(t, "the id that is cancelled", b.Await(cancelled, 1).Params.Get("requestId"), sent.ID)
		works(t, c.call("alpha__work"))
		equal(t, "the cancelled call was answered", pending.Answered(), false)
	})
}

func TestAppsShowTheirPagesAndCallTheirOwnTools(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		const ui = `{"ui":{"resourceUri":"ui://chart/page"}}`
		s := withResources(p, "page", nil)
		s.Tools = []tool{
			{Definition: `{"name":"chart","inputSchema":{"type":"object"},"_meta":` + ui + `}`},
			{Definition: `{"name":"zoom","inputSchema":{"type":"object"},"_meta":{"ui":{"visibility":["app"]}}}`},
			{Name: "secret"},
		}
		alpha := mcptest.NewBackend(t, s)
		config := []string{alpha.Entry("alpha", `deny = ["secret"]`), mcptest.NewBackend(t, withResources(p, "other", nil)).Entry("beta", `allow = []`)}

		c := speak(t, p.revision, everyCapability, config...)
		tools := c.request(toolsList).Result.Get("tools").Items()
		equal(t, "the number of tools", len(tools), 2)
		equal(t, "the page's name", tools[0].Get("_meta"), ui)
		equal(t, "the page, which no list has", readText(c.read("ui://chart/page")), "page")
		equal(t, "the tool that the page called", works(t, c.call("zoom")).Tool, "zoom")
		refused(t, c.call("secret"), "-32602")

		plain := speak(t, p.revision, "{}", config...)
		equal(t, "the tools of a client with no pages", plain.listed(toolsList, "tools", "name"), []string{"alpha__chart"})
		refused(t, plain.call("zoom"), "-32602")
		equal(t, "calls that reached the backend", len(alpha.Got(toolsCall)), 1)
	})
}

func TestToolThatRequiresATaskIsAnOrdinaryCall(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{legacyEra, modernEra} {
		b, c := pairing{revision, mcptest.Legacy}.start(t, script{
			Tools: []tool{{Name: "work"}, {
				Definition: `{"name":"research","inputSchema":{"type":"object"},"execution":{"taskSupport":"required"}}`,
				Steps:      []step{{Result: `{"task":{"taskId":"t1","status":"working"}}`}},
			}},
			Results: map[string]raw{"tasks/result": `{"content":[{"type":"text","text":"found"}]}`},
		})
		equal(t, "execution", c.request(toolsList).Result.Get("tools").Items()[0].Get("execution"), "")
		equal(t, "the result", c.call("alpha__research").Text(), "found")
		equal(t, "the call's task", lastGot(t, b, toolsCall).Params.Get("task"), "{}")
		equal(t, "the task that was awaited", lastGot(t, b, "tasks/result").Params.Get("taskId"), `"t1"`)

		works(t, c.beginCall("alpha__work", nil, `"task":{"ttl":1000}`).Wait())
		equal(t, "a task that the client asked for", lastGot(t, b, toolsCall).Params.Get("task"), "")
	}
}
