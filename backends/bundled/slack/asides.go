package slack

import (
	"context"
	"slices"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

// An aside is a backlog of the mentions in one thread. A result has up to maxAsides, and opens the threads of the first
// threadsChecked to see whether they are still unread.
const (
	maxAsides      = 20
	threadsChecked = 3
)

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
