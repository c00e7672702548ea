package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

type writeArgs struct {
	Channel  string `json:"channel" jsonschema:"#name, a person's username, display name or email address, or an ID; matched exactly"`
	Message  string `json:"message" jsonschema:"Markdown"`
	ThreadTS string `json:"threadTs,omitempty" jsonschema:"To reply in a thread: its ts, such as 1638535627.000200"`
}

func (w *workspace) writeMessage(ctx context.Context, in writeArgs) (string, error) {
	posted, err := w.client.Send(ctx, in.Channel, in.ThreadTS, in.Message)
	if err != nil {
		return "", err
	}
	// The post has landed, so nothing from here on may fail the call or hold it up: the ID can stand for the name.
	ctx, cancel := context.WithTimeout(slackapi.WithPatience(ctx, 0), 3*time.Second)
	defer cancel()
	self, _ := w.client.Self(ctx)
	v, _ := w.client.Conversation(ctx, posted.Channel)
	v.ID = posted.Channel
	thread, _ := slackapi.ParseTS(in.ThreadTS)
	return w.compose(ctx, self, func(r *report) {
		r.line("Posted to %s (ts=%s)", r.label(v), posted.TS)
		if thread != "" {
			r.line("It is in the thread %s.", thread)
		}
		if posted.Parts > 1 {
			r.line("It was long, so it went as %d messages in one thread.", posted.Parts)
		}
		if slackapi.Neutralise(in.Message) != in.Message {
			r.gap("Its mention of a channel or group shows as text, and notified nobody.")
		}
		r.suggest(toolFind, r.thread(v.ID, slackapi.Message{TS: posted.TS, ThreadTS: thread}), "reads any replies later")
	}), nil
}

type markArgs struct {
	Channel string `json:"channel,omitempty" jsonschema:"#name, a person's username or display name, or an ID"`
	Scope   string `json:"scope,omitempty" jsonschema:"Instead of channel: dms, channels or all"`
	UpTo    string `json:"upTo,omitempty" jsonschema:"With channel: the ts of the last message to mark"`
}

func (w *workspace) markRead(ctx context.Context, in markArgs) (string, error) {
	s, err := w.scanToMark(ctx, &in)
	if err != nil {
		return "", err
	}
	var marks []*mark
	w.mu.Lock()
	for _, b := range s.open {
		marks = append(marks, &mark{backlog: b, upTo: cmp.Or(in.UpTo, w.seen[b.ID], b.newest)})
	}
	w.mu.Unlock()
	each(marks, func(m *mark) {
		if after(m.upTo, m.newest) { // a mark in the future would hide messages that are yet to come
			m.upTo = m.newest
		}
		if m.moved = after(m.upTo, m.LastRead); m.moved {
			m.err = w.client.Mark(ctx, m.ID, m.upTo)
		}
	})
	if len(marks) > 0 && !slices.ContainsFunc(marks, func(m *mark) bool { return m.err == nil }) {
		return "", marks[0].err
	}
	return w.compose(ctx, s.self, func(r *report) {
		if len(marks) == 0 {
			r.line("Nothing was unread (%s).", s.coverage())
		}
		for _, m := range marks {
			m.write(r)
		}
		s.reportGaps(r)
		r.suggest(toolUnreads, noArgs{}, "shows what is left")
	}), nil
}

// scanToMark checks the arguments, puts UpTo in its usual form, and finds what is unread in the conversation or the scope.
func (w *workspace) scanToMark(ctx context.Context, in *markArgs) (*scan, error) {
	scope := strings.ToLower(strings.TrimSpace(in.Scope))
	switch {
	case (strings.TrimSpace(in.Channel) == "") == (scope == ""):
		return nil, errors.New("give either channel, or scope (dms, channels or all); nothing was marked")
	case scope != "" && in.UpTo != "":
		return nil, errors.New("upTo goes with channel, not with scope; nothing was marked")
	case scope == "dms" || scope == "channels" || scope == "all":
		return w.scan(ctx, func(v slackapi.Conversation) bool { return scope == "all" || v.Direct() == (scope == "dms") })
	case scope != "":
		return nil, fmt.Errorf("%.40q is no scope; give dms, channels or all", in.Scope)
	case in.UpTo != "":
		var err error
		if in.UpTo, err = slackapi.ParseTS(in.UpTo); err != nil {
			return nil, fmt.Errorf("upTo: %w", err)
		}
	}
	self, v, err := w.find(ctx, in.Channel)
	if err != nil {
		return nil, err
	}
	b := &backlog{Conversation: v}
	return &scan{self: self, open: []*backlog{b}}, w.inspect(ctx, b, self.UserID)
}

// A mark is the moving of one conversation's read mark, which never goes back.
type mark struct {
	*backlog
	upTo  string
	moved bool
	err   error
}

func (m *mark) write(r *report) {
	label := r.label(m.Conversation)
	left := slices.DeleteFunc(slices.Clone(m.unread), func(u slackapi.Message) bool { return !after(u.TS, m.upTo) })
	switch {
	case m.err != nil:
		r.failed(label+" is not marked", m.err)
		return
	case m.moved:
		r.line("Marked %s as read up to %s (ts %s).", label, when(m.upTo), m.upTo)
	case len(left) == 0:
		r.line("%s was already read.", label)
	default:
		r.line("%s was already read as far as it has been shown.", label)
	}
	if len(left) > 0 {
		r.gap("In %s, still unread because later than that: %s.", label, count(len(left), "message"))
		r.suggest(toolCatchUp, catchUpArgs{Channel: r.address(m.Conversation), Since: m.upTo}, "reads them")
		r.suggest(toolMark, markArgs{Channel: r.address(m.Conversation), UpTo: m.newest}, "marks them unseen")
	}
}
