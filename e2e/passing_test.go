package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

// numbers do not survive a float64.
const numbers = `[9007199254740993,123456789012345678901234567890,0.1234567890123456789012345,1.0,-0,1e400]`

func TestToolIsListedAsSent(t *testing.T) {
	t.Parallel()
	const definition = `{"name":"rich","title":"Rich <&>","description":"é\u00e9\ud83d\ude42","annotations":{"readOnlyHint":false,"x":1},` +
		`"inputSchema":{"type":"object","properties":{"z":{"$ref":"#/$defs/n"},"a":{"default":null}},"$defs":{"n":{"enum":` + numbers + `}}},` +
		`"outputSchema":{"type":"object"},"icons":[{"src":"data:image/png;base64,AA=="}],"_meta":{"a/b":[{}]},"x-unknown":{"n":` + numbers + `}}`
	h := mcptest.NewHome(t, mcptest.NewBackend(t, script{Tools: []tool{{Definition: definition}}}).Entry("alpha"))
	for _, session := range []string{"first", "saved"} {
		c := h.Connect()
		equal(t, session, c.Tools()["alpha__rich"], raw(strings.Replace(definition, "rich", "alpha__rich", 1)))
		c.Close()
	}
}

func TestResultArrivesAsSent(t *testing.T) {
	t.Parallel()
	const result = `{"content":[{"type":"text","text":"<&>\u2028","annotations":{"audience":["user"],"priority":0}},` +
		`{"type":"image","data":"AA==","mimeType":"image/png"},{"type":"resource_link","uri":"file:///a b","name":"a"},{"type":"hologram"}],` +
		`"structuredContent":{"n":` + numbers + `,"none":null},"isError":false,"_meta":{"a/b":` + numbers + `},"x-unknown":[]}`
	_, c := single(t, script{})
	got := c.Call("alpha__work", step{Result: result}).Result
	equal(t, "the result", decode(t, got, "_meta"), decode(t, result, "_meta"))
	equal(t, "its _meta", got.Get("_meta", "a/b"), numbers)
}

func TestCallArrivesAsSent(t *testing.T) {
	t.Parallel()
	const arguments = `{"z":null,"object":{},"list":[],"n":` + numbers + `,"name":"other","half an emoji":"\ud83d"}`
	b, c := single(t, script{})
	works(t, c.Send(toolsCall, mcptest.CallParams("alpha__work", arguments, `"_meta":{"traceparent":"00-1-2-01","a/b":`+numbers+`}`, `"x-unknown":1`)).Wait())
	params := b.Await(toolsCall, 1).Params
	equal(t, "the params", []raw{params.Get("arguments"), params.Get("_meta", "traceparent"), params.Get("_meta", "a/b"), params.Get("x-unknown")},
		[]raw{arguments, `"00-1-2-01"`, numbers, "1"})
}

func TestErrorArrivesAsSent(t *testing.T) {
	t.Parallel()
	const sent = `{"code":-31999,"message":"no <way>","data":{"n":` + numbers + `}}`
	_, c := single(t, script{})
	equal(t, "the error", c.Call("alpha__work", step{Error: sent}).Error, sent)
}

func TestResultIsNotValidated(t *testing.T) {
	t.Parallel()
	const result = `{"content":[{"type":"text","text":"no"}],"isError":true}`
	_, c := single(t, script{Tools: []tool{{Definition: `{"name":"typed","inputSchema":{"type":"object"},"outputSchema":{"type":"object","required":["n"]}}`}}})
	equal(t, "the result", decode(t, c.Call("alpha__typed", step{Result: result}).Result, "_meta"), decode(t, result))
}

func TestEachReplyHasItsOwnID(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{})
	var calls []*mcptest.Pending
	for _, id := range []raw{`7`, `"7"`, `0`, `""`, `9007199254740993`, `9007199254740992`, `-1`} {
		calls = append(calls, c.SendAs(id, toolsCall, mcptest.CallParams("alpha__work", mcptest.Do(step{Await: "all in", Text: string(id)}))))
	}
	b.Await(toolsCall, len(calls))
	b.Open("all in")
	for _, call := range calls {
		equal(t, "the reply", call.Wait().Text(), string(call.ID))
	}
}

