package e2e

import (
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/mcptest"
	"github.com/socratic-shell/socratic-shell/internal/slacktest"
)

func TestTheDefaultConfigTurnsSlackOnByItsTokens(t *testing.T) {
	t.Parallel()
	fake := slacktest.New(t)
	fake.AddUsers(slacktest.User{ID: "U1", Name: "ann"})
	fake.AddChannels(slacktest.Channel{ID: "C1", Name: "eng"})
	fake.AddMessages("C1", slacktest.Message{User: "U1", Text: "hello"})
	h := mcptest.NewHome(t)
	h.Env = append(h.Env, "SLACK_API_URL="+fake.URL)
	if tools := h.Run("tools"); strings.Contains(tools, "slack") {
		t.Errorf("with no token:\n%s", tools)
	}

	h.Env = append(h.Env, "SLACK_MCP_XOXP_TOKEN=xoxp-1", "SLACK_BOT_TOKEN=xoxb-1")
	if tools := h.Run("tools"); !strings.Contains(tools, "connectors__list_channels") || len(fake.Requests()) > 0 {
		t.Errorf("after the requests %v:\n%s", fake.Requests(), tools)
	}
	if got := h.Run("call", "slack__check_unreads"); !strings.Contains(got, "ann: hello") {
		t.Errorf("unreads: %s", got)
	}
	got := h.Run("call", "connectors__send_slack_bot", `{"channel":"#eng","text":"hi"}`)
	if posts := fake.Requests("chat.postMessage"); !strings.HasPrefix(got, "Posted to C1 (ts=") || len(posts) != 1 || posts[0].Token != "xoxb-1" {
		t.Errorf("%s after %v", got, posts)
	}
}
