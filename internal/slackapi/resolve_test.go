package slackapi

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/slacktest"
)

func namesakes(t *testing.T) *slacktest.Server {
	fake := slacktest.New(t)
	fake.SetPageSize(2)
	fake.AddUsers(
		slacktest.User{ID: "U1", Name: "sam.a", DisplayName: "Sam", RealName: "Sam Archer", Email: "sam@example.com"},
		slacktest.User{ID: "U2", Name: "will", DisplayName: "WILL"},
		slacktest.User{ID: "U3", Name: "left", DisplayName: "WILL", Deleted: true},
		slacktest.User{ID: "U4", Name: "ops", DisplayName: "Olive"},
		slacktest.User{ID: "U5", Name: "sam.b", RealName: "Sam"})
	fake.AddChannels(slacktest.Channel{ID: "D1", User: "U1"}, slacktest.Channel{ID: "C1", Name: "eng"}, slacktest.Channel{ID: "COPS", Name: "ops"},
		slacktest.Channel{ID: "C3", Name: "art", Outside: true})
	return fake
}

func TestDestinationsMatchExactly(t *testing.T) {
	t.Parallel()
	fake := namesakes(t)
	c := connect(t, fake, Options{})
	for name, want := range map[string][]string{
		"Sam": {"ambiguous", "U1", "U5"}, "ops": {"ambiguous", "#ops", "@ops"}, "sam": {"exactly", "@sam.a", "@sam.b"},
		"Sam Archer": {"exactly", "U1"}, "#sam.a": {"exactly"}, "@eng": {"exactly"}, "left": {"exactly"}, "olivr": {"@ops"}, "@": {"blank"},
	} {
		_, err := c.Send(t.Context(), name, "", "hello")
		wantError(t, err, want...)
	}
	wantRequests(t, fake, 0, "chat.postMessage", "conversations.open")
	for name, want := range map[string]string{
		"eng": "C1", "#ops": "COPS", "COPS": "COPS", "<#C1|eng>": "C1", "art": "C3", "@ops": "D4", "Olive": "D4",
		"sam.a": "D1", "U5": "D5", "WILL": "D2", "sam@example.com": "D1",
	} {
		if got, err := c.Destination(t.Context(), name); got != want {
			t.Errorf("%q: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestHalfADirectorySettlesNothing(t *testing.T) {
	t.Parallel()
	fake := namesakes(t)
	fake.Next("users.list", nil, slacktest.RateLimit("120"))
	_, err := connect(t, fake, Options{}).Send(t.Context(), "@Sam", "", "hello")
	wantError(t, err, "nothing was sent", "still loading")
	wantRequests(t, fake, 0, "chat.postMessage")
}

func TestABrowserSessionNeverListsPeople(t *testing.T) {
	t.Parallel()
	fake := namesakes(t)
	c := connect(t, fake, Options{Cookie: "xoxd-1"})
	_, err := c.Destination(t.Context(), "Sam")
	wantError(t, err, "@sam.a", "username")
	if got, err := c.Destination(t.Context(), "sam.a"); got != "D1" {
		t.Errorf("got %q, %v", got, err)
	}
	wantRequests(t, fake, 0, "users.list")
}

func TestPeopleAreCachedByWorkspace(t *testing.T) {
	t.Parallel()
	fake, path := namesakes(t), filepath.Join(t.TempDir(), "users.json")
	if err := os.WriteFile(path, []byte(`{"version":1,"tea`), 0o600); err != nil {
		t.Fatal(err)
	}
	run := func(work func(*Client) error) {
		t.Helper()
		c := connect(t, fake, Options{UserCache: func(string) (string, error) { return path, nil }})
		defer c.Close()
		if _, err := c.Self(t.Context()); err != nil {
			t.Fatal(err)
		}
		if err := work(c); err != nil {
			t.Fatal(err)
		}
	}
	lookUp := func(c *Client) error { _, err := c.User(t.Context(), "U1"); return err }
	fake.Next("auth.test", nil, nil, slacktest.Object{"team_id": "T0OTHER"})
	for _, want := range []int{1, 1, 2, 2} {
		run(lookUp)
		wantRequests(t, fake, want, "users.info")
	}
	if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("the file: %v, %v", info, err)
	}

	// A short list is fetched again by each run, and a long one is kept.
	fake.SetPageSize(1000)
	write := func(c *Client) error { _, err := c.Destination(t.Context(), "@will"); return err }
	run(write)
	for i := range fewPeople {
		fake.AddUsers(slacktest.User{ID: fmt.Sprint("U9", i), Name: fmt.Sprint("other", i)})
	}
	run(write)
	run(write)
	wantRequests(t, fake, 1+2, "users.list")
}
