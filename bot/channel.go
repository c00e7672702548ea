package bot

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

const readEarlierName = "read_earlier_messages"

// The most that one call reads.
const (
	maxSummary      = 500
	maxEarlier      = 100
	maxExcerptBytes = 200_000
	maxLineBytes    = 4000
)

type channelArguments struct {
	Channel string `json:"channel,omitempty" jsonschema:"An ID or #name. By default, the current channel."`
	Since   string `json:"since,omitempty" jsonschema:"Such as 2h, 7d, yesterday or 2026-01-31. By default, the last day."`
	Until   string `json:"until,omitempty" jsonschema:"The same forms, or a message's ts. By default, now."`
}

func (t *turn) readChannel(ctx context.Context, in channelArguments) (string, error) {
	ctx, now := slackapi.WithPatience(ctx, 2*time.Minute), time.Now()
	since, err := slackapi.ParseSince(in.Since, now)
	if err != nil {
		return "", err
	}
	until, err := slackapi.ParseSince(in.Until, now)
	latest := slackapi.TS(until)
	if in.Until == "" {
		latest = ""
	} else if err != nil {
		return "", err
	}
	channel, err := t.readable(ctx, cmp.Or(in.Channel, t.event.inView(), t.asker.channel))
	if err != nil {
		return "", err
	}
	messages, more, err := slackapi.Take(t.slack.History(ctx, channel, slackapi.TS(since), latest, 200), maxSummary)
	if len(messages) == 0 && err != nil {
		return "", err
	}
	text, oldest := t.excerpt(ctx, messages, more)
	text = fmt.Sprintf("<#%s> since %s, oldest first, without the replies in threads:\n%s", channel, since.Format(timeLayout), text)
	if err != nil {
		text += fmt.Sprintf("\nReading failed part of the way: %v.", err)
	}
	if oldest != "" {
		text += fmt.Sprintf("\nThe span has earlier messages. For them, call again with since=%q and until=%q; otherwise say that you did not read them.", slackapi.TS(since), oldest)
	}
	return text, nil
}

// readable returns a channel's ID if the asker is in it, and if all who can see the answer could be.
func (t *turn) readable(ctx context.Context, name string) (string, error) {
	if name == t.asker.channel {
		return name, nil
	}
	// One error for both cases, so that nobody learns which private channels there are.
	unknown := denial(fmt.Sprintf("not allowed: %.80q is not a channel that both the person asking and the bot are in", name))
	channel, err := t.slack.Find(ctx, name)
	if code := slackapi.Code(err); code != "" && code != "channel_not_found" {
		return "", err
	} else if err != nil {
		return "", unknown
	}
	if channel.ID == t.asker.channel {
		return channel.ID, nil
	}
	members, _, err := slackapi.Take(slackapi.Pages[string](ctx, t.slack, "conversations.members", url.Values{"channel": {channel.ID}, "limit": {"999"}}), 0)
	switch {
	case !slices.Contains(members, t.asker.user):
		return "", cmp.Or[error](err, unknown)
	case t.asker.inDM:
		return channel.ID, nil
	}
	// A channel may have been made private since it was cached.
	if channel, err = t.slack.FetchConversation(ctx, channel.ID); err != nil {
		return "", err
	}
	if channel.IsPrivate || channel.Direct() || t.event.external {
		return "", denial("not allowed: people here may not be able to see that channel, so it is summarised only inside it or in a DM with the bot")
	}
	return channel.ID, nil
}

type earlierArguments struct {
	Before string `json:"before,omitempty" jsonschema:"A message's ts. By default, that of the earliest one that you were shown."`
}

func (t *turn) readEarlier(ctx context.Context, in earlierArguments) (string, error) {
	before, err := slackapi.ParseTS(cmp.Or(in.Before, t.oldestShown, t.thread.TS))
	if err != nil {
		return "", err
	}
	var messages []slackapi.Message
	var more bool
	if slackapi.CompareTS(before, t.thread.TS) <= 0 {
		messages, more, err = slackapi.Take(t.slack.History(ctx, t.thread.Channel, "", before, maxEarlier+1), maxEarlier)
	} else {
		messages, _, err = slackapi.Take(t.slack.Replies(ctx, t.thread.Channel, t.thread.TS, ""), 0)
		messages = slices.DeleteFunc(messages, func(m slackapi.Message) bool { return slackapi.CompareTS(m.TS, before) >= 0 })
		slices.Reverse(messages)
		messages, more = messages[:min(len(messages), maxEarlier)], len(messages) > maxEarlier
	}
	if err != nil {
		return "", err
	}
	text, oldest := t.excerpt(ctx, messages, more)
	if oldest != "" {
		text += fmt.Sprintf("\nFor earlier ones, call again with before=%q.", oldest)
	}
	return text, nil
}

const timeLayout = "2006-01-02 15:04 MST"

// excerpt writes messages, given newest first, in the order they were said. If there are earlier ones, oldest is the ts to go back from.
func (t *turn) excerpt(ctx context.Context, messages []slackapi.Message, more bool) (text, oldest string) {
	if more {
		oldest = messages[len(messages)-1].TS
	}
	rendered, _ := t.slack.Render(ctx, slices.DeleteFunc(messages, func(m slackapi.Message) bool { return !t.isTalk(m) })) // a name that is missing shows as an ID
	var lines []string
	size := 0
	for i, m := range rendered {
		if size > maxExcerptBytes {
			oldest = rendered[i-1].TS
			break
		}
		line := fmt.Sprintf("[%s] %s: %s", slackapi.Time(m.TS).Format(timeLayout), m.Author, clip(m.Body, maxLineBytes))
		if m.ReplyCount > 0 {
			line += fmt.Sprintf(" (%d replies)", m.ReplyCount)
		}
		lines, size = append(lines, line), size+len(line)
	}
	slices.Reverse(lines)
	return cmp.Or(strings.Join(lines, "\n"), "(no messages)"), oldest
}
