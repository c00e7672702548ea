package slack

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

const (
	// threadsChecked is how many threads check-unreads opens to see whether a mention there is still unread.
	threadsChecked = 3
	maxAsides      = 20
	maxReadOn      = 20 // suggestions to read on
)

type noArgs struct{}

func (w *workspace) checkUnreads(ctx context.Context, _ noArgs) (string, error) {
	s, err := w.scan(ctx, nil)
	if err != nil {
		return "", err
	}
	moreMentions, searchErr := w.addMentions(ctx, s)
	s.rank()
	views, room, total, atLeast := make([]*view, len(s.open)), maxText, 0, ""
	for i, b := range s.open {
		views[i] = newView(b, s.self.UserID, room)
		room -= views[i].size()
		n, exact := b.total()
		if total += n; !exact {
			atLeast = "at least "
		}
	}
	write := func(r *report) {
		switch {
		case len(views) == 0 && s.whole():
			r.line("No unread messages (%s).", s.coverage())
		case len(views) == 0:
			r.line("There may be unread messages where the scan could not look (%s).", s.coverage())
		default:
			r.line("%s%s, most pressing first (%s).", atLeast, count(total, "unread message"), s.coverage())
		}
		for _, v := range views {
			v.write(r)
		}
		s.reportGaps(r)
		r.failed("Mentions in threads were not checked", searchErr)
		if moreMentions {
			r.gap("There may be more mentions in threads than are shown.")
			r.suggest(toolMentions, mentionsArgs{}, "lists every mention")
		}
		suggestAfterUnreads(r, s, views)
	}
	text := w.compose(ctx, s.self, write)
	if ctx.Err() != nil { // nobody will see it
		return "", ctx.Err()
	}
	if w.noteShown(ctx, views) {
		text = w.compose(ctx, s.self, write)
	}
	return text, nil
}

// noteShown records how far each conversation was shown, and if told to marks those that were shown whole. It reports whether it tried.
func (w *workspace) noteShown(ctx context.Context, views []*view) bool {
	var markable []*view
	for _, v := range views {
		if v.aside == "" {
			w.saw(v.ID, v.last())
			if w.autoMark && v.complete && !v.older {
				markable = append(markable, v)
			}
		}
	}
	each(markable, func(v *view) {
		v.markErr = w.client.API().MarkConversationContext(ctx, v.ID, v.last())
		v.marked = v.markErr == nil
	})
	return len(markable) > 0
}

func suggestAfterUnreads(r *report, s *scan, views []*view) {
	cut := slices.DeleteFunc(slices.Clone(views), func(v *view) bool { return v.complete })
	for _, v := range head(cut, maxReadOn) {
		v.suggestReading(r)
	}
	if len(cut) > maxReadOn {
		r.gap("%s more are not shown whole; %s reads each by its name.", count(len(cut)-maxReadOn, "conversation"), toolCatchUp)
	}
	if len(s.failed) > 0 {
		r.suggest(toolUnreads, noArgs{}, "starts with what was not checked")
	}
	if len(views) == 0 {
		r.suggest(toolMentions, mentionsArgs{}, "finds mentions that were read but not answered")
		return
	}
	views[0].suggestReading(r)
	r.suggest(toolDecide, decideArgs{}, "ranks this with unanswered mentions")
	if at := slices.IndexFunc(views, func(v *view) bool { return v.complete && v.aside == "" && !v.marked }); at >= 0 {
		r.suggest(toolMark, markArgs{Channel: r.address(views[at].Conversation)}, "once the user has seen it")
	}
}

func (b *backlog) last() string { return b.unread[len(b.unread)-1].TS }

// total returns how many messages are unread, or a floor.
func (b *backlog) total() (n int, exact bool) {
	if b.more && b.UnreadCount != nil && !b.neverOpened() && *b.UnreadCount >= len(b.unread) {
		return *b.UnreadCount, true
	}
	if b.more {
		return min(len(b.unread), summarised), false
	}
	return len(b.unread), true
}

