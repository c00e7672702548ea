package slacktest

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

// A reference is one method's file in a machine-readable copy of Slack's API reference (github.com/slack-ruby/slack-api-ref).
type reference struct {
	Args struct {
		Required   []string
		Properties Object
	}
	Examples map[string]struct{ Example Object }
}

func readReference(t *testing.T, method string) (ref reference) {
	dir := os.Getenv("SLACK_API_REF")
	if dir == "" {
		t.Skip("set SLACK_API_REF to a folder that holds methods/NAME.json from Slack's API reference")
	}
	data, err := os.ReadFile(filepath.Join(dir, "methods", method+".json"))
	if err == nil {
		err = json.Unmarshal(data, &ref)
	}
	if err != nil {
		t.Fatal(err)
	}
	return ref
}

func TestArgumentsAreTheReferences(t *testing.T) {
	for method, spec := range arguments {
		ref := readReference(t, method)
		required := []string{"token"}
		for name := range strings.FieldsSeq(spec) {
			name, must := strings.CutPrefix(name, "*")
			if must {
				required = append(required, name)
			}
			if ref.Args.Properties[name] == nil {
				t.Errorf("%s has no argument %s", method, name)
			}
		}
		slices.Sort(required)
		if slices.Sort(ref.Args.Required); !slices.Equal(required, ref.Args.Required) {
			t.Errorf("%s requires %v, not %v", method, ref.Args.Required, required)
		}
	}
}

// shape records the type of each member of a JSON value by its path.
func shape(path string, value any, into map[string]string) {
	if value != nil {
		into[path] = reflect.TypeOf(value).String()
	}
	switch value := value.(type) {
	case Object:
		for name, member := range value {
			shape(path+"."+name, member, into)
		}
	case []any:
		for _, item := range value {
			shape(path+"[]", item, into)
		}
	}
}

func TestRepliesHaveTheReferencesShapes(t *testing.T) {
	// Members that the examples of a method lack, and that Slack documents for conversations and messages in general.
	elsewhere := []string{".channel.is_member", ".message.user", ".messages[].thread_ts", ".messages[].reply_count", ".messages[].latest_reply"}
	const root = "1700000000.000100"
	for method := range arguments {
		documented := map[string]string{}
		for _, example := range readReference(t, method).Examples {
			shape("", example.Example, documented)
		}
		fake := New(t)
		fake.AddUsers(User{ID: "U1", Name: "ann", Email: "ann@example.com"}, User{ID: "B1", Name: "pager"})
		fake.AddChannels(Channel{ID: "C1", Name: "eng"}, Channel{ID: "D1", User: "U1"})
		for _, channel := range []string{"C1", "D1"} {
			fake.AddMessages(channel, Message{TS: root, User: "U1", Text: "hi"}, Message{ThreadTS: root, User: Me, Text: "hi"}, Message{User: "U1", Text: "hi"})
			args := url.Values{"channel": {channel}, "ts": {root}, "user": {"U1"}, "users": {"U1"}, "query": {"hi"}, "markdown_text": {"hi"}}
			if method == "bots.info" {
				args = url.Values{"bot": {"B1"}}
			}
			encoded, _ := json.Marshal(fake.Builtin(Request{Method: method, Args: args}))
			var reply any
			if err := json.Unmarshal(encoded, &reply); err != nil {
				t.Fatal(err)
			}
			given := map[string]string{}
			shape("", reply, given)
			for path, kind := range given {
				if path == ".error" || documented[path] != kind && (documented[path] != "" || !slices.Contains(elsewhere, path)) {
					t.Errorf("%s: %s is %s, and in the reference %q", method, path, kind, documented[path])
				}
			}
		}
	}
}

func TestTheClientReadsEveryExample(t *testing.T) {
	ctx := t.Context()
	// Each gives something that the client must have found in the reply.
	first := func(messages []slackapi.Message, _ bool, err error) (string, error) {
		if len(messages) == 0 {
			return "", err
		}
		return messages[0].Markup(), nil
	}
	for method, read := range map[string]func(*slackapi.Client) (string, error){
		"auth.test":  func(c *slackapi.Client) (string, error) { self, err := c.Self(ctx); return self.UserID, err },
		"users.info": func(c *slackapi.Client) (string, error) { u, err := c.User(ctx, "U1"); return u.Shown(), err },
		"bots.info":  func(c *slackapi.Client) (string, error) { u, err := c.User(ctx, "B1"); return u.Shown(), err },
		"conversations.info": func(c *slackapi.Client) (string, error) {
			v, err := c.Conversation(ctx, "C1")
			return v.Name + v.LastRead, err
		},
		"conversations.open": func(c *slackapi.Client) (string, error) { return c.Destination(ctx, "U1") },
		"conversations.history": func(c *slackapi.Client) (string, error) {
			return first(slackapi.Take(c.History(ctx, "C1", "", "", 9), 0))
		},
		"conversations.replies": func(c *slackapi.Client) (string, error) {
			return first(slackapi.Take(c.Replies(ctx, "C1", "1", ""), 0))
		},
		"chat.postMessage": func(c *slackapi.Client) (string, error) { p, err := c.Send(ctx, "C1", "", "x"); return p.TS, err },
		"search.messages": func(c *slackapi.Client) (string, error) {
			found, err := c.Search(ctx, "x", "score", 1, 9)
			return strings.Repeat("match", min(len(found.Matches), found.Total, found.Paging.Pages)), err
		},
		"users.conversations": func(c *slackapi.Client) (string, error) {
			list, err := c.Joined(ctx, 0)
			return strings.Repeat("channel", len(list.Conversations)), err
		},
		"conversations.list": func(c *slackapi.Client) (string, error) {
			list, err := c.Public(ctx, 0)
			return strings.Repeat("channel", len(list)), err
		},
		"users.list": func(c *slackapi.Client) (string, error) {
			_, err := c.Destination(ctx, "@spen")
			if _, candidates, found := strings.Cut(fmt.Sprint(err), "candidates: "); found {
				return candidates, nil
			}
			return "", err
		},
	} {
		for name, example := range readReference(t, method).Examples {
			fake := New(t)
			fake.Next(method, example.Example, Object{})
			c := slackapi.New(slackapi.Options{Token: "xoxp-1", URL: fake.URL})
			found, err := read(c)
			c.Close()
			if code, failed := example.Example["error"]; failed && slackapi.Code(err) != fmt.Sprint(code) || !failed && (err != nil || found == "") {
				t.Errorf("%s, example %s: got %q, %v", method, name, found, err)
			}
		}
	}
}

func TestBadArgumentsAreNoticed(t *testing.T) {
	for query, want := range map[string]string{"channel=C1&ts=1": "", "channel=C1": "missing required field: ts", "channel=C1&ts=1&now=1": "unknown field: now"} {
		args, _ := url.ParseQuery(query)
		if got := checkArguments(Request{Method: "conversations.mark", Args: args}); got != want {
			t.Errorf("%s: got %q", query, got)
		}
	}
}
