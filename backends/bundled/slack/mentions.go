package slack

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

// mentionsShown keeps the requests that check for answers within a minute's allowance.
const mentionsShown = 25

type mentionsArgs struct {
	Since  string `json:"since,omitempty" jsonschema:"2h, 3d, yesterday or a date. Default: the latest 25, however old"`
	Cursor string `json:"cursor,omitempty" jsonschema:"From an earlier result, to go on"`
}

// A mention is a message that names the user, and what came of it.
type mention struct {
	slackapi.Match
	answer string // how the user answered; empty if they have not
	err    error  // why that is not known
}

func (m *mention) status() string {
	if m.err != nil {
		return "not known if you replied"
	}
	return cmp.Or(m.answer, "UNANSWERED")
}

func (w *workspace) checkMentions(ctx context.Context, in mentionsArgs) (string, error) {
	page, err := parseNumber(in.Cursor, 1)
	if err != nil {
		return "", err
	}
	since := ""
	if in.Since != "" {
		start, err := slackapi.ParseSince(in.Since, time.Now())
		if err != nil {
			return "", err
		}
		since = slackapi.TS(start)
	}
	self, err := w.client.Self(ctx)
	if err != nil {
		return "", err
	}
	mentions, next, err := w.mentions(ctx, self.UserID, since, page)
	if err != nil && len(mentions) == 0 {
		return "", err
	}
	points := func(m *mention) int { return weigh(m.Message, m.Channel, self.UserID).points }
	slices.SortStableFunc(mentions, func(a, b *mention) int {
		return cmp.Or(trueFirst(a.answer == "", b.answer == ""), cmp.Compare(points(b), points(a)))
	})
	open := slices.DeleteFunc(slices.Clone(mentions), func(m *mention) bool { return m.answer != "" })
	return w.compose(ctx, self, func(r *report) {
		r.line("%s, %d still open. The open and urgent come first.", count(len(mentions), "mention"), len(open))
		for _, m := range mentions {
			r.heading(r.label(m.Channel), m.status())
			r.message("", m.Message, maxText/mentionsShown)
			r.failed("Some answers were not looked for", m.err)
		}
		r.failed("Not all mentions were fetched", err)
		for _, m := range head(open, 3) {
			r.suggest(toolFind, r.thread(m.Channel.ID, m.Message), "reads the thread of "+r.Author(m.Message)+"'s mention")
		}
		if next != "" {
			r.gap("Older mentions are not shown.")
			r.suggest(toolMentions, mentionsArgs{in.Since, next}, "gives older mentions")
		}
		r.suggest(toolDecide, decideArgs{}, "ranks these with what is unread")
	}), nil
}

// searchMentions finds other people's messages that name the user, newest first.
func (w *workspace) searchMentions(ctx context.Context, me string, page, n int) (results, error) {
	found, err := w.search(ctx, "<@"+me+">", "timestamp", page, n)
	found.matches = slices.DeleteFunc(found.matches, func(m slackapi.Match) bool {
		return m.User == me || !m.Speech() || m.Markup() != "" && !m.Mentions(me)
	})
	return found, err
}

// mentions returns a page of the mentions after a ts, each checked for an answer, and the cursor of the next page.
func (w *workspace) mentions(ctx context.Context, me, since string, page int) (mentions []*mention, next string, err error) {
	found, err := w.searchMentions(ctx, me, page, mentionsShown)
	for _, m := range found.matches {
		if after(m.TS, since) {
			mentions = append(mentions, &mention{Match: m})
		}
	}
	each(mentions, func(m *mention) { m.answer, m.err = w.findAnswer(ctx, m.Match, me) })
	if after(found.oldest, since) {
		next = found.next
	}
	return mentions, next, err
}

// findAnswer says how the user answered a message: in its thread, by a reaction, or by what they wrote next in the conversation.
func (w *workspace) findAnswer(ctx context.Context, m slackapi.Match, me string) (string, error) {
	mine := func(other slackapi.Message) bool { return other.User == me && other.Speech() && after(other.TS, m.TS) }
	justBefore := slackapi.TS(slackapi.Time(m.TS).Add(-time.Microsecond))
	thread, _, err := slackapi.Take(w.client.Replies(ctx, m.Channel.ID, m.Thread(), justBefore), maxThread)
	if slices.ContainsFunc(thread, mine) {
		return "answered in the thread", nil
	}
	if err != nil && slackapi.Code(err) != "thread_not_found" {
		return "", err
	}
	for _, other := range thread {
		if other.TS == m.TS && slices.ContainsFunc(other.Reactions, func(r slackapi.Reaction) bool { return slices.Contains(r.Users, me) }) {
			return "answered with a reaction", nil
		}
	}
	if m.Reply() {
		return "", nil
	}
	until := ""
	if !m.Channel.IsIM {
		until = slackapi.TS(slackapi.Time(m.TS).Add(12 * time.Hour))
	}
	later, more, err := slackapi.Take(w.client.History(ctx, m.Channel.ID, m.TS, until, 200), 200)
	later = slices.DeleteFunc(later, func(other slackapi.Message) bool { return !other.Speech() || other.User == m.User })
	for i, other := range later {
		switch next := i == len(later)-1 && !more; {
		case !mine(other) || other.Reply():
		case m.Channel.IsIM || other.Mentions(m.User):
			return "answered in the conversation", nil
		case next && slackapi.Time(other.TS).Sub(slackapi.Time(m.TS)) < time.Hour:
			return "probably answered: you wrote next in the conversation", nil
		}
	}
	return "", err
}
