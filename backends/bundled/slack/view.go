package slack

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

// The depths at which a conversation is shown, by its count of unread messages.
const (
	withContext = 3
	inFull      = 15
	summarised  = 50
)

// A view is the part of a backlog that a result shows.
type view struct {
	*backlog
	context, shown []slackapi.Message
	complete       bool // every unread message is shown in full
	marked         bool
	markErr        error
}

// newView goes as deep as the count allows, and less deep if the result has no room.
func newView(b *backlog, me string, room int) *view {
	v := &view{backlog: b}
	switch {
	case room <= 0:
	case len(b.unread) <= inFull && size(b.unread...) <= room:
		v.shown, v.complete = b.unread, !b.more
		if len(b.unread) <= withContext {
			v.context = b.earlier
		}
	default:
		v.shown = highlights(b, me)
	}
	return v
}

func (v *view) limit() int {
	if v.complete {
		return whole
	}
	return excerpt
}

func (v *view) size() (bytes int) {
	if v.complete {
		return size(v.shown...) + len(v.context)*excerpt
	}
	for _, m := range v.shown {
		bytes += min(size(m), 70+excerpt)
	}
	return bytes
}

// highlights picks a few messages, and up to 15 if so many are urgent or mention the user. The weightiest come first.
func highlights(b *backlog, me string) []slackapi.Message {
	points, pressing := map[string]int{}, 0
	for _, m := range b.unread {
		weight := weigh(m, slackapi.Conversation{}, me).points
		if points[m.TS] = weight + min(attention(m), 10); weight >= mentionPoints {
			pressing++
		}
	}
	ranked := slices.SortedFunc(slices.Values(b.unread), func(x, y slackapi.Message) int {
		return cmp.Or(cmp.Compare(points[y.TS], points[x.TS]), slackapi.CompareTS(y.TS, x.TS))
	})
	few := 5
	if len(b.unread) > summarised {
		few = 3
	}
	return head(ranked, min(max(few, pressing), inFull))
}

func (v *view) write(r *report) {
	title := []string{r.label(v.Conversation), v.amount()}
	if v.older {
		title = append(title, "never opened, so the last week only")
	}
	if v.marked {
		title = append(title, "now marked as read")
	}
	if len(v.shown) == 0 {
		title = append(title, "not shown, for want of room")
	}
	r.heading(title...)
	r.failed("Not marked as read", v.markErr)
	if !v.complete && len(v.shown) > 0 {
		sample := ""
		if v.more {
			sample = fmt.Sprintf("Of the newest %d: ", len(v.unread))
		}
		r.line("%s%s Highlights, %d shown:", sample, summary(r, v.unread), len(v.shown))
	}
	for _, m := range v.context {
		r.message("", m, excerpt, "earlier")
	}
	for _, m := range v.shown {
		r.message("", m, v.limit())
	}
}

// summary says when messages were sent, by whom, and how many of them matter. They are oldest first, and not none.
func summary(r *report, messages []slackapi.Message) string {
	sent, example := map[string]int{}, map[string]slackapi.Message{}
	var urgents, mentions, threads int
	for _, m := range messages {
		sender := cmp.Or(m.User, m.BotID+m.Username)
		sent[sender]++
		example[sender] = m
		if m.ReplyCount > 0 {
			threads++
		}
		if m.User != r.self.UserID && urgent(m) {
			urgents++
		}
		if m.User != r.self.UserID && m.Mentions(r.self.UserID) {
			mentions++
		}
	}
	senders := slices.SortedFunc(maps.Keys(sent), func(a, b string) int { return cmp.Or(cmp.Compare(sent[b], sent[a]), cmp.Compare(a, b)) })
	var who []string
	for _, sender := range head(senders, 3) {
		who = append(who, fmt.Sprintf("%s (%d)", r.Author(example[sender]), sent[sender]))
	}
	if len(senders) > len(who) {
		who = append(who, count(len(senders)-len(who), "other"))
	}
	text := fmt.Sprintf("%s to %s, from %s", when(messages[0].TS), when(messages[len(messages)-1].TS), strings.Join(who, ", "))
	for _, fact := range []struct {
		n    int
		noun string
	}{{urgents, "urgent message"}, {mentions, "mention"}, {threads, "thread"}} {
		if fact.n > 0 {
			text += "; " + count(fact.n, fact.noun)
		}
	}
	return text + "."
}
