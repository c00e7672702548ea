package bot_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/internal/modeltest"
	"github.com/socratic-shell/socratic-shell/internal/slacktest"
)

func TestOnlyQuestionsAreAnsweredAndOnlyOnce(t *testing.T) {
	r := start(t, obedient, `persona = "You are a pirate."`)
	r.Send("events_api", "no object")
	r.Send("slash_commands", object{})
	r.Event(object{"type": "a_new_kind", "channel": object{"id": general}})
	r.Say(general, message{User: ann, Text: "not for the bot"})
	r.Say(general, message{User: bob, BotID: "B0OTHER", Text: mention + "another bot"})
	r.Say(dm, message{User: slacktest.Me, Text: "the bot itself"})
	r.Say(dm, message{User: ann, Subtype: "channel_join", Text: "a notice"})
	r.Event(object{"type": "message", "subtype": "message_changed", "channel": dm, "channel_type": "im", "ts": "1.000001", "message": object{"user": ann, "text": "an edit"}})

	thread := r.ask(ann, "hello") // as a message, and as a mention
	r.Event(object{"type": "app_mention", "channel": general, "user": ann, "ts": thread, "text": mention + "hello"})
	if got := r.answer(general, thread); got != "heard ann: @Me hello" {
		t.Errorf("got %q", got)
	}
	odd := json.RawMessage(`[{"type":"actions","elements":[{"type":"from_the_future"}]}]`)
	screenshot := r.Say(dm, message{User: ann, Subtype: "file_share", Text: "see this", Blocks: odd, Files: json.RawMessage(`[{"name":"shot.png"}]`)})
	contains(t, r.answer(dm, screenshot), "see this", "shot.png")

	r.stop()
	if posts, requests := r.Requests("chat.postMessage"), r.model.Requests(); len(posts) != 2 || len(requests) != 2 {
		t.Errorf("%d posts and %d requests to the model for two questions", len(posts), len(requests))
	}
	if got := r.Statuses(thread); !slices.Equal(got, []string{"processing", "active"}) {
		t.Errorf("the session went through %q", got)
	}
	contains(t, r.lastRequest().System, "You are a pirate.")
}