// amount says how many messages are unread.
func (b *backlog) amount() string {
	n, exact := b.total()
	switch {
	case b.aside != "":
		return count(n, "mention") + " " + b.aside
	case !exact:
		return strconv.Itoa(n) + "+ unread"
	}
	return strconv.Itoa(n) + " unread"
}

func (b *backlog) suggestReading(r *report) {
	if b.aside != "" {
		r.suggest(toolFind, r.thread(b.ID, b.top), "reads the thread of that mention in "+r.label(b.Conversation))
		return
	}
	r.suggest(toolCatchUp, catchUpArgs{Channel: r.address(b.Conversation), Since: b.since}, "reads the "+b.amount()+", with threads")
}

// addMentions adds to a scan the mentions that its histories could not show: those in threads, deep in a long backlog, or in
// conversations that it did not reach. It reports whether there may be more.
func (w *workspace) addMentions(ctx context.Context, s *scan) (more bool, err error) {
	found, err := w.searchMentions(ctx, s.self.UserID, 1, 100)
	recent := slackapi.TS(time.Now().Add(-lookBack))
	var asides []*backlog
	for _, m := range found.matches {
		b := s.all[m.Channel.ID]
		checked := b != nil && b.err == nil
		switch {
		case b != nil && slices.ContainsFunc(b.unread, func(u slackapi.Message) bool { return u.TS == m.TS }):
		case checked && !m.Reply():
			if b.more && after(m.TS, b.since) {
				b.unread = slices.Insert(b.unread, 0, m.Message)
			}
		case after(m.TS, recent) || checked && !b.neverOpened() && after(m.TS, b.LastRead):
			at := slices.IndexFunc(asides, func(a *backlog) bool { return a.ID == m.Channel.ID && a.unread[0].Thread() == m.Thread() })
			if at < 0 {
				at, asides = len(asides), append(asides, &backlog{Conversation: m.Channel, aside: "that may have been read"})
			}
			asides[at].unread = slices.Insert(asides[at].unread, 0, m.Message)
		}
	}
	if len(asides) > threadsChecked {
		asides = w.dropAnswered(ctx, asides, s.self.UserID)
	}
	each(head(asides, threadsChecked), func(b *backlog) { w.dropRead(ctx, b, s.self.UserID) })
	asides = slices.DeleteFunc(asides, func(b *backlog) bool { return len(b.unread) == 0 })
	s.open = append(s.open, head(asides, maxAsides)...)
	return len(asides) > maxAsides || found.next != "" && after(found.oldest, recent), err
}

// dropAnswered drops the threads in which the user has spoken since the last mention, as far as one search can tell.
func (w *workspace) dropAnswered(ctx context.Context, asides []*backlog, me string) []*backlog {
	own, _ := w.client.Search(ctx, "from:<@"+me+">", "timestamp", 1, 100) // without it, they are all kept
	return slices.DeleteFunc(asides, func(b *backlog) bool {
		return slices.ContainsFunc(own.Matches, func(m slackapi.Match) bool {
			return m.User == me && m.Channel.ID == b.ID && m.ThreadTS == b.unread[0].Thread() && after(m.TS, b.last())
		})
	})
}

// dropRead opens the thread of an aside, and drops the mentions that the user has read or answered there.
func (w *workspace) dropRead(ctx context.Context, b *backlog, me string) {
	first := b.unread[0]
	thread, _, err := slackapi.Take(w.client.Replies(ctx, b.ID, first.Thread(), first.TS), maxThread)
	if err != nil {
		return // the aside already says that it may have been read
	}
	read := ""
	for _, m := range thread {
		if m.TS == first.Thread() && first.Reply() {
			b.aside, b.earlier, read = "in a thread, unanswered", []slackapi.Message{m}, m.LastRead
		}
		if m.User == me && after(m.TS, read) {
			read = m.TS
		}
	}
	b.unread = slices.DeleteFunc(b.unread, func(m slackapi.Message) bool { return !after(m.TS, read) })
}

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
