package slack

import (
	"fmt"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/slacktest"
)

// TestLimits gives a tool as much as each limit allows, which must come whole, and then one more, which must be said.
func TestLimits(t *testing.T) {
	t.Parallel()
	type fake = *slacktest.Server
	messages := func(text string) func(fake, int) { return func(f fake, n int) { fill(f, "C0ENG", text, n) } }
	channels := func(f fake, n int) {
		for i := range n - 1 { // besides #eng
			f.AddChannels(channel{ID: fmt.Sprint("C", i), Name: fmt.Sprint("c", i), LastRead: ago(600)})
		}
	}
	unreadChannels := func(f fake, n int) {
		channels(f, n+1)
		for i := range n {
			fill(f, fmt.Sprint("C", i), "news", 1)
		}
	}
	threads := func(f fake, n int) {
		for i := range n {
			f.AddMessages("C0ENG", message{TS: ago(700 + i), User: ann, Text: "root"}, message{ThreadTS: ago(700 + i), User: bob, Text: atMe})
		}
	}
	replies := func(f fake, n int) {
		root := f.AddMessages("C0ENG", message{User: ann, Text: "root"})
		for range n {
			f.AddMessages("C0ENG", message{ThreadTS: root, User: bob, Text: "reply"})
		}
	}
	notices := func(f fake, n int) {
		for range n {
			f.AddMessages("C0ENG", message{User: bob, Subtype: "channel_join"})
		}
	}
	long := func(f fake, n int) {
		f.AddMessages("C0ENG", message{User: ann, Text: atMe + strings.Repeat("x", n-len("@Me"))})
	}
	pages := func(f fake, n int) {
		f.SetPageSize(1)
		fill(f, "C0ENG", "news", n)
	}
	eng := catchUpArgs{Channel: "C0ENG"}
	for name, c := range map[string]struct {
		limit int
		add   func(fake, int)
		tool  string
		args  any
		cut   string
	}{
		"messages of a span":  {100, messages("news"), toolCatchUp, eng, "the span has more"},
		"threads opened":      {20, threads, toolCatchUp, eng, "0 of 1 reply shown"},
		"replies":             {25, replies, toolCatchUp, eng, "25 of 26 replies shown"},
		"channels":            {300, channels, toolChannels, nil, "1 more"},
		"rows with activity":  {25, channels, toolChannels, nil, "adds each one's latest activity"},
		"matches":             {30, messages("news"), toolFind, findArgs{Query: "news"}, "gives more matches"},
		"pages of a search":   {100, pages, toolFind, findArgs{"news", "100"}, "ends at its hundredth page"},
		"a match's length":    {1600, long, toolFind, findArgs{Query: "x"}, "(cut: 1 more"},
		"mentions":            {25, messages(atMe), toolMentions, nil, "Older mentions"},
		"a mention's length":  {1920, long, toolMentions, nil, "(cut: 1 more"},
		"open items":          {15, unreadChannels, toolDecide, nil, "1 less pressing"},
		"an excerpt's length": {300, long, toolDecide, nil, "(cut: 1 more"},
		"mentions in threads": {20, threads, toolUnreads, nil, "more mentions in threads"},
		"notices":             {999, notices, toolUnreads, nil, "nearly all notices"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			with := func(n int) result {
				f := acme(t)
				c.add(f, n)
				return connect(t, f.URL).call(c.tool, c.args)
			}
			with(c.limit).lacks(c.cut, "\n! ")
			with(c.limit + 1).has(c.cut)
		})
	}
}

func TestAnAnswerIsFoundDeepInAThread(t *testing.T) {
	t.Parallel()
	fake := acme(t)
	root := fake.AddMessages("C0ENG", message{User: ann, Text: "root"})
	for range maxThread {
		fake.AddMessages("C0ENG", message{ThreadTS: root, User: bob, Text: "reply"})
	}
	fake.AddMessages("C0ENG", message{ThreadTS: root, User: bob, Text: atMe}, message{ThreadTS: root, User: slacktest.Me, Text: "yes"})
	connect(t, fake.URL).call(toolMentions, nil).has("answered in the thread")
	wantRequests(t, fake, 1, "conversations.replies")
}