func TestAThreadIsAnsweredInOrderWithItsHistory(t *testing.T) {
	release := make(chan string)
	r := start(t, func(q request) reply {
		if strings.HasSuffix(q.Last(), "first") {
			return reply{Text: "one", More: release}
		}
		return obedient(q)
	})
	root := r.AddMessages(general, message{BotID: "B0ALERTS", Username: "alerts", Attachments: json.RawMessage(`[{"title":"Disk full"}]`)})
	for _, text := range []string{"first", "second", "third"} {
		r.Say(general, message{User: ann, Text: mention + text, ThreadTS: root})
	}
	r.want(bob, "meanwhile", "heard bob") // another thread does not wait
	close(release)
	if got, want := r.answers(general, root, 3), []string{"one", "heard ann: @Me second", "heard ann: @Me third"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	want := []string{"user: alerts: Disk full", "user: ann: @Me first", "assistant: one", "user: ann: @Me second"}
	if got := r.model.Requests()[2].Said; !slices.Equal(got, want) {
		t.Errorf("the second turn was given %q", got)
	}
	if reads := r.Requests("conversations.replies"); len(reads) != 3 || reads[1].Args.Get("oldest") == "" {
		t.Errorf("the thread was not read from where the last turn left off: %v", reads)
	}
}

func TestALongThreadIsBoundedAndTheRestCanBeRead(t *testing.T) {
	r := start(t, obedient)
	r.AddMessages(general, message{User: bob, Text: "before the thread"})
	root := r.AddMessages(general, message{User: bob, Text: "the root"})
	for i := range 150 {
		r.AddMessages(general, message{User: bob, Text: fmt.Sprintf("reply %d.", i), ThreadTS: root})
	}
	r.Say(general, message{User: ann, ThreadTS: root, Text: mention + `call read_earlier_messages {} & read_earlier_messages {"before":"` + root + `"}`})
	r.answer(general, root)
	last := r.lastRequest()
	if said := strings.Join(last.Said, "\n"); len(last.Said) > 101 || !strings.Contains(said, "the root") || !strings.Contains(said, "reply 51.") {
		t.Errorf("the model was given %q", last.Said)
	}
	contains(t, last.System, "left out")
	contains(t, last.Results[0].Text, "reply 0.", "reply 50.")
	lacks(t, last.Results[0].Text, "reply 51.")
	contains(t, last.Results[1].Text, "before the thread")
}

func TestAWordyThreadIsBoundedInBytes(t *testing.T) {
	r := start(t, obedient)
	root := r.AddMessages(general, message{User: bob, Text: strings.Repeat("r", 16_001)})
	for i := range 5 {
		r.AddMessages(general, message{User: bob, Text: fmt.Sprint("reply ", i, strings.Repeat("x", 15_993)), ThreadTS: root})
	}
	r.answer(general, r.Say(general, message{User: ann, ThreadTS: root, Text: mention + "well?"}))
	said := strings.Join(r.lastRequest().Said, "\n")
	if contains(t, said, "r… [cut: 1 more bytes]", "reply 1", "reply 4"); strings.Contains(said, "reply 0") || strings.Count(said, "[cut") != 1 {
		t.Errorf("the model was given %d bytes", len(said))
	}
	contains(t, r.lastRequest().System, "left out")
}

func TestAnAnswerPastTwentyMessagesLosesOnlyItsEnd(t *testing.T) {
	r := start(t, func(request) reply { return reply{Text: strings.Repeat("x", 240_001)} })
	thread := r.ask(ann, "go")
	contains(t, string(r.AwaitReply(general, thread, "may be missing").Blocks), "its end is left out")
	if n := strings.Count(r.answer(general, thread), "x"); n != 240_000 {
		t.Errorf("%d characters arrived", n)
	}
}

func TestEveryTurnEndsWithAMessage(t *testing.T) {
	work := []modeltest.Call{{Name: "a__work"}}
	r := start(t, func(q request) reply {
		return map[string]reply{
			"down": {Status: 500, Text: "boom"}, "key": {Status: 401, Text: "bad key sk-mo***key"}, "broken": {Text: "half", Break: true},
			"cut": {Text: "so far", Stop: "max_tokens", Calls: work}, "refuse": {Stop: "refusal", Calls: work},
			"full": {Stop: "model_context_window_exceeded"}, "pause": {Text: "hm", Stop: "pause_turn"},
			"loop": {Calls: []modeltest.Call{{Name: "list_mcp_servers"}}},
		}[strings.TrimPrefix(q.Last(), "ann: @Me ")]
	}, "max_rounds = 3", `auto_approve = ["*"]`)
	endings := map[string]string{
		"down": "500 Internal Server Error: boom", "key": "check its API key", "broken": "broke off", "empty": "no answer",
		"cut": "so far\n\nThe answer was cut off", "refuse": "declined", "full": "too long", "pause": "limit of 3 rounds", "loop": "limit of 3 rounds",
	}
	threads := map[string]string{}
	for question := range endings {
		threads[question] = r.ask(ann, question)
	}
	for question, ending := range endings {
		answer := r.answer(general, threads[question])
		contains(t, answer, ending)
		lacks(t, answer, "sk-mo", "halfhalf")
	}
	r.wantCalls(0)
}

func TestTheLimitOnTokensStopsBeforeTheNextCall(t *testing.T) {
	r := start(t, obedient, "max_turn_tokens = 80")
	r.want(ann, "call a__look {}", "limit of 80 tokens")
	r.wantCalls(0)
}

func TestAModelThatHangsIsGivenUp(t *testing.T) {
	r := start(t, func(request) reply { return reply{More: make(chan string)} }, `model_timeout = "50ms"`)
	r.want(ann, "hello", "did not finish its reply within 50ms")
}

func TestALongAnswerIsSplitAndPingsNobody(t *testing.T) {
	r := start(t, func(request) reply {
		return reply{Text: "<!channel> see https://example.test/?q=secret\n\n" + strings.Repeat("A paragraph of some length.\n\n", 1000) + "The end."}
	})
	answer := r.want(ann, "go", "&lt;!channel>", "The end.")
	if n := strings.Count(answer, "A paragraph of some length."); n != 1000 {
		t.Errorf("%d of 1000 paragraphs arrived", n)
	}
	for _, post := range r.Requests("chat.postMessage") {
		if post.Args.Get("unfurl_links") != "false" || post.Args.Get("unfurl_media") != "false" {
			t.Errorf("a post may unfurl: %.200v", post.Args)
		}
	}
}

func TestStreaming(t *testing.T) {
	opening := strings.Repeat("Some words. ", 20) + "\n"
	for name, test := range map[string]struct {
		fault    func(*rig)
		rest     string
		messages int
	}{
		"one message":   {func(*rig) {}, "here> and more", 1},
		"a link":        {func(*rig) {}, "here>\nSee evil.com/secret\nand more", 2},
		"past the size": {func(*rig) {}, "here>\n" + strings.Repeat("A line of text.\n", 1000), 2},
		"expired":       {func(r *rig) { r.Next("chat.appendStream", slacktest.Error("message_not_in_streaming_state")) }, "here> and more", 2},
		"no streams": {func(r *rig) {
			for _, method := range []string{"chat.startStream", "agents.sessions.setStatus"} {
				r.Handle(method, func(slacktest.Request) any { return slacktest.Error("unknown_method") })
			}
		}, "here> and more", 1},
	} {
		t.Run(name, func(t *testing.T) {
			more := make(chan string, 1)
			r := start(t, func(request) reply { return reply{Text: opening + "<!", More: more} })
			test.fault(r)
			thread := r.ask(ann, "go")
			r.Await("a stream", func() bool { return len(r.Requests("chat.startStream")) > 0 })
			more <- test.rest
			close(more)
			answers := r.answers(general, thread, 1)
			if got := strings.Join(answers, ""); got != opening+"&lt;!"+test.rest || len(answers) != test.messages {
				t.Errorf("got %d messages: %.600q", len(answers), answers)
			}
			for _, call := range r.Requests("chat.startStream", "chat.appendStream") {
				lacks(t, call.Args.Get("markdown_text"), "evil")
			}
			if stops := len(r.Requests("chat.stopStream")); stops != 1 && name != "no streams" {
				t.Errorf("the stream was stopped %d times", stops)
			}
		})
	}
}

func TestTheStopButtonCancelsTheTool(t *testing.T) {
	r := start(t, obedient)
	thread := r.ask(ann, "call a__look "+do(mcptest.Hang))
	r.AwaitReply(general, thread, "Running `a__look`")
	r.Event(object{"type": "agent_session_stopped", "channel": general, "thread_ts": thread, "user": ann})
	if got := r.AwaitTurns(general, thread, 1); len(got) != 2 || !strings.Contains(got[0], "used `a__look`") || got[1] != "Stopped." {
		t.Errorf("got %q", got)
	}
	r.backend.Await("notifications/cancelled", 1)

	r.Say(general, message{User: ann, Text: mention + "again", ThreadTS: thread})
	contains(t, r.answers(general, thread, 2)[1], "heard ann")
	lacks(t, r.lastRequest().Body, ":gear:")
}

func TestTurnsOutliveTheConnection(t *testing.T) {
	r := start(t, obedient)
	thread := r.ask(ann, "call a__look "+do(mcptest.Step{Await: "back", Text: "late"}))
	r.Dismiss("refresh_requested")
	r.AwaitConnection(2)
	r.Next("apps.connections.open", slacktest.Status(503), slacktest.Error("internal_error"))
	r.SetOtherConnections(1)
	r.Dismiss("")
	r.AwaitConnection(3)
	r.backend.Open("back")
	contains(t, r.answer(general, thread), "got: late")
	r.want(ann, "still there?", "heard")
	contains(t, r.logged(), "num_connections=2")
}

func TestAShutdownIsToldInTheThread(t *testing.T) {
	r := start(t, obedient)
	thread := r.ask(ann, "call a__look "+do(mcptest.Hang))
	r.backend.Await("tools/call", 1)
	r.stop()
	contains(t, r.answer(general, thread), "being shut down")
}

func TestPostsSurviveRateLimitsAndAreNotRepeated(t *testing.T) {
	r := start(t, obedient)
	r.Next("chat.postMessage", slacktest.RateLimit("1"))
	r.want(ann, "one", "heard")
	r.Next("chat.postMessage", slacktest.Status(504))
	lacks(t, r.want(ann, "two", "may be missing"), "heard") // it may have landed, so it is not sent again
	r.Next("chat.postMessage", slacktest.Error("invalid_blocks"))
	contains(t, string(r.AwaitReply(general, r.ask(ann, "three"), "may be missing").Blocks), "invalid_blocks")
}

func TestSummaries(t *testing.T) {
	r := start(t, obedient)
	r.SetPageSize(40)
	for i := range 620 {
		r.AddMessages(general, message{User: bob, Text: fmt.Sprintf("news %d.", i), TS: slacktest.TS(time.Now().Add(time.Duration(i-700) * 10 * time.Minute))})
	}
	r.AddMessages(secret, message{User: ann, Text: "the merger"})
	result := func(channel, user, arguments string, more ...object) string {
		r.answer(channel, r.Say(channel, message{User: user, Text: mention + "call summarize_channel " + arguments}, more...))
		return r.lastRequest().Results[0].Text
	}

	week := result(dm, ann, `{"channel":"#general","since":"7d"}`)
	contains(t, week, "bob: news 120.", "bob: news 619.", "earlier messages")
	_, until, _ := strings.Cut(week, `until="`)
	rest := result(dm, ann, `{"channel":"#general","since":"7d","until":"`+until[:17]+`"}`)
	contains(t, rest, "news 0.", "news 119.")
	lacks(t, rest, "news 120.", "earlier messages")
	today := result(general, bob, `{}`)
	contains(t, today, "news 557.")
	lacks(t, today, "news 555.")

	inView := object{"app_context": object{"entities": []object{{"type": "slack#/types/channel_id", "value": secret}}}}
	reads := len(r.Requests("conversations.history"))
	contains(t, result(general, ann, `{"channel":"#secret"}`), "not allowed")
	contains(t, result("D0BOB", bob, `{"channel":"`+secret+`"}`), "not allowed")
	contains(t, result("D0BOB", bob, `{"channel":"`+dm+`"}`), "not allowed")
	contains(t, result("D0BOB", bob, `{}`, inView), "not allowed")
	lacks(t, result("D0BOB", bob, `{"channel":"#secre"}`), "#secret")
	if n := len(r.Requests("conversations.history")) - reads; n != 0 {
		t.Errorf("refused summaries read %d pages", n)
	}
	contains(t, result(dm, ann, `{}`, inView), "the merger")
	contains(t, result(secret, ann, `{}`), "the merger")
}

func TestASummaryIsBoundedInBytes(t *testing.T) {
	r := start(t, obedient)
	for i := range 51 {
		r.AddMessages(secret, message{User: bob, Text: fmt.Sprintf("news %02d.%s", i, strings.Repeat("x", 3992+i/50))})
	}
	r.answer(dm, r.Say(dm, message{User: ann, Text: `call summarize_channel {"channel":"#secret"}`}))
	text := r.lastRequest().Results[0].Text
	if contains(t, text, "news 01.", "news 50.", "earlier messages"); strings.Contains(text, "news 00.") || strings.Count(text, "[cut") != 1 {
		t.Errorf("the model was given %d bytes", len(text))
	}
}

func TestAMissingScopeIsToldWithoutNamingPrivateChannels(t *testing.T) {
	r := start(t, obedient)
	r.RemoveScopes("channels:read")
	lacks(t, r.want(bob, `call summarize_channel {"channel":"#secre"}`, "channels:read"), "#secret")
}

func TestASpanOfAnyLengthIsCondensed(t *testing.T) {
	r := start(t, func(q request) reply {
		if !strings.Contains(q.System, "Write notes") {
			return obedient(q)
		}
		news := regexp.MustCompile(`news \d+`).FindAllString(q.Last(), -1)
		return reply{Text: news[0] + " to " + news[len(news)-1] + "."}
	}, "max_turn_tokens = 320") // a request takes 80
	for i := range 1700 {
		r.AddMessages(general, message{User: bob, Text: fmt.Sprint("news ", i), TS: slacktest.TS(time.Now().Add(time.Duration(i-1700) * time.Hour))})
	}
	all := r.want(ann, `call summarize_channel {"since":"1200h30m","until":"30m","condense":true}`, "news 500 to news 699.\n\nnews 700 to news 1199.\n\nnews 1200 to news 1699.")
	lacks(t, all, "earlier messages")
	r.want(ann, `call summarize_channel {"since":"100d","until":"30m","condense":true}`, "news 200 to news 699.", "earlier messages", "tokens for this question are spent")
}

func TestBadSetupsAreExplained(t *testing.T) {
	r := newRig(t, obedient)
	good := r.env
	for variable, want := range map[string]string{
		"SLACK_APP_TOKEN=":          "SLACK_APP_TOKEN is not set",
		"SLACK_APP_TOKEN=xoxb-key":  "SLACK_APP_TOKEN does not start with xapp-",
		"SLACK_BOT_TOKEN=xoxp-user": "SLACK_BOT_TOKEN does not start with xoxb-",
	} {
		r.env = append(slices.Clone(good), variable)
		contains(t, fmt.Sprint(r.run(t.Context())), want)
	}
	r.env = good
	r.configure(`profile = "teem"`, "[profiles.team]")
	contains(t, fmt.Sprint(r.run(t.Context())), `did you mean "team"`)
	if n := len(r.Requests()); n != 0 {
		t.Errorf("%d requests reached Slack", n)
	}
	r.configure()
	r.Next("apps.connections.open", slacktest.Error("invalid_auth"))
	contains(t, fmt.Sprint(r.run(t.Context())), "invalid_auth", "SLACK_APP_TOKEN")
}

func TestQuestionsWaitForTheRateLimitAndTooManyAreRefused(t *testing.T) {
	r := start(t, obedient, `rate_limit = "1/h"`)
	r.want(ann, "one", "heard")
	thread := r.ask(ann, "two")
	r.Await("the second turn", func() bool { return len(r.Statuses(thread)) > 0 })
	for range 51 {
		r.Say(general, message{User: ann, Text: mention + "more", ThreadTS: thread})
	}
	r.AwaitReply(general, thread, "too many questions waiting")
	r.Event(object{"type": "agent_session_stopped", "channel": general, "thread_ts": thread, "user": ann})
	r.AwaitReply(general, thread, "Stopped.")
	if n := len(r.model.Requests()); n != 1 {
		t.Errorf("%d requests reached the model", n)
	}
}
