package e2e

import (
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

const (
	resourcesRead = "resources/read"
	updated       = "notifications/resources/updated"
)

// withResources returns a script that lists URIs and templates, and answers every read with one text.
func withResources(p pairing, text string, uris []string, templates ...string) script {
	list := func(key string, values []string) raw {
		var items []string
		for _, value := range values {
			items = append(items, string(objectOf(pairOf(key, value), `"name":"item"`)))
		}
		return raw("[" + strings.Join(items, ",") + "]")
	}
	return script{Era: p.era, Results: map[string]raw{
		"resources/list":           `{"resources":` + list("uri", uris) + `}`,
		"resources/templates/list": `{"resourceTemplates":` + list("uriTemplate", templates) + `}`,
		resourcesRead:              `{"contents":[{"uri":"note://both","text":` + mcptest.Quote(text) + `}]}`,
		"resources/subscribe":      "{}",
		"resources/unsubscribe":    "{}",
	}}
}

func readText(reply frame) string {
	for _, content := range reply.Result.Get("contents").Items() {
		return content.Get("text").Text()
	}
	return reply.String()
}

func update(uri string) step { return step{Notify: updated, Params: objectOf(pairOf("uri", uri))} }

// twoLibraries has two backends that both list note://both, and whose templates overlap.
func twoLibraries(t *testing.T, p pairing) (alpha, beta *backend, c *speaker) {
	alpha = mcptest.NewBackend(t, withResources(p, "alpha", []string{"note://a", "note://both"}, "file:///{+path}"))
	beta = mcptest.NewBackend(t, withResources(p, "beta", []string{"note://b", "note://both"}, "file:///logs/{day}"))
	return alpha, beta, speak(t, p.revision, "{}", alpha.Entry("alpha"), beta.Entry("beta"))
}

const wrappedURI = "socratic://beta/note:%2F%2Fboth"

func TestResourcesAreReadFromTheirOwner(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		alpha, beta, c := twoLibraries(t, p)
		equal(t, "the resources", c.listed("resources/list", "resources", "uri"), []string{"note://a", "note://both", "note://b", wrappedURI})
		equal(t, "the templates", c.listed("resources/templates/list", "resourceTemplates", "uriTemplate"), []string{"file:///{+path}", "file:///logs/{day}"})

		missing := c.read("note://nowhere")
		refused(t, missing, map[bool]raw{false: "-32002", true: "-32602"}[p.modernClient()])
		equal(t, "the URI in the error", missing.Error.Get("data", "uri"), `"note://nowhere"`)
		equal(t, "backends that were asked for it", len(alpha.Got(resourcesRead))+len(beta.Got(resourcesRead)), 0)

		for uri, owner := range map[string]string{
			"note://a": "alpha", "note://b": "beta", "note://both": "alpha", "file:///src/main.go": "alpha", "file:///logs/monday": "beta",
		} {
			equal(t, "the owner of "+uri, readText(c.read(uri)), owner)
		}
		reply := c.read(wrappedURI)
		equal(t, "the owner of the wrapped URI", readText(reply), "beta")
		equal(t, "the URI that it was asked", lastGot(t, beta, resourcesRead).Params.Get("uri"), `"note://both"`)
		equal(t, "the URI in the answer", reply.Result.Get("contents").Items()[0].Get("uri").Text(), wrappedURI)
	})
}

func TestLinkInAResultCanBeReadBack(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		_, _, c := twoLibraries(t, p)
		c.request("resources/list")
		reply := c.call("beta__work", step{Result: `{"content":[{"type":"resource_link","name":"n","uri":"file:///report.txt"},` +
			`{"type":"resource","resource":{"uri":"draft://1","text":"…"}},{"type":"resource_link","name":"n","uri":"note://both"}]}`})
		equal(t, "a link that another's template fits", readText(c.read("file:///report.txt")), "beta")
		equal(t, "an embedded resource", readText(c.read("draft://1")), "beta")
		equal(t, "a link that both list", reply.Result.Get("content").Items()[2].Get("uri").Text(), wrappedURI)
	})
}

func TestSoleBackendWithResourcesGetsAnyURI(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		s := withResources(p, "mine", nil)
		c := speak(t, p.revision, "{}", mcptest.NewBackend(t, s).Entry("alpha"), healthy(t).Entry("beta"))
		reply := c.read("made://up")
		equal(t, "the text", readText(reply), "mine")
		hints := []raw{reply.Result.Get("ttlMs"), reply.Result.Get("cacheScope")}
		equal(t, "the cache hints", hints, map[bool][]raw{false: {"", ""}, true: {"0", `"private"`}}[p.modernClient()])
	})
}

