package slack

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/slacktest"
)

func TestCatchUp(t *testing.T) {
	t.Parallel()
	fake := acme(t)
	fake.AddMessages("C0ENG",
		message{TS: ago(3000), User: ann, Text: "last week"},
		message{TS: ago(2900), User: ann, Text: "old root"}, message{TS: ago(2800), ThreadTS: ago(2900), User: bob, Text: "old reply"},
		message{TS: ago(50), ThreadTS: ago(2900), User: bob, Text: "revived"},
		message{TS: ago(300), User: ann, Text: "this morning"},
		message{TS: ago(40), User: ann, Text: "need this ASAP"}, message{TS: ago(39), ThreadTS: ago(40), User: bob, Text: "on it"},
		message{TS: ago(38), ThreadTS: ago(40), User: bob, Subtype: "thread_broadcast", Text: "fixed"},
		message{TS: ago(37), User: bob, Subtype: "channel_join", Text: "has joined"},
		message{TS: ago(36), BotID: "B0MON", Username: "monitor", Attachments: json.RawMessage(`[{"title":"Disk full","ts":"soon"}]`)})
	s := connect(t, fake.URL)
	s.call(toolCatchUp, catchUpArgs{Channel: "eng"}).has("this morning").lacks("last week")
	r := s.call(toolCatchUp, catchUpArgs{Channel: "#eng", Since: "2h"}).lacks("this morning", "old reply", "has joined").
		has("old root", "↳ ", "revived", "Ann Archer (URGENT, 2 replies): need this ASAP", "↳ ", "Bobby: on it", "fixed", "monitor: Disk full", "1 notice")
	if strings.Count(r.text, "fixed") != 1 {
		t.Error("a broadcast is shown twice")
	}
	s.call(toolCatchUp, catchUpArgs{Channel: "C0ENG", Since: "5m"}).has("0 messages").follow("further back").has("last week")
	s.fail(toolCatchUp, catchUpArgs{Channel: "eng", Since: "a while"}).has("2h")
	s.fail(toolCatchUp, catchUpArgs{Channel: "eng", Cursor: "7"}).has("cursor")
	s.fail(toolCatchUp, catchUpArgs{Channel: "#Eng"}).has("candidates: #eng")
}

func TestCatchUpPagesWithoutLossOrRepeat(t *testing.T) {
	t.Parallel()
	fake := acme(t)
	fake.SetPageSize(15)
	fill(fake, "C0ENG", "news", 230)
	fake.Next("conversations.history", nil, nil, slacktest.Error("fatal_blip"))
	r := connect(t, fake.URL).call(toolCatchUp, catchUpArgs{Channel: "#eng"}).has("30 messages", "fatal_blip")
	all := r.text
	for r.suggestions("cursor") != nil {
		r = r.follow("cursor")
		all += r.text
	}
	for i := 1; i <= 230; i++ {
		if n := strings.Count(all, fmt.Sprintf("news %d.", i)); n != 1 {
			t.Fatalf("message %d is shown %d times", i, n)
		}
	}
}

func TestALongThreadIsCutAndReadWhole(t *testing.T) {
	t.Parallel()
	fake := acme(t)
	fake.SetPageSize(50)
	fake.AddMessages("C0ENG", message{TS: ago(500), User: ann, Text: "the root"})
	for i := range 300 {
		fake.AddMessages("C0ENG", message{TS: ago(400 - i), ThreadTS: ago(500), User: bob, Text: fmt.Sprintf("reply %d. %s", i, strings.Repeat("x", 150))})
	}
	first := connect(t, fake.URL).call(toolCatchUp, catchUpArgs{Channel: "#eng"}).has("25 of 300 replies", "reply 299.").follow(toolFind)
	both := first.text + first.has("Later replies").follow("cursor").lacks("Later replies").text
	if roots, replies := strings.Count(both, "the root"), strings.Count(both, ": reply "); roots != 1 || replies != 300 {
		t.Errorf("%d roots and %d replies", roots, replies)
	}
}

func TestReadingAPersonListsNobody(t *testing.T) {
	t.Parallel()
	fake := acme(t)
	fake.AddUsers(slacktest.User{ID: "U0ROB", Name: "rob", DisplayName: "bob"})
	fake.AddChannels(channel{ID: "D0BOB", User: bob}, channel{ID: "D0ROB", User: "U0ROB"})
	fake.AddMessages("D0BOB", message{User: bob, Text: "from the real one"})
	s := connect(t, fake.URL)
	for _, name := range []string{"Bobby", "@bob", bob, "D0BOB"} {
		s.call(toolCatchUp, catchUpArgs{Channel: name}).has("DM with Bobby", "from the real one")
	}
	s.fail(toolCatchUp, catchUpArgs{Channel: "bob"}).has("ambiguous", "@rob", "@bob")
	s.fail(toolCatchUp, catchUpArgs{Channel: "@ann"}).has("there is a DM")
	wantRequests(t, fake, 0, "users.list", "conversations.open")
}

