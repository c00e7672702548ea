package slackapi

import (
	"cmp"
	"context"
	"iter"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// A Message is what Slack sends for one, in a page or in an event. Read it with [Decode].
type Message struct {
	TS          string `json:"ts"`
	ThreadTS    string `json:"thread_ts"`
	Subtype     string `json:"subtype"`
	Text        string `json:"text"`
	User        string `json:"user"`
	UserProfile struct {
		Profile
		Name string `json:"name"`
	} `json:"user_profile"`
	BotID      string `json:"bot_id"`
	BotProfile struct {
		Name string `json:"name"`
	} `json:"bot_profile"`
	Username    string       `json:"username"`
	Blocks      []element    `json:"blocks"`
	Attachments []attachment `json:"attachments"`
	Files       []File       `json:"files"`
	Reactions   []Reaction   `json:"reactions"`

	// Of a thread's root:
	ReplyCount  int    `json:"reply_count"`
	LatestReply string `json:"latest_reply"`
	LastRead    string `json:"last_read"` // only for a thread that the user follows
}

// A File is attached to a message.
type File struct {
	Name     string `json:"name"`
	Title    string `json:"title"`
	Filetype string `json:"filetype"`
	Mimetype string `json:"mimetype"`
}

// A Reaction is one emoji under a message.
type Reaction struct {
	Count int      `json:"count"`
	Users []string `json:"users"`
}

// Speech reports whether somebody said the message, as against a notice such as a join.
func (m Message) Speech() bool {
	switch m.Subtype {
	case "", "bot_message", "file_share", "me_message", "thread_broadcast":
		return true
	}
	return false
}

// Reply reports whether the message is in a thread and not its root.
func (m Message) Reply() bool { return m.ThreadTS != "" && m.ThreadTS != m.TS }

// Thread returns the ts to which an answer to the message goes.
func (m Message) Thread() string { return cmp.Or(m.ThreadTS, m.TS) }

// Mentions reports whether the message names the user.
func (m Message) Mentions(user string) bool {
	markup := m.Markup()
	return strings.Contains(markup, "<@"+user+">") || strings.Contains(markup, "<@"+user+"|")
}

// History yields a conversation's messages between two ts, newest first. Both ends are left out, and either may be empty.
func (c *Client) History(ctx context.Context, channel, oldest, latest string, perPage int) iter.Seq2[[]Message, error] {
	args := url.Values{"channel": {channel}, "limit": {strconv.Itoa(perPage)}}
	if oldest != "" {
		args.Set("oldest", oldest)
		// With oldest alone Slack pages from the old end. The day allows for a slow clock.
		latest = cmp.Or(latest, TS(time.Now().Add(24*time.Hour)))
	}
	if latest != "" {
		args.Set("latest", latest)
	}
	return pages[Message](ctx, c, "conversations.history", args)
}

// Replies yields a thread, oldest first, with its root once at the start. A non-empty after leaves out the replies up to that ts.
func (c *Client) Replies(ctx context.Context, channel, thread, after string) iter.Seq2[[]Message, error] {
	args := url.Values{"channel": {channel}, "ts": {thread}, "limit": {"200"}}
	if after != "" {
		args.Set("oldest", after)
	}
	return func(yield func([]Message, error) bool) {
		first := ""
		for page, err := range pages[Message](ctx, c, "conversations.replies", args) {
			switch {
			case len(page) == 0:
			case first == "":
				first = page[0].TS
			case page[0].TS == first: // the root leads every page
				page = page[1:]
			}
			if !yield(page, err) {
				return
			}
		}
	}
}

// A Match is a message that a search found.
type Match struct {
	Message
	Channel   Conversation `json:"channel"`
	Permalink string       `json:"permalink"`
}

// Matches is one page of a search.
type Matches struct {
	Matches []Match `json:"matches"`
	Total   int     `json:"total"`
	Paging  struct {
		Pages int `json:"pages"`
	} `json:"paging"`
}

// Search returns one page of matches, counted from 1, sorted by "timestamp" (newest first) or "score".
func (c *Client) Search(ctx context.Context, query, sort string, page, perPage int) (Matches, error) {
	var reply struct {
		Messages Matches `json:"messages"`
	}
	args := url.Values{"query": {query}, "sort": {sort}, "sort_dir": {"desc"}, "page": {strconv.Itoa(page)}, "count": {strconv.Itoa(perPage)}}
	err := c.Call(ctx, "search.messages", args, &reply)
	for i := range reply.Messages.Matches {
		match := &reply.Messages.Matches[i]
		if link, ok := ParsePermalink(match.Permalink); ok {
			match.ThreadTS = cmp.Or(match.ThreadTS, link.ThreadTS)
		}
		if channel := &match.Channel; channel.IsIM || strings.HasPrefix(channel.ID, "D") { // its name is the other person's ID
			channel.IsIM, channel.User, channel.Name = true, cmp.Or(channel.User, channel.Name), ""
		}
	}
	return reply.Messages, err
}
