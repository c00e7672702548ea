package e2e

import (
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

var (
	looping = pairing{legacyEra, mcptest.Modern}
	parking = pairing{modernEra, mcptest.Legacy}
)

func TestLoopAsksEveryQuestionOfARound(t *testing.T) {
	t.Parallel()
	b, c := looping.start(t, script{})
	round := step{Once: true, Result: `{"resultType":"input_required","inputRequests":{` +
		`"where":{"method":"roots/list"},"ok":{"method":"elicitation/create","params":` + formQuestion.Params + `}}}`}
	questions, reply := c.converse(accepted, round)
	works(t, reply)
	equal(t, "the number of questions", len(questions), 2)
	again := b.Await(toolsCall, 2).Params
	equal(t, "the answers", decode(t, again.Get("inputResponses")), decode(t, `{"where":`+accepted+`,"ok":`+accepted+`}`))
	equal(t, "the state, of which there was none", again.Get("requestState"), "")
}

func TestLoopRepeatsARoundWithNoQuestionsOnlyTenTimes(t *testing.T) {
	t.Parallel()
	b, c := looping.start(t, script{})
	fails(t, c.call("alpha__work", step{Result: `{"resultType":"input_required","requestState":"\u0041 as it was"}`}), "alpha", "10 rounds")
	equal(t, "calls", len(b.Got(toolsCall)), 11)
	equal(t, "the state", lastGot(t, b, toolsCall).Params.Get("requestState"), `"\u0041 as it was"`)
}

func TestLoopEndsWhenTheClientAnswersWithAnError(t *testing.T) {
	t.Parallel()
	b, c := looping.start(t, script{})
	pending := c.beginCall("alpha__work", []step{sampleQuestion})
	c.Write(`{"jsonrpc":"2.0","id":` + string(c.Await(sampleQuestion.Ask, 1).ID) + `,"error":{"code":-1,"message":"the user said no"}}` + "\n")
	fails(t, pending.Wait(), "alpha", "the user said no")
	equal(t, "calls", len(b.Got(toolsCall)), 1)
}

// together is a step that asks three things in one write, and waits for none.
var together = step{Stdout: posed(`"a"`, formQuestion).Stdout + posed(`"b"`, sampleQuestion).Stdout + posed(`"c"`, rootsQuestion).Stdout}

func TestParkAsksAgainForMissingAnswersAndIgnoresOthers(t *testing.T) {
	t.Parallel()
	b, c := parking.start(t, script{})
	steps := []step{together, {Await: "answered"}, {Progress: "on"}}
	c.meta = `"progressToken":"first"`
	round := c.call("alpha__work", steps...)
	keys := questionKeys(t, round)
	equal(t, "questions in the round", len(keys), 3)

	round = c.retry(round, steps, mcptest.Quote(keys[0])+":"+accepted, `"unasked":{}`).Wait()
	equal(t, "the questions that are left", questionKeys(t, round), keys[1:])
	c.meta = `"progressToken":"last"`
	last := c.retry(round, steps, mcptest.Quote(keys[1])+":{}", mcptest.Quote(keys[2])+":{}")
	b.Await("", 3)
	b.Open("answered")
	works(t, last.Wait())
	equal(t, "the first answer", []raw{b.Got("")[0].ID, b.Got("")[0].Result}, []raw{`"a"`, accepted})
	equal(t, "the token of later progress", c.Await(progress, 1).Params.Get("progressToken"), `"last"`)
	equal(t, "calls", len(b.Got(toolsCall)), 1)
}

func TestParkedStateWorksOnceAndForItsOwnCall(t *testing.T) {
	t.Parallel()
	b, c := parking.start(t, script{})
	steps := []step{formQuestion}
	round := c.call("alpha__work", steps...)
	answer, state := mcptest.Quote(questionKeys(t, round)[0])+":"+accepted, round.Result.Get("requestState")

	refused(t, c.beginCall("alpha__look", steps, `"requestState":`+state).Wait(), "-32602")
	refused(t, c.beginCall("alpha__work", steps, pairOf("requestState", state.Text()+"x")).Wait(), "-32602")
	refused(t, c.beginCall("alpha__work", steps, pairOf("requestState", "made up")).Wait(), "-32602")
	works(t, c.retry(round, steps, answer).Wait())
	refused(t, c.retry(round, steps, answer).Wait(), "-32602")
	equal(t, "calls", len(b.Got(toolsCall)), 1)
}

func TestParkedCallKeepsItsFailureForTheRetry(t *testing.T) {
	t.Parallel()
	b, c := parking.start(t, script{})
	steps := []step{formQuestion}
	round := c.call("alpha__work", steps...)
	c.call("alpha__work", crash)
	fails(t, c.retry(round, steps, mcptest.Quote(questionKeys(t, round)[0])+":"+accepted).Wait(), "alpha", "out of cheese")
	equal(t, "calls", len(b.Got(toolsCall)), 2)
}

func TestAbandonedCallTakesNoQuestionsFromALaterOne(t *testing.T) {
	t.Parallel()
	_, c := parking.start(t, script{})
	questionKeys(t, c.call("alpha__work", formQuestion))
	equal(t, "questions in the later call's round", len(questionKeys(t, c.call("alpha__work", together, mcptest.Hang))), 3)
}

func TestErrorThatAsksForAPageBecomesAQuestion(t *testing.T) {
	t.Parallel()
	needsPage := step{Error: `{"code":-32042,"message":"sign in first","data":{"elicitations":[` + urlQuestion(parking).Params + `]}}`}
	b, c := parking.start(t, script{})
	_, reply := c.converse(`{"action":"decline"}`, needsPage)
	fails(t, reply, "alpha", "did not agree")
	equal(t, "calls after a refusal", len(b.Got(toolsCall)), 1)

	c.capabilities = "{}"
	refused(t, c.call("alpha__work", needsPage), "-32603")

	c.capabilities, needsPage.Once = everyCapability, true
	questions, reply := c.converse(accepted, needsPage)
	works(t, reply)
	equal(t, "the question's mode", questions[0].Params.Get("mode"), `"url"`)

	_, c = pairing{legacyEra, mcptest.Legacy}.start(t, script{})
	equal(t, "the error for a legacy client", c.call("alpha__work", needsPage).Error, needsPage.Error)
}

func TestParkedCallIsNeitherIdleNorTimedOut(t *testing.T) {
	t.Parallel()
	b, c := parking.start(t, script{}, `idle_timeout = "100ms"`, `timeout = "2s"`)
	steps := []step{posed("1", formQuestion), {Sleep: 2500 * time.Millisecond, Note: "late"}, {Await: "answered"}}
	round := c.call("alpha__work", steps...)
	mcptest.Eventually(t, "both times are up", func() bool { return len(b.Notes()) > 0 })
	last := c.retry(round, steps, mcptest.Quote(questionKeys(t, round)[0])+":"+accepted)
	b.Await("", 1)
	b.Open("answered")
	works(t, last.Wait())
}

func TestCallThatNeededAnAnswerIsNotCached(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		_, c := p.start(t, script{Tools: []tool{{Name: "work", ReadOnly: true}}}, `cache_ttl = "1h"`)
		for _, answer := range []raw{accepted, `{"action":"decline"}`} {
			_, reply := c.converse(answer, formQuestion)
			equal(t, "the answers", works(t, reply).Answers, []raw{answer})
		}
	})
}