func TestSubscriptionOutlastsACrashAndEndsWhenAsked(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		_, beta, c := twoLibraries(t, p)
		c.request("resources/list")
		tag, stop := c.watch(wrappedURI)
		works(t, c.call("beta__work", update("note://b"), update("note://both/part")))
		news := c.Await(updated, 1).Params
		equal(t, "the URI", news.Get("uri").Text(), wrappedURI+"/part")
		equal(t, "the tag", news.Get("_meta", specKey+"subscriptionId"), tag)

		subscriptions := func() (n int) {
			for _, f := range append(beta.Got("resources/subscribe"), beta.Got("subscriptions/listen")...) {
				n += strings.Count(string(f.Params), `"note://both"`)
			}
			return n
		}
		equal(t, "subscriptions", subscriptions(), 1)
		fails(t, c.call("beta__work", crash))
		mcptest.Eventually(t, "the next process has been subscribed to", func() bool { return subscriptions() == 2 })
		works(t, c.call("beta__work", update("note://both")))
		equal(t, "the URI after the crash", c.Await(updated, 2).Params.Get("uri").Text(), wrappedURI)

		stop()
		beta.Await(map[bool]string{false: "resources/unsubscribe", true: cancelled}[p.modernBackend()], 1)
		works(t, c.call("beta__work", update("note://both")))
		equal(t, "updates", len(c.Got(updated)), 2)
	})
}

func TestBackendIsSubscribedUntilTheLastListenerLeaves(t *testing.T) {
	t.Parallel()
	p := pairing{modernEra, mcptest.Legacy}
	b, c := p.start(t, withResources(p, "", []string{"note://a"}))
	_, stopFirst := c.watch("note://a")
	second, _ := c.watch("note://a")
	stopFirst()
	works(t, c.call("alpha__work", update("note://a")))
	equal(t, "updates", len(c.Got(updated)), 1)
	equal(t, "the tag", c.Got(updated)[0].Params.Get("_meta", specKey+"subscriptionId"), second)
	equal(t, "subscribe and unsubscribe", []int{len(b.Got("resources/subscribe")), len(b.Got("resources/unsubscribe"))}, []int{1, 0})

	c.Close()
	equal(t, "the subscription that the router ends", c.Await(cancelled, 1).Params.Get("requestId"), second)
	replies := c.Got("")
	equal(t, "the tag of its result", replies[len(replies)-1].Result.Get("_meta", specKey+"subscriptionId"), second)
}

// Clients often pass a whole item of the list as the params.
func TestReadGoesByItsURIAndNotByAName(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		b, c := p.start(t, withResources(p, "text", []string{"note://a", "note://b"}))
		c.request(resourcesRead, pairOf("uri", "note://a"), pairOf("name", "note://b"))
		equal(t, "what was read", lastGot(t, b, resourcesRead).Params.Get("uri").Text(), "note://a")
		refused(t, c.request(toolsCall, pairOf("uri", "alpha__work")), "-32602")
		equal(t, "calls", len(b.Got(toolsCall)), 0)
	})
}

func TestSubscriptionThatAModernBackendCancelsIsMadeAgain(t *testing.T) {
	t.Parallel()
	b, c := pairing{legacyEra, mcptest.Modern}.start(t, script{})
	works(t, c.call("alpha__work"))
	const listen = "subscriptions/listen"
	ended, before := lastGot(t, b, listen).ID, len(b.Got(listen))
	works(t, c.call("alpha__work", step{Stdout: `{"jsonrpc":"2.0","method":"` + cancelled + `","params":{"requestId":` + string(ended) + "}}\n"}))
	b.Await(listen, before+1)
}

func TestListenForTooManyResourcesIsRefused(t *testing.T) {
	t.Parallel()
	p := pairing{modernEra, mcptest.Legacy}
	b, c := p.start(t, withResources(p, "", []string{"note://a"}))
	uris := raw(strings.Repeat(`"note://a",`, 10_000) + `"note://a"`)
	refused(t, c.request("subscriptions/listen", `"notifications":{"resourceSubscriptions":[`+uris+"]}"), "-32602")
	equal(t, "subscriptions", len(b.Got("resources/subscribe")), 0)
}
