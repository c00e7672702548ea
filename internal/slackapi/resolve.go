package slackapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"
)

const (
	// A whole list is believed for listAge. A name that is not in it has it fetched again, but no more often than relistAge.
	listAge   = time.Hour
	relistAge = time.Minute
)

// A target is a conversation, or a person with whom there may be none yet.
type target struct {
	conversation Conversation
	person       User
}

// Find returns the conversation that a user means by an ID, #name, username or display name, matched exactly, in order to read it.
// A person is looked for among those with whom there is a DM; the workspace's people are never listed.
func (c *Client) Find(ctx context.Context, name string) (Conversation, error) {
	t, err := c.resolve(ctx, name, false)
	switch {
	case err != nil:
		return Conversation{}, err
	case t.conversation.ID != "":
		return c.Conversation(ctx, t.conversation.ID)
	}
	joined, err := c.Joined(ctx, 0)
	if at := slices.IndexFunc(joined.Conversations, func(v Conversation) bool { return v.IsIM && v.User == t.person.ID }); at >= 0 {
		return joined.Conversations[at], nil
	}
	return Conversation{}, cmp.Or(err, joined.Gap(), fmt.Errorf("there is no DM with %s yet", name))
}

// Destination returns the ID of the conversation that a user means by an ID, #name, username, display name or email address,
// matched exactly, and opens the DM if it is a person. None or several is an error that lists the candidates.
func (c *Client) Destination(ctx context.Context, name string) (string, error) {
	t, err := c.resolve(ctx, name, true)
	if err != nil || t.conversation.ID != "" {
		return t.conversation.ID, err
	}
	dm, _, _, err := c.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{t.person.ID}})
	if err != nil {
		return "", err
	}
	return dm.ID, nil
}

var (
	idShape    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:<[@#])?([CDGUW][A-Z0-9]+)(?:(?:\|[^>]*)?>)?$`) })
	emailShape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^@#\s]+@[^@\s]+\.[^@\s]+$`) })
)

func (c *Client) resolve(ctx context.Context, text string, writing bool) (target, error) {
	text = strings.TrimSpace(text)
	name, onlyChannels := strings.CutPrefix(text, "#")
	name, onlyPeople := strings.CutPrefix(name, "@")
	if strings.TrimSpace(name) == "" {
		return target{}, errors.New("channel is blank; give an ID, #name, a username or a display name")
	}
	if id := idShape().FindStringSubmatch(name); id != nil {
		if t, ok := c.byID(ctx, id[1], id[1] == text); ok {
			return t, nil
		}
	}
	if _, err := c.Self(ctx); err != nil { // which also reads the cache of people
		return target{}, err
	}
	if emailShape().MatchString(text) {
		var reply struct{ User User }
		err := c.Call(ctx, "users.lookupByEmail", url.Values{"email": {text}}, &reply)
		return target{person: reply.User}, err
	}
	q := query{text: text, name: name, lower: strings.ToLower(name), channels: !onlyPeople, people: !onlyChannels, writing: writing}
	err := c.search(ctx, &q)
	if err == nil && len(q.exact) == 0 {
		q.thorough = true
		err = c.search(ctx, &q)
	}
	if errors.Is(err, ErrLoading) && q.channels && q.people {
		err = fmt.Errorf("%w; a # or @ before the name would need only one list", err)
	}
	if err != nil {
		return target{}, fmt.Errorf("looking for %.80q: %w", text, err)
	}
	return q.answer()
}

// byID takes id for an ID. A name such as WILL has the same shape, so one without a digit, or after # or @, is checked with Slack.
func (c *Client) byID(ctx context.Context, id string, bare bool) (target, bool) {
	sure := bare && strings.ContainsAny(id, "0123456789")
	var err error
	if id[0] == 'U' || id[0] == 'W' {
		if !sure {
			_, err = c.User(ctx, id)
		}
		return target{person: User{ID: id}}, !notFound(err)
	}
	if !sure {
		_, err = c.Conversation(ctx, id)
	}
	return target{conversation: Conversation{ID: id}}, !notFound(err)
}

// search fills in q's candidates. It fails if what it could not see might change the answer.
func (c *Client) search(ctx context.Context, q *query) error {
	q.exact, q.near, q.gaps = nil, nil, nil
	joinedAge, wholeAge := channelAge, listAge
	if q.thorough {
		joinedAge, wholeAge = 0, relistAge
	}
	var joined List
	if q.channels || !q.writing || c.Browser() {
		var err error
		if joined, err = c.Joined(ctx, joinedAge); err != nil {
			return err
		}
		q.gaps = append(q.gaps, joined.Gap())
	}
	q.matchChannels(joined.Conversations, nil)
	inChannel := len(q.exact) > 0
	if q.people && (q.writing || !inChannel) {
		if err := q.tolerate(c.searchPeople(ctx, q, joined, wholeAge)); err != nil {
			return err
		}
	}
	// The other channels can take minutes to list: a reader who has found a DM does without, and so does a browser session.
	if q.channels && !inChannel && (len(q.exact) == 0 || q.writing && !c.Browser()) {
		public, err := c.Public(ctx, wholeAge)
		q.matchChannels(public, joined.Conversations)
		if !slices.ContainsFunc(q.exact, func(t target) bool { return t.conversation.Name == q.name }) {
			return q.tolerate(err)
		}
	}
	return nil
}

func (c *Client) searchPeople(ctx context.Context, q *query, joined List, maxAge time.Duration) error {
	if q.writing && !c.Browser() {
		if err := c.listUsers(ctx, maxAge); err != nil {
			return err
		}
		c.matchPeople(q, nil)
		return nil
	}
	dms := map[string]Conversation{}
	for _, v := range joined.Conversations {
		if v.IsIM {
			dms[v.User] = v
		}
	}
	if c.matchUsername(q, dms) {
		return nil
	}
	err := c.WithNames(ctx, func(names *Names) {
		for id := range dms {
			names.User(id)
		}
	})
	if c.matchUsername(q, dms) {
		return nil
	}
	if err != nil {
		return err
	}
	if !q.writing {
		c.matchPeople(q, dms)
		q.gaps = append(q.gaps, errors.New("only people with whom there is a DM can be read"))
		return nil
	}
	// Slack ends browser sessions that list everybody. Without that list only a username is sure to have no namesake.
	c.matchPeople(q, dms)
	if len(q.exact) == 1 && q.exact[0].conversation.Name != q.name && q.exact[0].person.Name != q.name {
		q.exact, q.near = nil, append(q.exact, q.near...)
	}
	q.gaps = append(q.gaps, errors.New("a browser token does not list everybody, so give a person's username, ID or email address"))
	return nil
}
