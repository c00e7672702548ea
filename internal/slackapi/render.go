package slackapi

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Rendered is a message as a reader sees it.
type Rendered struct {
	Message
	Author string // never blank
	Body   string // plain text, with names in place of IDs
}

// Render looks up the names that the messages need, each once, and returns them in the same order.
// The result is whole even with an error, which says why some name is missing.
func (c *Client) Render(ctx context.Context, messages []Message) ([]Rendered, error) {
	rendered := make([]Rendered, len(messages))
	err := c.WithNames(ctx, func(names *Names) {
		for i, m := range messages {
			rendered[i] = Rendered{m, names.Author(m), names.Text(m.Markup())}
		}
	})
	return rendered, err
}

// Names turns IDs into names, within [Client.WithNames].
type Names struct {
	users    map[string]User // by ID; a zero value is wanted, or was not found
	channels map[string]Conversation
}

// WithNames calls write twice: once to learn which names it uses, and again when just those have been looked up.
// The error says why some name is missing; somebody whom Slack does not know is no error.
func (c *Client) WithNames(ctx context.Context, write func(*Names)) error {
	wanted := &Names{users: map[string]User{}, channels: map[string]Conversation{}}
	write(wanted)
	found := &Names{users: map[string]User{}, channels: map[string]Conversation{}}
	var group errgroup.Group
	var mu sync.Mutex
	group.SetLimit(Parallel)
	for id := range wanted.users {
		group.Go(func() error { return lookUp(ctx, c.User, id, &mu, found.users) })
	}
	for id := range wanted.channels {
		group.Go(func() error { return lookUp(ctx, c.Conversation, id, &mu, found.channels) })
	}
	err := group.Wait()
	write(found)
	return err
}

func lookUp[T any](ctx context.Context, get func(context.Context, string) (T, error), id string, mu *sync.Mutex, into map[string]T) error {
	value, err := get(ctx, id)
	mu.Lock()
	defer mu.Unlock()
	into[id] = value
	if notFound(err) {
		return nil
	}
	return err
}

func notFound(err error) bool {
	return strings.HasSuffix(Code(err), "_not_found") || Code(err) == "user_not_visible"
}

// want returns what is known for id, and leaves a mark if nothing is.
func want[T any](known map[string]T, id string) T {
	value := known[id]
	if id != "" {
		known[id] = value
	}
	return value
}

// User returns a person or a bot, or a zero User.
func (n *Names) User(id string) User { return want(n.users, id) }

// Author returns the name of who sent a message.
func (n *Names) Author(m Message) string {
	profile := m.UserProfile
	name := cmp.Or(n.User(m.User).Shown(), profile.DisplayName, profile.RealName, profile.Name, m.BotProfile.Name, m.Username)
	if name != "" {
		return name
	}
	return cmp.Or(n.User(m.BotID).Shown(), m.User, m.BotID, "unknown")
}

var token = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<(?:[@#!]|[A-Za-z][A-Za-z0-9+.-]*:)[^<>]*>`)
})

var entities = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
})

// Text turns Slack's markup into plain text. It changes the <…> tokens and three entities, and no other character.
func (n *Names) Text(markup string) string {
	return entities().Replace(token().ReplaceAllStringFunc(markup, func(match string) string {
		target, label, _ := strings.Cut(match[1:len(match)-1], "|")
		switch id := target[1:]; target[0] {
		case '@':
			return "@" + cmp.Or(escape(n.User(id).Shown()), label, id)
		case '#':
			return "#" + cmp.Or(escape(want(n.channels, id).Name), label, "private-channel")
		case '!':
			return special(id, label, match)
		}
		if label == "" || label == target {
			return target
		}
		return label + " (" + target + ")"
	}))
}

func special(command, label, whole string) string {
	switch word, _, _ := strings.Cut(command, "^"); word {
	case "here", "channel", "everyone":
		return "@" + word
	case "subteam":
		return "@" + cmp.Or(strings.TrimPrefix(label, "@"), "user-group")
	}
	return cmp.Or(label, whole)
}

// Typed returns a message's text as it was typed, for use as a command: a mention is the bare ID, and a link is what Slack made it from.
func Typed(markup string) string {
	return entities().Replace(token().ReplaceAllStringFunc(markup, func(match string) string {
		target, label, _ := strings.Cut(match[1:len(match)-1], "|")
		switch {
		case target[0] == '@' || target[0] == '#':
			return target[1:]
		case label != "":
			return label
		}
		return target
	}))
}