// withToken begins a call that asks for progress.
func withToken(c *client, token raw, name string, steps ...step) *mcptest.Pending {
	return c.Send(toolsCall, mcptest.CallParams(name, mcptest.Do(steps...), `"_meta":{"progressToken":`+token+`}`))
}

func TestProgressArrivesInOrderBeforeTheResult(t *testing.T) {
	t.Parallel()
	_, c := single(t, script{})
	calls := map[raw]*mcptest.Pending{}
	for _, token := range []raw{`1`, `"1"`, `0`, `9007199254740993`} {
		calls[token] = withToken(c, token, "alpha__work", step{Progress: string(token), Times: 20})
	}
	for token, call := range calls {
		works(t, call.Wait())
		var got, want []string
		frames := c.Frames()
		for _, f := range frames[:slices.IndexFunc(frames, func(f frame) bool { return f.ID == call.ID })] {
			if f.Params.Get("progressToken") == token {
				got = append(got, fmt.Sprint(f.Params.Get("progress"), " ", f.Params.Get("message").Text()))
			}
		}
		for i := range 20 {
			want = append(want, fmt.Sprint(i+1, " ", token))
		}
		equal(t, "progress before the result", got, want)
	}
}

func TestProgressThatWasNotAskedForIsNotSent(t *testing.T) {
	t.Parallel()
	_, c := single(t, script{})
	works(t, c.Call("alpha__work", step{Progress: "on"}))
	equal(t, "progress notifications", len(c.Got(progress)), 0)
}

func cancel(c *client, call *mcptest.Pending) { c.Notify(cancelled, `{"requestId":`+call.ID+`}`) }

func TestCancelReachesTheBackendUnderItsOwnID(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{})
	doomed := c.Begin("alpha__work", step{Await: "cancelled", Text: "late"}, step{Note: "replied"})
	known := b.Await(toolsCall, 1).ID
	other := c.Begin("alpha__work", step{Await: "after"})
	cancel(c, doomed)
	equal(t, "the cancelled id", b.Await(cancelled, 1).Params.Get("requestId"), known)

	b.Open("cancelled")
	mcptest.Eventually(t, "the late reply is sent", func() bool { return len(b.Notes()) == 1 })
	b.Open("after")
	works(t, other.Wait())
	equal(t, "the cancelled call was answered", doomed.Answered(), false)

	cancel(c, other) // as one AI tool does after every call
	works(t, c.Call("alpha__work"))
	equal(t, "cancellations at the backend", len(b.Got(cancelled)), 1)
}

func TestCallCancelledDuringTheStartNeverRuns(t *testing.T) {
	t.Parallel()
	b, c := single(t, script{})
	b.Rewrite(script{OnStart: []step{{Await: "cancelled"}}})
	cancel(c, c.Begin("alpha__work"))
	answers(t, c)
	b.Open("cancelled")
	works(t, c.Call("alpha__work"))
	equal(t, "calls at the backend", len(b.Got(toolsCall)), 1)
}

// question is a step that asks the user something.
func question(message raw) step {
	return step{Ask: "elicitation/create", Params: `{"message":"` + message + `","requestedSchema":{"type":"object","properties":{}}}`}
}

func TestEachAnswerGoesBackToItsAsker(t *testing.T) {
	t.Parallel()
	_, _, c := pair(t, script{})
	calls := map[raw]*mcptest.Pending{"accept": c.Begin("alpha__work", question("accept")), "decline": c.Begin("beta__work", question("decline"))}
	c.Await("elicitation/create", 2)
	for _, asked := range c.Got("elicitation/create") {
		for action := range calls {
			if strings.Contains(asked.Params.Get("message").Text(), string(action)) {
				c.Answer(asked, `{"action":"`+action+`"}`)
			}
		}
	}
	for action, call := range calls {
		equal(t, "the answers", works(t, call.Wait()).Answers, []raw{`{"action":"` + action + `"}`})
	}
}

func TestSlowCallHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	alpha, _, c := pair(t, script{})
	slow := beginAll(c, 200, "alpha__work", step{Await: "the end"})
	alpha.Await(toolsCall, len(slow))
	works(t, c.Call("alpha__work"))
	works(t, c.Call("beta__work"))
	alpha.Open("the end")
	for _, call := range slow {
		works(t, call.Wait())
	}
}
