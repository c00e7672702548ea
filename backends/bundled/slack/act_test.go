package slack

import (
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/slacktest"
)

func TestWrite(t *testing.T) {
	t.Parallel()
	fake := acme(t)
	s := connect(t, fake.URL)
	s.call("write-message", writeArgs{Channel: "Bobby", Message: "**hi**"}).has("Posted to DM with Bobby (ts=" + fake.Messages("D0BOB")[0].TS + ")")
	root := fake.AddMessages("C0ENG", message{User: ann, Text: "root"})
	s.call("write-message", writeArgs{"#eng", "<!channel> see", strings.Replace(root, ".", "", 1)}).has("in the thread "+root, "notified nobody").
		follow(toolFind).has("root", "↳ ", "(you): <!channel> see")

	fake.AddUsers(slacktest.User{ID: "U0ROB", Name: "rob", DisplayName: "Bobby"})
	s = connect(t, fake.URL)
	s.fail("write-message", writeArgs{Channel: "Bobby", Message: "hi"}).has("nothing was sent", bob, "U0ROB")
	s.fail("write-message", writeArgs{"#eng", "hi", "1638535627.0002"}).has("six decimals")
	wantRequests(t, fake, 2, "chat.postMessage")
}

func TestMarkStopsAtWhatWasShown(t *testing.T) {
	t.Parallel()
	fake := acme(t)
	fill(fake, "C0ENG", "news", 3)
	s := connect(t, fake.URL)
	want := func(ts string) {
		t.Helper()
		if got := fake.LastRead("C0ENG"); got != ts {
			t.Errorf("read up to %s, want %s", got, ts)
		}
	}
	shown := s.call(toolUnreads, nil)
	late := fake.AddMessages("C0ENG", message{User: bob, Text: "late"})
	shown.follow(toolMark).has("Marked #eng", "still unread")
	again := shown.follow(toolMark).has("already read as far as")
	s.call(toolMark, markArgs{Channel: "eng", UpTo: ago(3)})
	want(ago(1))
	again.follow("upTo")
	want(late)
	later := fake.AddMessages("C0ENG", message{User: bob, Text: "later"})
	s.call(toolMark, markArgs{Channel: "eng", UpTo: ago(-60)})
	want(later)
}

func TestMarkAScope(t *testing.T) {
	t.Parallel()
	fake := acme(t)
	fake.AddChannels(channel{ID: "D0", User: ann}, channel{ID: "G0", Name: "secret", Private: true})
	for _, id := range []string{"C0ENG", "D0", "G0"} {
		fill(fake, id, "news", 2)
	}
	fake.RemoveScopes("groups:write")
	s := connect(t, fake.URL)
	for _, args := range []markArgs{{}, {Channel: "eng", Scope: "all"}, {Scope: "everything"}, {Scope: "all", UpTo: ago(1)}, {Channel: "eng", UpTo: "now"}} {
		s.fail(toolMark, args)
	}
	wantRequests(t, fake, 0)
	s.call(toolMark, markArgs{Scope: "dms"}).has("Marked DM with Ann Archer").lacks("#eng")
	wantRequests(t, fake, 1, "conversations.mark")
	s.call(toolMark, markArgs{Scope: "all"}).has("Marked #eng", "#secret is not marked", "groups:write")
	s.fail(toolMark, markArgs{Channel: "secret"}).has("groups:write")
	if dm, eng := fake.LastRead("D0"), fake.LastRead("C0ENG"); dm != ago(1) || eng != ago(1) {
		t.Errorf("read up to %s and %s", dm, eng)
	}
}
