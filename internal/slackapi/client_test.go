package slackapi

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/slacktest"
)

func connect(t *testing.T, fake *slacktest.Server, options Options) *Client {
	options.Token, options.Variable, options.URL = "xoxp-secret", "THE_TOKEN", strings.TrimSuffix(fake.URL, "/")
	c := New(options)
	t.Cleanup(c.Close)
	return c
}

func start(t *testing.T) (*slacktest.Server, *Client) {
	fake := slacktest.New(t)
	fake.AddChannels(slacktest.Channel{ID: "C1", Name: "eng"})
	return fake, connect(t, fake, Options{})
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "xoxp-secret") {
			t.Errorf("got %v, want %q", err, part)
		}
	}
}

func wantRequests(t *testing.T, fake *slacktest.Server, want int, methods ...string) {
	t.Helper()
	if got := len(fake.Requests(methods...)); got != want {
		t.Errorf("got %d requests for %v, want %d", got, methods, want)
	}
}

func TestAPostThatMayHaveLandedIsNotRepeated(t *testing.T) {
	t.Parallel()
	drop := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for name, reply := range map[string]any{
		"500": slacktest.Status(500), "fatal": slacktest.Error("fatal_error"), "timeout": slacktest.Hang(), "dropped": drop, "garbled": slacktest.Status(200),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake, c := start(t)
			if name == "timeout" {
				c.http.Timeout = 2 * time.Second
			}
			if _, err := c.Self(t.Context()); err != nil { // so that the post goes on a connection that was used before
				t.Fatal(err)
			}
			fake.Next("chat.postMessage", reply)
			_, err := c.Send(t.Context(), "C1", "", "hello")
			wantError(t, err, "may have been posted")
			wantRequests(t, fake, 1, "chat.postMessage")
		})
	}
}

func TestAPostThatWasRefusedIsRepeated(t *testing.T) {
	t.Parallel()
	fake, _ := start(t)
	transport, dials := NewTransport(), atomic.Int32{}
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if dials.Add(1) == 1 {
			return nil, errors.New("refused")
		}
		return dial(ctx, network, address)
	}
	fake.Next("chat.postMessage", slacktest.Status(429))
	if _, err := connect(t, fake, Options{Transport: transport}).Send(t.Context(), "C1", "", "hello"); err != nil || len(fake.Messages("C1")) != 1 {
		t.Errorf("%v; the channel holds %v", err, fake.Messages("C1"))
	}
}

func TestAPostIsNotCalledFailedForHowSlackEchoesIt(t *testing.T) {
	t.Parallel()
	fake, c := start(t)
	echo := slacktest.Object{"blocks": []slacktest.Object{{"type": "context", "elements": []slacktest.Object{{"type": "from_the_future"}}}}}
	fake.Next("chat.postMessage", slacktest.Object{"channel": "C1", "ts": "1638535627.000200", "message": echo})
	if posted, err := c.Send(t.Context(), "C1", "", "hello"); err != nil || posted.TS != "1638535627.000200" {
		t.Errorf("%+v, %v", posted, err)
	}
}

func TestALongPostGoesInOrderIntoOneThread(t *testing.T) {
	t.Parallel()
	fake, c := start(t)
	paragraph := strings.Repeat("é", 7000)
	text := "<!here> 1" + paragraph + "\n\n2" + paragraph + "\n\n3" + paragraph
	posted, err := c.Send(t.Context(), "C1", "", text)
	if err != nil || posted.Parts != 3 {
		t.Fatalf("%+v, %v", posted, err)
	}
	for i, r := range fake.Requests() {
		start, thread := []string{"&lt;!here> 1", "2", "3"}[i], []string{"", posted.TS, posted.TS}[i]
		if a := r.Args; !strings.HasPrefix(a.Get("markdown_text"), start) || a.Get("thread_ts") != thread || a.Get("unfurl_links") != "false" || a.Get("unfurl_media") != "false" {
			t.Errorf("part %d: %.40q", i, a)
		}
	}
	fake.Next("chat.postMessage", nil, slacktest.Error("is_archived"))
	_, err = c.Send(t.Context(), "C1", "", text)
	wantError(t, err, "first 1 of 3", "archived")
	wantRequests(t, fake, 5)
}

func TestTheLimitsOfAPost(t *testing.T) {
	t.Parallel()
	for size, want := range map[int]int{maxMarkdown: 1, maxMarkdown + 1: 2, maxParts * maxMarkdown: maxParts, maxParts*maxMarkdown + 1: 0, 16 << 20: 0} {
		fake, c := start(t)
		text := strings.Repeat("x", size)
		posted, err := c.Send(t.Context(), "C1", "", text)
		if wantRequests(t, fake, want); posted.Parts != want {
			t.Errorf("%d characters: %+v, %v", size, posted, err)
		}
		if want == 0 {
			wantError(t, err, "nothing was sent", "limit of 20 messages", "shorten")
			wantError(t, c.Reply(t.Context(), Thread{Channel: "C1"}, text), "its end is left out")
			wantRequests(t, fake, maxParts)
		}
	}
}

