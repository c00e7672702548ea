package e2e

import (
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
)

const (
	elicitation     = "elicitation/create"
	elicitationDone = "notifications/elicitation/complete"

	accepted raw = `{"action":"accept"}`
)

var (
	formQuestion   = step{Ask: elicitation, Params: `{"message":"Go on?","requestedSchema":{"type":"object","properties":{}}}`}
	sampleQuestion = step{Ask: "sampling/createMessage", Params: `{"messages":[],"maxTokens":9007199254740993}`}
	toolsQuestion  = step{Ask: "sampling/createMessage", Params: `{"messages":[],"maxTokens":1,"tools":[]}`}
	rootsQuestion  = step{Ask: "roots/list", Params: "{}"}
)

// urlQuestion asks the user to open a page, which nothing here ever does.
func urlQuestion(p pairing) step {
	var id raw
	if !p.modernBackend() {
		id = `"elicitationId":"e1"`
	}
	return step{Ask: elicitation, Params: objectOf(`"mode":"url","message":"Sign in","url":"https://login.invalid/?a=1&b=%20"`, id)}
}

func TestQuestionsReachTheClientAndAnswersTheBackend(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		b, c := p.start(t, script{})
		const answer = `{"action":"accept","content":{"n":9007199254740993},"_meta":{"own":1}}`
		questions, reply := c.converse(answer, formQuestion, sampleQuestion, toolsQuestion, rootsQuestion)
		equal(t, "the answers", works(t, reply).Answers, []raw{answer, answer, answer, answer})
		equal(t, "the number of questions", len(questions), 4)
		unchanged := p.modernClient() && p.modernBackend()
		equal(t, "the form's message", questions[0].Params.Get("message").Text(), map[bool]string{false: "[alpha] "}[unchanged]+"Go on?")
		equal(t, "the request for a sample", questions[1].Params, sampleQuestion.Params)
		equal(t, "the last question", questions[3].Method, "roots/list")

		ids := map[raw]bool{}
		for _, call := range b.Got(toolsCall) {
			ids[call.ID] = true
		}
		rounds := map[bool]int{false: 1, true: 5}[p.modernBackend()]
		equal(t, "calls, and their ids", []int{len(b.Got(toolsCall)), len(ids)}, []int{rounds, rounds})
	})
}

func TestURLElicitationHasAnIDOnlyInTheLegacyEra(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		_, c := p.start(t, script{})
		steps := []step{urlQuestion(p)}
		if !p.modernBackend() {
			steps = append(steps, step{Notify: elicitationDone, Params: `{"elicitationId":"e1"}`})
		}
		questions, reply := c.converse(accepted, steps...)
		equal(t, "the answers", works(t, reply).Answers, []raw{accepted})
		equal(t, "the URL", questions[0].Params.Get("url").Text(), "https://login.invalid/?a=1&b=%20")

		id := questions[0].Params.Get("elicitationId")
		equal(t, "it has an id", id != "", !p.modernClient())
		if p.modernClient() {
			equal(t, "notices of its end", len(c.Got(elicitationDone)), 0)
		} else {
			equal(t, "the id at its end", c.Await(elicitationDone, 1).Params.Get("elicitationId"), id)
		}
	})
}

func TestClientGetsNoQuestionThatItDidNotDeclare(t *testing.T) {
	eachPairing(t, func(t *testing.T, p pairing) {
		if p.modernClient() && p.modernBackend() {
			t.Skip("the backend reads the capabilities in the request, and its round passes unchanged")
		}
		b := mcptest.NewBackend(t, script{Era: p.era})
		c := speak(t, p.revision, `{"elicitation":{},"sampling":{}}`, b.Entry("alpha"))
		questions, reply := c.converse(accepted, urlQuestion(p), rootsQuestion)
		equal(t, "the router's answers", works(t, reply).Answers, []raw{`{"action":"cancel"}`, `{"roots":[]}`})

		more, reply := c.converse(accepted, toolsQuestion)
		holds(t, string(reply.Line), "the client has not declared that capability")
		equal(t, "questions", len(questions)+len(more), 0)
	})
}

func TestRootsAreAskedOutsideACallAndChangesPassed(t *testing.T) {
	t.Parallel()
	b, c := pairing{legacyEra, mcptest.Legacy}.start(t, script{})
	works(t, c.call("alpha__work", step{Text: `{"Pid":1}`}, step{Await: "later"}, rootsQuestion))
	b.Open("later")
	const roots = `{"roots":[{"uri":"file:///project"}]}`
	c.Answer(c.Await("roots/list", 1), roots)
	equal(t, "the roots", b.Await("", 1).Result, roots)
	c.Notify("notifications/roots/list_changed", "")
	b.Await("notifications/roots/list_changed", 1)

	b, c = pairing{legacyEra, mcptest.Modern}.start(t, script{})
	works(t, c.call("alpha__work"))
	c.Notify("notifications/roots/list_changed", "")
	works(t, c.call("alpha__work"))
	equal(t, "notices to a modern backend", len(b.Got("notifications/roots/list_changed")), 0)

	b, c = pairing{modernEra, mcptest.Legacy}.start(t, script{})
	works(t, c.call("alpha__work", step{Text: `{"Pid":1}`}, step{Await: "later"}, rootsQuestion))
	b.Open("later")
	equal(t, "the roots of a client that cannot be asked", b.Await("", 1).Result, `{"roots":[]}`)
}

func TestCancelledCallTakesItsQuestionBack(t *testing.T) {
	t.Parallel()
	for _, era := range []mcptest.Era{mcptest.Legacy, mcptest.Modern} {
		_, c := pairing{legacyEra, era}.start(t, script{})
		pending := c.beginCall("alpha__work", []step{formQuestion})
		asked := c.Await(elicitation, 1)
		c.Notify(cancelled, `{"requestId":`+pending.ID+`}`)
		equal(t, "the question that is taken back", c.Await(cancelled, 1).Params.Get("requestId"), asked.ID)
	}
}

func TestBackendTakesItsQuestionBack(t *testing.T) {
	t.Parallel()
	b, c := pairing{legacyEra, mcptest.Legacy}.start(t, script{})
	c.beginCall("alpha__work", []step{posed("77", formQuestion), {Await: "asked"}, {Notify: cancelled, Params: `{"requestId":77}`}, mcptest.Hang})
	asked := c.Await(elicitation, 1)
	b.Open("asked")
	equal(t, "the question that is taken back", c.Await(cancelled, 1).Params.Get("requestId"), asked.ID)
}

// posed returns a step that writes a question with this id, and does not wait for the answer.
func posed(id raw, question step) step {
	return step{Stdout: string(objectOf(`"jsonrpc":"2.0"`, `"id":`+id, pairOf("method", question.Ask), `"params":`+question.Params)) + "\n"}
}
