package slacktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Whom the fake takes every token for. A bot token (xoxb-…) also has BotID.
const (
	Me    = "U0ME"
	BotID = "B0ME"
	Team  = "T0ACME"
)

// NeverRead is the read mark of a conversation that was never opened.
const NeverRead = "0000000000.000000"

// A User is a member of the workspace or, if the ID starts with B, a bot.
type User struct {
	ID, Name, RealName, DisplayName, Email string

	Team    string // another organisation's ID; users.list leaves such people out
	Guest   bool
	Bot     bool
	Deleted bool
}

// A Channel is any conversation. It is a DM if User is set.
type Channel struct {
	ID, Name, Topic string
	User            string
	Private, Group  bool // Group makes it a group DM
	Archived        bool
	Outside         bool     // Me is not in it
	Members         []string // besides Me
	LastRead        string   // empty means NeverRead
	Priority        float64
}

// A Message is one as the Web API gives it. The fake fills in a root's count of replies.
type Message struct {
	TS          string          `json:"ts"` // empty means now
	ThreadTS    string          `json:"thread_ts,omitempty"`
	User        string          `json:"user,omitempty"`
	BotID       string          `json:"bot_id,omitempty"`
	Username    string          `json:"username,omitempty"`
	Subtype     string          `json:"subtype,omitempty"`
	Text        string          `json:"text"` // of a post, also its markdown_text
	Blocks      json.RawMessage `json:"blocks,omitempty"`
	Attachments json.RawMessage `json:"attachments,omitempty"`
	Files       json.RawMessage `json:"files,omitempty"`
	Reactions   json.RawMessage `json:"reactions,omitempty"`
	ReplyCount  int             `json:"reply_count,omitempty"`
	LatestReply string          `json:"latest_reply,omitempty"`
	LastRead    string          `json:"last_read,omitempty"`
}

func (m Message) reply() bool { return m.ThreadTS != "" && m.ThreadTS != m.TS }

type conversation struct {
	Channel
	messages []Message // oldest first, with replies
}

type workspace struct {
	users    []User
	channels []*conversation
	pageSize int
	lastPost time.Time

	granted map[string][]string // scopes, by the start of a token; a kind of token that is not here has all
	lacking []string            // scopes that no token has
}

func newWorkspace() workspace {
	return workspace{users: []User{{ID: Me, Name: "me", RealName: "Me"}}, pageSize: 1000, granted: map[string][]string{}}
}

// TS returns the ts of a moment.
func TS(t time.Time) string { return fmt.Sprintf("%d.%06d", t.Unix(), t.Nanosecond()/1000) }

// AddUsers adds people and bots.
func (s *Server) AddUsers(users ...User) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.users = append(s.users, users...)
}

// AddChannels adds conversations.
func (s *Server) AddChannels(channels ...Channel) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, channel := range channels {
		channel.LastRead = cmp.Or(channel.LastRead, NeverRead)
		s.channels = append(s.channels, &conversation{Channel: channel})
	}
}

// AddMessages adds messages to a conversation, and returns the ts of the last.
func (s *Server) AddMessages(channel string, messages ...Message) (ts string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range messages {
		ts = s.add(s.channel(channel), m).TS
	}
	return ts
}

// Messages returns all of a conversation, with replies, oldest first.
func (s *Server) Messages(channel string) []Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.channel(channel).messages)
}

// LastRead returns a conversation's read mark.
func (s *Server) LastRead(channel string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.channel(channel).LastRead
}

// SetPageSize caps every page, whatever limit is asked for.
func (s *Server) SetPageSize(size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pageSize = size
}

func (w *workspace) channel(id string) *conversation {
	if at := slices.IndexFunc(w.channels, func(c *conversation) bool { return c.ID == id }); at >= 0 {
		return w.channels[at]
	}
	return nil
}

func (w *workspace) add(c *conversation, m Message) Message {
	if m.TS == "" {
		w.lastPost = w.lastPost.Add(time.Microsecond)
		if now := time.Now(); now.After(w.lastPost) {
			w.lastPost = now
		}
		m.TS = TS(w.lastPost)
	}
	if root := c.message(m.ThreadTS); root != nil && m.reply() {
		root.ThreadTS, root.ReplyCount, root.LatestReply = root.TS, root.ReplyCount+1, max(root.LatestReply, m.TS)
	}
	at, _ := c.place(m.TS)
	c.messages = slices.Insert(c.messages, at, m)
	return m
}

func (c *conversation) place(ts string) (int, bool) {
	return slices.BinarySearchFunc(c.messages, ts, func(m Message, ts string) int { return strings.Compare(m.TS, ts) })
}

func (c *conversation) message(ts string) *Message {
	if at, found := c.place(ts); found {
		return &c.messages[at]
	}
	return nil
}

// timeline returns what the conversation itself shows, oldest first.
func (c *conversation) timeline() []Message {
	return slices.DeleteFunc(slices.Clone(c.messages), func(m Message) bool { return m.reply() && m.Subtype != "thread_broadcast" })
}

// kind returns the conversation's word in a types argument.
func (c *conversation) kind() string {
	switch {
	case c.User != "":
		return "im"
	case c.Group:
		return "mpim"
	case c.Private:
		return "private_channel"
	}
	return "public_channel"
}

func (c *conversation) object() Object {
	if c.User != "" {
		return Object{"id": c.ID, "is_im": true, "user": c.User, "priority": c.Priority}
	}
	return Object{
		"id": c.ID, "name": c.Name, "is_channel": !c.Group, "is_im": false, "is_mpim": c.Group, "is_private": c.Private || c.Group,
		"is_archived": c.Archived, "topic": Object{"value": c.Topic},
	}
}

func (u User) object() Object {
	return Object{
		"id": u.ID, "team_id": cmp.Or(u.Team, Team), "name": u.Name, "real_name": u.RealName, "deleted": u.Deleted, "is_bot": u.Bot,
		"is_restricted": u.Guest, "profile": Object{"real_name": u.RealName, "display_name": u.DisplayName},
	}
}
