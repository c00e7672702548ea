package slackapi

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strings"
	"time"
)

// channelAge is how long the names of channels are believed.
const channelAge = 10 * time.Minute

// A Conversation is a channel, a group DM or a DM.
type Conversation struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	User      string `json:"user"` // in a DM, the other person
	IsIM      bool   `json:"is_im"`
	IsMPIM    bool   `json:"is_mpim"`
	IsPrivate bool   `json:"is_private"`
	IsMember  bool   `json:"is_member"`
	Members   int    `json:"num_members"`
	Topic     Note   `json:"topic"`
	Purpose   Note   `json:"purpose"`

	Priority float64 `json:"priority"` // of a DM: Slack's measure, from 0 to 1, of how much the user uses it

	// Only conversations.info gives these, and the last two for DMs alone.
	LastRead    string   `json:"last_read"`
	UnreadCount *int     `json:"unread_count"`
	Latest      *Message `json:"latest"`

	fetched time.Time
}

// A Note is a topic or a purpose, in Slack's markup.
type Note struct {
	Value string `json:"value"`
}

// Direct reports whether the conversation is a DM or a group DM.
func (v Conversation) Direct() bool { return v.IsIM || v.IsMPIM }

// channels is what a client knows of conversations. It is guarded by the client's mu.
type channels struct {
	byID     map[string]Conversation
	joined   List
	joinedAt time.Time // zero until the joined ones have been listed to the end
	public   []Conversation
	all      listing // of public
}

// A List is conversations, and the scopes for want of which some kinds are not among them.
type List struct {
	Conversations []Conversation
	MissingScopes []string
}

// Gap says which kinds are left out and how to get them, or is nil.
func (l List) Gap() error {
	if len(l.MissingScopes) == 0 {
		return nil
	}
	var kinds []string
	for _, kind := range conversationKinds {
		if slices.Contains(l.MissingScopes, kind.scope) {
			kinds = append(kinds, kind.words)
		}
	}
	return fmt.Errorf("%s are left out, as the token lacks the scope %s; add it under OAuth & Permissions in the Slack app's settings, and reinstall the app",
		strings.Join(kinds, " and "), strings.Join(l.MissingScopes, " and "))
}

// Merge returns a new list of the joined conversations, and then the public ones that are not among them.
// Each part is in order of name, except that the DMs that the user uses most come first.
func Merge(joined, public []Conversation) []Conversation {
	all, place := slices.Clone(joined), map[string]int{}
	for i, v := range joined {
		place[v.ID] = i
	}
	for _, v := range public {
		if i, listed := place[v.ID]; listed {
			all[i].Members = v.Members // which only the public list gives
		} else {
			all = append(all, v)
		}
	}
	for _, part := range [][]Conversation{all[:len(joined)], all[len(joined):]} {
		slices.SortFunc(part, func(a, b Conversation) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.ID, b.ID))
		})
	}
	return all
}

var conversationKinds = [...]struct{ name, scope, words string }{
	{"public_channel", "channels:read", "public channels"},
	{"private_channel", "groups:read", "private channels"},
	{"mpim", "mpim:read", "group DMs"},
	{"im", "im:read", "DMs"},
}

// Conversation returns one by its ID, from the cache if it is there.
func (c *Client) Conversation(ctx context.Context, id string) (Conversation, error) {
	return shared(ctx, c, "conversation "+id, func(ctx context.Context) (Conversation, error) {
		c.mu.Lock()
		known := c.channels.byID[id]
		c.mu.Unlock()
		if time.Since(known.fetched) < channelAge {
			return known, nil
		}
		return c.FetchConversation(ctx, id)
	})
}

// FetchConversation asks Slack for a conversation, with how far the user has read in it.
func (c *Client) FetchConversation(ctx context.Context, id string) (Conversation, error) {
	var reply struct {
		Channel Conversation `json:"channel"`
	}
	if err := c.Call(ctx, "conversations.info", url.Values{"channel": {id}}, &reply); err != nil {
		return Conversation{}, err
	}
	c.rememberConversations(reply.Channel)
	return reply.Channel, nil
}