func TestMentionsSayWhetherTheyWereAnswered(t *testing.T) {
	t.Parallel()
	fake := acme(t)
	fake.AddChannels(channel{ID: "D0ANN", User: ann})
	fake.AddMessages("C0ENG",
		message{TS: ago(4000), User: ann, Text: atMe + " urgent one"}, message{TS: ago(3900), User: slacktest.Me, Text: "unrelated"},
		message{TS: ago(3000), User: ann, Text: atMe + " threaded"}, message{TS: ago(2990), ThreadTS: ago(3000), User: slacktest.Me, Text: "yes"},
		message{TS: ago(2980), ThreadTS: ago(3000), User: bob, Text: atMe + " and again"},
		message{TS: ago(2000), User: bob, Text: atMe + " reacted", Reactions: json.RawMessage(`[{"name":"+1","count":1,"users":["U0ME"]}]`)},
		message{TS: ago(1000), User: bob, Text: atMe + " followed"}, message{TS: ago(999), User: slacktest.Me, Text: "note to " + atMe})
	fake.AddMessages("D0ANN", message{TS: ago(900), User: ann, Text: atMe + " direct"}, message{TS: ago(10), User: slacktest.Me, Text: "sure"})
	s := connect(t, fake.URL)
	s.call(toolMentions, nil).lacks("note to").has("6 mentions, 2 still open", "UNANSWERED", "URGENT", "urgent one", "UNANSWERED", "in thread "+ago(3000), "and again",
		"DM with Ann Archer · answered in the conversation", "probably answered", "followed", "with a reaction", "in the thread", "threaded").
		follow(toolFind).has("urgent one")
	s.call(toolMentions, mentionsArgs{Since: "1d"}).has("2 mentions, 0 still open")
	s.call(toolDecide, nil).has("1. #eng", "urgent one", "threadTs", "2. #eng", "and again", "you have answered", "skim").lacks("reacted", "Think first")
	s.call(toolDecide, decideArgs{Focus: "Again"}).has("and again", "bears on the focus")
	fake.AddMessages("C0ENG", message{User: bob, Text: "outage"})
	s.call(toolDecide, nil).has("4 open items", "Several urgent items", "sequential-thinking")
}

func TestSearchPages(t *testing.T) {
	t.Parallel()
	fake := acme(t)
	fill(fake, "C0ENG", atMe+" rollout", 40)
	fake.AddMessages("C0ENG", message{ThreadTS: ago(40), User: bob, Text: "the rollout plan"})
	s := connect(t, fake.URL)
	r := s.call(toolFind, findArgs{Query: "rollout"}).has("41 matches", "30 shown", "#eng", "in thread "+ago(40))
	r.follow("cursor").has("11 shown", "rollout 1.").lacks("cursor")
	r.follow("archives").has("Thread in #eng with 1 reply", "rollout 1.", "Bobby: the rollout plan")
	s.call(toolMentions, nil).has("25 mentions", "Older mentions").follow("cursor").has("15 mentions")
	s.call(toolFind, findArgs{Query: "nothing"}).has("0 matches")
	s.fail(toolFind, findArgs{Query: " "}).has("blank")
	s.fail(toolFind, findArgs{Query: "https://acme.slack.com/archives/C0ENG/p1500000000000100"}).has("thread_not_found")
}

func TestListChannels(t *testing.T) {
	t.Parallel()
	fake := acme(t)
	fake.SetPageSize(100)
	fake.AddChannels(channel{ID: "G0", Name: "secret", Private: true, Topic: "R&amp;D with <@U0ANN>"}, channel{ID: "D0", User: bob},
		channel{ID: "C0OLD", Name: "gone", Archived: true})
	for i := range 350 {
		fake.AddChannels(channel{ID: fmt.Sprint("C", i), Name: fmt.Sprintf("area-%03d", i), Outside: true})
	}
	fill(fake, "C0ENG", "news", 1)
	s := connect(t, fake.URL)
	r := s.call(toolChannels, nil).lacks("gone").has("352 conversations", "member", "#eng", "#secret · private · R&D with @Ann Archer", "Not joined", "#area-000", "52 more")
	r.follow("cursor").has("#area-298", "#area-349")
	r.follow("activity").has("#eng · last message", "#area-000 · no messages")
	s.call(toolChannels, channelsArgs{Filter: "#AREA-34"}).has("10 conversations").follow(toolCatchUp)
	s.call(toolChannels, channelsArgs{Scope: "dms", Filter: "bobby"}).has("DM with Bobby").lacks("#eng").follow(toolCatchUp)
	s.fail(toolChannels, channelsArgs{Scope: "mine"}).has("joined")
	wantRequests(t, fake, 4, "conversations.list")
	connect(t, fake.URL, asBrowser...).call(toolChannels, channelsArgs{Scope: "joined"}).has("#eng · has unreads").lacks("area")

	fake.Next("conversations.list", nil, slacktest.RateLimit("90"))
	connect(t, fake.URL).call(toolChannels, nil).has("#eng", "#area-000", "still loading", "90 seconds")
}

func TestAnEmptyPageHidesNoRevivedThread(t *testing.T) {
	t.Parallel()
	fake := acme(t)
	root := fake.AddMessages("C0ENG", message{TS: ago(500), User: ann, Text: "an old plan"})
	fake.AddMessages("C0ENG", message{TS: ago(5), User: bob, Text: "a new objection", ThreadTS: root})
	fake.Next("conversations.history", nil, slacktest.Object{"messages": []message{}, "response_metadata": slacktest.Object{"next_cursor": "0"}})
	connect(t, fake.URL).call(toolCatchUp, catchUpArgs{Channel: "#eng", Since: "1h"}).has("an old plan", "a new objection")
}
