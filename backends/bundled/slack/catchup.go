package slack

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

const (
	messagesShown = 100
	threadsOpened = 20
	repliesShown  = 25 // of one thread
)

type catchUpArgs struct {
	Channel string `json:"channel" jsonschema:"#name, a person's username or display name, or an ID"`
	Since   string `json:"since,omitempty" jsonschema:"30m, 2h, 3d, 1w, today, yesterday, monday, a date (2025-01-31) or a ts. Default: 1d"`
	Cursor  string `json:"cursor,omitempty" jsonschema:"From an earlier result, to go on"`
}

// span returns the ts between which to read. A cursor holds both, so that a span such as 2h does not slide between pages.
func (in catchUpArgs) span() (oldest, latest string, err error) {
	if in.Cursor == "" {
		start, err := slackapi.ParseSince(in.Since, time.Now())
		return slackapi.TS(start), "", err
	}
	oldest, latest, _ = strings.Cut(in.Cursor, "-")
	for _, ts := range []*string{&oldest, &latest} {
		if *ts, err = slackapi.ParseTS(*ts); err != nil {
			return "", "", errBadCursor
		}
	}
	return oldest, latest, nil
}

// A thread is a root, with the replies that a result shows under it.
type thread struct {
	root    slackapi.Message
	replies []slackapi.Message
	cut     bool // there are replies in the span that are not shown
	err     error
}

func (w *workspace) catchUp(ctx context.Context, in catchUpArgs) (string, error) {
	oldest, latest, err := in.span()
	if err != nil {
		return "", err
	}
	self, v, err := w.find(ctx, in.Channel)
	if err != nil {
		return "", err
	}
	fetched, more, err := slackapi.Take(w.client.History(ctx, v.ID, oldest, latest, 2*messagesShown), messagesShown)
	if err != nil && len(fetched) == 0 {
		return "", err
	}
	page := fitting(fetched, messagesShown, maxText)
	if more = more || len(page) < len(fetched); more {
		in.Cursor = oldest + "-" + page[len(page)-1].TS
	}
	messages := slices.DeleteFunc(slices.Clone(page), func(m slackapi.Message) bool {
		return strings.HasSuffix(m.Subtype, "_join") || strings.HasSuffix(m.Subtype, "_leave")
	})
	slices.Reverse(messages)
	var revived []slackapi.Message
	var revivedErr error
	if latest == "" {
		revived, revivedErr = w.revivedThreads(ctx, v.ID, oldest)
	}
	threads := w.openThreads(ctx, v, slices.Concat(revived, messages), oldest, self.UserID)
	if len(page) > 0 {
		w.saw(v.ID, page[0].TS)
	}

	return w.compose(ctx, self, func(r *report) {
		r.line("%s since %s: %s, oldest first.", r.label(v), when(oldest), count(len(messages), "message"))
		if len(messages) > inFull {
			r.line("%s", summary(r, messages))
		}
		for _, m := range revived {
			r.message("", m, excerpt, "earlier, with new replies")
			threads[m.TS].write(r, v)
		}
		for _, m := range messages {
			if m.Speech() {
				r.message("", m, whole)
			} else {
				r.message("", m, whole, "notice")
			}
			threads[m.TS].write(r, v)
		}
		if len(page) > len(messages) {
			r.gap("Left out: %s of people joining or leaving.", count(len(page)-len(messages), "notice"))
		}
		r.failed("Not all messages were fetched", err)
		r.failed("Earlier threads were not checked for new replies", revivedErr)
		switch {
		case more:
			r.gap("These are the newest; the span has more before %s.", when(page[len(page)-1].TS))
			r.suggest(toolCatchUp, catchUpArgs{Channel: r.address(v), Cursor: in.Cursor}, "reads the older ones")
		case len(page) == 0:
			wider := time.Now().Add(-max(7*time.Since(slackapi.Time(oldest)), lookBack))
			r.suggest(toolCatchUp, catchUpArgs{Channel: r.address(v), Since: wider.Format(time.DateOnly)}, "looks further back")
		case v.IsMember || v.Direct():
			r.suggest(toolMark, markArgs{Channel: r.address(v)}, "once the user has seen it")
		default:
			r.suggest(toolUnreads, noArgs{}, "shows what else is waiting")
		}
	}), nil
}

// find returns the user, and the conversation that they name.
func (w *workspace) find(ctx context.Context, name string) (slackapi.Identity, slackapi.Conversation, error) {
	v, err := w.client.Find(ctx, name)
	if err != nil {
		return slackapi.Identity{}, v, err
	}
	self, err := w.client.Self(ctx)
	return self, v, err
}

// revivedThreads returns the roots, among the last page before a ts, that have had replies since. History would not show those.
func (w *workspace) revivedThreads(ctx context.Context, channel, since string) ([]slackapi.Message, error) {
	for page, err := range w.client.History(ctx, channel, "", since, messagesShown) {
		if len(page) > 0 || err != nil { // a page may be empty before the end
			slices.Reverse(page)
			return slices.DeleteFunc(page, func(m slackapi.Message) bool { return !after(m.LatestReply, since) }), err
		}
	}
	return nil, nil
}

// openThreads returns the threads of the messages by their root's ts. The weightiest get their latest replies, while there is room.
func (w *workspace) openThreads(ctx context.Context, v slackapi.Conversation, messages []slackapi.Message, since, me string) map[string]*thread {
	byRoot, inTimeline, points := map[string]*thread{}, map[string]bool{}, map[*thread]int{}
	var threads []*thread
	for _, m := range slices.Backward(messages) {
		if inTimeline[m.TS] = true; m.ReplyCount > 0 && !m.Reply() {
			t := &thread{root: m, cut: true}
			byRoot[m.TS], points[t], threads = t, weigh(m, v, me).points+attention(m), append(threads, t)
		}
	}
	slices.SortStableFunc(threads, func(a, b *thread) int { return cmp.Compare(points[b], points[a]) })
	opened := head(threads, threadsOpened)
	each(opened, func(t *thread) {
		t.replies, t.cut, t.err = slackapi.Take(w.client.Replies(ctx, v.ID, t.root.TS, since), maxThread)
	})
	room := maxText - size(messages...)
	for _, t := range opened {
		all := slices.DeleteFunc(t.replies, func(m slackapi.Message) bool { return inTimeline[m.TS] }) // the root, and broadcasts
		t.replies = all[max(len(all)-repliesShown, 0):]
		for len(t.replies) > 0 && size(t.replies...) > room {
			t.replies = t.replies[1:]
		}
		room -= size(t.replies...)
		t.cut = t.cut || len(t.replies) < len(all)
	}
	return byRoot
}

func (t *thread) write(r *report, v slackapi.Conversation) {
	if t == nil {
		return
	}
	if t.cut {
		whole := r.thread(v.ID, t.root)
		r.line("%s%d of %s shown; all are at %s", replyMark, len(t.replies), count(t.root.ReplyCount, "reply"), whole.Query)
		if len(r.calls) < 3 {
			r.suggest(toolFind, whole, "reads a thread that was cut")
		}
	}
	for _, m := range t.replies {
		r.message(replyMark, m, whole)
	}
	r.failed("Some replies were not fetched", t.err)
}
