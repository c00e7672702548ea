package slack

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/backends/bundled/bundledtest"
	"github.com/socratic-shell/socratic-shell/internal/slackapi"
	"github.com/socratic-shell/socratic-shell/internal/slacktest"
)

type (
	message = slacktest.Message
	channel = slacktest.Channel
)

const (
	ann, bob = "U0ANN", "U0BOB"
	atMe     = "<@" + slacktest.Me + ">"
)

var start = time.Now().Truncate(time.Second)

// ago returns the ts of so many minutes ago.
func ago(minutes int) string { return slacktest.TS(start.Add(-time.Duration(minutes) * time.Minute)) }

// acme returns a workspace with two colleagues and #eng, which was read ten hours ago.
func acme(t testing.TB) *slacktest.Server {
	fake := slacktest.New(t)
	fake.Install("../../../docs/slack.md", "Socratic Shell")
	fake.AddUsers(slacktest.User{ID: ann, Name: "ann", RealName: "Ann Archer"}, slacktest.User{ID: bob, Name: "bob", DisplayName: "Bobby"})
	fake.AddChannels(channel{ID: "C0ENG", Name: "eng", LastRead: ago(600)})
	return fake
}

// fill adds n messages from Ann, numbered from 1, the last of them a minute ago.
func fill(fake *slacktest.Server, id, word string, n int) {
	for i := 1; i <= n; i++ {
		fake.AddMessages(id, message{TS: ago(n + 1 - i), User: ann, Text: fmt.Sprintf("%s %d.", word, i)})
	}
}

// session is a client of a server that has a user token, unless the variables, given as NAME=value, say otherwise.
type session struct {
	bundledtest.Client
	t testing.TB
}

var asBrowser = []string{userToken + "=", browserToken + "=xoxc-1", browserCookie + "=xoxd-a+b"}

func settings(t testing.TB, api string, variables ...string) (Settings, error) {
	env := map[string]string{userToken: "xoxp-1", slackapi.URLVariable: api, "SLACK_MCP_USERS_CACHE": t.TempDir() + "/users.json"}
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	return ReadSettings(func(name string) string { return env[name] })
}

func connect(t testing.TB, api string, variables ...string) session {
	t.Helper()
	s, err := settings(t, api, variables...)
	if err != nil {
		t.Fatal(err)
	}
	client := slackapi.New(s.Client)
	t.Cleanup(client.Close)
	return session{bundledtest.Connect(t, NewServer(client, s.AutoMarkRead)), t}
}

// A result is a tool's text, with checks that fail the test.
type result struct {
	session
	text string
}

func (s session) call(tool string, args any) result {
	s.t.Helper()
	r := result{s, s.Call(tool, args, nil)}
	s.t.Logf("%s:\n%.1500s", tool, r.text)
	if len(r.suggestions("")) == 0 {
		s.t.Errorf("%s suggests nothing", tool)
	}
	return r
}

func (s session) fail(tool string, args any) result {
	s.t.Helper()
	return result{s, s.Fail(tool, args)}
}

// has checks that the result holds the texts, in this order.
func (r result) has(texts ...string) result {
	r.t.Helper()
	rest := r.text
	for _, text := range texts {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			r.t.Fatalf("no %q, or not in the order %q, in:\n%.3000s", text, texts, r.text)
		}
	}
	return r
}

func (r result) lacks(texts ...string) result {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.text, text) {
			r.t.Errorf("%q is in:\n%.3000s", text, r.text)
		}
	}
	return r
}

// suggestions returns the tool and the arguments of each next call whose line holds text.
func (r result) suggestions(text string) (calls [][]string) {
	for _, parts := range regexp.MustCompile(`(?m)^→ (\S+) (\{.*\}).*$`).FindAllStringSubmatch(r.text, -1) {
		if strings.Contains(parts[0], text) {
			calls = append(calls, parts[1:])
		}
	}
	return calls
}

// follow makes the first suggested call whose line holds text.
func (r result) follow(text string) result {
	r.t.Helper()
	calls := r.suggestions(text)
	if len(calls) == 0 {
		r.t.Fatalf("no suggestion with %q in:\n%.3000s", text, r.text)
	}
	return r.call(calls[0][0], json.RawMessage(calls[0][1]))
}

func wantRequests(t *testing.T, fake *slacktest.Server, want int, methods ...string) {
	t.Helper()
	if got := fake.Requests(methods...); len(got) != want {
		t.Errorf("got %d requests for %v, want %d", len(got), methods, want)
	}
}
