package slackapi

import (
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/slacktest"
)

func TestRender(t *testing.T) {
	t.Parallel()
	fake, c := start(t)
	fake.AddUsers(slacktest.User{ID: "U1", Name: "ann", RealName: "Ann &amp; Co"}, slacktest.User{ID: "W2", Name: "out", Team: "T9"}, slacktest.User{ID: "B1", Name: "pager"})
	cases := [][2]string{
		{`{"user":"W2","text":"<@U1> <@W2|old> <@U9|gone> <#C1|stale> <#C1|> <#C1> <#C9>"}`, "out: @Ann &amp; Co @out @gone #eng #eng #eng #private-channel"},
		{`{"bot_id":"B1","text":"<!here|here> <!channel> <!subteam^S1|@team> <!date^1^{date}|1 May>"}`, "pager: @here @channel @team 1 May"},
		{`{"text":"<https://a.example/?x=1&amp;y=2|docs> <mailto:a@b.example|mail> <https://a.example>"}`, "unknown: docs (https://a.example/?x=1&y=2) mail (mailto:a@b.example) https://a.example"},
		{`{"user":"U9","text":"&lt;@U1&gt; &amp;lt; &quot; “１２” 🎉\n\ttab"}`, "U9: <@U1> &lt; &quot; “１２” 🎉\n\ttab"},
		{`{"user":"U9","user_profile":{"display_name":"","real_name":"Outsider"},"text":"hi"}`, "Outsider: hi"},
		{`{"bot_id":"B9","username":"Workflow","files":[{"name":"a.png","mimetype":"image/png"}]}`, "Workflow: [file: a.png, image/png]"},
		{`{"user":"W2","text":"*hi*","blocks":[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[{"type":"text","text":"hi"}]}]}]}`, "out: *hi*"},
		{`{"bot_id":"B9","bot_profile":{"name":"CI"},"text":"Build","blocks":[{"type":"header","text":{"type":"plain_text","text":"Build <@U1>"}},
			{"type":"section","text":{"type":"mrkdwn","text":"by <@W2>"},"fields":[{"type":"mrkdwn","text":"f1"}]},
			{"type":"context","elements":[{"type":"novel","text":[1],"elements":7},{"type":"mrkdwn","text":"ctx"}]},
			{"type":"actions","elements":[{"type":"button","text":{"type":"plain_text","text":"Retry"}}]},
			{"type":"table","rows":[[{"type":"raw_text","text":"a"},null,{"type":"raw_text","text":"b<c"}]]},{"type":"markdown","text":"1 < 2 > 0"}]}`,
			"CI: Build <@U1>\nby @out\nf1\nctx\n[button: Retry]\na |  | b<c\n1 < 2 > 0"},
		{`{"bot_id":"B1","blocks":[{"type":"rich_text","elements":[{"type":"rich_text_list","elements":[{"type":"rich_text_section","elements":[
			{"type":"text","text":"&lt; "},{"type":"user","user_id":"W2"},{"type":"emoji","name":"tada"}]},{"type":"rich_text_section","elements":[{"type":"link","url":"https://a.example"}]}]}]}]}`,
			"pager: • &lt; @out:tada:\n• https://a.example"},
		{`{"bot_id":"B1","text":"Alert","reply_count":"many","attachments":[{"ts":"soon","pretext":"p","title":"t","title_link":"https://a.example","text":"x","fallback":"no",
			"fields":[{"title":"CPU","value":97.5}]},{"fallback":"only this"}]}`, "pager: Alert\np\nt (https://a.example)\nx\nCPU: 97.5\nonly this"},
	}
	messages := make([]Message, len(cases))
	for i, c := range cases {
		if err := Decode([]byte(c[0]), &messages[i]); err != nil {
			t.Fatal(err)
		}
	}
	for range 2 {
		rendered, err := c.Render(t.Context(), messages)
		if err != nil {
			t.Fatal(err)
		}
		for i, m := range rendered {
			if got := m.Author + ": " + m.Body; got != cases[i][1] {
				t.Errorf("got  %q\nwant %q", got, cases[i][1])
			}
		}
	}
	wantRequests(t, fake, 3, "users.info")
}

func TestTyped(t *testing.T) {
	t.Parallel()
	got := Typed("<@U1|ann> <#C1|> <http://a.test|a.test> <mailto:a@b.test|a@b.test> <https://c.test/?a&amp;b> &amp;lt; &lt;x&gt;")
	if want := "U1 C1 a.test a@b.test https://c.test/?a&b &lt; <x>"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
