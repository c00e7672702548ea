package connectors

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/backends/bundled/bundledtest"
	"github.com/socratic-shell/socratic-shell/internal/slackapi"
	"github.com/socratic-shell/socratic-shell/internal/slacktest"
)

func connect(t *testing.T, token string, others ...Connector) (*slacktest.Server, bundledtest.Client) {
	fake := slacktest.New(t)
	fake.Install("../../../docs/slack.md", "Socratic Notices")
	fake.AddChannels(slacktest.Channel{ID: "C123ABC", Name: "eng"}, slacktest.Channel{ID: "G1", Name: "secret", Private: true},
		slacktest.Channel{ID: "C2", Name: "art", Outside: true}, slacktest.Channel{ID: "D1", User: "U1"})
	slack := Slack{slackapi.New(slackapi.Options{Token: token, Variable: SlackToken, URL: fake.URL})}
	t.Cleanup(slack.Client.Close)
	server := NewServer(append([]Connector{slack}, others...)...)
	slack.AddTools(server)
	return fake, bundledtest.Connect(t, server)
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("no %q in:\n%.2000s", part, got)
		}
	}
}

func TestTheTSOfAPostThreadsAReply(t *testing.T) {
	t.Parallel()
	fake, client := connect(t, "xoxb-1")
	client.SnapshotTools()
	var first sent
	text := client.Call("send_slack_bot", sendArgs{Channel: "C123ABC", Text: "hello"}, &first)
	if n := len(fake.Requests()); n != 1 {
		t.Errorf("%d requests for a post by ID", n)
	}
	client.Call("send_slack_bot", sendArgs{"#eng", "again", first.TS}, nil)
	messages := fake.Messages("C123ABC")
	if len(messages) != 2 || text != "Posted to C123ABC (ts="+messages[0].TS+")" || messages[1].ThreadTS != messages[0].TS {
		t.Errorf("%q, and the channel holds %+v", text, messages)
	}
	wantText(t, client.Fail("send_slack_bot", sendArgs{Channel: "art", Text: "x"}), "not_in_channel", "/invite")
}

func TestTheBotWritesToAPerson(t *testing.T) {
	t.Parallel()
	fake, client := connect(t, "xoxb-1")
	fake.AddUsers(slacktest.User{ID: "U2", Name: "ann", Email: "ann@example.com"})
	for _, name := range []string{"ann", "ann@example.com"} {
		wantText(t, client.Call("send_slack_bot", sendArgs{Channel: name, Text: "hello"}, nil), "Posted to D2")
	}
}

func TestBlanksSendNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ token, channel, text, want string }{
		{"", "C123ABC", "x", SlackToken}, {" \t", "eng", "x", SlackToken},
		{"xoxb-1", "", "x", "channel is blank"}, {"xoxb-1", " # ", "x", "channel is blank"},
		{"xoxb-1", "eng", "", "text is blank"}, {"xoxb-1", "eng", " \n", "text is blank"},
	} {
		fake, client := connect(t, c.token)
		wantText(t, client.Fail("send_slack_bot", sendArgs{Channel: c.channel, Text: c.text}), c.want)
		if c.want == SlackToken {
			wantText(t, client.Fail("list_channels", nil), c.want)
		}
		if requests := fake.Requests(); len(requests) != 0 {
			t.Errorf("%+v sent %v", c, requests)
		}
	}
}

type pager struct {
	id  string
	err error
}

func (p pager) ID() string { return p.id }

func (p pager) Discover(context.Context) ([]Target, error) {
	if p.err != nil {
		return nil, p.err
	}
	return []Target{{ID: "P1", Name: "on-call"}}, nil
}

func TestOneFailingConnectorLeavesTheRest(t *testing.T) {
	t.Parallel()
	fake, client := connect(t, "xoxb-1", pager{"broken", errors.New("no line")}, pager{id: "pager"})
	fake.SetPageSize(1)
	fake.RemoveScopes("im:read")
	const want = `slack: 3 channels
- #eng (C123ABC)
- #secret (G1) private
- #art (C2) needs /invite
broken failed: no line
pager: 1 channel
- on-call (P1)`
	if got := client.Call("list_channels", nil, nil); got != want {
		t.Errorf("got:\n%s", got)
	}
	fake.RemoveScopes("groups:read")
	wantText(t, client.Call("list_channels", nil, nil), "slack is incomplete", "groups:read", "#eng")
	fake.Next("users.conversations", slacktest.Error("token_revoked"))
	wantText(t, client.Call("list_channels", nil, nil), "slack failed", SlackToken, "on-call")
}

func TestALongListSaysHowToGoOn(t *testing.T) {
	t.Parallel()
	fake, client := connect(t, "xoxb-1")
	for i := range 600 {
		fake.AddChannels(slacktest.Channel{ID: fmt.Sprint("C9", i), Name: fmt.Sprintf("zone-%03d", i), Outside: true})
	}
	wantText(t, client.Call("list_channels", nil, nil), "#zone-496", "103 more", "offset 500")
	wantText(t, client.Call("list_channels", listArgs{Offset: 500}, nil), "103 channels", "#zone-497", "#zone-599")
	wantText(t, client.Call("list_channels", listArgs{Offset: 102}, nil), "#zone-598", "offset 602")
	if last := client.Call("list_channels", listArgs{Offset: 103}, nil); !strings.HasSuffix(last, "#zone-599 (C9599) needs /invite") {
		t.Errorf("exactly 500 end in %q", last[len(last)-100:])
	}
	wantText(t, client.Call("list_channels", listArgs{Filter: "ZONE-59"}, nil), "10 channels")
}
