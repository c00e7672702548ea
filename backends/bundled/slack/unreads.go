package slack

import (
	"context"
	"slices"
	"strconv"
)

// maxReadOn is how many calls to read on a result suggests.
const maxReadOn = 20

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
		v.markErr = w.client.Mark(ctx, v.ID, v.last())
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
