package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

const (
	legacyEra = "2025-11-25"
	modernEra = "2026-07-28"
	specKey   = "io.modelcontextprotocol/"

	everyCapability raw = `{"roots":{"listChanged":true},"sampling":{"tools":{}},"elicitation":{"form":{},"url":{}},` +
		`"extensions":{"` + specKey + `ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}`
)

// pairing is a client's revision and a backend's era.
type pairing struct {
	revision string
	era      mcptest.Era
}

func (p pairing) modernClient() bool  { return p.revision == modernEra }
func (p pairing) modernBackend() bool { return p.era == mcptest.Modern }

// eachPairing runs a test, in parallel, with either era on either side.
func eachPairing(t *testing.T, test func(*testing.T, pairing)) {
	t.Parallel()
	for name, p := range map[string]pairing{
		"legacy to legacy": {legacyEra, mcptest.Legacy}, "legacy to modern": {legacyEra, mcptest.Modern},
		"modern to legacy": {modernEra, mcptest.Legacy}, "modern to modern": {modernEra, mcptest.Modern},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

// start begins a session of a client with every capability, and one backend, "alpha".
func (p pairing) start(t *testing.T, s script, settings ...string) (*backend, *speaker) {
	t.Helper()
	s.Era = p.era
	b := mcptest.NewBackend(t, s)
	return b, speak(t, p.revision, everyCapability, b.Entry("alpha", settings...))
}

// speaker is a client that does the same things in either era, each in that era's way.
type speaker struct {
	*client
	t            testing.TB
	home         *mcptest.Home
	modern       bool
	capabilities raw
	meta         raw // more members for the _meta of each request
}

func speak(t testing.TB, revision string, capabilities raw, config ...string) *speaker {
	t.Helper()
	return speakIn(t, mcptest.NewHome(t, config...), revision, capabilities)
}

func speakIn(t testing.TB, h *mcptest.Home, revision string, capabilities raw) *speaker {
	t.Helper()
	s := &speaker{client: h.Serve(), t: t, home: h, modern: revision == modernEra, capabilities: capabilities}
	if !s.modern {
		opened := s.request("initialize", pairOf("protocolVersion", revision), `"capabilities":`+capabilities, `"clientInfo":{"name":"speaker","version":"1"}`)
		equal(t, "the revision", opened.Result.Get("protocolVersion").Text(), revision)
		s.Notify("notifications/initialized", "")
	}
	return s
}

// pairOf returns a member whose value is a string.
func pairOf(name, value string) raw { return mcptest.Quote(name) + ":" + mcptest.Quote(value) }

// objectOf joins the members that are not empty.
func objectOf(members ...raw) raw {
	var present []string
	for _, member := range members {
		if member != "" {
			present = append(present, string(member))
		}
	}
	return raw("{" + strings.Join(present, ",") + "}")
}

func (s *speaker) begin(method string, params ...raw) *mcptest.Pending {
	meta := objectOf(s.meta)
	if s.modern {
		meta = objectOf(s.meta, pairOf(specKey+"protocolVersion", modernEra), `"`+specKey+`clientCapabilities":`+s.capabilities,
			`"`+specKey+`clientInfo":{"name":"speaker","version":"1"}`)
	}
	return s.Send(method, objectOf(append([]raw{`"_meta":` + meta}, params...)...))
}

func (s *speaker) request(method string, params ...raw) frame {
	s.t.Helper()
	return s.begin(method, params...).Wait()
}

func (s *speaker) beginCall(name string, steps []step, more ...raw) *mcptest.Pending {
	return s.begin(toolsCall, append(more, pairOf("name", name), `"arguments":`+mcptest.Do(steps...))...)
}

func (s *speaker) call(name string, steps ...step) frame {
	s.t.Helper()
	return s.beginCall(name, steps).Wait()
}

// listed returns one member of each item of a list.
func (s *speaker) listed(method, list, key string) (values []string) {
	s.t.Helper()
	for _, item := range s.request(method).Result.Get(list).Items() {
		values = append(values, item.Get(key).Text())
	}
	return values
}

func (s *speaker) read(uri string) frame {
	s.t.Helper()
	return s.request("resources/read", pairOf("uri", uri))
}

// converse calls alpha__work, gives the same answer to every question, and returns the questions with the last reply.
func (s *speaker) converse(answer raw, steps ...step) (questions []frame, reply frame) {
	s.t.Helper()
	if s.modern {
		for reply = s.call("alpha__work", steps...); reply.Result.Get("resultType") == `"input_required"`; {
			var answers []raw
			for _, key := range questionKeys(s.t, reply) {
				request := reply.Result.Get("inputRequests", key)
				questions = append(questions, frame{Line: request, Method: request.Get("method").Text(), Params: request.Get("params")})
				answers = append(answers, mcptest.Quote(key)+":"+answer)
			}
			reply = s.retry(reply, steps, answers...).Wait()
		}
		return questions, reply
	}
	seen := len(s.Frames())
	pending := s.beginCall("alpha__work", steps)
	mcptest.Eventually(s.t, "the call has ended", func() bool {
		ended := pending.Answered()
		for _, f := range s.Frames()[seen:] {
			seen++
			if f.Method != "" && f.ID != "" {
				questions = append(questions, f)
				s.Answer(f, answer)
			}
		}
		return ended
	})
	return questions, pending.Wait()
}

// retry calls alpha__work again, with the state of a round and answers to it.
func (s *speaker) retry(round frame, steps []step, answers ...raw) *mcptest.Pending {
	return s.beginCall("alpha__work", steps, `"requestState":`+round.Result.Get("requestState"), `"inputResponses":`+objectOf(answers...))
}

func questionKeys(t testing.TB, round frame) (keys []string) {
	t.Helper()
	if round.Result.Get("resultType") != `"input_required"` {
		t.Fatalf("want input_required, got %s", round)
	}
	return slices.Sorted(maps.Keys(decode(t, round.Result.Get("inputRequests")).(map[string]any)))
}

// listen opens a modern client's subscription, and waits until that is acknowledged.
func (s *speaker) listen(filter raw) (listening *mcptest.Pending, honoured raw) {
	s.t.Helper()
	const acknowledged = "notifications/subscriptions/acknowledged"
	before := len(s.Got(acknowledged))
	listening = s.begin("subscriptions/listen", `"notifications":`+filter)
	params := s.Await(acknowledged, before+1).Params
	equal(s.t, "the acknowledgement's tag", params.Get("_meta", specKey+"subscriptionId"), listening.ID)
	return listening, params.Get("notifications")
}

// watch subscribes to a resource. tag is what its updates should carry as their subscription's id.
func (s *speaker) watch(uri string) (tag raw, stop func()) {
	s.t.Helper()
	if !s.modern {
		equal(s.t, "the answer to subscribe", s.request("resources/subscribe", pairOf("uri", uri)).Result, "{}")
		return "", func() { s.request("resources/unsubscribe", pairOf("uri", uri)) }
	}
	filter := raw(fmt.Sprintf(`{"resourceSubscriptions":[%q]}`, uri))
	listening, honoured := s.listen(filter)
	equal(s.t, "what is honoured", honoured, filter)
	return listening.ID, func() { s.Notify(cancelled, `{"requestId":`+listening.ID+`}`) }
}

// hear asks for log messages from a level up.
func (s *speaker) hear(level string) {
	s.t.Helper()
	if s.modern {
		s.meta = pairOf(specKey+"logLevel", level)
	} else {
		equal(s.t, "the answer to setLevel", s.request("logging/setLevel", pairOf("level", level)).Result, "{}")
	}
}

// lastGot returns the last frame with this method that a backend has read.
func lastGot(t testing.TB, b *backend, method string) frame {
	t.Helper()
	return b.Await(method, max(1, len(b.Got(method))))
}
