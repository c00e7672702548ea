package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/socratic-shell/socratic-shell/internal/slackapi"
)

const (
	// maxText is about how many bytes of messages a result holds, which keeps it within what AI tools take from one call.
	maxText = 48_000
	// excerpt is how many characters are shown of a message that is only a pointer or context.
	excerpt = 300
	whole   = 0
)

// The marks that begin a result's own lines.
const (
	headingMark = "## "
	messageMark = "[ts "
	replyMark   = "↳ "
	gapMark     = "! "
	callMark    = "→ "
)

// A report is a result being written: its body, then what it leaves out, then what to call next.
type report struct {
	*slackapi.Names
	self slackapi.Identity

	body        strings.Builder
	gaps, calls []string
}

// compose calls write twice, so that only the names that the report uses are looked up. Write must change nothing else.
func (w *workspace) compose(ctx context.Context, self slackapi.Identity, write func(*report)) string {
	var r *report
	err := w.client.WithNames(ctx, func(names *slackapi.Names) {
		r = &report{Names: names, self: self}
		write(r)
	})
	r.failed("Some names could not be looked up", err)
	text := strings.TrimSpace(r.body.String())
	if len(r.gaps) > 0 {
		text += "\n\n" + gapMark + strings.Join(r.gaps, "\n"+gapMark)
	}
	if len(r.calls) > 0 {
		text += "\n\nNext:\n" + callMark + strings.Join(r.calls, "\n"+callMark)
	}
	return text
}

// line adds a line to the body. Where a message within it has lines that look like the result's own, they are quoted.
func (r *report) line(format string, args ...any) {
	for i, line := range strings.Split(fmt.Sprintf(format, args...), "\n") {
		posing := func(mark string) bool { return strings.HasPrefix(strings.TrimSpace(line), mark) }
		if i > 0 && slices.ContainsFunc([]string{headingMark, messageMark, replyMark, gapMark, callMark, "Next:"}, posing) {
			r.body.WriteString("> ")
		}
		r.body.WriteString(line + "\n")
	}
}

func (r *report) heading(parts ...string) {
	r.body.WriteString("\n")
	r.line("%s%s", headingMark, strings.Join(parts, " · "))
}

// gap says that something is left out.
func (r *report) gap(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.gaps, text) {
		r.gaps = append(r.gaps, text)
	}
}

// failed is a gap, if there is an error.
func (r *report) failed(what string, err error) {
	if err != nil {
		r.gap("%s: %v.", what, err)
	}
}

// suggest adds a next call. Args is the tool's own input type, so the call is valid.
func (r *report) suggest(tool string, args any, why string) {
	var call strings.Builder
	call.WriteString(tool + " ")
	encoder := json.NewEncoder(&call)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(args) // strings and booleans always encode
	text := strings.TrimSpace(call.String())
	if !slices.ContainsFunc(r.calls, func(other string) bool { return strings.HasPrefix(other, text) }) {
		r.calls = append(r.calls, text+" "+why)
	}
}

// message adds a message with its ts, author and flags, cut to limit characters unless that is whole.
func (r *report) message(indent string, m slackapi.Message, limit int, notes ...string) {
	place := m.TS
	if m.Reply() && indent == "" {
		place += " in thread " + m.ThreadTS
	}
	who := r.Author(m)
	if m.User == r.self.UserID {
		notes = append([]string{"you"}, notes...)
	}
	if notes = append(notes, flags(m, r.self.UserID)...); len(notes) > 0 {
		who += " (" + strings.Join(notes, ", ") + ")"
	}
	r.line("%s%s%s, %s] %s: %s", indent, messageMark, place, when(m.TS), who, clip(r.Text(m.Markup()), limit))
}

// label returns what a person would call a conversation.
func (r *report) label(v slackapi.Conversation) string {
	switch {
	case v.IsIM:
		return "DM with " + cmp.Or(r.User(v.User).Shown(), v.User, v.ID)
	case v.IsMPIM && strings.HasPrefix(v.Name, "mpdm-"): // mpdm-ann--bob--me-1
		usernames := strings.Split(v.Name[len("mpdm-"):max(strings.LastIndexByte(v.Name, '-'), len("mpdm-"))], "--")
		return "group DM with " + strings.Join(slices.DeleteFunc(usernames, func(name string) bool { return name == r.self.User }), ", ")
	}
	return r.address(v)
}

// address returns the channel argument that means a conversation.
func (r *report) address(v slackapi.Conversation) string {
	switch {
	case v.IsIM && r.User(v.User).Name != "":
		return "@" + r.User(v.User).Name
	case !v.IsIM && v.Name != "":
		return "#" + v.Name
	}
	return v.ID
}

// thread returns the arguments that read the thread of a message.
func (r *report) thread(channel string, m slackapi.Message) findArgs {
	return findArgs{Query: slackapi.Permalink{Channel: channel, TS: m.Thread()}.URL(r.self.URL)}
}

func when(ts string) string {
	t := slackapi.Time(ts)
	if t.Year() != time.Now().Year() {
		return t.Format("2 Jan 2006 15:04")
	}
	return t.Format("Mon 2 Jan 15:04")
}

func clip(text string, limit int) string {
	if runes := []rune(text); limit != whole && len(runes) > limit {
		return fmt.Sprintf("%s… (cut: %d more characters)", string(runes[:limit]), len(runes)-limit)
	}
	return text
}

// size is about how many bytes messages take in a result.
func size(messages ...slackapi.Message) (bytes int) {
	for _, m := range messages {
		bytes += 70 + len(m.Markup())
	}
	return bytes
}

func count(n int, noun string) string { return english.Plural(n, noun, "") }