// HasMember reports whether a user is in a conversation.
func (c *Client) HasMember(ctx context.Context, id, user string) (bool, error) {
	for members, err := range pages[string](ctx, c, "conversations.members", url.Values{"channel": {id}, "limit": {"999"}}) {
		if err != nil || slices.Contains(members, user) {
			return err == nil, err
		}
	}
	return false, nil
}

// Mark moves the user's read mark in a conversation to a ts.
func (c *Client) Mark(ctx context.Context, id, ts string) error {
	return c.api.MarkConversationContext(ctx, id, ts)
}

func (c *Client) rememberConversations(conversations ...Conversation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, v := range conversations {
		v.fetched = time.Now()
		c.channels.byID[v.ID] = v
	}
}

// Joined lists the conversations that the user is in, asking Slack unless it did within maxAge.
// With an error it returns the part that it got. The list must not be changed.
func (c *Client) Joined(ctx context.Context, maxAge time.Duration) (List, error) {
	return shared(ctx, c, "joined "+maxAge.String(), func(ctx context.Context) (List, error) {
		c.mu.Lock()
		list, at := c.channels.joined, c.channels.joinedAt
		c.mu.Unlock()
		if time.Since(at) < maxAge {
			return list, nil
		}
		list, err := c.fetchJoined(ctx)
		for i := range list.Conversations {
			list.Conversations[i].IsMember = true
		}
		c.rememberConversations(list.Conversations...)
		if err == nil {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.channels.joined, c.channels.joinedAt = list, time.Now()
		}
		return list, err
	})
}

func (c *Client) fetchJoined(ctx context.Context) (List, error) {
	all, _, err := Take(c.conversationPages(ctx, "users.conversations", "public_channel,private_channel,mpim,im"), 0)
	if Code(err) != MissingScope {
		return List{Conversations: all}, err
	}
	// One missing scope fails the whole call, and the error need not say which, so each kind is asked for by itself.
	var list List
	for _, kind := range conversationKinds {
		some, _, err := Take(c.conversationPages(ctx, "users.conversations", kind.name), 0)
		list.Conversations = append(list.Conversations, some...)
		if Code(err) == MissingScope {
			list.MissingScopes = append(list.MissingScopes, kind.scope)
		} else if err != nil {
			return list, err
		}
	}
	if len(list.MissingScopes) == len(conversationKinds) {
		return List{}, list.Gap()
	}
	return list, nil
}

func (c *Client) conversationPages(ctx context.Context, method, types string) iter.Seq2[[]Conversation, error] {
	return pages[Conversation](ctx, c, method, url.Values{"types": {types}, "exclude_archived": {"true"}, "limit": {"999"}})
}

// Public lists the workspace's public channels, asking Slack unless it did within maxAge. The list must not be changed.
// If that outlasts ctx's patience it goes on in the background, and the error is [ErrLoading].
// With an error come the channels that were last known, or else the part that has arrived.
func (c *Client) Public(ctx context.Context, maxAge time.Duration) ([]Conversation, error) {
	err := c.await(ctx, c.start(&c.channels.all, maxAge, c.fetchPublic), "conversations.list", "all channels")
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.channels.public, err
}

// PreloadPublic begins to list the public channels in the background, unless that was ever begun before.
func (c *Client) PreloadPublic() {
	c.preload.Do(func() { c.start(&c.channels.all, channelAge, c.fetchPublic) })
}

func (c *Client) fetchPublic(ctx context.Context) error {
	var list []Conversation
	keep := func(whole bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if whole || len(list) > len(c.channels.public) {
			c.channels.public = list
		}
	}
	for page, err := range c.conversationPages(ctx, "conversations.list", "public_channel") {
		if err != nil {
			return err
		}
		c.rememberConversations(page...)
		list = append(list, page...)
		keep(false)
	}
	keep(true)
	return nil
}