func TestReadsAreTriedThreeTimes(t *testing.T) {
	t.Parallel()
	fake, c := start(t)
	fake.Next("auth.test", slacktest.Status(502), slacktest.Status(502), slacktest.Status(502), slacktest.Error("internal_error"))
	_, err := c.Self(t.Context())
	wantError(t, err, "HTTP 502", "try again")
	if self, err := c.Self(t.Context()); err != nil || self.UserID != slacktest.Me {
		t.Errorf("%+v, %v", self, err)
	}
	wantRequests(t, fake, 5)
}

func TestARateLimitHoldsEveryCallOfItsMethod(t *testing.T) {
	t.Parallel()
	fake, c := start(t)
	fake.Next("conversations.info", slacktest.RateLimit("60"))
	for range 2 {
		_, err := c.FetchConversation(t.Context(), "C1")
		wantError(t, err, "ask again in")
	}
	wantRequests(t, fake, 1)

	fake.Next("auth.test", slacktest.RateLimit("1"))
	c.slots = make(chan struct{}, 1)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if err := c.Call(t.Context(), "auth.test", nil, nil); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if requests := fake.Requests("auth.test"); len(requests) != 5 || requests[1].At.Sub(requests[0].At) < time.Second {
		t.Errorf("requests: %v", requests)
	}
}

func TestErrorsNameTheirCure(t *testing.T) {
	t.Parallel()
	fake, c := start(t)
	elsewhere := slacktest.New(t)
	redirect := http.HandlerFunc(http.RedirectHandler(elsewhere.URL+"auth.test", http.StatusTemporaryRedirect).ServeHTTP)
	for want, reply := range map[string]any{
		"THE_TOKEN":    slacktest.Error("token_revoked"),
		"search:read":  slacktest.Object{"ok": false, "error": "missing_scope", "needed": "search:read"},
		"bad field":    slacktest.Object{"ok": false, "error": "invalid_arguments", "response_metadata": slacktest.Object{"messages": []string{"bad field"}}},
		URLVariable:    slacktest.Status(404),
		"HTTP 307":     redirect,
		"Messages Tab": slacktest.Error("messages_tab_disabled"),
	} {
		fake.Next("auth.test", reply)
		_, err := c.Self(t.Context())
		wantError(t, err, want)
	}
	wantRequests(t, elsewhere, 0)
}

func TestTheCookieIsEncodedOnce(t *testing.T) {
	t.Parallel()
	for _, pasted := range []string{"xoxd-a+b/c=", "xoxd-a%2Bb%2Fc%3D", " d=xoxd-a%2bb/c=; ", "xoxd-a%252Bb%252Fc%253D"} {
		fake := slacktest.New(t)
		if _, err := connect(t, fake, Options{Cookie: pasted}).Self(t.Context()); err != nil || fake.Requests()[0].Cookie != "d=xoxd-a%2Bb%2Fc%3D" {
			t.Errorf("%q: %v, %+v", pasted, err, fake.Requests())
		}
	}
}

func TestPagesGoPastAnEmptyOneAndNotInCircles(t *testing.T) {
	t.Parallel()
	fake, c := start(t)
	page := func(next string, members ...string) slacktest.Object {
		return slacktest.Object{"members": members, "response_metadata": slacktest.Object{"next_cursor": next}}
	}
	fake.Next("conversations.members", page("a", "U1"), page("b"), page("a", "U2"))
	members, _, err := Take(pages[string](t.Context(), c, "conversations.members", url.Values{"channel": {"C1"}}), 0)
	if wantError(t, err, "circle"); strings.Join(members, " ") != "U1 U2" {
		t.Errorf("got %v", members)
	}
}

func TestAPartOfAListIsNotKeptAsTheWhole(t *testing.T) {
	t.Parallel()
	fake, c := start(t)
	fake.SetPageSize(1)
	fake.AddChannels(slacktest.Channel{ID: "C2", Name: "ops"})
	fake.Next("conversations.list", nil, slacktest.Error("blip"), nil, slacktest.RateLimit("1"))
	fake.Next("users.conversations", nil, slacktest.Error("blip"))
	for try, want := range []int{1, 2, 2} {
		public, err := c.Public(t.Context(), time.Hour)
		joined, joinedErr := c.Joined(t.Context(), time.Hour)
		if len(public) != want || len(joined.Conversations) != want || (err != nil) != (try == 0) || (joinedErr != nil) != (try == 0) {
			t.Errorf("try %d: %v, %v; %v, %v", try, public, err, joined, joinedErr)
		}
	}
	wantRequests(t, fake, 5, "conversations.list")
}
